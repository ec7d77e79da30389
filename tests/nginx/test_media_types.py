"""The Content-Type of files."""

import pytest

from tests.nginx.visits import STAFF_ONLY, own, refusal
from tests.servers import BASIC

APP_LINKS = ".well-known/apple-app-site-association"
UTF_8 = "; charset=utf-8"
OF_GENERATORS = {
    "notes.md": f"text/markdown{UTF_8}",
    "film.vtt": f"text/vtt{UTF_8}",
    "table.CSV": f"text/csv{UTF_8}",
    "dates.ics": f"text/calendar{UTF_8}",
    "openapi.yaml": f"application/yaml{UTF_8}",
    "a.css": f"text/css{UTF_8}",
    "a.mjs": f"text/javascript{UTF_8}",
    "a.js.map": "application/json",
    "a.ttf": "font/ttf",
    "a.wasm": "application/wasm",
    "a.png": "image/png",
    "unknown.xyz": "application/octet-stream",
}


def types(pod, names, **headers):
    return {name: pod.get(f"/{name}", **headers).headers["Content-Type"] for name in names}


@pytest.mark.parametrize(
    "server", ["", r"location ~ \.(md|css)$ { expires 1h; } location ~ /\.(?!well-known) { deny all; }"]
)
def test_what_generators_write_has_its_type(serve, server):
    pod = serve(dict.fromkeys(OF_GENERATORS, "é" * 300), config={"server": server})
    assert types(pod, OF_GENERATORS) == types(pod, OF_GENERATORS, Accept_Encoding="gzip") == OF_GENERATORS
    assert "[warn]" not in pod.log.read_text()


def test_content_types_add_to_ours_and_win(serve):
    given = {
        "gmi": "text/gemini",
        "MD": "text/plain",
        "old": "text/plain; charset=latin1",
        "x": f"text/{'x' * 190}",
    }
    expected = {
        "a.gmi": f"text/gemini{UTF_8}",
        "a.md": f"text/plain{UTF_8}",
        "a.old": given["old"],
        "a.x": given["x"],
        "a.css": f"text/css{UTF_8}",
    }
    pod = serve(dict.fromkeys(expected, "a"), content={"types": given})
    assert types(pod, expected) == expected
    assert "[warn]" not in pod.log.read_text()


GEMINI = "types { text/gemini gmi; }"


@pytest.mark.parametrize(
    "spec",
    [
        {"config": {"http": GEMINI}},
        {"config": {"server": GEMINI}},
        {"config": {"server": f"location /in/ {{ {GEMINI} }}"}},
        {"config": {"http": GEMINI, "server": "location /in/ { types { image/odd odd; } }"}},
        {"routes": [{"path": "/in", "config": GEMINI}]},
        own("a.conf", f"server {{ listen @PORT@; root /usr/share/nginx/html; {GEMINI} }}"),
    ],
)
def test_a_types_block_adds_to_ours(start, spec):
    expected = {"in/a.gmi": f"text/gemini{UTF_8}", "in/a.css": f"text/css{UTF_8}", "in/a.new": "image/new"}
    pod = start(web_root=dict.fromkeys(expected, "a"), content={"types": {"new": "image/new"}}, **spec)
    assert types(pod, expected) == expected


def test_an_empty_types_block_still_turns_the_table_off(start):
    server = (
        "location /in/ { types { } types { image/png png; } location /in/in/ { types { image/gif gif; } } }"
    )
    expected = {"in/a.png": "image/png", "in/a.html": "application/octet-stream"}
    expected |= {"in/in/a.png": "image/png", "in/in/a.html": "application/octet-stream"}
    assert (
        types(start(web_root=dict.fromkeys(expected, "a"), config={"server": server}), expected) == expected
    )


def test_a_whole_file_gets_the_table_where_it_includes_one(start):
    whole = own(
        "nginx.conf",
        "events { } http { include mime.types; server { listen @PORT@; root /usr/share/nginx/html; } }",
    )
    pod = start(web_root={"a.md": "a"}, **whole)
    assert types(pod, ["a.md"]) == {"a.md": "text/markdown"}
    assert "[warn]" not in pod.log.read_text()
    assert "spec.content.types can't be used" in refusal(start, content={"types": {"a": "a/b"}}, **whole)


@pytest.mark.parametrize("server", ["", r"location ~ \.(js|css)$ { expires 1h; }"])
def test_apples_app_links_are_json_under_their_routes_guards(serve, server):
    routes = [{"path": "/", **STAFF_ONLY, "responseHeaders": {"X-A": "b"}}]
    pod = serve({APP_LINKS: "{}"}, routes=routes, config={"server": server})
    response = pod.get(f"/{APP_LINKS}", Authorization=BASIC)
    assert (response.text, response.headers["Content-Type"], response.headers["X-A"]) == (
        "{}",
        "application/json",
        "b",
    )
    assert pod.get(f"/{APP_LINKS}").status == 401


def test_a_backend_keeps_apples_app_links(start, backend):
    raw = {"config": {"server": f"location /.well-known/ {{ proxy_pass {backend.url}; }}"}}
    for spec in ({"routes": [{"path": "/", "proxy": {"url": backend.url}}]}, raw):
        assert APP_LINKS in start(web_root={APP_LINKS: "{}"}, **spec).get(f"/{APP_LINKS}").text
