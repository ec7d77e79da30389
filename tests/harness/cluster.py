"""A running cluster, as tests see it."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from subprocess import CompletedProcess

import yaml

from . import (
    MANIFEST,
    OPERATOR,
    ROOT,
    archive,
    cache,
    credentials,
    kind,
    locks,
    network,
    node,
    node_health,
    node_network,
    operator_image,
    several_nodes,
    standins,
    tools,
)
from .api import Api, Connection, Object
from .shell import run, tail
from .unavailable import Unavailable
from .wait import until


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts = json.loads((folder / "cluster.json").read_text())
        # "api" is the control plane alone. "local" and "kind" have a node.
        self.variant: str = self.facts["variant"]
        # The first has the control plane and the operator's pods.
        self.nodes: list[str] = self.facts.get("nodes", [])
        self.kubeconfig = folder / "kubeconfig"
        self.api = Api(Connection(self.kubeconfig))

    def matches(self, variant: str, node_count: int) -> bool:
        return self.variant == variant and (variant == "api" or len(self.nodes) == node_count)

    @property
    def shares_our_network(self) -> bool:
        """Docker Desktop and rootless Docker keep kind's network, gateway and all, away from this machine."""
        return self.variant != "kind" or network.is_own(self.facts["host_ip"])

    @property
    def node_ip(self) -> str:
        """Where node ports answer: the first node's address."""
        return self._reachable("node_ip")

    @property
    def host_ip(self) -> str:
        """Where pods reach a server that a test has started."""
        return self._reachable("host_ip")

    def _reachable(self, fact: str) -> str:
        if not self.shares_our_network:
            raise Unavailable("this machine has no route to kind's node, as with Docker Desktop")
        return self.facts.get(fact, "")

    def entered(self) -> AbstractContextManager[None]:
        """A local cluster with a node can be reached only inside this block."""
        return network.inside(Path(self.facts["netns"]) if "netns" in self.facts else None)

    def env(self) -> dict[str, str]:
        """The environment for a program that works on this cluster as its administrator."""
        foreign = ("HELM_", "KUBERNETES_", "NGINX_INSTALLER_")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name.startswith("NGINX_INSTALLER_TEST_")
            or not (name.startswith(foreign) or name.lower().endswith("_proxy"))
        }
        path = f"{tools.kubectl().parent}:{tools.helm().parent}:{os.environ['PATH']}"
        return {**inherited, **tools.private_settings(self.folder), "PATH": path}

    def kubectl(
        self, *args: str | Path, stdin: str | None = None, check: bool = True
    ) -> CompletedProcess[str]:
        return run(tools.kubectl(), *args, stdin=stdin, check=check, env=self.env(), cwd=ROOT)

    def helm(self, *args: str | Path, check: bool = True) -> CompletedProcess[str]:
        return run(tools.helm(), *args, check=check, env=self.env(), cwd=ROOT)

    def kubeconfig_for(self, namespace: str, serviceaccount: str) -> Path:
        """A kubeconfig file with a token of that account."""
        url = f"/api/v1/namespaces/{namespace}/serviceaccounts/{serviceaccount}/token"
        issued = self.api.connection.request("POST", url, json={"spec": {"expirationSeconds": 86400}}).json()
        server = yaml.safe_load(self.kubeconfig.read_text())["clusters"][0]["cluster"]
        path = self.folder / f"{secrets.token_hex(4)}.kubeconfig"
        credentials.write_kubeconfig(path, server, issued["status"]["token"])
        return path

    def audit_events(self, user: str = "", namespace: str = "") -> list[Object]:
        """Requests so far by anyone but the administrator. Tests share the log, so name your namespace."""
        assert self.variant != "kind", "the kind cluster keeps no audit log"
        lines = (self.folder / "audit.jsonl").read_text().split("\n")[:-1]  # The last may be half written.
        events = (json.loads(line) for line in lines if user in line and namespace in line)
        return [
            event
            for event in events
            if user in ("", event["user"].get("username"))
            and namespace in ("", event.get("objectRef", {}).get("namespace"))
        ]

    @contextmanager
    def api_server_down(self) -> Iterator[None]:
        """Kill the API server, and bring it back after the block. For `exclusive` tests."""
        assert self.variant == "api", "only the cluster without a node can lose its API server"
        (self.folder / "outage").touch()
        try:
            until((self.folder / "down").exists)
            yield
        finally:
            (self.folder / "outage").unlink()
            until(self.api.connection.is_ready)

    def restart_api_server(self) -> None:
        with self.api_server_down():
            pass

    @contextmanager
    def cut_off(self, node_name: str) -> Iterator[None]:
        """Unplug a node, without waiting for Kubernetes to notice. After the block it is Ready again."""
        if node_name not in self.nodes[1:]:
            raise ValueError(f"only a worker can be cut off, and {node_name!r} is not in {self.nodes[1:]}")
        self._set_connected(node_name, False)
        try:
            yield
        finally:
            self._set_connected(node_name, True)
            # After a short cut the node still counts as Ready, and may yet be marked as lost.
            before = node_health.last_heartbeat(self.api, node_name)
            until(lambda: node_health.last_heartbeat(self.api, node_name) != before)
            until(lambda: node_health.is_healthy(self.api, node_name))

    def wait_until_lost(self, node_name: str) -> None:
        """Return when the node controller has marked the node as unreachable."""
        until(lambda: node_health.is_lost(self.api, node_name))

    def _set_connected(self, node_name: str, connected: bool) -> None:
        if self.variant == "kind":
            kind.set_connected(node_name, connected)
        else:
            node_network.set_connected(Path(self.facts["netns"]), node_name, connected)

    def load_variant(
        self, name: str, files: archive.Files | None = None, base: str | Path = standins.NGINX
    ) -> None:
        """Give every node an image `name`: `base` plus `files`.

        `base` is the nginx or the operator image by name, "scratch", or on the local cluster any image
        archive.
        """
        if self.variant == "kind":
            kind.load_variant(self.facts["kind_name"], self.nodes, name, str(base), files or {})
            return
        if isinstance(base, str) and base != "scratch":
            known = {standins.NGINX: standins.nginx, operator_image.NAME: operator_image.with_buildah}
            base = known[archive.full_name(base)]()
        with tempfile.NamedTemporaryFile(dir=self.folder) as file:
            if isinstance(base, Path):
                archive.derive(Path(file.name), name, base, files or {})
            else:
                archive.write(Path(file.name), name, [archive.layer(files or {})], {})
            node.load(self.folder, len(self.nodes), Path(file.name))

    def deploy(self) -> None:
        """Install the operator from the checkout, unless this very state of it is installed."""
        state = cache.digest(MANIFEST.read_text(), self.variant == "api" or operator_image.fingerprint())
        record = self.folder / "deployed"
        with locks.hold(self.folder / "deploy.lock"):
            if record.exists() and record.read_text() == state:
                return
            if self.variant == "kind":
                with network.outside():
                    operator_image.with_docker()
                kind.load(self.facts["kind_name"], operator_image.NAME)
            elif self.variant == "local":
                node.load(self.folder, len(self.nodes), operator_image.with_buildah())
            self.install(restart=True)
            record.write_text(state)

    def install(self, restart: bool = False) -> None:
        """Apply the shipped manifest and wait for it to take effect."""
        old = self.operator_pods()
        if len(self.nodes) > 1:
            self._keep_operator_on_first_node()
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename", MANIFEST)
        if restart:  # A rebuilt image has the same tag, so the apply changed no pod.
            self._delete_operator_pods(old)
        self.api.connection.kinds.clear()
        until(lambda: self.api.connection.resource("NginxInstaller"))
        if self.variant != "api":
            self._wait_for_operator()

    def operator_pods(self) -> list[Object]:
        pods = self.api.within(OPERATOR).list("Pod")
        return [pod for pod in pods if pod["metadata"]["name"].startswith(f"{OPERATOR}-")]

    def restart_operator(self) -> None:
        """Replace the operator's pods, and return when the new ones are ready."""
        self._delete_operator_pods(self.operator_pods())
        self._wait_for_operator()

    def operator_log(self) -> str:
        """What the operator's present pods have logged."""
        names = [pod["metadata"]["name"] for pod in self.operator_pods()]
        return "".join(
            self.kubectl("--namespace", OPERATOR, "logs", name, check=False).stdout for name in names
        )

    def _keep_operator_on_first_node(self) -> None:
        annotations = {several_nodes.NODE_SELECTOR_ANNOTATION: f"kubernetes.io/hostname={self.nodes[0]}"}
        metadata = {"name": OPERATOR, "annotations": annotations}
        self.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})

    def _delete_operator_pods(self, pods: list[Object]) -> None:
        for pod in pods:
            self.api.within(OPERATOR).delete("Pod", pod["metadata"]["name"])

    def _wait_for_operator(self) -> None:
        def operator_is_ready() -> bool:
            pods = self.operator_pods()
            for pod in pods:
                assert "deletionTimestamp" not in pod["metadata"], "an old pod is still there"
                containers = pod["status"].get("containerStatuses", [])
                if any(each["restartCount"] > 1 and not each["ready"] for each in containers):
                    raise RuntimeError(f"the operator keeps crashing:\n{tail(self.operator_log())}")
                conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
                assert conditions.get("Ready") == "True", yaml.safe_dump(pod["status"])
            return bool(pods)

        try:
            until(operator_is_ready, timeout=120)
        except AssertionError as error:
            error.add_note(tail(self.operator_log()))
            raise
