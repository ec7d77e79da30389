"""`_redirects` and `_headers` in a real nginx."""

from urllib.parse import quote, unquote

import pytest

from nginx_installer.engines.nginx.places import PREVIOUS_ROOT
from nginx_installer.spec.causes import NotReady
from tests.folders import folder_with
from tests.nginx.visits import NOT_FROM_HERE, SCRIPT, STAFF_ONLY, TRICKY, own, refusal
from tests.servers import BASIC

FILES = {
    "index.html": "home",
    "kept.html": "kept",
    "forced.html": "forced",
    "logo.svg": "<svg/>",
    "app.js": SCRIPT,
    "de/404.html": "nicht da",
    "guide/index.html": "guide",
    "staff/pay.html": "private",
    "café/x y.html": "tea",
}


@pytest.fixture
def site(start):
    def start_site(redirects="", headers="", content=None, **spec):
        files = FILES | {"_redirects": redirects, "_headers": headers}
        return start(content={"files": files, "rules": True, **(content or {})}, **spec)

    return start_site


def answers(pod, targets, **headers):
    """For each target, the status with the Location, or with the body if it is a file's."""
    responses = {target: pod.get(target, **headers) for target in targets}
    return {
        target: (each.status, each.headers["Location"] or ("" if "<center>" in each.text else each.text))
        for target, each in responses.items()
    }


def check(pod, expected, **headers):
    assert answers(pod, expected, **headers) == expected


def test_the_first_matching_rule_holds_unless_a_file_exists(site):
    pod = site(
        """
        /old               /new
        /old               /never
        /news/:year/:slug  /blog/:slug-:year  302
        /kept.html         /new
        /forced.html       /new               301!
        /guide             /new
        /shop  id=:id      /item/:id?from=shop#top  307
        /mark              /new#part
        /*.txt             /:splat.md
        /app/*             /index.html        200
        /drink/*           /café/:splat       200
        /de/*              /de/404.html       404
        /gone              /de/404.html       410
        /manual            /guide             200
        /lost              /nothing.html      200
        /logo.svg          /logo.svg          200!
        /index.html        /                  301!
        https://old.example/*  https://new.example/:splat  308!
        """
    )
    check(
        pod,
        {
            "/old?a=1": (301, "/new?a=1"),
            "/old/": (301, "/new"),
            "/OLD": (404, ""),
            "/news/2020/tea": (302, "/blog/tea-2020"),
            "/news/2020/th%C3%A9%20vert%3F": (302, "/blog/th%C3%A9%20vert%3F-2020"),
            "/kept.html": (200, "kept"),
            "/forced.html": (301, "/new"),
            "//%66orced.html": (301, "/new"),
            "/guide": (301, "/guide/"),
            "/guide/": (200, "guide"),
            "/shop?x=1&id=7": (307, "/item/7?from=shop#top"),
            "/shop?uid=7": (404, ""),
            "/mark?a=1": (301, "/new?a=1#part"),
            "/a/b.txt": (301, "/a/b.md"),
            "/app": (200, "home"),
            "/app/cart": (200, "home"),
            "/drink/x%20y.html": (200, "tea"),
            "/de/nothing": (404, "nicht da"),
            "/gone": (410, "nicht da"),
            "/manual": (200, "guide"),
            "/lost": (404, ""),
            "/logo.svg": (200, "<svg/>"),
            "/": (200, "home"),
            "/index.html": (301, "/"),
            "/_redirects": (404, ""),
            "/_headers": (404, ""),
        },
    )
    check(
        pod,
        {"/app.js?v": (308, "https://new.example/app.js?v")},
        Host="OLD.example:8",
        X_Forwarded_Proto="https",
    )
    check(pod, {"/app.js": (200, SCRIPT)}, Host="old.example")


def test_rules_come_after_pages_and_before_an_app_and_error_pages(site):
    pod = site(
        "/kept /new\n/old /kept 200\n/moved /new\n/lost /nothing.png 200\n/pic.png /logo.svg 200",
        content={"cleanUrls": True, "spa": True},
        errorPages=[{"codes": [404], "path": "/de/404.html"}],
    )
    expected = {
        "/kept": (200, "kept"),
        "/kept/": (301, "/kept"),
        "/old": (200, "kept"),
        "/moved": (301, "/new"),
    }
    expected |= {"/cart": (200, "home"), "/lost": (404, "nicht da"), "/pic.png": (200, "<svg/>")}
    check(pod, expected | {"/other.png": (404, "nicht da")})


