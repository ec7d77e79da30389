"""A proxy's `grpc`, between a real gRPC client and server."""

import json
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from nginx_installer.spec.causes import NotReady
from tests.certificates import Authority
from tests.harness.wait import until
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.pod import Refused, TrustingPod
from tests.nginx.settings import AUTHORITY, EVERY, HOST, OLD, PLAIN, rendered
from tests.servers import BASIC
from tests.sites import page

everywhere = pytest.mark.parametrize("setting", EVERY, ids=str)
ALIASES = {"hostAliases": [{"ip": "127.0.0.1", "hostnames": ["api.example", "other.example"]}]}


def tell(request, context):
    context.set_trailing_metadata([("x-trailer", "done"), ("x-raw-bin", b"\0\xff")])
    return json.dumps(dict(context.invocation_metadata())).encode()


def fail_after(request, context):
    """Sends each byte as a message of its own first."""
    yield from (bytes([each]) for each in request)
    context.set_trailing_metadata([("x-trailer", "why")])
    context.abort(grpc.StatusCode.NOT_FOUND, "no such é")


METHODS = {
    "Tell": grpc.unary_unary_rpc_method_handler(tell),
    "FailAfter": grpc.unary_stream_rpc_method_handler(fail_after),
    "Spell": grpc.unary_stream_rpc_method_handler(lambda request, _: (bytes([each]) for each in request)),
    "Count": grpc.stream_unary_rpc_method_handler(lambda requests, _: b"%d" % sum(map(len, requests))),
    "Echo": grpc.stream_stream_rpc_method_handler(lambda requests, _: requests),
}


@contextmanager
def grpc_server(pair=None):
    """Yields its port. `pair` is the data of a TLS Secret."""
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("shop.Cart", METHODS)])
    if pair:
        keys = grpc.ssl_server_credentials([(pair["tls.key"].encode(), pair["tls.crt"].encode())])
        port = server.add_secure_port("127.0.0.1:0", keys)
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port
    finally:
        server.stop(None).wait()


@pytest.fixture
def url():
    with grpc_server() as port:
        yield f"http://127.0.0.1:{port}"


def cart(url, **proxy):
    return {"path": "/shop.Cart", "proxy": {"url": url, "grpc": True, **proxy}}


def channel_to(pod, setting=PLAIN):
    target = f"ipv4:127.0.0.1:{pod.port}"
    options = [("grpc.default_authority", HOST), ("grpc.enable_http_proxy", 0)]
    if setting.has_tls:
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(AUTHORITY.pem.encode()), options)
    return grpc.insecure_channel(target, options)


def told(channel, **metadata):
    """Returns the metadata that the server got, or the status of the failure."""
    try:
        return json.loads(channel.unary_unary("/shop.Cart/Tell")(b"", 20, [*metadata.items()]))
    except grpc.RpcError as error:
        return error.code()


def try_every_kind_of_call(channel, metadata=()):
    options = {"timeout": 20, "metadata": metadata}
    _, call = channel.unary_unary("/shop.Cart/Tell").with_call(b"", **options)
    assert dict(call.trailing_metadata()) == {"x-trailer": "done", "x-raw-bin": b"\0\xff"}
    assert [*channel.unary_stream("/shop.Cart/Spell")(b"abc", **options)] == [b"a", b"b", b"c"]
    assert channel.stream_unary("/shop.Cart/Count")(iter([b"a" * 10**5] * 20), **options) == b"2000000"

    # Each message is sent only when the last one has come back.
    outbox = queue.SimpleQueue()
    echoes = channel.stream_stream("/shop.Cart/Echo")(iter(outbox.get, None), **options)
    try:
        for message in (b"one", b"two", b"three"):
            outbox.put(message)
            assert next(echoes) == message
    finally:
        outbox.put(None)
    assert ([*echoes], echoes.code()) == ([], grpc.StatusCode.OK)

    for before in (b"", b"ab"):
        call = channel.unary_stream("/shop.Cart/FailAfter")(before, **options)
        assert b"".join(next(call) for _ in before) == before
        with pytest.raises(grpc.RpcError):
            next(call)
        assert (call.code(), call.details()) == (grpc.StatusCode.NOT_FOUND, "no such é")
        assert dict(call.trailing_metadata())["x-trailer"] == "why"


@everywhere
def test_every_kind_of_call_beside_pages(start, url, setting):
    pod = setting.start(
        start, [cart(url)], content=page("home"), config={"server": "client_max_body_size 1k;"}
    )
    with channel_to(pod, setting) as channel:
        try_every_kind_of_call(channel)
    assert pod.get("/").text == "home"


@everywhere
@pytest.mark.parametrize("is_forwarded", [False, True])
def test_behind_a_password(start, url, setting, is_forwarded):
    guard = {"path": "/", "basicAuth": {"secretName": "staff", "forward": is_forwarded}}
    with channel_to(setting.start(start, [guard, cart(url)]), setting) as channel:
        assert told(channel) == told(channel, authorization="Basic YTpi") == grpc.StatusCode.UNAUTHENTICATED
        assert ("authorization" in told(channel, authorization=BASIC)) == is_forwarded
        try_every_kind_of_call(channel, [("authorization", BASIC)])


