"""A proxy's `timeout`, `maxBodySize`, `streaming`, `requestHeaders` and `hostHeader`."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from nginx_installer.spec.causes import NotReady
from tests.certificates import Authority
from tests.nginx.backend import Backend
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.settings import EVERY, HOST, rendered
from tests.servers import http_server

everywhere = pytest.mark.parametrize("setting", EVERY, ids=str)
TEXTS = ["$host ${uri} $1 $", "a\"; return 200 'b'; #", "} { \\n \\", "é🙂", "$" * 3000]
API = "http://127.0.0.1:8080"


def to(backend, path="/api", **proxy):
    return {"path": path, "proxy": {"url": backend.url, **proxy}}


def headers_of(response):
    return json.loads(response.text)["headers"]


@everywhere
def test_timeout_ends_the_wait_for_its_own_route_alone(start, setting):
    may_answer = threading.Event()

    class Slow(Backend):
        def do_GET(self):
            may_answer.wait(60)
            super().do_GET()

    with http_server("127.0.0.1", Slow) as backend:
        routes = [to(backend, timeout="1s"), to(backend, "/patient", timeout="24h")]
        pod = setting.start(start, routes, config={"server": "proxy_read_timeout 100ms;"})
        with pod.connect() as patient:
            patient.request("GET", "/patient")
            assert pod.get("/api").status == 504
            may_answer.set()
            assert patient.getresponse().status == 200


@everywhere
def test_max_body_size(start, backend, setting):
    routes = [to(backend, maxBodySize="1.5Ki"), to(backend, "/any", maxBodySize=0), to(backend, "/usual")]
    pod = setting.start(start, routes, config={"server": "client_max_body_size 100;"})

    def sent(path, size, is_chunked=False):
        with pod.connect() as connection:
            connection.request("POST", path, iter([b"a" * size]) if is_chunked else b"a" * size)
            response = connection.getresponse()
            return json.load(response)["size"] if response.status == 200 else response.status

    assert [sent("/api", 1536), sent("/api/a", 1536, True), sent("/any", 10**6)] == [1536, 1536, 10**6]
    assert [sent("/api", 1537), sent("/api/a", 1537, True), sent("/usual", 101)] == [413] * 3


@everywhere
@pytest.mark.parametrize("is_chunked", [False, True])
def test_streaming_holds_nothing_back_in_either_direction(start, setting, is_chunked):
    arrived = threading.Semaphore(0)

    class Streams(BaseHTTPRequestHandler):
        def do_POST(self):
            for _ in range(3):
                while self.rfile.readline() not in (b"up\n", b""):
                    pass
                arrived.release()
            while is_chunked and self.rfile.readline() not in (b"0\r\n", b""):
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            for _ in range(3):
                self.wfile.write(b"down\n")
                arrived_back.acquire(timeout=60)

    def upload():
        for _ in range(3):
            yield b"up\n"
            assert arrived.acquire(timeout=20)

    arrived_back = threading.Semaphore(0)
    with http_server("127.0.0.1", Streams) as backend:
        pod = setting.start(start, [to(backend, streaming=True)], config={"server": "proxy_buffering on;"})
        with pod.connect() as connection:
            connection.request("POST", "/api", upload(), {} if is_chunked else {"Content-Length": "9"})
            response = connection.getresponse()
            for _ in range(3):
                assert response.readline() == b"down\n"
                arrived_back.release()


@everywhere
def test_request_headers_arrive_as_text_in_place_of_the_clients(start, backend, setting):
    given = {f"X-Text-{number}": text for number, text in enumerate(TEXTS)}
    given |= {"x-forwarded-proto": "gopher", "X-Outer": "route", "N" * 100: "a", "A_b.c": "a"}
    routes = [to(backend, requestHeaders=given | {"Cookie": ""}), to(backend, "/api/longer")]
    outer = {"server": "proxy_set_header X-Outer server; proxy_set_header X-Kept server;"}
    pod = setting.start(start, routes, config=outer)
    seen = headers_of(pod.get("/api/a", X_Text_0="client", Cookie="a=b"))
    assert {name: seen[name].encode("latin-1").decode() for name in given} == given
    assert (seen["X-Kept"], seen["Host"], {"Cookie", "X-Forwarded-Proto"} & {*seen}) == (
        "server",
        HOST,
        set(),
    )
    assert "X-Text-0" not in headers_of(pod.get("/api/longer"))


@pytest.mark.parametrize("length", [46, 47, 100])
def test_the_most_headers_of_any_length(start, backend, length):
    given = {f"{number:a>{length}}": "a" for number in range(32)}
    hidden = {f"{number:b>{length * 3}}": "b" for number in range(32)}
    route = to(backend, requestHeaders=given) | {"responseHeaders": hidden}
    pod = start(routes=[route], config={"http": "proxy_headers_hash_bucket_size 64;"})
    assert given.items() <= headers_of(pod.get("/api")).items()
    assert "[warn]" not in pod.log.read_text()


@everywhere
def test_host_header(start, backend, setting):
    own = f"api.example:{backend.server_port}"
    routes = [to(backend), {"path": "/own", "proxy": {"url": f"http://{own}", "hostHeader": "Upstream"}}]
    aliases = [{"ip": "127.0.0.1", "hostnames": ["api.example"]}]
    pod = setting.start(start, routes, pod={"hostAliases": aliases})
    assert headers_of(pod.get("/api"))["Host"] == HOST
    for method in ("GET", "POST"):
        seen = headers_of(pod.get("/own", method))
        assert (seen["Host"], seen["X-Forwarded-Host"]) == (own, HOST)
    redirect = json.dumps([["Location", f"http://{own}/own/next"]])
    assert pod.get("/own", X_Headers=redirect).headers["Location"] == "/own/next"


def test_a_backend_with_an_alias_is_verified_by_its_name(start, tmp_path):
    with http_server("127.0.0.1", Backend, Authority().write(tmp_path, "api.example")) as backend:
        names = ["api.example", "other.example"]
        pod = start(
            routes=[{"path": f"/{n}", "proxy": {"url": f"https://{n}:{backend.server_port}"}} for n in names],
            pod={"hostAliases": [{"ip": "127.0.0.1", "hostnames": names}]},
            config={"server": f"proxy_ssl_trusted_certificate {tmp_path}/ca.crt;"},
        )
        assert [pod.get(f"/{name}").status for name in names] == [200, 502]


def test_the_fields_change_in_place(tmp_path, backend):
    with ChangingPod(tmp_path, {"routes": [to(backend)]}).running() as pod:
        fields = {"timeout": "5s", "maxBodySize": 1, "streaming": True, "hostHeader": "Upstream"}
        assert pod.change(routes=[to(backend, requestHeaders={"X-A": "$a"}, **fields)]) == "serving"
        seen = headers_of(pod.get("/api"))
        assert (seen["X-A"], f"http://{seen['Host']}") == ("$a", backend.url)
        assert pod.get("/api", "POST", Content_Length="2").status == 413


@pytest.mark.parametrize(
    ("proxy", "config", "words"),
    [
        ({"timeout": "5s"}, "proxy_read_timeout 1s;", "timeout can't be used with proxy_read_timeout"),
        ({"maxBodySize": 1}, "client_max_body_size 2;", "maxBodySize can't be used with"),
        ({"streaming": True}, "proxy_buffering on;", "streaming can't be used with proxy_buffering"),
        ({"hostHeader": "Upstream"}, "proxy_set_header host a;", "hostHeader can't be used with"),
        ({"hostHeader": "Upstream", "requestHeaders": {"Host": "a"}}, "", "requestHeaders sets Host"),
        ({"requestHeaders": {"A": "a", "a": "b"}}, "", "requestHeaders sets a"),
        ({"requestHeaders": {"Content-Length": "1"}}, "", "requestHeaders can't set Content-Length"),
        ({"cache": {"maxSize": "1Ki"}}, "", "cache.maxSize must be at least 1Mi"),
        ({"cache": {}}, "proxy_cache off;", "cache can't be used with proxy_cache"),
        ({"grpc": True, "url": f"{API}/a"}, "", "url can't have a path"),
        ({"grpc": True, "requestHeaders": {"a" * 47: "a"}}, "", "requestHeaders: aaa"),
    ],
)
def test_a_contradiction_is_refused_by_its_field(proxy, config, words):
    route = {"path": "/api", "proxy": {"url": API, **proxy}, "config": config}
    with pytest.raises(NotReady, match=re.escape(f"spec.hosts[0].routes[0].proxy.{words}")):
        rendered(hosts=[{"names": [HOST], "routes": [route]}])


def test_a_site_without_the_fields_gets_nothing_for_them():
    config = rendered(routes=[{"path": "/api", "proxy": {"url": "https://api.example"}}]).config
    text = b"".join(data for key, data in config.items() if key.endswith(".conf") or "grpc" in key)
    of_the_fields = (
        rb"grpc|proxy_cache|_no_cache|(read|send|body)_timeout|request_buffering|headers_hash"
        rb"|error_page 502|recursive_error|nowhere|ngi_json|revision|request_id|ngi_backend\b"
    )
    assert (re.search(of_the_fields, text), text.count(b"client_max_body_size")) == (None, 1)
