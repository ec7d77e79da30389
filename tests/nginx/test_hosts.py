"""`hosts`: each has its folder, routes and certificate, and none leads to another's files."""

import http.client
import json
import socket
import ssl

import pytest

from nginx_installer.engines.nginx.places import PREVIOUS_ROOT
from nginx_installer.spec.causes import NotReady
from tests.certificates import Authority
from tests.harness import tools
from tests.nginx.test_assets import fill
from tests.servers import BASIC
from tests.sites import config_map, example, secret

FILES = {
    "index.html": "top",
    "admin/a.txt": "admin",
    "docs/index.html": "docs",
    "docs/guide/index.html": "guide",
    "docs/v1/index.html": "v1",
    "staff/index.html": "private",
    "staff/pay.txt": "private".ljust(300),
}
PASSWORD = {"basicAuth": {"secretName": "staff"}}
DOCS = {"names": ["docs.test", "*.docs.test"], "folder": "docs"}
V1 = {"names": ["v1.docs.test"], "folder": "docs/v1"}
STAFF = {"names": ["staff.test"], "folder": "staff", "routes": [{"path": "/", **PASSWORD}]}


def seen(pod, host, target="/", **headers):
    response = pod.get(target, Host=host, **headers)
    return response.text.strip() if response.status == 200 else response.status


def raw(pod, request):
    with socket.create_connection(("127.0.0.1", pod.port)) as connection:
        connection.sendall(f"{request}\r\nConnection: close\r\n\r\n".encode())
        return connection.makefile().read()


@pytest.mark.parametrize("program", [tools.nginx, tools.old_nginx])
@pytest.mark.parametrize("source", ["files", "image"])
def test_each_name_gets_its_folder(start, program, source):
    content = {"content": {"files": FILES}} if source == "files" else {"web_root": FILES}
    pod = start(**content, hosts=[DOCS, V1, STAFF], program=program())
    expected = {
        "docs.test": "docs",
        "DOCS.test.:8080": "docs",
        "a.b.docs.test": "docs",
        "v1.docs.test": "v1",
        "staff.test": 401,
        "other.test": "top",
        "xdocs.test": "top",
    }
    assert {host: seen(pod, host) for host in expected} == expected
    assert seen(pod, "staff.test", Authorization=BASIC) == "private"
    assert pod.get("/guide", Host="docs.test").headers["Location"] == "/guide/"


def test_routes_hold_for_their_own_host(start, backend):
    www = {
        "names": ["www.test"],
        "routes": [{"path": "/", "redirect": {"to": "https://a.test", "code": 301}}],
    }
    docs = DOCS | {"spa": True, "routes": [{"path": "/api", "proxy": {"url": f"{backend.url}/docs"}}]}
    routes = [{"path": "/api", "proxy": {"url": f"{backend.url}/top"}}, {"path": "/ping", "respond": {}}]
    pod = start(content={"files": FILES}, routes=routes, hosts=[docs, www])
    assert json.loads(seen(pod, "docs.test", "/api/a"))["target"].startswith("/docs/")
    assert json.loads(seen(pod, "a.test", "/api/a"))["target"].startswith("/top/")
    assert seen(pod, "docs.test", "/ping", Accept="text/html") == "docs"
    assert seen(pod, "a.test", "/none", Accept="text/html") == 404
    moved = pod.get("/a?b=c", Host="www.test")
    assert (moved.status, moved.headers["Location"]) == (301, "https://a.test/a?b=c")


@pytest.mark.parametrize(
    ("server", "target"),
    [
        ("", "/staff/pay.txt"),
        ("", "/staff/"),
        ("", "/staff"),
        ("", "//staff/./pay.txt.gz"),
        ("", "/%73taff/pay.txt"),
        ("", "/..data/staff/pay.txt"),
        (r"location ~ \.txt$ { expires 1h; }", "/staff/pay.txt"),
        ("location /s/ { alias /usr/share/nginx/html/staff/; }", "/s/pay.txt"),
        ("location /s/ { alias /usr/share/nginx/html/; }", "/s/staff/pay.txt"),
        ("location /s/ { rewrite ^/s(.*) $1 break; }", "/s/staff/pay.txt"),
        ("location / { try_files $uri /staff$uri =404; }", "/pay.txt"),
        ("location / { try_files $uri /staff/pay.txt; }", "/none"),
        ("error_page 404 /staff/pay.txt;", "/none"),
        ("index staff/pay.txt;", "/"),
        ("try_files $uri $uri.txt =404;", "/staff/pay"),
        ("try_files $uri /staff$uri =404;", "/pay.txt"),
    ],
)
def test_no_other_host_leads_into_a_folder(start, server, target):
    hosts = [DOCS, STAFF, {"names": ["plain.test"]}]
    pod = start(content={"files": FILES}, hosts=hosts, config={"server": server})
    for host in ("other.test", "plain.test", "docs.test", "127.0.0.1"):
        response = pod.get(target, Host=host)
        assert response.status >= 400 and "private" not in response.text, host
    assert "private" not in raw(pod, f"GET {target} HTTP/1.0")
    assert seen(pod, "docs.test", "/../staff/pay.txt") == 400


