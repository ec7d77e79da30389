"""The manual as a site: building it, and using it in a browser."""

import contextlib
import sys

from tests.harness import ROOT
from tests.harness.shell import run


def build(folder, checkout=ROOT):
    """As `make docs` does. mkdocs.yml makes any warning fail it."""
    run(sys.executable, "-m", "mkdocs", "build", "--site-dir", folder, cwd=checkout)
    return folder


@contextlib.contextmanager
def no_failed_request(tab):
    """The tests' browser reaches only loopback, so a request to a CDN fails too."""
    failures = []
    tab.on("response", lambda each: each.status >= 400 and failures.append(each.url))
    # The browser itself aborts what is still loading when the reader moves on.
    tab.on("requestfailed", lambda each: each.failure != "net::ERR_ABORTED" and failures.append(each.url))
    yield
    assert failures == []


def title_in(tab):
    """Without the sign that links to the heading."""
    return tab.locator("[role=main] h1").evaluate("heading => heading.firstChild.textContent")


def wait_until_in_view(tab, anchor):
    in_view = """anchor => {
        const top = document.getElementById(anchor)?.getBoundingClientRect().top
        return top > -1 && top < innerHeight
    }"""
    tab.wait_for_function(in_view, arg=anchor)


def look_things_up(tab, url):
    """Opens a page by the navigation, follows links to a heading and out of docs/, and searches."""
    tab.goto(url)
    tab.click(".wy-menu a:text-is('Recipes')")
    tab.wait_for_url(f"{url}/recipes/")
    assert title_in(tab) == "Recipes"

    tab.click("[role=main] a:text-is('php.yaml')")
    tab.wait_for_url(f"{url}/files/examples/recipes/php.yaml/")
    assert tab.inner_text("[role=main] pre") == (ROOT / "examples/recipes/php.yaml").read_text()

    tab.go_back()
    tab.click("[role=main] a:text-is('Guards')")
    tab.wait_for_url(f"{url}/guards/#single-sign-on")
    wait_until_in_view(tab, "single-sign-on")

    tab.fill("#rtd-search-form input", "submodules")
    tab.press("#rtd-search-form input", "Enter")
    tab.click("#mkdocs-search-results a:text-is('LFS and submodules')")
    tab.wait_for_url(f"{url}/sites/#lfs-and-submodules")
    wait_until_in_view(tab, "lfs-and-submodules")
