"""Which page a path leads to: `content.cleanUrls` and a route's `spa`."""

import gzip
from unicodedata import normalize
from urllib.parse import quote

import pytest

from tests.nginx.changing_pod import ChangingPod
from tests.nginx.visits import NOT_FROM_HERE, SCRIPT, STAFF_ONLY, TRICKY, longest
from tests.servers import BASIC

CLEAN = {"cleanUrls": True}


def named(*names):
    """Files that each hold their own name."""
    return {name: name for name in names}


def check(pod, expected, **headers):
    """`expected` has the text for each target that is served, and the status for any other."""
    responses = {target: pod.get(target, **headers) for target in expected}
    assert {key: each.text if each.status == 200 else each.status for key, each in responses.items()} == (
        expected
    )


@pytest.mark.parametrize("spa", [False, True])
def test_clean_urls(serve, spa):
    files = named("index.html", "about.html", "about/index.html", "about/team.html", "docs/index.html")
    files |= named("plain", "plain.html", "v1.2.html", ".hidden.html", "docs/.html", "alone.html")
    unknown = "index.html" if spa else 404
    expected = {
        "/": "index.html",
        "/about": "about.html",
        "/about?a=b": "about.html",
        "/about.html": "about.html",
        "/about/": "about/index.html",
        "/about/team": "about/team.html",
        "/docs": 301,
        "/docs/": "docs/index.html",
        "/plain": "plain",
        "/v1.2": "v1.2.html",
        "/.hidden": 404,
        "/alone/": 301,
        "/gone": unknown,
    }
    check(serve(files, content={**CLEAN, "spa": spa}), expected)


def test_a_clean_url_is_answered_like_its_page(serve):
    files = {"about.html": SCRIPT, "about.html.br": "as brotli", "assets/a.html": "a", "assets/a.js": ""}
    routes = [{"path": "/about", "responseHeaders": {"X-Route": "about"}}]
    pod = serve(files, content={**CLEAN, "assets": ["/assets"]}, routes=routes)
    for encoding in ("identity", "gzip", "br"):
        clean, page = (pod.get(each, Accept_Encoding=encoding) for each in ("/about", "/about.html"))
        del clean.headers["Date"], page.headers["Date"]
        assert (clean.body, clean.headers.items()) == (page.body, page.headers.items())
        assert clean.headers.get("Content-Encoding", "identity") == encoding
        assert (clean.headers["Cache-Control"], clean.headers["X-Route"]) == ("no-cache", "about")
        again = pod.get("/about", Accept_Encoding=encoding, If_None_Match=clean.headers["ETag"])
        assert (again.status, again.headers["Cache-Control"]) == (304, "no-cache")
    assert gzip.decompress(pod.get("/about", Accept_Encoding="gzip").body).decode() == SCRIPT
    assert pod.get("/assets/a").headers["Cache-Control"] == "no-cache"


def test_a_clean_url_has_the_guards_of_both_paths(serve, backend):
    routes = [
        {"path": "/admin", **STAFF_ONLY},
        {"path": "/office", **NOT_FROM_HERE},
        {"path": "/report.html", **STAFF_ONLY},
        {"path": "/raw", "config": "deny all;"},
        {"path": "/api", "proxy": {"url": backend.url}},
    ]
    files = named(*(f"{each}.html" for each in ("admin", "office", "report", "raw", "api", "in/a", "exact")))
    server = "location /in/ { internal; } location = /exact { deny all; }"
    pod = serve(files, content=CLEAN, routes=routes, config={"server": server})
    check(pod, {"/admin": 401, "/admin.html": 401, "/report": 401, "/office": 403, "/office.html": 403})
    check(pod, {"/raw": 403, "/raw.html": 403, "/in/a": 404, "/exact": 403})
    check(pod, {"/admin": "admin.html", "/report": "report.html"}, Authorization=BASIC)
    assert '"target": "/api"' in pod.get("/api").text


def test_a_clean_url_may_have_any_name(serve):
    names = [*TRICKY, "a?b", "a%41"]
    pod = serve(named(*(f"{name}.html" for name in names)), content=CLEAN)
    check(pod, {quote(f"/{name}"): f"{name}.html" for name in names})


