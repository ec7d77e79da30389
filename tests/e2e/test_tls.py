"""HTTPS."""

import socket
import ssl

import pytest

from tests.certificates import Authority
from tests.sites import config_map, expose, raw_get, secret

CERTIFICATES = [{"secretName": "first"}, {"secretName": "second", "hosts": ["*.b.example"]}]


def handshake(ns, status, authority, host, version=ssl.TLSVersion.TLSv1_3):
    """The certificate's name, and the protocol. It fails if the certificate is not for this host."""
    context = ssl.create_default_context(cadata=authority.pem)
    context.minimum_version = context.maximum_version = version
    context.set_alpn_protocols(["h2", "http/1.1"])
    plain = socket.create_connection((ns.cluster.node_ip, status["httpsNodePort"]), timeout=10)
    with context.wrap_socket(plain, server_hostname=host) as connection:
        return connection.getpeercert()["subject"][0][0][1], connection.selected_alpn_protocol()


@pytest.fixture
def authority(ns):
    authority = Authority()
    ns.apply(secret("first", authority.issue("a.example", name="first"), type="kubernetes.io/tls"))
    ns.apply(secret("second", authority.issue("*.b.example", name="second"), type="kubernetes.io/tls"))
    return authority


@pytest.mark.parametrize("age", ["current", "old"])
def test_certificates_by_host_with_http2_and_a_redirect(ns, authority, request, age):
    image = {"image": request.getfixturevalue("old_nginx")} if age == "old" else {}
    tls = {"certificates": CERTIFICATES, "redirect": True}
    status = expose(ns, tls=tls, config={"server": "listen 80; server_name a.example;"}, **image)["status"]
    assert handshake(ns, status, authority, "a.example") == ("first", "h2")
    assert handshake(ns, status, authority, "www.b.example", ssl.TLSVersion.TLSv1_2) == ("second", "h2")
    assert raw_get(ns, "/a?b", Host="a.example").headers["Location"] == "https://a.example/a?b"
    assert raw_get(ns, "/", **{"X-Forwarded-Proto": "https"}).status == 200


def test_own_servers_get_the_certificates_and_need_no_plain_http(ns, authority):
    ns.apply(config_map("own", {"a.conf": "server { listen 8443 ssl; }"}))
    config = {"configMaps": [{"name": "own"}], "port": 0, "httpsPort": 8443}
    status = expose(ns, tls={"certificates": CERTIFICATES}, config=config)["status"]
    assert (status["url"], "nodePort" in status) == (f"https://shop.{ns.name}.svc", False)
    assert [handshake(ns, status, authority, host)[0] for host in ("a.example", "x.b.example")] == [
        "first",
        "second",
    ]
