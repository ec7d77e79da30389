"""What browsers and CDNs get: validators, cache headers, single-page apps and compression."""

import gzip
import hashlib
import json
import random
from urllib.parse import quote

import pytest

from tests.harness.wait import until
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.pod import Pod, busybox_programs
from tests.nginx.visits import own

SCRIPT = "let a = 1;\n" * 100
YEAR = "public, max-age=31536000, immutable"
OWN_SERVER = "server { listen @PORT@; root /usr/share/nginx/html; %s }"


CONFIGURATIONS = {
    "generated": {},
    "in a route": {"routes": [{"path": "/a.js", "responseHeaders": {"X-A": "b"}}]},
    "in a pattern": {"config": {"server": r"location ~ \.(js|html)$ { add_header X-A b; }"}},
    "under an if": {"config": {"server": "location / { if ($request_method = GET) { add_header X-A b; } }"}},
    "own server": own("a.conf", OWN_SERVER % "add_header X-A b;"),
    "own location": own("a.conf", OWN_SERVER % "location / { try_files $uri $uri/ /index.html; }"),
    "whole file": own(
        "nginx.conf", "events { } http { include mime.types; gzip on; %s }" % (OWN_SERVER % "")
    ),
}


@pytest.mark.parametrize("source", ["files", "image"])
@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_an_etag_follows_the_bytes(start, name, source):
    def serving(files):
        given = {"content": {"files": files}} if source == "files" else {"web_root": files}
        return start(**given, **CONFIGURATIONS[name])

    one = serving({"a.js": SCRIPT, "index.html": "one"})
    two = serving({"a.js": SCRIPT, "index.html": "two", "more.txt": ""})
    for encoding in ["identity"] if name == "under an if" else ["identity", "gzip"]:
        script, page = one.get("/a.js", Accept_Encoding=encoding), one.get("/", Accept_Encoding=encoding)
        assert script.headers["ETag"].startswith('"') and "Last-Modified" not in script.headers
        assert two.get("/a.js", Accept_Encoding=encoding, If_None_Match=script.headers["ETag"]).status == 304
        assert two.get("/", Accept_Encoding=encoding, If_None_Match=page.headers["ETag"]).text == "two"
        rest = two.get("/a.js", Accept_Encoding=encoding, Range="bytes=10-", If_Range=script.headers["ETag"])
        # A compressed copy can't be resumed, so its ETag starts the download anew.
        assert (rest.status, rest.text) == ((206, SCRIPT[10:]) if encoding == "identity" else (200, SCRIPT))
        assert two.get("/", Range="bytes=1-", If_Range=page.headers["ETag"]).text == "two"
    assert (page.headers["Cache-Control"], script.headers["Cache-Control"]) == ("no-cache", None)
    assert one.get("/", If_None_Match=page.headers["ETag"]).headers["Cache-Control"] == "no-cache"
    assert script.headers["X-A"] == (
        "b" if name in ("in a route", "in a pattern", "under an if", "own server") else None
    )


@pytest.mark.parametrize(
    "spec",
    [
        {"routes": [{"path": "/", "responseHeaders": {"cache-control": "max-age=60"}}]},
        {"routes": [{"path": "/", "config": "expires 60;"}]},
        {"config": {"http": "add_header Cache-Control max-age=60;"}},
        {"config": {"server": "expires 60;"}},
        {"config": {"server": r"location ~ \.html$ { add_header Cache-Control max-age=60; }"}},
    ],
)
def test_the_users_cache_header_wins(start, spec):
    assert start(web_root={"index.html": "a"}, **spec).get("/").headers.get_all("Cache-Control") == [
        "max-age=60"
    ]


