"""The files in examples/recipes do what docs/recipes.md says. That for hosts is in tests/nginx."""

import json

import requests

from tests.harness import standins, tools
from tests.harness.wait import until
from tests.identity_provider import identity_provider
from tests.sites import KIND, address, get, gone, pods, ready, secret, serves


def apply(ns, recipe, *sites):
    ns.kubectl("apply", f"--filename=examples/recipes/{recipe}.yaml")
    for name in sites:
        ready(ns, name)


def test_an_app_with_an_api_and_settings(ns):
    apply(ns, "app-with-api", "store", "store-api")
    serves(ns, '["tea"]', "/api/products", "store")
    page = get(ns, "/orders/7", "store")
    assert 'id="app"' in page.text and page.headers["Content-Security-Policy"] == "default-src 'self'"
    assert get(ns, "/settings.json", "store").json()["currency"] == "EUR"
    assert "immutable" in get(ns, "/assets/app-4f2a.js", "store").headers["Cache-Control"]
    assert 429 in (get(ns, "/api/products", "store").status_code for _ in range(2000))


def test_single_sign_on(ns, cluster):
    if cluster.variant != "kind":
        image = standins.of_program(standins.OAUTH2_PROXY, tools.oauth2_proxy())
        cluster.load_variant(standins.OAUTH2_PROXY, base=image)
    with identity_provider(cluster.host_ip) as settings, requests.Session() as browser:
        browser.trust_env = False
        ns.apply(secret("oauth2-proxy", settings))
        apply(ns, "single-sign-on", "intranet")
        serves(ns, "Unauthorized", "/oauth2/auth", "intranet")
        until(lambda: get(ns, name="intranet").status_code == 302)
        page = browser.get(f"{address(ns, 'intranet')}/?a=b&c")
        assert page.text == "<h1>Staff only</h1>" and page.url.endswith("/?a=b&c")


def test_a_caching_proxy_outlives_its_backend(ns):
    apply(ns, "caching-proxy", "news", "newsroom")
    serves(ns, "Edition", "/today", "news")
    until(lambda: get(ns, "/today", "news").text == get(ns, "/today", "news").text)
    ns.delete(KIND, "newsroom")
    gone(ns, name="newsroom")
    until(lambda: not ns.list("Pod", "nginxinstaller.dev/installer=newsroom"))
    paths = (f"/unseen/{number}" for number in range(10_000))
    failed = until(lambda: [each] if not (each := get(ns, next(paths), "news")).ok else None)[0]
    assert failed.text == "<h1>Back in a moment</h1>"
    assert get(ns, "/today", "news").text.startswith("Edition")

    def logged():
        log = ns.kubectl("logs", pods(ns, "nginxinstaller.dev/installer=news")[0]["metadata"]["name"]).stdout
        lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
        return [line for line in lines if line["status"] == failed.status_code]

    assert until(logged)[-1]["revision"] == ns.get(KIND, "news")["status"]["revision"]["serving"]


def test_php(ns, cluster):
    if cluster.variant != "kind":
        cluster.load_variant(standins.PHP, base=standins.php())
    apply(ns, "php", "guestbook")
    serves(ns, "Hello from fpm-fcgi at /entries/7?a=b", "/entries/7?a=b", "guestbook")
    assert get(ns, "/style.css", "guestbook").headers["Content-Type"].startswith("text/css")
    assert get(ns, "/style.css/a.php", "guestbook").status_code == 404
    for path in ("/", "/index.php", "/index.php.gz", "/index.php/", "/..data/index.php"):
        assert "<?php" not in get(ns, path, "guestbook").text