@pytest.mark.parametrize("spa", [False, True])
def test_a_routes_own_app(serve, backend, spa):
    routes = [
        {"path": "/admin", "spa": True},
        {"path": "/admin/longer", "responseHeaders": {"X-A": "b"}},
        {"path": "/admin/inner", "spa": True},
        {"path": "/admin/api", "proxy": {"url": backend.url}},
        {"path": "/empty", "spa": True},
        {"path": "/staff", "spa": True, **STAFF_ONLY},
    ]
    apps = named("index.html", "admin/index.html", "admin/inner/index.html", "staff/index.html")
    pod = serve(apps | named("admin/a.js", "admin/help.html"), content={**CLEAN, "spa": spa}, routes=routes)
    expected = {
        "/admin": 301,
        "/admin/": "admin/index.html",
        "/admin/users/7?a=b": "admin/index.html",
        "/admin/longer/7": "admin/index.html",
        "/admin/inner/7": "admin/inner/index.html",
        "/admin/a.js": "admin/a.js",
        "/admin/help": "admin/help.html",
        "/admin/gone.js": 404,
        "/administer": "index.html" if spa else 404,
        "/empty/7": 404,
        "/staff/7": 401,
    }
    check(pod, expected)
    check(pod, {"/staff/7": "staff/index.html"}, Authorization=BASIC)
    check(pod, {"/admin/api/7": 404}, X_Status="404")
    assert pod.get("/admin/users/7").headers["Cache-Control"] == "no-cache"


def test_an_apps_path_stays_text(serve):
    # The oldest nginx mixes up locations whose paths have over 255 bytes.
    folders = [longest(f"{unit.replace('#', '')}/", 158 if unit.isascii() else 100) + "b" for unit in TRICKY]
    routes = [{"path": f"/{folder}", "spa": True} for folder in folders]
    pod = serve(named(*(f"{folder}/index.html" for folder in folders)), routes=routes, content=CLEAN)
    check(pod, {quote(f"/{folder}/7"): f"{folder}/index.html" for folder in folders})


def test_in_place_the_pages_come_from_the_pods_link(tmp_path):
    routes, names = [{"path": "/app", "spa": True}], ("about.html", "app/index.html", "404.html")
    spec = {
        "content": {**CLEAN, "files": named(*names, *(f"docs/{name}" for name in names))},
        "routes": routes,
        "hosts": [{"names": ["docs.example"], "folder": "docs", "routes": routes}],
        "errorPages": [{"codes": [404], "path": "/404.html"}],
    }
    with ChangingPod(tmp_path, spec).running() as pod:
        for host, folder in (("example", ""), ("docs.example", "docs/")):
            texts = [pod.get(target, Host=host).text for target in ("/about", "/app/7", "/gone")]
            assert texts == [folder + name for name in names]


@pytest.mark.parametrize("spa", [False, True])
def test_a_page_with_a_slash_is_redirected_to_its_clean_url(serve, spa):
    files = named(
        "index.html", "sdk.html", "en.html", "en/about.html", "é a.html", "both.html", "both/index.html"
    )
    pod = serve(
        files | named("staff/pay.html"),
        content={**CLEAN, "spa": spa},
        routes=[{"path": "/staff", **STAFF_ONLY}],
    )
    expected = {
        "/sdk/": "/sdk",
        "/en/": "/en",
        "/en/about/?a=b/": "/en/about?a=b/",
        "/%C3%A9%20a/": "/%C3%A9%20a",
        "//sdk//": "/sdk",
        "/both/": None,
        "/\\other.example/../sdk/": None,
        "/staff/pay/": None,
    }
    assert {target: pod.get(target).headers["Location"] for target in expected} == expected
    assert pod.get("/sdk%2F").status == (200 if spa else 404)
    check(pod, {"/en": "en.html", "/both/": "both/index.html", "/staff/pay/": 401, "/sdk/": 301})
    assert pod.get("/staff/pay/", Authorization=BASIC).headers["Location"] == "/staff/pay"