def test_errors_keep_security_headers_and_lose_lasting_cache_headers(start, backend):
    headers = {
        "responseHeaders": {"Cache-Control": YEAR, "CDN-Cache-Control": YEAR, "X-Frame-Options": "DENY"}
    }
    routes = [
        {"path": "/assets", **headers},
        {"path": "/admin", "basicAuth": {"secretName": "staff"}, "respond": {}, **headers},
        {"path": "/api", "proxy": {"url": backend.url}, **headers},
        {"path": "/private", "responseHeaders": {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}},
    ]
    pod = start(web_root={"assets/a.js": SCRIPT}, routes=routes)

    def seen(target, **request):
        response = pod.get(target, Accept_Encoding="gzip", **request)
        assert response.headers["X-Frame-Options"] == "DENY"
        return response.status, response.headers["Cache-Control"], response.headers["CDN-Cache-Control"]

    assert seen("/assets/a.js") == (200, YEAR, YEAR)
    assert seen("/assets/gone.js") == (404, None, None)
    assert seen("/assets/a.js", If_Match='"other"') == (412, None, None)
    assert seen("/admin") == (401, None, None)
    assert seen("/private/gone") == (404, "no-store", None)
    theirs = json.dumps([["Cache-Control", "no-store"]])
    assert seen("/api", X_Status="202", X_Headers=theirs) == (202, YEAR, YEAR)
    assert seen("/api", X_Status="500", X_Headers=theirs) == (500, "no-store", None)


def test_a_single_page_app(start):
    routes = [{"path": "/assets", "responseHeaders": {"Cache-Control": YEAR, "X-Frame-Options": "DENY"}}]
    pod = start(
        content={"spa": True, "files": {"index.html": "app", "docs/index.html": "docs"}}, routes=routes
    )
    browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    pages = [
        ("/", {}),
        ("/orders/7", {}),
        ("/users/ann.lee", {}),
        ("/repos/chart.js", browser),
        ("/assets/", {}),
    ]
    for target, headers in pages:
        response = pod.get(target, **headers)
        assert (response.text, response.headers["Cache-Control"]) == ("app", "no-cache"), target
    assert pod.get("/docs/").text == "docs"
    files = [(f"/assets/gone.{ending}", {}) for ending in ("js", "css", "PNG", "woff2")]
    files += [
        ("/assets/avatar", {"Accept": "image/webp,*/*"}),
        ("/assets/chunk", {"Sec-Fetch-Dest": "script"}),
    ]
    for target, headers in files:
        response = pod.get(target, **headers)
        assert (response.status, response.headers["Cache-Control"]) == (404, None), target
        assert response.headers["X-Frame-Options"] == "DENY"


def test_a_file_is_compressed_once(start):
    names = ["a.js", "-odd/été 'a' $b*.js", " b .css"]
    pod = start(content={"files": dict.fromkeys([*names, "back\\slash.js"], SCRIPT)})
    for target in ("/a.js", "/-odd/%C3%A9t%C3%A9%20'a'%20$b*.js", "/%20b%20.css"):
        response = pod.get(target, Accept_Encoding="gzip, br")
        # What nginx compresses as it sends has no length.
        assert response.headers["Content-Length"] == str(len(response.body))
        assert (gzip.decompress(response.body).decode(), response.headers.get_all("Vary")) == (
            SCRIPT,
            ["Accept-Encoding"],
        )
    assert gzip.decompress(pod.get("/back%5Cslash.js", Accept_Encoding="gzip").body).decode() == SCRIPT
    assert (
        pod.get("/a.js").headers["Content-Type"]
        == pod.get("/a.js", Accept_Encoding="gzip").headers["Content-Type"]
    )
    assert (pod.get("/a.js", Accept_Encoding="gzip;q=0").text, pod.get("/a.js.gz").status) == (SCRIPT, 404)


@pytest.mark.parametrize(
    "content", [{}, {"persistentVolumeClaim": {"claimName": "files"}}], ids=["image", "claim"]
)
def test_the_twins_of_a_build_are_used(start, content):
    files = {"a.js": SCRIPT, "a.js.gz": "as gzip", "a.js.br": "as brotli", "dump.txt.gz": "an archive"}
    pod = start(web_root=files, content=content)
    expected = {
        "gzip, deflate, br, zstd": ("as brotli", "br"),
        "gzip": ("as gzip", "gzip"),
        "br;q=0, gzip;q=0.5": ("as gzip", "gzip"),
        "identity": (SCRIPT, None),
    }
    for accepted, outcome in expected.items():
        response = pod.get("/a.js", Accept_Encoding=accepted)
        assert (response.text, response.headers["Content-Encoding"]) == outcome
        assert ("javascript" in response.headers["Content-Type"], response.headers["Vary"]) == (
            True,
            "Accept-Encoding",
        )
    assert pod.get("/dump.txt", Accept_Encoding="gzip").status == 404
    archive = pod.get("/dump.txt.gz", Accept_Encoding="gzip")
    assert (archive.text, archive.headers["Content-Encoding"]) == ("an archive", None)


