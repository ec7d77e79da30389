"""HTTPS."""

import ssl

import pytest

from tests.certificates import Authority
from tests.harness import tools
from tests.harness.network import free_port
from tests.nginx.pod import Pod
from tests.sites import secret

CERTIFICATES = [{"secretName": "first"}, {"secretName": "second", "hosts": ["*.b.example"]}]


@pytest.mark.parametrize("program", [tools.nginx, tools.old_nginx])
def test_certificates_by_host_with_http2_and_a_redirect(tmp_path, program):
    authority, port = Authority(), free_port()
    secrets = [
        secret(name, authority.issue(host, name=name), type="kubernetes.io/tls")
        for name, host in (("first", "a.example"), ("second", "*.b.example"))
    ]
    spec = {
        "tls": {"certificates": CERTIFICATES, "redirect": True},
        "config": {"server": f"listen {port}; server_name a.example;"},
    }
    with Pod(tmp_path, spec, secrets, {"index.html": "home"}, program(), port=port).running() as pod:
        address = ("127.0.0.1", pod.https_port)
        assert authority.handshake(address, "a.example") == ("first", "h2")
        assert authority.handshake(address, "www.b.example", ssl.TLSVersion.TLSv1_2) == ("second", "h2")
        assert pod.get("/a?b", Host="a.example").headers["Location"] == "https://a.example/a?b"
        assert pod.get("/", X_Forwarded_Proto="https").status == 200
