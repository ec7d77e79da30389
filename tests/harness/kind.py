"""A kind cluster, through pytest-kind, for machines where Docker runs."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import requests
import yaml
from pytest_kind import KindCluster

from . import archive, cache, several_nodes, tools
from .shell import run

# This release's default node image is Kubernetes 1.34.
VERSION = "v0.30.0"


def config(node_count: int) -> str:
    plugins = ["NodeRestriction", "OwnerReferencesPermissionEnforcement"]
    servers: dict[str, Any] = {"kind": "ClusterConfiguration"}
    kubelet: dict[str, Any] = {"kind": "KubeletConfiguration", "maxPods": 250}
    if node_count == 1:
        kubelet["syncFrequency"] = "10s"
    else:
        plugins.append(several_nodes.ADMISSION_PLUGIN)
        servers["controllerManager"] = {"extraArgs": several_nodes.CONTROLLER_FLAGS}
        kubelet |= several_nodes.KUBELET
    servers["apiServer"] = {"extraArgs": {"enable-admission-plugins": ",".join(plugins)}}
    return yaml.safe_dump(
        {
            "kind": "Cluster",
            "apiVersion": "kind.x-k8s.io/v1alpha4",
            "nodes": [{"role": "worker" if index else "control-plane"} for index in range(node_count)],
            "kubeadmConfigPatches": [yaml.safe_dump(servers), yaml.safe_dump(kubelet)],
        }
    )


def docker_runs() -> bool:
    return bool(shutil.which("docker")) and run("docker", "info", check=False).returncode == 0


def node_container(cluster: str) -> str:
    return f"{cluster}-control-plane"


def node_names(cluster: str, node_count: int) -> list[str]:
    """kind gives a node and its container the same name, and the first worker no number."""
    workers = [f"{cluster}-worker{number if number > 1 else ''}" for number in range(1, node_count)]
    return [node_container(cluster), *workers]


def program() -> Path:
    """conda-forge has no kind, and pytest-kind would download an old one."""

    def fill(folder: Path) -> None:
        system = os.uname()
        machine = "amd64" if system.machine == "x86_64" else "arm64"
        releases = "https://github.com/kubernetes-sigs/kind/releases/download"
        response = requests.get(f"{releases}/{VERSION}/kind-{system.sysname.lower()}-{machine}", timeout=120)
        response.raise_for_status()
        (folder / "kind").write_bytes(response.content)
        (folder / "kind").chmod(0o755)

    return cache.entry("kind", VERSION, fill) / "kind"


@contextmanager
def running(folder: Path, node_count: int) -> Iterator[dict[str, Any]]:
    """Create the cluster, and yield its name, nodes and addresses."""
    name = folder.name  # Unique, so that no cluster of the user's is reused or deleted.
    (folder / "kind.yaml").write_text(config(node_count))
    with chdir(folder):  # pytest-kind makes a folder in the current one.
        cluster = KindCluster(name, folder / "kubeconfig", kind_path=program(), kubectl_path=tools.kubectl())
    try:
        cluster.create(folder / "kind.yaml")
        cluster.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=180s")
        if node_count > 1:
            _use_first_node(cluster)
        [container] = json.loads(run("docker", "inspect", node_container(name)).stdout)
        network = container["NetworkSettings"]["Networks"]["kind"]
        yield {
            "kind_name": name,
            "nodes": node_names(name, node_count),
            "node_ip": network["IPAddress"],
            "host_ip": network["Gateway"],
        }
    finally:
        cluster.delete()


def _use_first_node(cluster: KindCluster) -> None:
    """Let it take pods, and keep DNS there, where no test cuts it off."""
    first = node_container(cluster.name)
    cluster.kubectl("taint", "node", first, "node-role.kubernetes.io/control-plane:NoSchedule-")
    patch = {"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": first}}}}}
    dns = ("--namespace=kube-system", "deployment/coredns")
    cluster.kubectl("patch", *dns, "--patch", json.dumps(patch))
    cluster.kubectl("rollout", "status", *dns, "--timeout=180s")


def set_connected(node: str, connected: bool) -> None:
    """Freeze a node or thaw it. One that left Docker's network might return with another address."""
    run("docker", "unpause" if connected else "pause", node)


def load(cluster: str, image: str) -> None:
    run(program(), "load", "docker-image", "--name", cluster, image)


def load_variant(cluster: str, nodes: list[str], image: str, base: str, files: archive.Files) -> None:
    # A tag of our own, since `image` may name something that the user has in Docker.
    tag = f"localhost/{cluster}:{cache.digest(image)}"
    with tempfile.TemporaryDirectory() as context:
        Path(context, "files.tar").write_bytes(archive.layer(files))
        Path(context, "Dockerfile").write_text(f"FROM {base}\n" + ("ADD files.tar /\n" if files else ""))
        run("docker", "build", "--tag", tag, context)
    try:
        load(cluster, tag)
    finally:
        run("docker", "rmi", tag)
    for node in nodes:
        ctr = ("docker", "exec", node, "ctr", "--namespace=k8s.io")
        run(*ctr, "images", "tag", "--force", tag, archive.full_name(image))