def test_a_folder_within_a_folder_is_the_inner_hosts(start):
    pod = start(content={"files": FILES}, hosts=[DOCS, V1])
    assert seen(pod, "docs.test", "/v1/") == 404


def test_a_host_without_a_folder_does_not_lift_a_guard(start):
    routes = [{"path": "/admin", **PASSWORD}]
    office = {"names": ["office.test"], "routes": [{"path": "/admin", "public": True}]}
    pod = start(content={"files": FILES}, routes=routes, hosts=[{"names": ["b.test"]}, office])
    assert [seen(pod, host, "/admin/a.txt") for host in ("a.test", "b.test")] == [401, 404]
    assert seen(pod, "office.test", "/admin/a.txt") == "admin"
    assert seen(pod, "b.test") == "top"


def test_the_top_level_does_not_lift_a_hosts_guard(start):
    host = {"names": ["b.test"], "routes": [{"path": "/admin", "allowFrom": ["192.0.2.0/24"]}]}
    pod = start(content={"files": FILES}, hosts=[host])
    assert [seen(pod, host, "/admin/a.txt") for host in ("a.test", "b.test")] == [404, 403]


def test_a_request_with_two_names_is_refused(start, backend):
    pod = start(routes=[{"path": "/", "proxy": {"url": backend.url}}], hosts=[STAFF])
    assert " 400 " in raw(pod, "GET http://open.test/ HTTP/1.1\r\nHost: staff.test")
    assert " 200 " in raw(pod, "GET http://open.test/ HTTP/1.1\r\nHost: open.test:80")


def test_kept_assets_stay_with_their_host(start):
    pod = start(content={"files": FILES, "assets": ["/assets", "/staff"]}, hosts=[DOCS, STAFF])
    kept = {"assets/a.js": "top", "docs/assets/a.js": "docs", "staff/assets/a.js": "private"}
    fill(pod.path(PREVIOUS_ROOT), kept)
    hosts = ("a.test", "docs.test", "staff.test")
    assert [seen(pod, host, "/assets/a.js") for host in hosts] == ["top", "docs", 401]
    assert seen(pod, "a.test", "/staff/assets/a.js") == 404


def test_own_configuration_holds_on_every_host(start):
    server = "root /usr/share/nginx/html; server_name own.test; include parts/ping.conf;"
    parts = config_map("parts", {"a": "location = /ping { return 200 pong; }"})
    config = {
        "server": server,
        "configMaps": [{"name": "parts", "items": [{"key": "a", "path": "parts/ping.conf"}]}],
    }
    pod = start([parts], content={"files": FILES}, hosts=[DOCS, STAFF], config=config)
    assert [seen(pod, host, "/ping") for host in ("a.test", "docs.test", "staff.test")] == [
        "pong",
        "pong",
        401,
    ]
    assert seen(pod, "docs.test") == "docs"


def test_a_folders_name_stays_text(start):
    folder = 'a $uri "b"; {c} (d)+\''
    pod = start(web_root={f"{folder}/index.html": "odd"}, hosts=[{"names": ["a.test"], "folder": folder}])
    assert seen(pod, "a.test") == "odd"
    assert seen(pod, "b.test", "/a%20$uri%20%22b%22;%20{c}%20(d)+'/") == 404


def test_the_most_and_the_longest_names(start):
    hosts = [
        {"names": [f"{'a' * 60}.{'b' * 60}.{'c' * 60}.{'d' * 60}.{n}-{m}.x" for m in range(64)]}
        for n in range(8)
    ]
    hosts[-1]["folder"] = "docs"
    assert seen(start(content={"files": FILES}, hosts=hosts), hosts[-1]["names"][-1]) == "docs"


def test_a_name_in_two_hosts_is_refused(start):
    with pytest.raises(NotReady, match=r"spec.hosts\[1\].names: docs.test is in spec.hosts\[0\] too"):
        start(hosts=[DOCS, {"names": ["docs.test"]}])


