"""`publish`, rules and previews, as a visitor meets them."""

import sys

import pytest
import requests

from nginx_installer.spec.names import PUBLISHED_FOR_LABEL
from tests import manual
from tests.archives import download_server, tar_gz
from tests.browser import chromium, load_balancer, tab_without_cache
from tests.folders import folder_with, large_site
from tests.git_server import Repository
from tests.harness import tools
from tests.harness.shell import run
from tests.harness.unavailable import Unavailable
from tests.harness.wait import until
from tests.servers import LOGIN, registry
from tests.sites import (
    EXPOSED,
    KIND,
    degraded,
    expose,
    get,
    history,
    not_ready,
    page,
    ready,
    secret,
    serves,
    service,
    serving,
    site,
    trial_pods,
)


@pytest.fixture
def to_the_registry(ns, tmp_path, static_busybox, monkeypatch):
    if ns.cluster.variant == "kind":
        raise Unavailable("kind's node has a loopback of its own, and so can't reach the registry")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with registry(tmp_path, "127.0.0.1") as address:
        yield "--registry", f"{address}/shop", "--plain-http"


def redirect_of(ns, path):
    return get(ns, path).headers.get("Location")


def expose_it(ns):
    ns.patch(KIND, "shop", {"spec": {"service": EXPOSED}})
    port = ready(ns)["status"]["nodePort"]
    serves(ns, "")
    return port


@pytest.mark.slow
def test_a_large_folder_goes_out_as_an_image_and_is_rolled_back_with_its_rules(
    ns, ngi, tmp_path, to_the_registry
):
    folder = folder_with(tmp_path / "dist", large_site(2) | {"_redirects": "/old /one", ".env": "secret"})
    assert "with --registry" in ngi("publish", folder, "shop").stderr and not ns.get(KIND, "shop")
    done = ngi("publish", folder, "shop", *to_the_registry)
    assert done.exit_code == 0, done.output
    expose_it(ns)
    first = serving(ready(ns))
    assert f"@sha256:{history(ns)[first]['content']}" in done.stdout
    assert redirect_of(ns, "/old") == "/one"
    packed = get(ns, "/docs/0/page-0", headers={"Accept-Encoding": "br"})
    assert (
        packed.headers["Content-Encoding"] == "br"
        and packed.content == (folder / "docs/0/page-0.html").read_bytes()
    )

    folder_with(folder, {"index.html": "second", "_redirects": "/old /two"})
    assert ngi("publish", folder, "shop").exit_code == 0
    assert (get(ns).text, redirect_of(ns, "/old")) == ("second", "/two")
    assert ngi("rollback", "shop").exit_code == 0
    until(lambda: serving(ready(ns)) == first and redirect_of(ns, "/old") == "/one")
    assert not trial_pods(ns) and not ns.list("ConfigMap", PUBLISHED_FOR_LABEL)


@pytest.mark.slow
def test_our_manual_and_a_vite_build_work_in_chromium(ns, ngi, tmp_path, to_the_registry):
    project = tmp_path / "manual"
    folder_with(manual.build(project / "site"), {"_redirects": "/help/* /troubleshooting/ 302"})
    assert "Did you mean" in ngi("publish", project, "shop").stderr
    assert ngi("publish", project / "site", "shop", *to_the_registry).exit_code == 0
    assert "image" in ns.get(KIND, "shop")["spec"]["content"]
    with chromium() as browser, load_balancer(ns.cluster.node_ip, expose_it(ns)) as url:
        tab = tab_without_cache(browser)
        with manual.no_failed_request(tab):
            tab.goto(f"{url}/help/me")
            assert (tab.url, manual.title_in(tab)) == (f"{url}/troubleshooting/", "Troubleshooting")
            manual.look_things_up(tab, url)
        assert tab.goto(f"{url}/nothing").status == 404 and "Page not found" in tab.inner_text("body")

        built = tools.shop_app("v1")
        app = {str(each.relative_to(built)): each.read_bytes() for each in built.rglob("*") if each.is_file()}
        app |= {
            "_redirects": "/* /index.html 200",
            "_headers": "/*\n  Content-Security-Policy: script-src 'self'",
        }
        # In a process of its own, as Playwright has this thread's event loop.
        publish = ("publish", folder_with(tmp_path / "app", app), "shop", "-n", ns.name)
        run(sys.executable, "-m", "nginx_installer", *publish, env=ns.cluster.env())
        assert tab.goto(f"{url}/orders/7").headers["content-security-policy"] == "script-src 'self'"
        assert tab.inner_text("h1") == "shop v1"
        tab.click("button")
        assert "v1" in tab.inner_text("output:not(:empty)")