def test_a_kept_asset_counts_as_a_file(site):
    pod = site("/* /index.html 200", content={"assets": ["/assets"]})
    folder_with(pod.path(PREVIOUS_ROOT), {"assets/old.js": "of the revision before"})
    check(pod, {"/assets/old.js": (200, "of the revision before"), "/assets/none.js": (200, "home")})
    assert pod.get("/assets/none.js").headers["Cache-Control"] == "no-cache"


def test_rules_hold_in_every_setting(serve):
    rules = {
        "_redirects": "/a/* /b/:splat\n/js /app.js 200\n/kept.html /new 302!",
        "_headers": "/js\n X-A: 1",
    }
    pod = serve(
        FILES, content={"rules": True}, rule_files={name: text.encode() for name, text in rules.items()}
    )
    check(pod, {"/a/%41": (301, "/b/%41"), "/js": (200, SCRIPT), "/kept.html": (302, "/new")})
    packed = pod.get("/js", Accept_Encoding="gzip")
    assert (packed.headers["Content-Encoding"], packed.headers["X-A"]) == ("gzip", "1")


def test_neither_file_is_served_while_rules_are_off(start):
    pod = start(content={"files": FILES | {"_redirects": "/old /new", "docs/_headers": "/*"}})
    assert set(pod.statuses(["/old", "/_redirects", "/docs/_headers"]).values()) == {404}
    assert "do nothing unless spec.content.rules is true" in pod.revision.findings.missing


def test_a_visitor_can_add_no_header_and_reach_no_other_host_or_file(site):
    pod = site(
        "/go/* /:splat\n/to url=:url /:url\n/up* /guide/:splat/staff/pay.html 200\n/f n=:n /guide/:n 200"
    )
    for target in (
        "/go//evil.example",
        "/go/\\evil.example",
        "/to?url=/evil.example",
        "/to?url=\\/evil.example",
    ):
        assert pod.get(target).headers["Location"].partition("?")[0] == "/evil.example"
    assert pod.get("/go/%2Fevil.example").headers["Location"] == "/%2Fevil.example"
    for target in ("/go/a%0d%0aX-Evil:%201", "/to?url=a%0d%0aX-Evil:%201"):
        assert "X-Evil" not in pod.get(target).headers
    outside = ["/up..", "/up%2e%2e", "/f?n=../staff/pay.html", "/f?n=../../../../../../../../etc/passwd"]
    assert set(pod.statuses(outside).values()) == {404}


@pytest.mark.parametrize("text", TRICKY)
def test_their_text_stays_text(site, text):
    word = text.replace(" ", "").replace("#", "")
    pod = site(f"/a /b{word}\n/{word}x /kept.html 200", f"/kept.html\n  X-A: a{text}a")
    assert pod.get("/kept.html").headers["X-A"].encode("latin-1").decode() == f"a{text}a"
    assert unquote(pod.get("/a").headers["Location"]) == f"/b{word}"
    assert pod.get(quote(f"/{word}x")).text == "kept"


@pytest.mark.parametrize(
    ("guard", "status"),
    [
        ({"routes": [{"path": "/staff", **STAFF_ONLY}]}, 401),
        ({"routes": [{"path": "/staff", **NOT_FROM_HERE}]}, 403),
        ({"routes": [{"path": "/staff", "config": "deny all;"}]}, 403),
        ({"routes": [{"path": "/staff", "config": "if ($uri) { return 403; }"}]}, 403),
        ({"config": {"server": "location /staff/ { deny all; }"}}, 403),
        ({"config": {"server": "location /staff/ { internal; }"}}, 404),
        ({"config": {"server": "if ($uri ~ ^/staff/) { return 403; }"}}, 403),
    ],
)
def test_no_rule_leads_into_a_guarded_path_or_out_of_one(site, guard, status):
    pod = site(
        "/peek /staff/pay.html 200\n/peek404 /staff/pay.html 404\n/peek/* /:splat 200\n"
        "/staff/pay.html /kept.html 200!\n/staff/old /new\n/staff/* /kept.html 200",
        **guard,
    )
    targets = ["/peek", "/peek404", "/peek/staff/pay.html", "/staff/pay.html", "/staff/old", "/staff/x"]
    check(pod, dict.fromkeys(targets, (status, "")))
    if status == 401:
        expected = {"/peek": (200, "private"), "/staff/old": (301, "/new"), "/staff/pay.html": (200, "kept")}
        check(pod, expected, Authorization=BASIC)


