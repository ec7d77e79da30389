"""The files in examples/ do what they show. Those that need a server are tested beside it."""

from tests.certificates import Authority
from tests.sites import get, ready, secret, serves


def test_the_examples(ns):
    ns.apply(secret("shop-tls", Authority().issue("shop.example.com")))
    files = ["static-site", "single-page-app", "tls", "own-configuration", "helm"]
    ns.kubectl("apply", *(f"--filename=examples/{name}.yaml" for name in files))
    for name in ("static", "app", "api", "secure", "own", "blog"):
        ready(ns, name)

    assert get(ns, "/css/site.css", "static").headers["Cache-Control"] == "max-age=3600"
    assert get(ns, "/home", "static").headers["Location"] == "/"
    assert 'id="app"' in get(ns, "/any/route", "app").text
    serves(ns, '["ann"]', "/api/users", "app")
    assert get(ns, "/api/users", "app").headers["Content-Type"] == "application/json"
    assert get(ns, name="secure").status_code == 308
    assert get(ns, name="own").text == "pasted"
    assert get(ns, name="blog").ok