def test_an_error_is_marked_as_compressed_only_if_it_is(start):
    server = r"""
        error_page 404 /sorry.html;
        location ~ \.js$ { deny all; }
        location /old { rewrite ^ /new permanent; }
    """
    pod = start(web_root=dict.fromkeys(["a.js", "sorry.html", "old.css"], SCRIPT), config={"server": server})
    for target, status in (("/a.js", 403), ("/old.css", 301)):
        response = pod.get(target, Accept_Encoding="gzip")
        assert (response.status, response.headers["Content-Encoding"]) == (status, None)
    sorry = pod.get("/gone", Accept_Encoding="gzip")
    assert (sorry.status, sorry.headers["Content-Encoding"]) == (404, "gzip")
    assert gzip.decompress(sorry.body).decode() == SCRIPT


@pytest.mark.parametrize(
    ("server", "text"),
    [("sub_filter PLACE filled;", "filled"), ("location = /index.html { ssi on; }", "the part")],
)
def test_filters_still_see_the_page(start, server, text):
    files = {
        "index.html": f'PLACE <!--# include virtual="/part.html" --> {SCRIPT}',
        "part.html": f"the part {SCRIPT}",
    }
    response = start(web_root=files, config={"server": server}).get("/", Accept_Encoding="gzip")
    assert text in gzip.decompress(response.body).decode()


@pytest.mark.parametrize(
    "spec",
    [
        {"content": {"persistentVolumeClaim": {"claimName": "files"}}},
        {"pod": {"sidecars": [{"name": "sync", "volumeMounts": [{"name": "content", "mountPath": "/to"}]}]}},
        {
            "pod": {
                "volumes": [{"name": "live", "emptyDir": {}}],
                "volumeMounts": [{"name": "live", "mountPath": "/usr/share/nginx/html/li[v]e/"}],
            }
        },
    ],
    ids=["claim", "sidecar", "mount"],
)
def test_files_that_change_are_never_served_from_a_copy(start, spec):
    pod = start(web_root={"li[v]e/a.js": SCRIPT}, **spec)
    assert pod.statuses(["/li[v]e/a.js", "/li[v]e/b.js"]) == {"/li[v]e/a.js": 200, "/li[v]e/b.js": 404}
    (pod.web_root / "li[v]e/b.js").write_text("new")
    assert pod.get("/li[v]e/b.js").text == "new"
    (pod.web_root / "li[v]e/b.js").replace(pod.web_root / "li[v]e/a.js")
    response = pod.get("/li[v]e/a.js", Accept_Encoding="gzip")
    assert (response.text, "Last-Modified" in response.headers) == ("new", True)


def test_many_files_are_compressed_while_nginx_serves(start):
    pod = start(web_root={f"{number}.js": SCRIPT for number in range(501)})
    waiting = {f"/{number}.js" for number in range(501)}

    def all_are_compressed():
        for target in list(waiting):
            response = pod.get(target, Accept_Encoding="gzip")
            assert gzip.decompress(response.body).decode() == SCRIPT
            waiting.difference_update([target] if response.headers["Content-Length"] else [])
        return not waiting

    until(all_are_compressed)


def test_files_past_the_limit_are_served_as_they_are(start):
    pod = start(web_root={"a.js": SCRIPT, "large.bin": bytes(2**20)}, env={"STORAGE_LIMIT_MIB": "4"})
    assert ["Last-Modified" in pod.get(path).headers for path in ("/a.js", "/large.bin")] == [False, True]
    rest = pod.get("/large.bin", Range="bytes=1-", If_Range=pod.get("/large.bin").headers["Last-Modified"])
    assert rest.status == 206
    assert "1 files are past the limits" in pod.log.read_text()


@pytest.mark.parametrize(
    "content", [{}, {"persistentVolumeClaim": {"claimName": "files"}}], ids=["image", "claim"]
)
@pytest.mark.parametrize("server", ["", "location / { set $a b; }"])
def test_a_range_is_of_the_files_own_bytes(start, content, server):
    files = {"a.js": SCRIPT, "shipped.js": SCRIPT, "shipped.js.gz": "as gzip", "shipped.js.br": "as brotli"}
    pod = start(web_root=files, content=content, config={"server": server})
    for target in ("/a.js", "/shipped.js"):
        for accepted in ("gzip, identity", "gzip, deflate, br, zstd", "identity"):
            part = pod.get(target, Accept_Encoding=accepted, Range="bytes=4-20")
            assert (part.status, part.text, part.headers["Content-Encoding"]) == (206, SCRIPT[4:21], None)
            assert part.headers["ETag"] == pod.get(target).headers["ETag"]


