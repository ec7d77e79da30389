"""A login reaches the registry that it is for. The real Helm asks a proxy on loopback, which plays that."""

import asyncio
import json
import os
from http.server import BaseHTTPRequestHandler

import pytest

from nginx_installer.clients.helm.charts import Charts
from nginx_installer.clients.helm.program import Program
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.model.helm import Helm
from tests.harness import tools
from tests.servers import BASIC, LOGIN, http_server


@pytest.mark.parametrize("host", ["docker.io", "registry-1.docker.io"])
@pytest.mark.parametrize("form", ["keys", "docker"])
def test_docker_hub(monkeypatch, host, form):
    seen = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response_only(404 if seen[-1] else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="hub"')
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_HEAD = do_GET

    secret = (
        LOGIN
        if form == "keys"
        else {".dockerconfigjson": json.dumps({"auths": {"https://index.docker.io/v1/": LOGIN}})}
    )
    helm = Helm(chart=f"oci://{host}/team/app", plain_http=True, secret_name="login")
    monkeypatch.setenv("PATH", str(tools.helm().parent))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    with http_server("127.0.0.1", Registry) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        with pytest.raises(NotReady):
            asyncio.run(
                Charts(Program()).fetch(helm, "1.0.0", {key: value.encode() for key, value in secret.items()})
            )
    assert BASIC in seen