@pytest.mark.parametrize("program", [tools.nginx, tools.old_nginx])
def test_certificates_are_chosen_by_name(start, program):
    authority = Authority()
    names = {"main": ["a.test"], "wild": ["*.docs.test"], "one": ["eu.docs.test", "staff.test", "b.test"]}
    objects = [secret(name, authority.issue(*hosts, name=name)) for name, hosts in names.items()]
    certificates = [{"secretName": name, "hosts": hosts} for name, hosts in names.items()]
    tls = {"certificates": certificates, "redirect": True}
    pod = start(objects, content={"files": FILES}, hosts=[DOCS, V1, STAFF], tls=tls, program=program())
    context = ssl.create_default_context(cadata=authority.pem)
    context.check_hostname = False

    def over_tls(name, host=None):
        connection = http.client.HTTPConnection("unused")
        connection.sock = context.wrap_socket(
            socket.create_connection(("127.0.0.1", pod.https_port)), server_hostname=name
        )
        certificate = connection.sock.getpeercert()["subject"][0][0][1]
        connection.request("GET", "/", headers={"Host": host or name})
        response = connection.getresponse()
        answer = response.read().decode() if response.status == 200 else response.status
        connection.close()
        return certificate, answer

    expected = {
        "a.test": ("main", "top"),
        "b.test": ("one", "top"),
        "docs.test": ("main", "docs"),
        "us.docs.test": ("wild", "docs"),
        "eu.docs.test": ("one", "docs"),
        "v1.docs.test": ("wild", "v1"),
        "staff.test": ("one", 401),
    }
    assert {name: over_tls(name) for name in expected} == expected
    assert over_tls("a.test", host="staff.test") == ("main", 401)
    assert pod.get("/a", Host="docs.test").headers["Location"] == "https://docs.test/a"


LOCKS = [PASSWORD, {"allowFrom": ["192.0.2.0/24"]}, {"config": "allow 192.0.2.0/24; deny all;"}]
LOCKS += [{"config": "deny 0.0.0.0/0;"}, {"config": "if ($remote_addr != 192.0.2.1) { return 403; }"}]
OPEN = {"path": "/", "public": True}


@pytest.mark.parametrize("lock", LOCKS)
def test_a_host_that_guards_all_of_the_content_closes_it_elsewhere(start, lock):
    hosts = [{"names": ["staff.test"], "routes": [{"path": "/", **lock}]}, {"names": ["b.test"]}, DOCS]
    pod = start(content={"files": FILES}, hosts=hosts, routes=[{"path": "/ping", "respond": {"body": "up"}}])
    for target in ("/", "/index.html", "/admin/a.txt"):
        assert [seen(pod, host, target) for host in ("a.test", "b.test")] == [404, 404]
        assert seen(pod, "staff.test", target) in (401, 403)
    assert [seen(pod, "a.test", "/ping"), seen(pod, "docs.test")] == ["up", "docs"]
    opened = start(content={"files": FILES}, hosts=hosts, routes=[OPEN])
    assert [seen(opened, host) for host in ("a.test", "b.test")] == ["top", 404]


@pytest.mark.parametrize("lock", [*LOCKS, PASSWORD | {"respond": {}}])
@pytest.mark.parametrize(("path", "in_the_folder"), [("/", "/"), ("/docs", "/"), ("/docs/guide", "/guide")])
def test_a_top_level_guard_closes_a_hosts_folder(start, lock, path, in_the_folder):
    def started(*routes):
        hosts = [DOCS | {"routes": routes}]
        return start(content={"files": FILES}, routes=[{"path": path, **lock}], hosts=hosts)

    closed = started()
    assert [seen(closed, "docs.test", each) for each in ("/guide/", "/guide/index.html")] == [404, 404]
    assert seen(closed, "docs.test") == (404 if in_the_folder == "/" else "docs")
    assert seen(started(OPEN | {"path": in_the_folder}), "docs.test", "/guide/") == "guide"
    guarded = started({"path": in_the_folder, **PASSWORD})
    assert seen(guarded, "docs.test", "/guide/") == 401
    assert seen(guarded, "docs.test", "/guide/", Authorization=BASIC) == "guide"


@pytest.mark.parametrize(("path", "expected"), [("/", "v1"), ("/v1", 404)])
def test_a_hosts_guard_closes_an_inner_hosts_folder_if_it_names_it(start, path, expected):
    pod = start(content={"files": FILES}, hosts=[DOCS | {"routes": [{"path": path, **PASSWORD}]}, V1])
    assert seen(pod, "v1.docs.test") == expected


def test_an_exact_route_closes_or_opens_its_own_page_alone(start):
    exact = {"path": "/docs", "exact": True}
    pod = start(content={"files": FILES}, routes=[exact | PASSWORD], hosts=[DOCS])
    assert [seen(pod, "docs.test", each) for each in ("/", "/index.html", "/guide/")] == [404, 404, "guide"]
    docs = DOCS | {"routes": [OPEN | {"exact": True}]}
    pod = start(content={"files": FILES}, routes=[{"path": "/", **PASSWORD}], hosts=[docs])
    assert [seen(pod, "docs.test", each) for each in ("/", "/index.html", "/guide/")] == ["docs", "docs", 404]


def test_the_recipe_for_several_hosts(start):
    (company,) = example("recipes/several-hosts.yaml")
    pod = start(**company["spec"])
    assert "About" in pod.get("/about").text
    assert pod.get("/", Host="docs.example.com").text == "<h1>Docs</h1>"
    assert pod.get("/about?a", Host="www.example.com").getheader("Location") == "https://example.com/about?a"
    for missing in (pod.get("/docs/", Host="example.com"), pod.get("/about", Host="docs.example.com")):
        assert (missing.status, missing.text) == (404, "<h1>No such page</h1>")