@pytest.mark.parametrize("shell", ["this machine's", "BusyBox"])
def test_a_copy_has_its_files_bytes_at_any_size_and_path(tmp_path, shell):
    files = {f"{size}.bin": random.Random(size).randbytes(size) for size in (0, 1, 511, 512, 513, 70_000)}
    files |= {
        "/".join(["é" * 100] * 4): b"long",
        "%s %d": b"format",
        "x" * 255: b"name",
        "a/" * 255 + "b": b"512",
    }
    env = {"PATH": f"{tmp_path}/bin:{busybox_programs(tmp_path / 'busybox')}"} if shell == "BusyBox" else {}
    with Pod(tmp_path, {}, web_root=files, env=env).running() as pod:
        for name, data in files.items():
            response = pod.get(quote(f"/{name}"))
            time = int(hashlib.md5(data).hexdigest()[:8], 16) % 2**30
            assert (response.body, response.headers["ETag"]) == (data, f'"{time:x}-{len(data):x}"')


def test_no_answer_is_stale_after_a_swap(tmp_path):
    def content(version):
        names = [
            "index.html",
            "a.js",
            f"only-{version}.js",
            f"page-{version}.html",
            f"folder-{version}/index.html",
        ]
        return {"cleanUrls": True, "files": dict.fromkeys(names, f"{version}{SCRIPT}")}

    with ChangingPod(tmp_path, {"content": content(0)}).running() as pod:
        for version in range(3):
            assert version == 0 or pod.change(content=content(version)) == "serving"
            for target in ("/", "/a.js"):
                assert pod.get(target).text == f"{version}{SCRIPT}"
                assert gzip.decompress(pod.get(target, Accept_Encoding="gzip").body).decode()[0] == str(
                    version
                )
            for other in range(3):
                targets = [f"/only-{other}.js", f"/page-{other}", f"/folder-{other}/"]
                assert pod.statuses(targets) == dict.fromkeys(targets, 200 if other == version else 404)


def test_a_file_that_a_step_of_the_users_tests_is_seen_at_once(start):
    pod = start(
        web_root={"a.js": SCRIPT},
        config={"server": "location / { if (-f /var/cache/nginx/down) { return 503; } }"},
    )
    assert pod.get("/a.js").status == 200
    pod.path("/var/cache/nginx/down").touch()
    assert pod.get("/a.js").status == 503


def test_a_range_past_the_end_has_no_body_to_misread(start):
    pod = start(web_root={"a.js": SCRIPT}, config={"server": "add_header X-Site yes always;"})
    response = pod.get("/a.js", Accept_Encoding="gzip", Range="bytes=9999-")
    assert (response.status, response.body, response.headers.get_all("X-Site")) == (416, b"", ["yes"])
    assert response.headers["Content-Range"].startswith("bytes */")


def test_a_routes_headers_survive_an_error_page_and_an_if(start, backend):
    headers = {"responseHeaders": {"Cache-Control": YEAR, "X-Frame-Options": "DENY"}}
    cors = {"config": "if ($request_method = GET) { add_header Access-Control-Allow-Origin *; }"}
    routes = [
        {"path": "/a", **headers, **cors},
        {"path": "/api", "proxy": {"url": backend.url}, **headers, **cors},
    ]
    server = r"error_page 404 /sorry.html; location ~ \.js$ { }"
    pod = start(
        web_root=dict.fromkeys(["sorry.html", "a/b.js", "a/b.css"], "text"),
        routes=routes,
        config={"server": server},
    )
    for target in ("/a/b.js", "/a/b.css", "/api", "/api/b"):
        seen = pod.get(target).headers
        assert (seen.get_all("X-Frame-Options"), seen["Access-Control-Allow-Origin"]) == (["DENY"], "*"), (
            target
        )
    sorry = pod.get("/a/gone")
    assert (sorry.status, sorry.text) == (404, "text")
    assert (sorry.headers.get_all("X-Frame-Options"), sorry.headers["Cache-Control"]) == (["DENY"], None)
    assert pod.get("/gone").headers["X-Frame-Options"] is None
