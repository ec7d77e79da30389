"""`publish --print` against a real registry."""

import base64
import contextlib
import io
import json
import os
import tarfile
from http.server import BaseHTTPRequestHandler

import pytest
import requests
import yaml

from tests.certificates import Authority
from tests.commands import cli
from tests.folders import folder_with, large_site
from tests.servers import BASIC, PASSWORD, USERNAME, http_server, registry

HOST = "127.0.0.1"
PAGE = "<p>tea</p>\n" * 100


@pytest.fixture(autouse=True)
def docker_config(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    return tmp_path / "config.json"


@pytest.fixture
def address(tmp_path):
    with registry(tmp_path, HOST) as running:
        yield running


def push(folder, address, *more):
    return cli("publish", folder, "--print", "--registry", f"{address}/team/shop", *more)


def reference_from(done):
    assert done.exit_code == 0, done.output
    return yaml.safe_load(done.stdout)["content"]["image"]["reference"]


def files_in(reference):
    address, digest = reference.split("/team/shop@")
    accept = {"Accept": "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json"}

    def fetch(path):
        return requests.get(f"http://{address}/v2/team/shop/{path}", headers=accept, timeout=10)

    found = {}
    for layer in fetch(f"manifests/{fetch(f'manifests/{digest}').json()['manifests'][0]['digest']}").json()[
        "layers"
    ]:
        with tarfile.open(fileobj=io.BytesIO(fetch(f"blobs/{layer['digest']}").content)) as archive:
            found |= {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    return found


@contextlib.contextmanager
def in_front_of(address, intercept):
    """A proxy, with the sizes of all uploads as `.uploads`. `intercept` returns true if it has answered."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.uploads.append(len(body))
            if not intercept(self):
                url, headers = f"http://{address}{self.path}", dict(self.headers)
                answer = requests.request(self.command, url, data=body, headers=headers, timeout=60)
                self.answer(answer.status_code, answer.headers, answer.content)

        def answer(self, status, headers, body=b""):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_POST = do_PUT = do_GET

        def log_message(self, *arguments):
            pass

    with http_server(HOST, Handler) as server:
        server.uploads, server.address = [], server.url.removeprefix("http://")
        yield server


def test_the_same_files_give_the_same_digest(tmp_path, address):
    files = {"index.html": PAGE, f"thé/{'long' * 40}.png": b"\0\1", ".env": "secret"}
    one, other = (
        folder_with(tmp_path / "one", files),
        folder_with(tmp_path / "two", dict(reversed(files.items()))),
    )
    (other / "index.html").chmod(0o700)
    os.utime(other / "index.html", (5, 5))
    reference = reference_from(push(one, address, "--plain-http"))
    assert reference_from(push(other, address, "--plain-http")) == reference
    # It holds on every machine that runs this test.
    assert reference.endswith("@sha256:97944a2c609efbe1237dfc2ed33b0c50c03f7d95f0795a4823ea7b093b7fea36")
    found = files_in(reference)
    assert found.keys() == {f"site/{path}" for path in [*list(files)[:2], "index.html.br", "index.html.gz"]}
    assert found["site/index.html"] == PAGE.encode()


@pytest.mark.slow
def test_one_changed_page_of_200_megabytes_uploads_under_a_tenth(tmp_path, address):
    folder = folder_with(tmp_path / "dist", large_site(200))
    with in_front_of(address, lambda request: False) as proxy:
        first = reference_from(push(folder, proxy.address, "--plain-http"))
        assert sum(proxy.uploads) > 200e6
        proxy.uploads.clear()
        (folder / "docs/0/page-0.html").write_text(PAGE)
        assert reference_from(push(folder, proxy.address, "--plain-http")) != first
        assert 0 < sum(proxy.uploads) < 20e6


def test_an_upload_that_is_dropped_is_tried_again_and_then_named(tmp_path, address):
    folder, drops = folder_with(tmp_path / "dist", {"index.html": PAGE}), [True] * 4
    with in_front_of(address, lambda request: request.command == "PUT" and drops and drops.pop()) as proxy:
        failed = push(folder, proxy.address, "--plain-http")
        assert (failed.exit_code, failed.stdout) == (2, "")
        assert f"The connection to {proxy.address} failed" in failed.stderr
        assert reference_from(push(folder, proxy.address, "--plain-http")) and not drops


def test_dockers_logins_are_used_and_a_refusal_is_named(tmp_path, monkeypatch, docker_config):
    folder, authority = folder_with(tmp_path / "dist", {"index.html": PAGE}), Authority()
    helper = tmp_path / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\necho '{json.dumps({'Username': USERNAME, 'Secret': PASSWORD})}'\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (tmp_path / "ca.pem").write_text(authority.pem)
    with registry(tmp_path, HOST, authority) as address:
        assert "For a private CA, set SSL_CERT_FILE" in push(folder, address).stderr
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        for wrong in ({}, {"auths": {address: {"auth": base64.b64encode(b"ann:wrong").decode()}}}):
            docker_config.write_text(json.dumps(wrong))
            refused = push(folder, address)
            assert (
                refused.exit_code == 2
                and f"refused the login (401). Run `docker login {address}`" in refused.stderr
            )
        inline = {"auths": {address: {"auth": BASIC.removeprefix("Basic ")}}}
        for right in (inline, {"credHelpers": {address: "test"}}, {"credsStore": "test"}):
            docker_config.write_text(json.dumps(right))
            assert reference_from(push(folder, address))


def test_a_registry_that_wants_tokens_gets_one_for_each_scope(tmp_path, address, docker_config):
    def demand_a_token(request):
        given, scope = request.headers["Authorization"], "pull" if request.command == "HEAD" else "push"
        if request.path.startswith("/token"):
            token = json.dumps({"token": request.path.rpartition("=")[2]}).encode()
            request.answer(200 if given == BASIC else 401, {}, token)
        elif given not in (f"Bearer {scope}", "Bearer push"):
            challenge = f'Bearer realm="{request.server.url}/token",service="test",scope="{scope}"'
            request.answer(401, {"WWW-Authenticate": challenge})
        else:
            return False
        return True

    folder = folder_with(tmp_path / "dist", {"index.html": PAGE})
    with in_front_of(address, demand_a_token) as proxy:
        assert "refused the login" in push(folder, proxy.address, "--plain-http").stderr
        docker_config.write_text(
            json.dumps({"auths": {proxy.address: {"auth": BASIC.removeprefix("Basic ")}}})
        )
        assert reference_from(push(folder, proxy.address, "--plain-http"))
