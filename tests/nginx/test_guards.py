"""Passwords and the dotfile rule hold on every path to a file."""

import os

import pytest

from tests.nginx.conftest import STAFF
from tests.nginx.pod import Pod
from tests.servers import BASIC
from tests.sites import config_map, secret

FILES = {
    "index.html": "home",
    "logo.png": "logo",
    "admin/report.pdf": "private",
    "admin/a/b.txt": "private",
    "notes.html": "private",
    ".hidden/app.js": "private",
    "img/.env": "private",
}
ROUTES = [{"path": path, "basicAuth": {"secretName": "staff"}} for path in ("/admin", "/notes.html")]
OTHERS = secret("others", {"auth": "bob:{PLAIN}other\n"})
BOB = "Basic Ym9iOm90aGVy"


def guarded(start, server, **more):
    return start(content={"files": FILES}, routes=ROUTES, config={"server": server}, **more)


def test_a_pattern_beside_a_password(start):
    pod = guarded(start, r"location ~* \.(js|png|pdf)$ { expires 7d; }")
    expected = {
        "/admin/report.pdf": 401,
        "/..data/admin/report.pdf": 404,
        "/..2030_01_01/admin/report.pdf": 404,
        "/.hidden/app.js": 404,
    }
    assert pod.statuses(expected) == expected
    assert pod.get("/admin/report.pdf", Authorization=BASIC).text == "private"
    assert pod.get("/logo.png").headers["Expires"]


@pytest.mark.parametrize(
    ("server", "target"),
    [
        ("location /admin/a/ { }", "/admin/a/b.txt"),
        ("location ^~ /admin/ { }", "/admin/a/b.txt"),
        ("location = /admin/report.pdf { }", "/admin/report.pdf"),
        (r"location /admin/a/ { } location ~ \.txt$ { }", "/admin/a/b.txt"),
        (r"location ~ \.php$ { return 200 private; }", "/admin/a.php"),
        ("location /admin/a/ { return 200 private; }", "/admin/a/b"),
        ("location /static/ { alias /usr/share/nginx/html/; }", "/static/admin/report.pdf"),
        ("location /a/ { root /usr/share/nginx/html/admin; }", "/a/b.txt"),
        ("location /v1/ { rewrite ^/v1(.*) $1 break; }", "/v1/admin/report.pdf"),
        ("location /v1/ { rewrite ^/v1(.*) $1 last; } location /admin/a/ { }", "/v1/admin/a/b.txt"),
        ("rewrite ^/v1(.*) $1; location /admin/a/ { }", "/v1/admin/a/b.txt"),
        ("location / { try_files $uri $uri.html $uri/ =404; }", "/notes"),
        ("location ~ ^/v1(/.*) { try_files $1 =404; }", "/v1/admin/report.pdf"),
        (
            r"location /admin/a/ { } location ~ /a/(.*\.txt)$ { alias /usr/share/nginx/html/admin/a/$1; }",
            "/admin/a/b.txt",
        ),
        (r"location ~ \.pdf$ { satisfy any; allow all; }", "/admin/report.pdf"),
        (r"satisfy any; location ~ \.pdf$ { allow all; }", "/admin/report.pdf"),
        (
            r"location ~ php { error_page 418 = @p; return 418; } location @p { return 200 private; }",
            "/admin/php",
        ),
        ("location ~ ^/dl/(.*)$ { alias /usr/share/nginx/html/admin/$1; }", "/dl/report.pdf"),
        ("location ~ ^/dl/(.*)$ { root /usr/share/nginx/html/admin; try_files /$1 =404; }", "/dl/report.pdf"),
        (
            "deny all; location / { allow all; } location /admin/a/ { allow all; return 200 private; }",
            "/admin/a/",
        ),
        ("auth_basic off; location /admin/a/ { }", "/admin/a/b.txt"),
    ],
)
def test_no_location_gets_past_a_password(start, server, target):
    pod = guarded(start, server)
    assert (pod.get(target).status, pod.get(target, Authorization=BOB).status) == (401, 401)
    assert (pod.get(target, Authorization=BASIC).text, pod.get("/").text) == ("private", "home")


@pytest.mark.parametrize(
    ("server", "target"),
    [
        ("location ^~ /img/ { }", "/img/.env"),
        (r"location /img/ { location ~ env$ { } }", "/img/.env"),
        (r"location ~ \.js$ { } location ~ /\. { deny all; }", "/.hidden/app.js"),
        (r"location ~ /\. { }", "/..data/admin/report.pdf"),
        ("location /pictures { alias /usr/share/nginx/html/img/; }", "/pictures.env"),
        ("location /pictures { alias /usr/share/nginx/html/img/; }", "/pictures../admin/report.pdf"),
        ("location /v1- { rewrite ^/v1-(.*) /$1 break; }", "/v1-.hidden/app.js"),
        ("location /v1- { rewrite ^/v1-(.*) /$1; break; }", "/v1-.hidden/app.js"),
        (r"location ~ ^/img/|\.js$ { }", "/img/.env"),
        ("location ~ ^/v1-(.*) { try_files /$1 =404; }", "/v1-..data/admin/report.pdf"),
    ],
)
def test_no_location_gets_past_the_dotfile_rule(start, server, target):
    assert guarded(start, server).get(target).status == 404


def test_a_location_may_decide_for_itself(start):
    pod = guarded(
        start, r"location ~ \.pdf$ { auth_basic off; } location /.hidden/ { } location ~ /\.env { }"
    )
    expected = {"/admin/report.pdf": 200, "/admin/a/b.txt": 401, "/.hidden/app.js": 200, "/img/.env": 200}
    assert pod.statuses(expected) == expected