def test_single_sign_on_covers_a_rules_source_and_its_target(site, auth):
    routes = [{"path": "/staff", "forwardAuth": {"url": f"{auth.url}/verify"}}]
    pod = site("/peek /staff/pay.html 200\n/staff/old /new\n/staff/* /staff/pay.html 200", routes=routes)
    check(pod, dict.fromkeys(["/peek", "/staff/old", "/staff/x"], (401, "")))
    check(
        pod,
        {"/peek": (200, "private"), "/staff/old": (301, "/new"), "/staff/x": (200, "private")},
        Cookie="user=ann",
    )


def test_routes_and_backends_are_out_of_a_rules_reach(site, backend):
    routes = [
        {"path": "/api", "proxy": {"url": backend.url}},
        {"path": "/fixed", "respond": {"body": "fixed"}},
    ]
    server = f"location /tried/ {{ try_files $uri @app; }} location @app {{ proxy_pass {backend.url}; }}"
    pod = site(
        "/api/* /new 301!\n/fixed /new 301!\n/tried/* /new\n/via/* /:splat 200",
        "/*\n  X-A: 1",
        routes=routes,
        config={"server": server},
    )
    assert set(pod.statuses(["/api/x", "/fixed", "/tried/x"]).values()) == {200}
    assert set(pod.statuses(["/via/api/x", "/via/fixed", "/via/tried/x"]).values()) == {404}
    assert "X-A" not in pod.get("/api/x").headers


def test_a_rule_stays_in_its_hosts_folder(site):
    pod = site(
        "/peek /staff/pay.html 200\n/pay /pay.html 200", hosts=[{"names": ["staff.test"], "folder": "staff"}]
    )
    check(pod, {"/peek": (404, ""), "/pay": (404, "")})
    check(pod, {"/peek": (404, ""), "/pay": (200, "private")}, Host="staff.test")


def test_every_matching_block_applies_and_a_later_one_wins(site):
    pod = site(
        "/old /new\n/app/* /index.html 200",
        """
        /*
          X-All: 1
          X-Kind: any
        /*.svg
          x-kind: drawing
          X-Kind: vector
          Cache-Control: max-age=60
        /guide/
          ! X-All
          Cache-Control: no-store
        /app/:page
          X-Kind: app
        https://other.example/*
          X-All: other
        """,
        errorPages=[{"codes": [404], "path": "/de/404.html"}],
    )

    def sent(target):
        return [pod.get(target).headers.get_all(name) for name in ("X-All", "X-Kind", "Cache-Control")]

    assert sent("/logo.svg") == [["1"], ["drawing, vector"], ["max-age=60"]]
    assert sent("/missing.svg") == [["1"], ["drawing, vector"], None]
    assert sent("/kept.html") == [["1"], ["any"], ["no-cache"]]
    assert sent("/guide/") == [None, ["any"], ["no-store"]]
    assert sent("/app/cart") == [["1"], ["app"], ["no-cache"]]
    assert sent("/old") == [["1"], ["any"], None]
    assert pod.get("/", Host="other.example", X_Forwarded_Proto="https").headers["X-All"] == "other"


def test_the_specs_headers_win_and_follow_a_rewrite(site):
    pod = site(
        "/app/old /new\n/app/* /index.html 200",
        "/*\n  ! X-Frame-Options\n  X-Site: theirs\n  X-Route: theirs\n  Cache-Control: max-age=5",
        content={"assets": ["/de"]},
        responseHeaders={"X-Frame-Options": "DENY", "X-Site": "ours"},
        routes=[{"path": "/app", "responseHeaders": {"X-Route": "ours", "X-Site": "of the route"}}],
    )

    def sent(target):
        return [pod.get(target).headers.get_all(name) for name in ("X-Frame-Options", "X-Site", "X-Route")]

    assert sent("/logo.svg") == [["DENY"], ["ours"], ["theirs"]]
    assert sent("/app/cart") == sent("/app/old") == [["DENY"], ["of the route"], ["ours"]]
    assert pod.get("/de/404.html").headers.get_all("Cache-Control") == ["public, max-age=31536000, immutable"]