def test_the_page_beside_a_locked_folder_keeps_the_sites_error_pages(serve):
    pages = [{"codes": [401, 404], "path": "/sorry.html"}]
    pod = serve(
        named("sorry.html", "staff.html"),
        content=CLEAN,
        errorPages=pages,
        routes=[{"path": "/staff", **STAFF_ONLY}],
    )
    refused = pod.get("/staff/")
    assert (refused.status, refused.text, pod.get("/staff/", Authorization=BASIC).status) == (
        401,
        "sorry.html",
        301,
    )


@pytest.mark.parametrize("spa", [False, True])
def test_a_folder_with_no_index_is_missing_unless_its_route_lists_it(serve, spa):
    folders = ("plain", "headers", "own", "own-list", "files", "files/in", "files/longer", "files/staff")
    files = named(
        "index.html", "404.html", "files/.env", "files/<é>.txt", *(f"{each}/a.txt" for each in folders)
    )
    routes = [
        {"path": "/headers", "responseHeaders": {"X-A": "b"}},
        {"path": "/files", "listing": True},
        {"path": "/files/longer"},
        {"path": "/files/staff", "listing": True, **STAFF_ONLY},
    ]
    server = "location /own/ { add_header X-A b; } location /own-list/ { autoindex on; }"
    pages = [{"codes": [404], "path": "/404.html"}]
    pod = serve(files, routes=routes, errorPages=pages, config={"server": server}, content={"spa": spa})
    for target in ("/plain/", "/headers/", "/files/longer/", "/own/"):
        response = pod.get(target)
        is_the_app = spa and target != "/own/"
        assert (response.status, response.text) == ((200, "index.html") if is_the_app else (404, "404.html"))
    assert spa or pod.get("/headers/").headers["X-A"] == "b"
    for target in ("/files/", "/files/in/", "/own-list/"):
        assert 'href="a.txt"' in pod.get(target).text
    listed = pod.get("/files/")
    assert "&lt;é&gt;.txt" in listed.text and ".env" not in listed.text
    assert listed.headers["Content-Type"] == "text/html; charset=utf-8"
    check(pod, {"/files": 301, "/files/staff/": 401})


def test_a_decomposed_name_has_both_spellings_and_one_guard(start):
    composed = ["café/menü.html", "privé/a.html", "réservé/a.html"]
    decomposed = [normalize("NFD", name) for name in composed]
    routes = [{"path": "/privé", **STAFF_ONLY}, {"path": normalize("NFD", "/réservé"), **STAFF_ONLY}]
    pod = start(content={"files": dict.fromkeys(decomposed, "page")}, routes=routes)
    for names in (composed, decomposed):
        check(pod, dict(zip((quote(f"/{name}") for name in names), ["page", 401, 401], strict=True)))
        check(pod, {quote(f"/{name}"): "page" for name in names}, Authorization=BASIC)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_route_holds_for_both_spellings(start, form):
    routes = [
        {"path": "/fermé", "config": "deny all;"},
        {"path": "/fermé/plus", "responseHeaders": {"X-A": "b"}},
        {"path": "/ôté.js", "respond": {"code": 410}},
        {"path": "/été", "exact": True, "config": "deny all;"},
    ]
    expected = {"fermé/a": 403, "fermé/plus/a": 403, "ôté.js": 410, "été/index.html": 403, "été/a": "open"}
    files = {normalize("NFD", name): "open" for name in expected}
    pod = start(
        content={"files": files}, routes=[each | {"path": normalize(form, each["path"])} for each in routes]
    )
    for asked in ("NFC", "NFD"):
        check(pod, {quote(normalize(asked, f"/{name}")): outcome for name, outcome in expected.items()})


def test_inline_files_have_their_types_and_a_folder_redirects_without_the_host(start):
    files = {"docs/été 2026.txt": "안녕하세요 🙂", "docs/index.html": "docs", "app.mjs": "export {};" * 100}
    pod = start(content={"files": {"index.html": "home", **files}}, routes=[{"path": "/docs"}])
    assert pod.get("/docs/%C3%A9t%C3%A9%202026.txt").getheader("Content-Type") == "text/plain; charset=utf-8"
    script = pod.get("/app.mjs", Accept_Encoding="gzip").headers
    assert "javascript" in script["Content-Type"]
    assert (script["Content-Encoding"], script["Server"]) == ("gzip", "nginx")
    assert pod.get("/docs?a=b", Host="shop.example:8443").headers["Location"] == "/docs/?a=b"
