"""`accessLog`."""

import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from nginx_installer.engines.nginx.features import access_log
from nginx_installer.engines.templates import differences
from nginx_installer.engines.templates.placeholders import CONFIG
from nginx_installer.kube.references import data_of
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.site import parse
from tests.harness import tools
from tests.harness.wait import until
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.names import name_server
from tests.nginx.settings import EVERY, HOST, OLD, PLAIN, rendered
from tests.sites import page

JSON = {"format": "JSON"}


def lines(pod):
    """Decodes them strictly. The others are the error log's."""
    return [json.loads(line.decode()) for line in pod.log.read_bytes().split(b"\n")[:-1] if line[:1] == b"{"]


def line_of(pod, target):
    (line,) = until(lambda: [each for each in lines(pod) if each["request_uri"] == target])
    return line


@pytest.fixture
def refusing():
    """An address at which nothing listens, and nothing else can start to."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("setting", EVERY, ids=str)
@pytest.mark.parametrize("pages", [[], [{"codes": [502], "path": "/index.html"}]], ids=["", "error-page"])
def test_one_line_explains_a_502(start, backend, refusing, setting, pages):
    urls = {"/up": backend.url, "/down": f"http://{refusing}", "/unknown": "http://gone.example"}
    routes = [{"path": path, "proxy": {"url": url}} for path, url in urls.items()]
    with name_server() as names:
        spec = {"accessLog": JSON, "errorPages": pages, "config": {"http": names.directive}}
        pod = setting.start(start, routes, content=page("sorry"), **spec)
        assert {pod.get(path, X_Status="502").status for path in urls} == {502}
    up, down, unknown = (line_of(pod, path) for path in urls)
    assert [f"http://{each['backend']}" for each in (up, down, unknown)] == [*urls.values()]
    for line in (up, down, unknown):
        assert (line["status"], line["host"], line["request_method"]) == (502, HOST, "GET")
        assert (line["request_time"] >= 0, len(line["request_id"])) == (True, 32)
    # The backend said so itself, it took no connection, and it had no address.
    assert (up["upstream_status"], float(up["upstream_connect_time"]) >= 0) == ("502", True)
    assert float(up["upstream_response_time"]) >= 0
    assert (down["upstream_addr"], down["upstream_connect_time"]) == (refusing, "-")
    assert "127.0.0.1" not in unknown["upstream_addr"]


def test_the_backend_gets_the_request_id_that_is_logged(start, backend):
    pod = start(routes=[{"path": "/", "proxy": {"url": backend.url}}], accessLog=JSON)
    for number, (sent, is_kept) in enumerate([("", False), ("from-the.balancer", True), ('a" b', False)]):
        got = json.loads(pod.get(f"/{number}", X_Request_ID=sent).text)["headers"]["X-Request-ID"]
        assert (line_of(pod, f"/{number}")["request_id"], got == sent) == (got, is_kept)


def test_the_line_has_what_the_auth_service_said(start, backend):
    pod = start(routes=[{"path": "/gate", "forwardAuth": {"url": backend.url}}], accessLog=JSON)
    pod.statuses(["/gate", "/open"], X_Status="403")
    assert [line_of(pod, each)["auth_status"] for each in ("/gate", "/open")] == ["403", ""]


@pytest.mark.parametrize("setting", [PLAIN, OLD], ids=str)
def test_any_request_gives_a_line_of_json(start, setting):
    pod = setting.start(start, [], accessLog=JSON)
    texts = ['"\\$host{};\x01\x7f', "é€🙂\U0010ffff", "é" * 4000]
    others = [b"\xff", b"\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80"]
    expected = {text.encode(): f"a{text}" for text in texts} | dict.fromkeys(others, "a\ufffd")
    requests = [
        b"\x16\x03\x01\xff\r\n\r\n",
        b"GET /\r\n",
        b"G\xffT / HTTP/1.1\r\n\r\n",
        b"GET / HTTP/1.1\r\n",
    ]
    requests += [b"GET / HTTP/\xff\r\n\r\n", b"GET / HTTP/1.1\xff\r\n\r\n"]
    for odd in expected:
        login = base64.b64encode(b"a%s:b" % odd)
        headers = b"User-Agent: a%s\r\nReferer: %s\r\nAuthorization: Basic %s" % (odd, odd, login)
        requests.append(b"GET /agent HTTP/1.0\r\n%s\r\n\r\n" % headers)
        requests += [b"GET /%s HTTP/1.0\r\n\r\n" % odd, b"GET / HTTP/1.0\r\nHost: %s\r\n\r\n" % odd]
    for request in requests:
        with socket.create_connection(("127.0.0.1", pod.port), 20) as client:
            client.sendall(request)
            client.shutdown(socket.SHUT_WR)
            client.recv(1000)
    until(lambda: len(lines(pod)) == len(requests))
    found = [each for each in lines(pod) if each["request_uri"] == "/agent"]
    assert [each["http_user_agent"] for each in found] == [*expected.values()]
    assert [each["remote_user"] for each in found] == [*expected.values()]


@pytest.mark.parametrize("setting", [PLAIN, OLD], ids=str)
def test_text_and_none(start, setting):
    text = setting.start(start, [], accessLog={"format": "Text"})
    logged = {"path": "/logged", "config": "access_log /dev/stdout main;"}
    none = setting.start(start, [logged], accessLog={"format": "None"})
    for pod in (text, none):
        pod.statuses(["/.a", "/logged/a"])
        until(lambda pod=pod: '"GET /logged/a HTTP/1.1" 404 ' in pod.log.read_text())
    assert ['"GET /.a HTTP/1.1" 404 ' in pod.log.read_text() for pod in (text, none)] == [True, False]


def test_a_log_of_the_users_own_is_refused_beside_it():
    with pytest.raises(NotReady, match=r"spec\.accessLog\.format JSON can't be used with an access_log"):
        rendered(accessLog=JSON, config={"http": "access_log off;"})


def test_the_copy_that_pods_mount_names_the_revision():
    site = parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": {}})
    one, two = (rendered(accessLog=JSON, content=page(text)) for text in "12")
    for revision in (one, two):
        for owner in ("", "a-trial"):
            copy = data_of(revision.copy(site, CONFIG, owner))
            assert copy["revision.conf"].decode() == f"default {revision.id};\n"
            assert access_log.with_revision("", copy) == revision.config
    assert differences.between(one, two) == ("content",)


def test_the_log_names_the_revision_that_served_while_content_changes_in_place(tmp_path):
    served, is_over = {}, Event()

    def visit():
        while not is_over.wait(0.005):
            target = f"/?{len(served)}"
            served[target] = pod.get(target).text

    pod = ChangingPod(tmp_path, {"accessLog": JSON, "content": page("one")})
    with pod.running(), ThreadPoolExecutor() as threads:
        first, visitor = pod.revision, threads.submit(visit)
        try:
            until(lambda: served)
            assert pod.change(accessLog=JSON, content=page("two")) == "serving"
            ids = {"one": first.id, "two": pod.revision.id}
            until(lambda: [*served.values()][-1] == "two")
            assert pod.take(first) == "serving"
            until(lambda: [*served.values()][-1] == "one")
        finally:
            is_over.set()
        visitor.result()
        until(lambda: len(lines(pod)) == len(served))
    logged = {each["request_uri"]: each["revision"] for each in lines(pod)}
    assert logged == {target: ids[text] for target, text in served.items()}


def test_an_old_nginx_leaves_new_content_to_new_pods_and_goes_on_naming_its_own(tmp_path):
    with ChangingPod(
        tmp_path, {"accessLog": JSON, "content": page("one")}, program=tools.old_nginx()
    ).running() as pod:
        first = pod.revision
        assert pod.change(accessLog=JSON, content=page("two")).startswith("refused an nginx before 1.27.4")
        assert (pod.get("/").text, line_of(pod, "/")["revision"]) == ("one", first.id)


def test_the_format_changes_in_place(tmp_path):
    with ChangingPod(tmp_path, {"content": page("one")}).running() as pod:
        assert pod.change(accessLog=JSON, content=page("one")) == "serving"
        pod.get("/")
        assert line_of(pod, "/")["revision"] == pod.revision.id
