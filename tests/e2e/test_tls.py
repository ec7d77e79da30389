"""HTTPS through a Service. tests/nginx/test_tls.py has what nginx answers."""

import pytest

from tests.certificates import Authority
from tests.sites import config_map, expose, secret

CERTIFICATES = [{"secretName": "first"}, {"secretName": "second", "hosts": ["*.b.example"]}]


@pytest.fixture
def authority(ns):
    authority = Authority()
    ns.apply(secret("first", authority.issue("a.example", name="first"), type="kubernetes.io/tls"))
    ns.apply(secret("second", authority.issue("*.b.example", name="second"), type="kubernetes.io/tls"))
    return authority


def test_own_servers_get_the_certificates_and_need_no_plain_http(ns, authority):
    ns.apply(config_map("own", {"a.conf": "server { listen 8443 ssl; }"}))
    config = {"configMaps": [{"name": "own"}], "port": 0, "httpsPort": 8443}
    status = expose(ns, tls={"certificates": CERTIFICATES}, config=config)["status"]
    assert (status["url"], "nodePort" in status) == (f"https://shop.{ns.name}.svc", False)
    address = (ns.cluster.node_ip, status["httpsNodePort"])
    names = [authority.handshake(address, host)[0] for host in ("a.example", "x.b.example")]
    assert names == ["first", "second"]
