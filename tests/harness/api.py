"""A small Kubernetes client: dicts in, dicts out. It shares no code with the operator that it checks."""

from __future__ import annotations

import base64
import json
import ssl
import tempfile
from pathlib import Path
from typing import Any

import requests
import yaml
from requests.adapters import HTTPAdapter

Object = dict[str, Any]

PATCH_TYPES = {
    "merge": "merge-patch+json",
    "json": "json-patch+json",
    "strategic": "strategic-merge-patch+json",
}
DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(Exception):
    """The server refused a request."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Connection(HTTPAdapter):
    """An authenticated session with one API server, and the kinds that it serves."""

    def __init__(self, kubeconfig: Path) -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.server: str = cluster["server"]
        self.kinds: dict[str, Object] = {}
        self.session = requests.Session()
        self.session.trust_env = False  # A proxy is no way to reach a local cluster.
        self.tls = ssl.create_default_context(cadata=_decode(cluster["certificate-authority-data"]))
        if "token" in user:
            self.session.headers["Authorization"] = f"Bearer {user['token']}"
        else:
            with tempfile.NamedTemporaryFile("w") as file:
                file.write(_decode(user["client-certificate-data"]) + _decode(user["client-key-data"]))
                file.flush()
                self.tls.load_cert_chain(file.name)
        super().__init__(pool_maxsize=32)
        self.session.mount("https://", self)

    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, **options, ssl_context=self.tls)

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        __tracebackhide__ = True
        response = self.session.request(method, self.server + path, timeout=60, **options)
        if not response.ok:
            is_status = "json" in response.headers.get("Content-Type", "")
            raise ApiError(response.status_code, response.json()["message"] if is_status else response.text)
        return response

    def is_ready(self) -> bool:
        try:
            return self.request("GET", "/readyz").ok
        except (ApiError, requests.ConnectionError):
            return False

    def resource(self, kind: str) -> Object:
        if kind not in self.kinds:
            # The first match wins: the core group, and each group's preferred version.
            for root in ("/api", "/apis"):
                for group in self.request("GET", root, headers={"Accept": DISCOVERY}).json()["items"]:
                    for version in group["versions"]:
                        name = f"{group['metadata'].get('name', '')}/{version['version']}".lstrip("/")
                        for resource in version.get("resources", []):
                            found = resource.get("responseKind", {}).get("kind")
                            self.kinds.setdefault(found, {**resource, "apiVersion": name})
        assert kind in self.kinds, f"the cluster serves no kind {kind}"
        return self.kinds[kind]


class Api:
    """Objects by Kind and name. Without a namespace, `list` covers all of them."""

    def __init__(self, connection: Connection, namespace: str = "") -> None:
        self.connection = connection
        self.namespace = namespace

    def within(self, namespace: str) -> Api:
        return Api(self.connection, namespace)

    def apply(self, obj: Object, manager: str = "test") -> Object:
        """A forced server-side apply."""
        path = self._path(obj["kind"], obj["metadata"]["name"], obj)
        return self._patch(path, obj, "apply-patch+yaml", fieldManager=manager, force="true")

    def dry_run(self, obj: Object) -> Object:
        """An apply that stores nothing, so that it needs no namespace of the test's own."""
        path = self.within("default")._path(obj["kind"], obj["metadata"]["name"], obj)
        return self._patch(path, obj, "apply-patch+yaml", fieldManager="test", force="true", dryRun="All")

    def create(self, obj: Object) -> Object:
        path = self._path(obj["kind"], obj=obj)
        return self.connection.request("POST", path, json=obj, params={"fieldManager": "test"}).json()

    def get(self, kind: str, name: str, subresource: str = "") -> Object | None:
        return self._if_present("GET", self._path(kind, f"{name}/{subresource}"))

    def list(self, kind: str, selector: str = "") -> list[Object]:
        found = self.connection.request("GET", self._path(kind), params={"labelSelector": selector}).json()
        return [{"apiVersion": found["apiVersion"], "kind": kind, **item} for item in found["items"]]

    def patch(self, kind: str, name: str, patch: Any, type: str = "merge", subresource: str = "") -> Object:
        path = self._path(kind, f"{name}/{subresource}")
        return self._patch(path, patch, PATCH_TYPES[type], fieldManager="test")

    def delete(self, kind: str, name: str, propagation: str = "Background") -> Object | None:
        """Ask for deletion without waiting for it. None means that there was no such object."""
        options = {"propagationPolicy": propagation.capitalize()}
        return self._if_present("DELETE", self._path(kind, name), json=options)

    def _patch(self, path: str, body: Any, media_type: str, **params: str) -> Object:
        headers = {"Content-Type": f"application/{media_type}"}
        data = json.dumps(body, ensure_ascii=False).encode()
        return self.connection.request("PATCH", path, data=data, headers=headers, params=params).json()

    def _if_present(self, method: str, path: str, **options: Any) -> Object | None:
        try:
            return self.connection.request(method, path, **options).json()
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    def _path(self, kind: str, name: str = "", obj: Object | None = None) -> str:
        resource = self.connection.resource(kind)
        version = (obj or resource)["apiVersion"]
        namespace = (obj or {}).get("metadata", {}).get("namespace", self.namespace)
        scope = f"/namespaces/{namespace}" if namespace and resource["scope"] == "Namespaced" else ""
        return (
            f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{resource['resource']}/{name}".rstrip(
                "/"
            )
        )


def _decode(data: str) -> str:
    return base64.b64decode(data).decode()
