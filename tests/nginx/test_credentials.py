"""A running pod takes new passwords and certificates, but no certificate that nginx refuses."""

import base64
import ssl
import subprocess

import pytest

from nginx_installer.engines.templates.placeholders import PASSWORD_VOLUME, TLS_VOLUME
from tests.certificates import Authority
from tests.harness import tools
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.pod import Pod
from tests.sites import page, secret

GUARDED = {"routes": [{"path": "/", "basicAuth": {"secretName": "staff"}}], "content": page("private")}
# The operator does not read ca.crt, so only nginx can find that it is wrong.
SECURED = {
    "tls": {"certificates": [{"secretName": "a"}, {"secretName": "b", "hosts": ["b.example"]}]},
    "config": {"http": "ssl_trusted_certificate /etc/nginx/tls/a/ca.crt;"},
}
either_pod = pytest.mark.parametrize("kind", [Pod, ChangingPod])


def staff(password, name="staff"):
    return secret(name, {"auth": f"ann:{{PLAIN}}{password}"})


def status_with(pod, password):
    return pod.get("/", Authorization="Basic " + base64.b64encode(f"ann:{password}".encode()).decode()).status


def issued():
    return Authority().issue("a.example")


def served(pod, host):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(
        ssl.create_connection(("127.0.0.1", pod.https_port)), server_hostname=host
    ) as peer:
        return ssl.DER_cert_to_PEM_cert(peer.getpeercert(binary_form=True))


@either_pod
def test_a_password_is_revoked_in_the_running_pod(tmp_path, kind):
    with kind(tmp_path, GUARDED, [staff("old")]).running() as pod:
        assert status_with(pod, "old") == 200
        assert pod.take_secrets(staff("new")) == "serving"
        assert (status_with(pod, "old"), status_with(pod, "new")) == (401, 200)


def test_a_pod_confirms_no_version_that_only_its_certificates_have(tmp_path):
    certificate, spec = secret("a", issued()), GUARDED | {"tls": {"certificates": [{"secretName": "a"}]}}
    pod = Pod(tmp_path, spec, [certificate, staff("old")])
    script = f". {pod.path('/etc/nginx/installer/running-nginx.sh')}; read_version && echo $delivered"
    seen = []
    for volume in (TLS_VOLUME, PASSWORD_VOLUME):
        pod.mount_secrets(certificate, staff("new"), only=volume)
        seen.append(subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False).stdout)
    assert seen == ["", f"{pod.credentials.version}\n"]


def test_a_change_in_place_can_name_a_secret_that_the_pod_started_without(tmp_path):
    with ChangingPod(tmp_path, {"content": page("private")}).running() as pod:
        assert pod.change([staff("old")], **GUARDED) == "serving"
        assert (pod.get("/").status, status_with(pod, "old")) == (401, 200)


@either_pod
def test_a_certificate_that_nginx_refuses_replaces_none_and_holds_up_no_other(tmp_path, kind):
    first, renewed, other = issued(), issued(), issued()
    with kind(tmp_path, SECURED, [secret("a", first), secret("b", first)]).running() as pod:
        report = pod.take_secrets(secret("a", renewed | {"ca.crt": "no PEM"}), secret("b", other))
        assert report.startswith("invalid a ") and "tls/a/ca.crt" in report
        assert served(pod, "a.example") == first["tls.crt"]
        assert pod.take_secrets(secret("a", renewed), secret("b", other)) == "serving"
        assert (served(pod, "a.example"), served(pod, "b.example")) == (renewed["tls.crt"], other["tls.crt"])


@either_pod
@pytest.mark.parametrize("is_refused", [True, False])
def test_a_pod_starts_with_the_newest_certificate_that_nginx_takes(tmp_path, kind, is_refused):
    first, renewed = issued(), issued() | ({"ca.crt": "no PEM"} if is_refused else {})
    pod = kind(tmp_path, SECURED, [secret("a", first), secret("b", first)])
    pod.mount_secrets(secret("a", renewed), secret("b", first))
    with pod.running():
        assert served(pod, "a.example") == (first if is_refused else renewed)["tls.crt"]


def test_an_nginx_that_would_drop_connections_asks_for_a_restart_until_it_gets_one(tmp_path):
    first, renewed, spec = issued(), issued(), GUARDED | {"tls": {"certificates": [{"secretName": "a"}]}}
    with Pod(tmp_path, spec, [secret("a", first), staff("old")], program=tools.old_nginx()).running() as pod:
        assert pod.take_secrets(secret("a", first), staff("new")) == "serving"
        for password in ("new", "newer"):
            assert pod.take_secrets(secret("a", renewed), staff(password)).startswith(
                "refused an nginx before"
            )
        assert (served(pod, "a.example"), status_with(pod, "newer")) == (first["tls.crt"], 200)
