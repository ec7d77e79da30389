"""Routes: proxies, redirects, fixed answers and passwords."""

import json
import socket
from http.server import BaseHTTPRequestHandler

from tests.certificates import Authority
from tests.nginx.pod import TrustingPod
from tests.odd_routes import HOSTILE, LONG_BODY, ODD_ROUTES
from tests.servers import BASIC, http_server
from tests.sites import config_map


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if self.headers["Upgrade"] == "websocket" and self.headers["Connection"] == "upgrade":
            self.wfile.write(b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n")
            self.wfile.write(self.rfile.readline().upper())
            self.close_connection = True
            return
        size = len(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        target = self.requestline.split()[1]
        body = json.dumps({"target": target, "size": size, "headers": dict(self.headers)}).encode()
        self.wfile.write(
            b"HTTP/1.1 200 OK\r\nCache-Control: theirs\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )

    do_POST = do_GET


def test_proxies(start):
    with http_server("127.0.0.1", Echo) as backend:
        routes = [
            {"path": "/api", "proxy": {"url": backend.url}, "responseHeaders": {"Cache-Control": "ours"}},
            {"path": "/api/v1", "proxy": {"url": f"{backend.url}/base", "stripPrefix": True}},
            {
                "path": "/été",
                "proxy": {"url": backend.url, "stripPrefix": True},
                "config": "proxy_set_header Host mine;",
            },
        ]
        pod = start(routes=routes, config={"server": "add_header X-Site yes; proxy_set_header X-Extra 1;"})
        targets = {
            "/api": "/api",
            "/api/a%2Fb%20c/.x?q=%26&r=/../": "/api/a%2Fb%20c/.x?q=%26&r=/../",
            "/api/v10": "/api/v10",
            "/api/v1?a=b": "/base?a=b",
            "/api/v1/%2Fa%3F?a=b": "/base/%2Fa%3F?a=b",
            "/%61pi/v1/a": "/base/a",
            "/%c3%a9t%C3%A9/a": "/a",
        }
        assert {sent: json.loads(pod.get(sent).text)["target"] for sent in targets} == targets
        refused = {"/apiary": 404, "/api/v1/../v1/a": 400, "/api/a/%2e%2e/b": 400}
        assert pod.statuses(refused) == refused

        response = pod.get("/api", Host="shop.example:81", X_Forwarded_Proto="https")
        seen = json.loads(response.text)["headers"]
        assert (seen["Host"], seen["X-Forwarded-Proto"], seen["X-Extra"]) == ("shop.example:81", "https", "1")
        assert seen["X-Forwarded-For"] == seen["X-Real-IP"]
        assert (response.getheader("Cache-Control"), response.getheader("X-Site")) == ("ours", "yes")
        assert json.loads(pod.get("/%C3%A9t%C3%A9").text)["headers"]["Host"] == "mine"

        with socket.create_connection(("127.0.0.1", pod.port), timeout=10) as client:
            stream = client.makefile("rwb", buffering=0)
            stream.write(b"GET /api HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
            assert b" 101 " in next(iter([*iter(stream.readline, b"\r\n")]))
            stream.write(b"ping\n")
            assert stream.readline() == b"PING\n"


def test_an_https_upstream_is_verified(tmp_path):
    trusted, private = Authority(), Authority()
    (tmp_path / "bundle").write_text(trusted.pem)
    with (
        http_server("127.0.0.1", Echo, trusted.write(tmp_path, "api.example")) as public,
        http_server("127.0.0.1", Echo, private.write(tmp_path, "api.example")) as internal,
    ):
        named = "proxy_ssl_name api.example;"
        cases = {
            "/trusted": (public, named, 200),
            "/wrong-name": (public, "proxy_ssl_name other.example;", 502),
            "/unknown": (internal, named, 502),
            "/own-ca": (internal, f"{named} proxy_ssl_trusted_certificate ca.pem;", 200),
        }
        routes = [
            {"path": path, "proxy": {"url": to.url}, "config": config}
            for path, (to, config, _) in cases.items()
        ]
        spec = {"routes": routes, "config": {"configMaps": [{"name": "authority"}]}}
        with TrustingPod(tmp_path, spec, [config_map("authority", {"ca.pem": private.pem})]).running() as pod:
            assert pod.statuses(cases) == {path: case[2] for path, case in cases.items()}


def test_redirects_answers_and_passwords(start):
    routes = [
        {"path": "/old", "redirect": {"to": "/new"}},
        {"path": "/root", "redirect": {"to": "/", "code": 308}},
        *ODD_ROUTES,
        {"path": "/healthz", "respond": {"code": 503}},
        {"path": "/admin", "basicAuth": {"secretName": "staff"}},
        {"path": "/admin/token", "respond": {"body": "private"}},
    ]
    content = {"files": {"admin/index.html": "private", "admin/a.php": "source"}}
    pod = start(
        routes=routes, content=content, config={"server": r"location ~ \.php$ { return 200 private; }"}
    )
    locations = {
        "/old": "/new",
        "/old/a%2Fb?c=d": "/new/a%2Fb?c=d",
        "/root//example.com": "/example.com",
        "/away?a=b": "https://example.com/a%20b?from=$me&a=b#top",
        "/older": None,
    }
    assert {path: pod.get(path).headers["Location"] for path in locations} == locations
    assert [pod.get(path).status for path in ("/old", "/root", "/healthz")] == [302, 308, 503]
    gone = pod.get("/gone/a.png")
    assert (gone.status, gone.text, gone.getheader("X-Text")) == (410, LONG_BODY, HOSTILE)
    assert pod.get("/a%22;%20b%20%7B$c%7D").text == "odd"
    for path in ("/admin/", "/admin/token", "/admin/a.php", "//admin/./token/x"):
        assert (pod.get(path).status, pod.get(path, Authorization=BASIC).text) == (401, "private"), path


def test_a_single_page_app_behind_a_password(start):
    files = {"index.html": "app", "docs/index.html": "docs", "assets/a.js": "script"}
    routes = [
        {"path": "/index.html", "responseHeaders": {"Cache-Control": "no-store"}},
        {"path": "/assets", "config": r"location ~ \.js$ { expires 1h; }"},
        {"path": "/", "basicAuth": {"secretName": "staff"}},
    ]
    pod = start(content={"files": files, "spa": True}, routes=routes)
    expected = {
        "/": ("app", "no-store"),
        "/deep/link": ("app", "no-store"),
        "/assets/": ("app", "no-store"),
        "/docs/": ("docs", "no-cache"),
        "/assets/a.js": ("script", "max-age=3600"),
    }
    for path, outcome in expected.items():
        response = pod.get(path, Authorization=BASIC)
        assert (response.text, response.headers["Cache-Control"]) == outcome, path
        assert pod.get(path).status == 401
