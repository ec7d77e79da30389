"""A namespace of a test's own."""

import secrets
from pathlib import Path
from subprocess import CompletedProcess

import yaml

from .api import Api
from .cluster import Cluster


class Namespace(Api):
    """Making one creates it, with the `restricted` Pod Security level enforced."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.name = f"test-{secrets.token_hex(4)}"
        super().__init__(cluster.api.connection, self.name)
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name, "labels": labels}}
        )
        # Pods are refused until this exists, and making it is quicker than waiting for it.
        self.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})

    def kubectl(
        self, *args: str | Path, stdin: str | None = None, check: bool = True
    ) -> CompletedProcess[str]:
        return self.cluster.kubectl("--namespace", self.name, *args, stdin=stdin, check=check)

    def helm(self, *args: str | Path, check: bool = True) -> CompletedProcess[str]:
        return self.cluster.helm("--namespace", self.name, *args, check=check)

    def remove(self) -> None:
        """Delete it without waiting."""
        self.delete("Namespace", self.name)

    def describe(self) -> str:
        """What helps to understand a failed test."""
        parts = []
        for kind in ("NginxPreview", "NginxInstaller", "NginxBackup", "NginxRestore"):
            for resource in self.list(kind):
                resource["metadata"].pop("managedFields", None)
                parts.append(yaml.safe_dump(resource, sort_keys=False, width=110))
        parts.append(self.kubectl("get", "deployments,services,configmaps,pods", check=False).stdout)
        for event in self.list("Event")[-40:]:
            about = "{kind}/{name}".format_map(event["involvedObject"])
            parts.append(f"{event.get('type')} {event.get('reason')} {about}: {event.get('message')}")
        return "\n".join(parts)