@pytest.mark.usefixtures("git_image")
@pytest.mark.parametrize("in_place", [False, True], ids=["rolling", "in place"])
def test_rules_from_git_are_read_once_for_each_commit(ns, ngi, tmp_path, in_place):
    repository = Repository(tmp_path)
    repository.commit({"index.html": "one", "_redirects": "/old /one"})
    ns.apply(secret("login", LOGIN))
    with repository.over_http(ns.cluster.host_ip) as url:
        content = {"git": {"url": url, "path": "public", "secretName": "login"}, "rules": True}
        spec = {"content": content, "rollout": {"inPlace": in_place}}
        expose(ns, **spec)
        serves(ns, "one")
        assert redirect_of(ns, "/old") == "/one"
        unchanged = ngi("diff", "-", given=[site(service=EXPOSED, **spec)])
        assert unchanged.exit_code == 0, unchanged.output

        repository.commit({"index.html": "two", "_redirects": "\ufeff# moved\r\n/old /two 299\r\n"})
        held = ngi("wait", "shop")
        assert held.exit_code == 1 and "InvalidRules: _redirects:2: the status '299'" in held.stderr
        assert (get(ns).text, redirect_of(ns, "/old")) == ("one", "/one")

        repository.commit({"index.html": "two", "_redirects": "\ufeff# moved\r\n/old /two\r\n"})
        assert ngi("wait", "shop").exit_code == 0
        assert (get(ns).text, redirect_of(ns, "/old")) == ("two", "/two")
    ns.delete("ConfigMap", "shop.rules")
    until(lambda: ns.get("ConfigMap", "shop.rules") and not trial_pods(ns))
    ready(ns)


@pytest.mark.usefixtures("python_image")
def test_rules_from_an_archive_wait_for_a_download_that_works(ns):
    with download_server(ns.cluster.host_ip) as downloads:
        archive = downloads.offer(tar_gz({"index.html": "one", "_headers": "/*\n  X-Kind: tea"}))
        before = serving(expose(ns, content={"archive": archive}))
        degraded(ns, "ContentUnusable", "do nothing unless spec.content.rules is true")
        ns.apply(site(service=EXPOSED, content={"archive": archive | {"sha256": "0" * 64}, "rules": True}))
        assert serving(not_ready(ns, "ContainerFailed", "Reading _redirects and _headers in a pod")) == before
        expose(ns, content={"archive": archive, "rules": True})
        until(lambda: get(ns).headers.get("X-Kind") == "tea")


def test_rules_from_the_nginx_image_and_an_init_container(ns):
    mounts = [{"name": "content", "mountPath": "/out"}]
    script = "echo home > /out/index.html; echo '/old /built' > /out/_redirects"
    build = {
        "name": "build",
        "image": "docker.io/library/nginx:stable-alpine",
        "command": ["sh", "-c", script],
        "volumeMounts": mounts,
    }
    expose(ns, content={"rules": True})
    serves(ns, "Welcome")
    expose(ns, content={"rules": True}, pod={"initContainers": [build]})
    until(lambda: redirect_of(ns, "/old") == "/built")


def test_a_preview_serves_other_files_behind_the_sites_guards(ns, ngi, tmp_path):
    expose(ns, content=page("live"))
    assert (
        ngi("publish", folder_with(tmp_path, {"index.html": "new"}), "shop", "--preview", "pr-1").exit_code
        == 0
    )
    selector = ns.get("Service", "shop-pr-1")["spec"]["selector"]
    port = ns.apply(service("door", selector=selector, **EXPOSED))["spec"]["ports"][0]["nodePort"]

    def visit():
        try:
            response = requests.get(f"http://{ns.cluster.node_ip}:{port}", timeout=10)
        except requests.ConnectionError:
            return None
        return response.status_code, response.headers["X-Robots-Tag"], response.text == "new"

    until(lambda: visit() == (200, "noindex", True))
    serves(ns, "live")
    assert "X-Robots-Tag" not in get(ns).headers
    expose(ns, content=page("live"), routes=[{"path": "/", "allowFrom": ["192.0.2.0/24"]}])
    until(lambda: visit() == (403, "noindex", False))
