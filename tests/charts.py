"""Charts made at test time, a repository for them, and what Helm says of a release."""

import io
import json
import tarfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import yaml

from tests.harness.api import ApiError
from tests.servers import BASIC, http_server
from tests.sites import config_map

# A chart's ConfigMap that shows the values it got.
ECHO = config_map("echo", {"values": "{{ toJson .Values | b64enc }}"})
RESTRICTED_POD = {
    "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [
        {
            "name": "main",
            "image": "nginx",
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }
    ],
}


def pack(*objects, name="app", version="1.0.0", files=None):
    """A chart with these templates, each a dict or text."""
    contents = {"Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": name, "version": version})}
    for number, obj in enumerate(objects):
        contents[f"templates/{number}.yaml"] = obj if isinstance(obj, str) else yaml.safe_dump(obj, width=999)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path, content in {**contents, **(files or {})}.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def annotated(obj, **annotations):
    """Keys are Helm's, with _ for -."""
    keys = {f"helm.sh/{key.replace('_', '-')}": value for key, value in annotations.items()}
    return {**obj, "metadata": {**obj["metadata"], "annotations": keys}}


def hook(event):
    return annotated(config_map(event, {"ran": "yes"}), hook=event)


def slow_hook(event):
    """A pod. With no node, it runs until `finish_hooks` says that it is done."""
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": event}, "spec": RESTRICTED_POD}
    return annotated(pod, hook=event)


def finish_hooks(ns):
    for pod in ns.list("Pod"):
        with suppress(ApiError):  # Helm replaces the pod of an earlier try.
            ns.patch("Pod", pod["metadata"]["name"], {"status": {"phase": "Succeeded"}}, subresource="status")


def history(ns, release="shop"):
    """The status of each revision."""
    labels = [secret["metadata"]["labels"] for secret in ns.list("Secret", f"owner=helm,name={release}")]
    return [each["status"] for each in sorted(labels, key=lambda each: int(each["version"]))]


def values(ns, release="shop"):
    return json.loads(ns.helm("get", "values", release, "--output", "json").stdout)


class Repository:
    def __init__(self):
        self.url = ""
        self.requests = []
        self.wants_login = False
        self.answering = threading.Event()
        self.answering.set()
        self._files = {}
        self._entries = {}

    def add(self, *objects, name="app", version="1.0.0", files=None, packed=None):
        """Publishes a chart, and returns the `spec.helm` that installs it."""
        self._files[f"/{name}-{version}.tgz"] = packed or pack(
            *objects, name=name, version=version, files=files
        )
        entry = {"apiVersion": "v2", "name": name, "version": version, "urls": [f"{name}-{version}.tgz"]}
        self._entries.setdefault(name, []).append(entry)
        self._files["/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": self._entries}).encode()
        return {"repository": self.url, "chart": name}

    def answer(self, request):
        self.requests.append(request.path)
        self.answering.wait()
        if self.wants_login and request.headers["Authorization"] != BASIC:
            return 401, b""
        return (200, self._files[request.path]) if request.path in self._files else (404, b"")


@contextmanager
def repository(host="127.0.0.1", tls=None):
    charts = Repository()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            code, body = charts.answer(self)
            self.send_response_only(code)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http_server(host, Handler, tls) as server:
        charts.url = server.url
        try:
            yield charts
        finally:
            charts.answering.set()