@everywhere
def test_the_other_fields_hold(start, url, setting):
    headers = {"X-Tenant": '$host "a"; {}', "n" * 46: "a"}
    route = cart(url, requestHeaders=headers, hostHeader="Upstream", timeout="1s", maxBodySize="1Ki")
    pod = setting.start(start, [route | {"responseHeaders": {"r" * 46: "a"}}], accessLog={"format": "JSON"})
    with channel_to(pod, setting) as channel:
        seen = told(channel, **{"x-tenant": "the client's"})
        assert ({name: seen[name.lower()] for name in headers}, seen["x-forwarded-host"]) == (headers, HOST)
        with pytest.raises(grpc.RpcError):
            channel.stream_unary("/shop.Cart/Count")(iter([b"a" * 2000]), 20)
        silence = queue.SimpleQueue()
        call = channel.stream_stream("/shop.Cart/Echo")(iter(silence.get, None), 20)
        code = call.code()
        silence.put(None)
        assert code not in (grpc.StatusCode.OK, grpc.StatusCode.DEADLINE_EXCEEDED)
    until(lambda: f'"backend":"{url.removeprefix("http://")}"' in pod.log.read_text())


def test_an_old_nginx_without_tls_says_what_it_lacks(start, url):
    with pytest.raises(Refused, match=r"grpc-without-tls-needs-nginx-1\.25\.1"):
        OLD.start(start, [cart(url)])


def test_what_nginx_could_not_do_is_refused():
    with pytest.raises(NotReady, match=r"routes\[0\]\.proxy\.grpc can't be used with http2 off"):
        rendered(routes=[cart("http://api")], config={"http": "http2 off;"})
    with pytest.raises(NotReady, match=r"responseHeaders: a+ has over 46 characters"):
        rendered(routes=[cart("http://api")], responseHeaders={"a" * 47: "a"})


@everywhere
def test_a_backend_with_tls_and_an_authority_of_the_users(start, tmp_path, setting):
    (tmp_path / "ca.crt").write_text(AUTHORITY.pem)
    config = {"server": f"grpc_ssl_trusted_certificate {tmp_path}/ca.crt;"}
    with grpc_server(AUTHORITY.issue("api.example")) as port:
        pod = setting.start(start, [cart(f"https://api.example:{port}")], config=config, pod=ALIASES)
        with channel_to(pod, setting) as channel:
            try_every_kind_of_call(channel)


class TrustingChangingPod(TrustingPod, ChangingPod):
    pass


@pytest.mark.parametrize("config", ["", "grpc_ssl_verify on;"])
@pytest.mark.parametrize(
    ("name", "signer", "is_trusted"),
    [
        ("api.example", AUTHORITY, True),
        ("other.example", AUTHORITY, False),
        ("api.example", Authority(), False),
    ],
)
def test_a_backend_with_tls_is_verified_against_the_images_bundle(tmp_path, config, name, signer, is_trusted):
    (tmp_path / "bundle").write_text(AUTHORITY.pem)
    with grpc_server(signer.issue("api.example")) as port:
        spec = {"routes": [cart(f"https://{name}:{port}") | {"config": config}], "pod": ALIASES}
        with TrustingPod(tmp_path, spec).running() as pod, channel_to(pod) as channel:
            assert (told(channel) != grpc.StatusCode.UNAVAILABLE) == is_trusted


def test_with_no_bundle_no_backend_with_tls_is_trusted(tmp_path):
    with grpc_server(AUTHORITY.issue("api.example")) as port:
        spec = {"routes": [cart(f"https://api.example:{port}")], "pod": ALIASES}
        with TrustingPod(tmp_path, spec).running() as pod, channel_to(pod) as channel:
            assert told(channel) == grpc.StatusCode.UNAVAILABLE


def test_a_route_is_added_in_place_and_its_streams_outlast_a_reload(tmp_path):
    (tmp_path / "bundle").write_text(AUTHORITY.pem)
    with (
        grpc_server(AUTHORITY.issue("api.example")) as port,
        TrustingChangingPod(tmp_path, {"pod": ALIASES}).running() as pod,
    ):
        url = f"https://api.example:{port}"
        assert pod.change(routes=[cart(url)], pod=ALIASES) == "serving"
        with channel_to(pod) as channel:
            outbox = queue.SimpleQueue()
            echoes = channel.stream_stream("/shop.Cart/Echo")(iter(outbox.get, None), 60)
            outbox.put(b"before")
            assert next(echoes) == b"before"
            assert pod.change(routes=[cart(url, requestHeaders={"x-new": "a"})], pod=ALIASES) == "serving"
            outbox.put(b"after")
            outbox.put(None)
            assert [*echoes] == [b"after"]
        with channel_to(pod) as channel:
            assert told(channel)["x-new"] == "a"
