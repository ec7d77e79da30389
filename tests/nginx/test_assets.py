"""`content.assets`: cached for a year, and served from the revisions before and after this one."""

import gzip
import shutil

import pytest

from nginx_installer.engines.nginx.places import (
    INCOMING_ROOT,
    PREVIOUS_ROOT,
    WEB_ROOT,
)
from nginx_installer.spec.causes import NotReady, Reason
from tests.harness import tools
from tests.harness.wait import until
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.conftest import STAFF
from tests.nginx.pod import Pod
from tests.nginx.visits import own
from tests.servers import BASIC

YEAR = "public, max-age=31536000, immutable"
PRIVATE = "private, max-age=31536000, immutable"
SCRIPT = "let a = 1;\n" * 100
ODD = '/a $uri "b"; (c).d'
OWN = {"index.html": "app", "assets/own.js": "own", "assets/both.js": "own"}
PREVIOUS = {"index.html": "old app", "old.html": "old", "assets/both.js": "old", "assets/old.js": SCRIPT}
INCOMING = {"new.html": "new", "assets/both.js": "new", "assets/new.css": "new"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def lend(pod):
    fill(pod.path(PREVIOUS_ROOT), PREVIOUS)
    fill(pod.path(INCOMING_ROOT), INCOMING)
    return pod


def seen(pod, target, **headers):
    """Returns the text of a file, or the status of anything else, and each Cache-Control."""
    response = pod.get(target, **headers)
    answer = response.text if response.status == 200 else response.status
    return answer, *response.headers.get_all("Cache-Control", [])


def check_the_basics(pod, **headers):
    assert seen(pod, "/assets/own.js", **headers) == ("own", YEAR)
    assert seen(pod, "/assets/both.js", **headers) == ("own", YEAR)
    assert seen(pod, "/assets/old.js?v=1", **headers) == (SCRIPT, YEAR)
    assert seen(pod, "/assets/new.css", **headers) == ("new", YEAR)
    assert seen(pod, "/", **headers) == ("app", "no-cache")
    for target in ("/assets/gone.js", "/old.html", "/new.html"):
        assert seen(pod, target, **headers) in [(404,), ("app", "no-cache")], target


SERVER = r"""
    error_page 403 /assets/sorry.html;
    location = /latest.js { rewrite ^ /assets/own.js last; }
    location /last/ { rewrite ^/last(/.*) $1 last; }
    location /assets/break/ { rewrite ^/assets/break(/.*) $1 break; }
    location /assets/closed/ { deny all; }
    location /assets/office/ { allow 127.0.0.1; deny all; }
    location /assets/photos/ { try_files $uri /assets/own.js; }
    location /assets/elsewhere/ { root /usr/share/nginx/other; }
    location /assets/expires/ { expires 60; }
    location /assets/header/ { add_header Cache-Control max-age=60; }
    location /assets/paused/ { if ($arg_pause) { return 200 paused; } }
    location ~ ^/assets/named/(\w+)\.js$ { set $name $1; add_header X-Name $name; }
"""
FOLDERS = ["break", "closed", "office", "elsewhere", "expires", "header", "paused", "named", "staff", "route"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A single-page app with routes and locations under its assets."""
    files = OWN | {"assets/sorry.html": "sorry", "assets/docs/index.html": "docs", "assets-2/a.js": "own"}
    spec = {
        "content": {"files": files, "spa": True, "assets": ["/assets", f"{ODD}/"]},
        "routes": [
            {"path": "/assets/staff", "basicAuth": {"secretName": "staff"}},
            {"path": "/assets/route", "responseHeaders": {"cache-control": "max-age=60", "X-A": "b"}},
        ],
        "config": {"server": SERVER},
    }
    with Pod(tmp_path_factory.mktemp("site"), spec, [STAFF]).running() as pod:
        names = [f"assets/{folder}/a.js" for folder in FOLDERS]
        names += ["assets/break/old.html", "assets/.env", "assets-2/b.js", "..data/assets/old.js"]
        names += [f"{ODD[1:]}/a.js", f"{ODD[1:].replace('.', 'x')}/a.js"]
        fill(pod.path(PREVIOUS_ROOT), dict.fromkeys(names, "kept"))
        yield lend(pod)


def test_a_generated_site(site):
    check_the_basics(site)

    whole = site.get("/assets/old.js", Accept_Encoding="gzip")
    assert gzip.decompress(whole.body).decode() == SCRIPT
    assert "javascript" in whole.headers["Content-Type"]
    for target, text in (("/assets/old.js", SCRIPT), ("/assets/both.js", "own")):
        tag = site.get(target).headers["ETag"]
        rest = site.get(target, Range="bytes=1-", If_Range=tag)
        assert (rest.status, rest.text, rest.headers["Cache-Control"]) == (206, text[1:], YEAR)
        assert seen(site, target, If_None_Match=tag) == (304, YEAR)
        assert seen(site, target, If_Match='"other"') == (412,)
    # The prepared copy, whose ETag follows its bytes.
    assert "Last-Modified" not in site.get("/assets/both.js").headers


def test_only_the_asset_that_was_asked_for_is_cached(site):
    assert seen(site, "/assets/gone.js") == (404,)
    assert seen(site, "/assets/gone.js", Accept="text/html") == ("app", "no-cache")
    assert seen(site, "/assets/closed/a.js") == (403,)
    assert seen(site, "/assets/docs") == (301,)
    assert seen(site, "/assets/docs/") == ("docs", "no-cache")
    assert seen(site, "/assets/paused/a.js?pause=1") == ("paused",)
    for target in ("/assets/photos/gone.png", "/latest.js", "/assets-2/a.js"):
        assert seen(site, target) == ("own",), target
    for folder in ("expires", "header", "route"):
        assert seen(site, f"/assets/{folder}/a.js") == ("kept", "max-age=60"), folder


def test_only_files_under_the_prefixes_are_kept(site):
    assert seen(site, "/a%20$uri%20%22b%22;%20(c).d/a.js") == ("kept", YEAR)
    hidden = [
        "/a%20$uri%20%22b%22;%20(c)xd/a.js",
        "/assets-2/b.js",
        "/assets/.env",
        "/..data/assets/old.js",
        "/assets/break/old.html",
        "/assets/elsewhere/a.js",
    ]
    assert site.statuses(hidden) == dict.fromkeys(hidden, 404)
    assert seen(site, "/assets/%2e%2e/old.html") == ("app", "no-cache")


def test_a_kept_file_has_the_guards_and_headers_of_its_path(site):
    for target in ("/assets/staff/a.js", "/assets//%73taff/a.js", "/last/assets/staff/a.js"):
        assert seen(site, target) == (401,), target
        assert site.get(target, Authorization=BASIC).text == "kept", target
    assert seen(site, "/assets/staff/a.js", Authorization=BASIC) == ("kept", PRIVATE)
    assert seen(site, "/assets/office/a.js") == ("kept", PRIVATE)
    assert site.get("/assets/route/a.js").headers["X-A"] == "b"
    named = site.get("/assets/named/a.js")
    assert (named.text, named.headers["X-Name"]) == ("kept", "a")


SERVERS = {
    "bare": "",
    "tries": "try_files $uri /index.html;",
    "app": "location / { try_files $uri $uri/ /index.html; }",
    "folder": "location ^~ /assets/ { try_files $uri =404; add_header X-A b; }",
    "pattern": r"location ~* \.(js|css)$ { access_log off; }",
    "alias": "location /assets/ { alias /usr/share/nginx/html/assets/; }",
    "rewrite": "location / { if (!-e $request_filename) { rewrite ^ /index.html last; } }",
    "if": "location / { if ($request_method = GET) { add_header X-A b; } }",
    "if-and-filter": "location / { sub_filter x y; if ($request_method = GET) { add_header X-A b; } }",
    "variant": "location /assets/ { try_files $uri$arg_as $uri =404; }",
    "variable": "set $folder html; location /assets/ { root /usr/share/nginx/$folder; }",
}


@pytest.mark.parametrize("name", ["a.conf", "nginx.conf"])
def test_the_users_own_servers(start, name):
    """The whole file runs on the old nginx."""
    elsewhere = "set $folder other; location /assets/ { root /usr/share/nginx/$folder; }"
    text = "".join(
        f"server {{ listen @PORT@; server_name {host}; root {WEB_ROOT}/; {body} }}\n"
        for host, body in (SERVERS | {"elsewhere": elsewhere}).items()
    )
    is_whole = name == "nginx.conf"
    pod = start(
        web_root=OWN | {"assets/both.js.min": "smaller"},
        content={"assets": ["/assets/"]},
        program=tools.old_nginx() if is_whole else None,
        **own(name, f"events {{ }} http {{ include mime.types; {text} }}" if is_whole else text),
    )
    lend(pod)
    for host in SERVERS:
        check_the_basics(pod, Host=host)
    assert seen(pod, "/assets/both.js?as=.min", Host="variant") == ("smaller",)
    assert seen(pod, "/assets/old.js", Host="elsewhere") == (404,)
    fill(pod.path(PREVIOUS_ROOT), {"assets/.env": "kept"})
    assert seen(pod, "/assets/.env", Host="bare") == (404,)
    assert "[warn]" not in pod.log.read_text()


def test_roots_that_come_and_go_beside_files_that_may_change(start):
    sidecar = {"name": "sync", "volumeMounts": [{"name": "content", "mountPath": "/to"}]}
    pod = start(web_root=OWN, content={"assets": ["/assets"]}, pod={"sidecars": [sidecar]})
    assert seen(pod, "/assets/old.js") == (404,)
    check_the_basics(lend(pod))
    pod.path(INCOMING_ROOT).rename(pod.root / "moved")
    shutil.rmtree(pod.path(PREVIOUS_ROOT))
    assert seen(pod, "/assets/new.css") == (404,)
    pod.path(PREVIOUS_ROOT).symlink_to(pod.root / "moved")
    assert [seen(pod, "/assets/new.css"), seen(pod, "/assets/old.js")] == [("new", YEAR), (404,)]


def test_a_web_root_that_is_a_link(tmp_path):
    spec = {
        "content": {"files": OWN, "assets": ["/assets"]},
        "routes": [{"path": "/assets/staff", "basicAuth": {"secretName": "staff"}}],
    }
    with ChangingPod(tmp_path, spec, [STAFF]).running() as pod:
        # The pod clears the slots as it takes its first revision.
        until(lambda: pod.report(0, pod.version))
        check_the_basics(lend(pod))
        fill(pod.path(PREVIOUS_ROOT), {"assets/staff/a.js": "kept"})
        assert seen(pod, "/assets/staff/a.js") == (401,)
        assert seen(pod, "/assets/staff/a.js", Authorization=BASIC) == ("kept", PRIVATE)


CLAIM = {"persistentVolumeClaim": {"claimName": "files"}}


def test_a_claim_is_only_cached(start):
    pod = lend(start(web_root=OWN, content={**CLAIM, "assets": ["/assets"]}))
    assert [seen(pod, "/assets/own.js"), seen(pod, "/assets/old.js")] == [("own", YEAR), (404,)]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"routes": [{"path": "/", "proxy": {"url": "http://example.com"}}]}, "/assets would have no effect"),
        ({"routes": [{"path": "/assets", "respond": {}}]}, "serves files there"),
        (own("a.conf", "server { location / { return 204; } location /docs/ { } }"), "serves files there"),
        (own("nginx.conf", "events { } http { include /srv/*.conf; }"), "that the operator can read"),
        (own("nginx.conf", "events { }"), "needs an http block"),
        ({"content": CLAIM, "config": {"server": "expires 1h;"}}, "decides how they are cached"),
        ({"config": {"server": "root /srv; expires 1h;"}}, "none can be kept"),
    ],
)
def test_assets_that_would_do_nothing_stall(tmp_path, spec, words):
    spec = spec | {"content": {**spec.get("content", {}), "assets": ["/assets/"]}}
    with pytest.raises(NotReady, match=words) as stalled:
        Pod(tmp_path, spec, spec.pop("objects", ()))
    assert stalled.value.reason is Reason.INVALID_SPEC