def test_the_users_own_password_holds_elsewhere(start):
    own = config_map(
        "own", {"auth.inc": "auth_basic Mine; auth_basic_user_file people;", "people": "bob:{PLAIN}other"}
    )
    config = {"configMaps": [{"name": "own"}], "server": "include auth.inc; location /admin/a/ { }"}
    pod = start([own], content={"files": FILES}, routes=ROUTES, config=config)
    assert pod.get("/").headers["WWW-Authenticate"] == 'Basic realm="Mine"'
    assert pod.statuses(["/", "/admin/a/b.txt"], Authorization=BOB) == {"/": 200, "/admin/a/b.txt": 401}
    assert pod.statuses(["/", "/admin/a/b.txt"], Authorization=BASIC) == {"/": 401, "/admin/a/b.txt": 200}


def test_a_path_that_is_rewritten_for_a_backend_keeps_its_routes_password(start, backend):
    rewriting = {"proxy": {"url": backend.url}, "config": "rewrite ^/[a-z]+(/.*) $1 break;"}
    routes = [
        *ROUTES,
        {"path": "/open", **rewriting},
        {"path": "/bob", "basicAuth": {"secretName": "others"}, **rewriting},
    ]
    pod = start([OTHERS], routes=routes)
    assert pod.statuses(["/open/admin/", "/bob/admin/"], Authorization=BASIC) == {
        "/open/admin/": 200,
        "/bob/admin/": 401,
    }
    assert (pod.get("/open/admin/").status, pod.get("/bob/admin/", Authorization=BOB).status) == (200, 200)


def test_a_page_for_401_is_shown(start):
    response = guarded(start, "error_page 401 /index.html; location /admin/a/ { return 200; }").get(
        "/admin/a/"
    )
    assert (response.status, response.text) == (401, "home")


def test_locations_in_a_file_of_the_image(tmp_path):
    spec = {"content": {"files": FILES}, "routes": ROUTES, "config": {"server": "include baked.inc;"}}
    pod = Pod(tmp_path, spec, [STAFF])
    pod.path("/etc/nginx/baked.inc").write_text(r"location ~ \.(js|pdf)$ { } location ~ \.txt$ { deny all; }")
    expected = {"/admin/report.pdf": 401, "/.hidden/app.js": 404, "/admin/a/b.txt": 403, "/logo.png": 200}
    with pod.running():
        assert pod.statuses(expected) == expected


def test_locations_in_a_template(start):
    part = r'add_header X-Site "${SITE}"; location ~ \.${KIND}$ { deny all; } location ^~ /img/ { }'
    config = {"configMaps": [{"name": "own"}], "server": "include part.inc;"}
    routes = [{"path": path, "responseHeaders": {"X-A": "b"}} for path in ("/admin", "/admin/report.pdf")]
    own = config_map("own", {"part.inc.template": part})
    pod = start(
        [own], env={"SITE": "shop", "KIND": "pdf"}, content={"files": FILES}, routes=routes, config=config
    )
    assert pod.statuses(["/admin/report.pdf", "/img/.env"]) == {"/admin/report.pdf": 403, "/img/.env": 404}
    assert [pod.get(path).headers["X-Site"] for path in ("/", "/admin/a/b.txt")] == ["shop", "shop"]


def test_a_redirect_waits_for_the_password(start):
    pod = guarded(start, "location /admin/a/ { rewrite ^ /private permanent; }")
    assert (pod.get("/admin/a/").status, pod.get("/admin/a/", Authorization=BASIC).status) == (401, 301)


def test_a_route_may_let_an_address_stand_in_for_its_password(start):
    routes = [{**ROUTES[0], "config": "satisfy any; allow 127.0.0.1; deny all;"}]
    pod = start(content={"files": FILES}, routes=routes, config={"server": r"location ~ \.pdf$ { }"})
    assert pod.get("/admin/report.pdf").text == "private"


@pytest.mark.parametrize("opening", ["location ${BASE} {", "${EXTRA}\nlocation / {"])
def test_a_template_may_fill_in_a_location_or_whole_directives(start, opening):
    server = f"server {{ listen @PORT@; root /usr/share/nginx/html;\n${{EXTRA}}\n{opening} }} }}"
    env = {"BASE": "/", "EXTRA": "add_header X-Extra yes;"}
    own = config_map("own", {"a.conf.template": server})
    response = start([own], env=env, content={"files": FILES}, config={"configMaps": [{"name": "own"}]}).get(
        "/"
    )
    assert (response.text, response.headers["X-Extra"]) == ("home", "yes")


def test_a_link_on_a_claim_does_not_lead_to_the_passwords(start):
    pod = start(web_root=FILES, content={"persistentVolumeClaim": {"claimName": "files"}}, routes=ROUTES)
    passwords = pod.path("/etc/nginx/auth/staff")
    links = {"stolen.txt": passwords, "auth": passwords.parent, "latest.html": "index.html"}
    for name, target in links.items():
        (pod.web_root / name).symlink_to(target)
    if os.getuid():
        pytest.skip("only root can give the links another owner than the Secret's")
    for path in [*(pod.web_root / name for name in links), pod.web_root / "index.html"]:
        os.lchown(path, 1000, 1000)
    expected = {"/stolen.txt": 403, "/auth/staff": 403, "/latest.html": 200}
    assert pod.statuses(expected) == expected
