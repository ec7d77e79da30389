"""What `hosts` and guards mean for the other parts of a site."""

import pytest

from nginx_installer.engines.templates import guards, kept_assets, render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import SECRET, SERVICE
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.site import parse
from tests import sites
from tests.commands import cli

DOCS = {"names": ["docs.test"], "folder": "docs"}
OFFICE = {"allowFrom": ["192.0.2.1"]}
INPUTS = Inputs({(SECRET, name): {"auth": name.encode()} for name in "abc"} | {(SERVICE, "api"): {}})


def site(**spec):
    return parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": spec})


def child(kind, **spec):
    return next(each for each in render.everything(site(**spec), INPUTS) if each["kind"] == kind)["spec"]


@pytest.mark.parametrize(("given", "expected"), [([], [None]), (["a.test"], ["a.test"]), (["docs.test"], [])])
def test_the_ingress_has_the_hosts_names(given, expected):
    rules = child("Ingress", hosts=[DOCS], ingress={"hosts": given})["rules"]
    assert [rule.get("host") for rule in rules] == [*expected, "docs.test"]


def test_the_http_route_has_them_if_it_has_any():
    def route(*names):
        return child("HTTPRoute", hosts=[DOCS], httpRoute={"parentRefs": [{"name": "a"}], "hostnames": names})

    assert "hostnames" not in route()
    assert route("a.test")["hostnames"] == ["a.test", "docs.test"]
    with pytest.raises(NotReady, match=r"spec\.httpRoute\.hostnames and spec\.hosts have 17 names"):
        route(*(f"{number}.test" for number in range(16)))


@pytest.mark.parametrize(
    ("route", "words"),
    [
        (
            {"basicAuth": {"secretName": "none"}},
            "spec.hosts[0].routes[0].basicAuth: Secret none does not exist",
        ),
        (
            {"proxy": {"service": "api", "port": "web"}},
            "spec.hosts[0].routes: Service api has no port named web",
        ),
    ],
)
def test_an_error_names_the_host(route, words):
    with pytest.raises(NotReady) as refusal:
        render.everything(site(hosts=[DOCS | {"routes": [{"path": "/", **route}]}]), INPUTS)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (
            {"hosts": [{"names": ["a.test"], "routes": [{"path": "/", **OFFICE}]}]},
            "The top level answers 404 in place of its files",
        ),
        (
            {"hosts": [{"names": ["a.test"], "folder": "a"}], "routes": [{"path": "/", **OFFICE}]},
            "give spec.hosts[0].routes the path /, with a guard or `public: true`",
        ),
        (
            {"routes": [{"path": "/", "forwardAuth": {"url": "http://a", "signIn": "/in"}}]},
            "nobody can sign in",
        ),
        (
            {
                "content": {"files": {"index.html": "app"}, "spa": True},
                "routes": [
                    {"path": "/", "forwardAuth": {"url": "http://a", "signIn": "/in"}},
                    {"path": "/in", "public": True},
                ],
            },
            "/index.html is behind forwardAuth",
        ),
        ({"routes": [{"path": "/admin/*", **OFFICE}]}, "matches only a star"),
        (
            {"routes": [{"path": "/api", "proxy": {"url": "http://a"}}, {"path": "/api/login", **OFFICE}]},
            "spec.routes[1] has no action",
        ),
        (
            {
                "responseHeaders": {"cache-control": "max-age=60"},
                "routes": [{"path": "/api", "proxy": {"url": "http://a"}}],
            },
            "one user's page to another",
        ),
    ],
)
def test_what_is_unlikely_to_be_meant_is_warned_of(spec, words):
    ((reason, said),) = render.packed(site(**spec), INPUTS, 10**6)[2]
    assert reason == "DoubtfulField" and words in said


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"trustedProxies": ["10.0.0.0/33"]}, "spec.trustedProxies"),
        ({"maintenance": {"allowFrom": ["192.0.2"]}}, "spec.maintenance"),
        (
            {"hosts": [DOCS | {"routes": [{"path": "/", "allowFrom": ["300.1.1.1"]}]}]},
            "spec.hosts[0].routes[0]",
        ),
    ],
)
def test_a_mistyped_address_is_refused_without_an_api_server_too(spec, field):
    done = cli("render", "-", given=[sites.site(**spec)])
    assert done.exit_code == 2 and field in done.stderr


