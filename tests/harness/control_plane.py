"""etcd, the API server, the controllers and the scheduler, as plain processes that need no root."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml

from . import MANIFEST, credentials, tools
from .api import Api, Connection
from .network import free_port
from .processes import Processes

LOOPBACK = "127.0.0.1"
SERVICE_RANGE = "10.96.0.0/16"
# The cluster's own parts and the tests are all "admin", so the log holds what the operator did.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}],
}


class ControlPlane(Processes):
    def __init__(self, folder: Path, address: str = LOOPBACK, version: str = tools.KUBERNETES) -> None:
        super().__init__(folder)
        self.address = address
        self.programs = tools.control_plane(version)
        self.admission_plugins = ["OwnerReferencesPermissionEnforcement"]
        self.controller_flags = {"horizontal-pod-autoscaler-sync-period": "2s"}
        self.port, self.etcd = free_port(), f"http://{LOOPBACK}:{free_port()}"
        credentials.write_all(folder, address, self.port)
        (folder / "audit.yaml").write_text(yaml.safe_dump(AUDIT_POLICY))
        self.connection = Connection(folder / "kubeconfig")

    def start(self) -> None:
        self.launch(
            self.programs / "etcd",
            f"""--data-dir=etcd --unsafe-no-fsync --heartbeat-interval=20 --election-timeout=100
            --listen-client-urls={self.etcd} --advertise-client-urls={self.etcd}
            --listen-peer-urls=http://{LOOPBACK}:{free_port()}""",
        )
        self.start_api_server()
        self.wait_for(self.connection.is_ready)
        self._register_kinds()
        client = """--kubeconfig=kubeconfig --leader-elect=false --secure-port=0
            --kube-api-qps=1000 --kube-api-burst=2000"""
        flags = " ".join(f"--{name}={value}" for name, value in self.controller_flags.items())
        self.launch(
            self.programs / "kube-controller-manager",
            f"""{client} --service-account-private-key-file=accounts.key --root-ca-file=tls.crt
            --flex-volume-plugin-dir=volume-plugins {flags}""",
        )
        self.launch(self.programs / "kube-scheduler", client)

    def _register_kinds(self) -> None:
        """The garbage collector looks for new kinds only every 30 s, so ours come before it starts."""
        documents = yaml.safe_load_all(MANIFEST.read_text() if MANIFEST.exists() else "")
        for definition in (each for each in documents if each and each["kind"] == "CustomResourceDefinition"):
            Api(self.connection).apply(definition, manager="kubectl")
            self.wait_for(partial(self.connection.resource, definition["spec"]["names"]["kind"]))

    def start_api_server(self) -> None:
        # Endpoints may not hold a loopback address, and without a node no pod would use them.
        endpoints = "none" if self.address == LOOPBACK else "lease"
        self.launch(
            self.programs / "kube-apiserver",
            f"""--etcd-servers={self.etcd} --bind-address={self.address} --advertise-address={self.address}
            --secure-port={self.port} --tls-cert-file=tls.crt --tls-private-key-file=tls.key
            --endpoint-reconciler-type={endpoints} --service-cluster-ip-range={SERVICE_RANGE}
            --token-auth-file=tokens.csv --authorization-mode=RBAC
            --enable-admission-plugins={",".join(self.admission_plugins)}
            --service-account-issuer=https://kubernetes.default.svc
            --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
            --kubelet-preferred-address-types=InternalIP
            --audit-policy-file=audit.yaml --audit-log-path=audit.jsonl --audit-log-maxsize=2000""",
        )

    def follow_outage_request(self) -> None:
        """Keep the API server down while the file `outage` exists, and answer with the file `down`."""
        wanted, down = (self.folder / "outage").exists(), self.folder / "down"
        if wanted and not down.exists():
            self.kill("kube-apiserver")
            down.touch()
        elif down.exists() and not wanted:
            self.start_api_server()
            down.unlink()


@contextmanager
def running(folder: Path, version: str) -> Iterator[ControlPlane]:
    plane = ControlPlane(folder, version=version)
    try:
        plane.start()
        yield plane
    finally:
        for name in list(plane.processes):
            plane.kill(name)
