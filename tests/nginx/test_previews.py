"""A preview's spec in a real nginx."""

from nginx_installer.cli import schema
from nginx_installer.engines.preview import spec_for
from nginx_installer.spec.previews import PreviewSpec
from tests.nginx.test_who_may_see_what import SECRETS, login_of
from tests.nginx.visits import NOT_FROM_HERE

PATHS = ["/index.html", "/open/a", "/staff/a", "/staff/open/a", "/office/a", "/docs/a"]


def test_the_reviewers_password_comes_on_top_of_the_sites_guards(start):
    spec = {
        "previews": {"domain": "preview.test", "basicAuth": {"secretName": "ann"}},
        "routes": [
            {"path": "/open", "public": True},
            {"path": "/staff", "basicAuth": {"secretName": "bob"}},
            {"path": "/staff/open", "public": True},
            {"path": "/office", **NOT_FROM_HERE},
        ],
        "hosts": [{"names": ["docs.test"], "folder": "docs"}],
    }
    site = {"metadata": {"name": "shop", "namespace": "sites"}, "spec": schema.with_defaults(spec)}
    content = {"files": {path[1:]: "new" for path in PATHS}}
    pod = start(SECRETS, **spec_for(site, "pr-1", PreviewSpec("shop", content)))

    def statuses(user):
        return list(pod.statuses(PATHS, **login_of(user)).values())

    assert statuses(None) == [401, 401, 401, 401, 403, 404]
    assert statuses("ann") == [200, 200, 401, 200, 403, 404]
    assert statuses("bob") == [401, 401, 200, 401, 403, 404]
    of_docs = [pod.get("/a", Host="pr-1--docs-test.preview.test", **login_of(user)) for user in (None, "ann")]
    assert [(each.status, each.headers["X-Robots-Tag"]) for each in of_docs] == [
        (401, "noindex"),
        (200, "noindex"),
    ]