@pytest.mark.parametrize(
    "guard",
    [
        STAFF_ONLY,
        {"allowFrom": ["127.0.0.1"]},
        {"config": "allow 127.0.0.1; deny all;"},
        {"config": "if ($arg_key) { return 403; }"},
    ],
)
@pytest.mark.parametrize("caching", ["public, max-age=60", "must-revalidate", 'no-cache="a", max-age=60'])
def test_no_header_hands_a_guarded_file_to_caches_or_other_sites(site, guard, caching):
    pod = site(
        "/peek /staff/pay.html 200",
        f"/*\n  Cache-Control: {caching}\n  CDN-Cache-Control: max-age=60\n  Access-Control-Allow-Origin: *",
        routes=[{"path": "/staff", **guard}],
    )
    login = {"Authorization": BASIC} if guard is STAFF_ONLY else {}
    names = ("Cache-Control", "CDN-Cache-Control", "Access-Control-Allow-Origin")
    for target in ("/staff/pay.html", "/peek"):
        response = pod.get(target, **login)
        assert [response.text, *map(response.headers.get, names)] == ["private", "no-cache", None, None]
    assert [*map(pod.get("/kept.html").headers.get, names)] == [caching, "max-age=60", "*"]


def test_the_most_rules_that_a_file_may_have_all_hold(site):
    kinds = ["/p/{} /q 301!", "/Part{}/* /q/:splat 302!", "/:lang/r{} /:lang 307!", "/s{}/:x /:x 308"]
    redirects = [kinds[number % 4].format(number) for number in range(9_999)]
    headers = "".join(f"/h/{number}\n X-A: {number}\n" for number in range(1_000))
    pod = site("\n".join([*redirects, "/kept.html /last 303!"]), f"/*\n X-A: all\n{headers}")
    expected = {
        "/p/9996/": (301, "/q"),
        "/Part9997": (302, "/q/"),
        "/de/r9998": (307, "/de"),
        "/s3/x": (308, "/x"),
    }
    check(
        pod, expected | {"/part1/x": (404, ""), "/kept.html": (303, "/last"), "/forced.html": (200, "forced")}
    )
    assert [pod.get(target).headers["X-A"] for target in ("/h/7", "/H/7", "/")] == ["7", "all", "all"]
    assert "[warn]" not in pod.log.read_text()


def test_rules_that_could_do_nothing_are_refused(site, start, backend):
    assert "would have no effect" in refusal(site, routes=[{"path": "/", "proxy": {"url": backend.url}}])
    assert "spec.content.rules can't be used with" in refusal(site, **own("site.conf", "server {}"))
    claim = {"persistentVolumeClaim": {"claimName": "files"}, "rules": True}
    assert "these come from a claim" in refusal(start, content=claim)


def test_a_rule_neither_drops_nor_outbids_what_a_route_says_of_its_files(site):
    of_uploads = {"Content-Disposition": "attachment", "Cache-Control": "private, max-age=60"}
    pod = site(
        "/* /kept.html 200!",
        "/*\n  Content-Disposition: inline\n  Cache-Control: max-age=999\n  Surrogate-Control: max-age=999",
        routes=[
            {"path": "/de", "responseHeaders": of_uploads},
            {"path": "/staff", "responseHeaders": {"Content-Type": "text/plain"}},
        ],
    )
    sent = pod.get("/de/404.html").headers
    names = [*of_uploads, "Surrogate-Control"]
    assert [*map(sent.get_all, names)] == [["attachment"], ["private, no-cache"], None]
    typed = pod.get("/staff/pay.html")
    assert (typed.text, typed.headers.get_content_type()) == ("private", "text/plain")


def test_a_rewrite_is_refused_beside_a_guard_that_would_not_see_its_target(site):
    config = {"server": "if ($request_uri ~ ^/staff) { return 403; }"}
    with pytest.raises(NotReady, match=r"would get past what spec.config refuses by \$request_uri"):
        site("/peek /staff/pay.html 200", config=config)
    check(site("/old /new", config=config), {"/old": (301, "/new")})
