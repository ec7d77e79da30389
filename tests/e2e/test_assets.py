"""No page breaks during a deploy or after it: a real Chromium, and a Vite build with a lazy chunk."""

import contextlib
from dataclasses import dataclass

import pytest
import requests

from tests.browser import chromium, load_balancer, tab_without_cache
from tests.git_server import Repository
from tests.harness import tools
from tests.harness.wait import until
from tests.load import repeating
from tests.sites import EXPOSED, LABEL, address, config_map, get, ready, serves, site

SETTINGS = {"replicas": 3, "service": EXPOSED, "config": {"server": "add_header X-Pod $hostname always;"}}


def build(version):
    folder = tools.shop_app(version)
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def apply(ns, source, **spec):
    ns.apply(site(content={**source, "spa": True, "assets": ["/assets"]}, **SETTINGS, **spec))


@contextlib.contextmanager
def from_git(ns, request, **spec):
    request.getfixturevalue("git_image")
    repository = Repository(request.getfixturevalue("tmp_path"))
    with repository.over_http(ns.cluster.host_ip) as url:

        def deploy(version):
            repository.commit(build(version))
            # With assets, it is pinned all the same.
            apply(ns, {"git": {"url": url, "path": "public", "interval": "3s", "pinCommits": False}}, **spec)

        yield deploy


@contextlib.contextmanager
def from_a_config_map(ns, request, **spec):
    def deploy(version):
        files = build(version)
        keys = {path: path.replace("/", "_") for path in files}
        ns.apply(config_map(version, {keys[path]: text for path, text in files.items()}))
        items = [{"key": key, "path": path} for path, key in keys.items()]
        apply(ns, {"configMap": {"name": version, "items": items}}, **spec)

    yield deploy


@contextlib.contextmanager
def from_an_image(ns, request):
    def deploy(version):
        files = {f"/site/{path}": text.encode() for path, text in build(version).items()}
        ns.cluster.load_variant(image := f"localhost/{ns.name}:{version}", files)
        apply(ns, {"image": {"reference": image, "path": "/site"}})

    yield deploy


SOURCES = {
    "git": (from_git, {}),
    "git-in-place": (from_git, {"rollout": {"inPlace": True}}),
    "config-map": (from_a_config_map, {}),
    "in-place": (from_a_config_map, {"rollout": {"inPlace": True}}),
    "image": (from_an_image, {}),
}


@dataclass
class Visit:
    version: str  # of the page
    shown: tuple[str, str]  # by its script, and by its lazy chunk
    answers: list[tuple[str, int, str]]  # each request's address, status and pod, with the page's first

    @property
    def worked(self):
        is_whole = self.shown == (f"shop {self.version}", f"cart {self.version}")
        return is_whole and all(status == 200 for _, status, _ in self.answers)

    @property
    def pods(self):
        return [pod for _, _, pod in self.answers]


class Shopper:
    def __init__(self, browser, url):
        self._tab, self._url, self._answers = tab_without_cache(browser), url, []
        self._tab.on("response", self._note)

    def _note(self, response):
        self._answers.append((response.url, response.status, response.headers.get("x-pod")))

    def open_the_shop(self):
        self._answers = []
        self._tab.goto(self._url)
        assert not any("cart" in url for url, _, _ in self._answers), "the chunk is not lazy"
        return self

    def open_the_cart(self):
        heading, cart = self._tab.text_content("h1"), ""
        if heading.startswith("shop"):
            self._tab.dispatch_event("button", "click")
            cart = self._tab.text_content("output:not(:empty)")
        return Visit(self._tab.title().removeprefix("Shop "), (heading, cart), self._answers)


@contextlib.contextmanager
def quick_loads(url):
    """Asks for the page and then its assets, many times for each load that a busy browser manages.

    Yields a list that gets, for each load, the assets that did not arrive.
    """
    by_page = {files.pop("index.html"): files for files in map(build, ("v1", "v2"))}
    loads = []

    def text_of(path):
        return requests.get(f"{url}/{path}", timeout=60).text

    def load():
        loads.append([path for path, text in by_page[text_of("")].items() if text_of(path) != text])

    with repeating(load, pause=0.05):
        yield loads


def pod_names(ns):
    """Also of those that are on their way out."""
    return {pod["metadata"]["name"] for pod in ns.list("Pod", f"{LABEL}=shop")}


def check_that_each_pod_serves(ns, files):
    for path, text in files.items():
        waiting = pod_names(ns)
        while waiting:
            response = get(ns, f"/{path}")
            assert (response.status_code, response.text) == (200, text), response.headers
            assert response.headers["Cache-Control"] == "public, max-age=31536000, immutable"
            waiting.discard(response.headers["X-Pod"])


@pytest.mark.parametrize("source", SOURCES)
def test_no_page_breaks_during_a_deploy_or_after_it(ns, request, source):
    only_in_the_old = {path: text for path, text in build("v1").items() if path not in build("v2")}
    assert len(only_in_the_old) == 2, "the script and its chunk"
    publisher, options = SOURCES[source]
    with contextlib.ExitStack() as stack:
        browser = stack.enter_context(chromium())
        deploy = stack.enter_context(publisher(ns, request, **options))
        deploy("v1")
        port = ready(ns)["status"]["nodePort"]
        serves(ns, "Shop v1")
        url = stack.enter_context(load_balancer(ns.cluster.node_ip, port))
        early_tab, shopper = Shopper(browser, url).open_the_shop(), Shopper(browser, url)
        visits = [shopper.open_the_shop().open_the_cart()]

        def each_pod_serves_the_new_page():
            visits.append(shopper.open_the_shop().open_the_cart())
            return pod_names(ns) <= {visit.pods[0] for visit in visits if visit.version == "v2"}

        with quick_loads(address(ns)) as loads:
            deploy("v2")
            until(each_pod_serves_the_new_page, timeout=240)
            ready(ns)

        broken, incomplete = [visit for visit in visits if not visit.worked], list(filter(None, loads))
        assert (broken, incomplete) == ([], []), (
            f"{len(broken)} of {len(visits)} visits broke, and {len(incomplete)} of {len(loads)} quick loads"
        )
        late = early_tab.open_the_cart()
        assert (late.version, late.worked) == ("v1", True), late
        assert any(len(set(visit.pods)) > 1 for visit in visits)
        check_that_each_pod_serves(ns, only_in_the_old)