def test_an_app_without_its_page_is_a_flaw():
    spec = site(content={"files": {"index.html": "a"}}, hosts=[DOCS | {"spa": True}])
    assert "no index.html in docs" in render.revision(spec, INPUTS).findings.flaw


def guarding(*routes, **host):
    return {"hosts": [DOCS | {"routes": list(routes)} | host]}


LOCKED = guarding({"path": "/", **OFFICE})


@pytest.mark.parametrize(
    ("before", "after", "lends"),
    [
        (guarding(), guarding(), True),
        (guarding(), LOCKED, True),
        (LOCKED, LOCKED, True),
        (LOCKED, guarding({"path": "/assets", "forwardAuth": {"url": "http://a"}}), True),
        (LOCKED, guarding(), False),
        (LOCKED, guarding({"path": "/", "rateLimit": {"perSecond": 1}}), False),
        (LOCKED, guarding({"path": "/", **OFFICE}, {"path": "/assets/a", "public": True}), False),
        (LOCKED, guarding({"path": "/", **OFFICE}, {"path": "/other", "public": True}), True),
        (
            LOCKED,
            {
                "hosts": [
                    *LOCKED["hosts"],
                    DOCS | {"names": ["b.test"], "routes": [{"path": "/", "public": True}]},
                ]
            },
            False,
        ),
        ({"routes": [{"path": "/assets/a", **OFFICE}]}, {}, False),
        ({"routes": [{"path": "/assets", "config": "deny all;"}]}, {}, False),
        ({"routes": [{"path": "/assets/a.js", "exact": True, **OFFICE}]}, {}, False),
        (LOCKED, guarding({"path": "/assets", "exact": True, **OFFICE}), False),
    ],
)
def test_assets_are_lent_only_where_they_stay_locked(before, after, lends):
    def assets(spec, text):
        content = {"files": {"assets/a": text, "docs/assets/a": text}, "assets": ["/assets"]}
        return kept_assets.assets_of(render.revision(site(content=content, **spec), INPUTS))

    assert assets(before, "old").lends_to(assets(after, "new")) == lends


@pytest.mark.parametrize("has_folders", [True, False])
def test_the_most_hosts_fit_with_eight_routes_each(has_folders):
    hosts = [
        {
            "names": [f"{host}.test"],
            "routes": [{"path": f"/{host}-{route}", "responseHeaders": {"A": "b"}} for route in range(8)],
            **({"folder": str(host)} if has_folders else {}),
        }
        for host in range(64)
    ]
    assert b"63-7" in render.revision(site(hosts=hosts), INPUTS).config["nginx.conf"]


def test_a_hosts_assets_are_kept():
    content = {"files": {"docs/assets/a": "a", "docs/b": "b"}, "assets": ["/assets"]}
    revision = render.revision(site(content=content, hosts=[DOCS]), INPUTS)
    assert list(kept_assets.files_under(revision, revision.assets)) == ["docs/assets/a"]


def test_a_pin_takes_the_passwords_of_the_same_host():
    def with_passwords(top, host):
        routes = [[{"path": "/", "basicAuth": {"secretName": name}}] for name in (top, host)]
        return site(routes=routes[0], hosts=[DOCS | {"routes": routes[1]}])

    old = render.revision(with_passwords("a", "b"), INPUTS)
    today = guards.guards_in(with_passwords("a", "c").spec)
    assert guards.password_secrets_today(old.guards, today) == {"a": "a", "b": "c"}
