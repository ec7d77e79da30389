"""Booting a node of the local cluster: `python -m tests.harness.node_boot FOLDER COUNT INDEX`.

Only for use in the namespaces that `node.running` makes. With index 0 this is their PID 1: when it ends,
the kernel ends everything in them. It starts the workers, which share its PID namespace.
"""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from . import ROOT, mounts, node_config, node_layout, node_network, several_nodes, standins, tools
from .api import Api, Connection
from .control_plane import ControlPlane
from .node import import_image
from .node_layout import POD_RANGE, Node
from .processes import Processes
from .shell import run

UNSHARE_WORKER = ("unshare", "--net", "--mount", "--uts")
NICENESS = -10
# The kubelet sets these at start, and they belong to the whole machine.
MACHINE_SETTINGS = """vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes"""
STATE_FOLDERS = ("/var/lib/kubelet", "/var/lib/containerd", "/var/lib/cni")


def _isolate(node: Node) -> None:
    socket.sethostname(node.name)
    run("mount", "--no-mtab", "--make-rshared", "/")
    mounts.shield_machine()
    for path in (*STATE_FOLDERS, node.folder / "etcd"):
        mounts.scratch(path)
    for setting in (Path("/proc/sys", name) for name in MACHINE_SETTINGS.split()):
        if setting.exists():
            copy = Path("/run", setting.name)
            copy.write_text(setting.read_text())
            run("mount", "--bind", copy, setting)


def _isolate_worker(node: Node) -> None:
    """It inherits the mounts that shield the machine, and must not share the first node's state."""
    socket.sethostname(node.name)
    run("mount", "--no-mtab", "--make-rshared", "/")
    for path in ("/run", "/var/log", *STATE_FOLDERS):
        mounts.scratch(path)


def _outrank_test_load() -> None:
    """With an equal share of two cores, flat-out clients slow each API request to seconds."""
    # The kernel may first divide the time between sessions, and the keeper has started one of its own.
    with suppress(FileNotFoundError):
        Path("/proc/self/autogroup").write_text(str(NICENESS))
    os.setpriority(os.PRIO_PROCESS, 0, NICENESS)


def _start_containerd(processes: Processes) -> None:
    processes.launch(tools.runtime() / "bin/containerd", "--config=containerd.toml")


def _join(node: Node, processes: Processes, kubeconfig: Path) -> None:
    """Start the kubelet and kube-proxy, and return when the node takes pods and routes Services."""
    connection = Connection(kubeconfig)
    processes.wait_for((node.folder / "containerd.sock").exists)
    for archive in (standins.pause(), standins.nginx()):
        import_image(node, archive)
    processes.wait_for(connection.is_ready)
    processes.launch(
        tools.node() / "kubelet", f"--config=kubelet.yaml --kubeconfig={kubeconfig} --node-ip={node.ip}"
    )

    def node_is_usable() -> bool:
        found = Api(connection).get("Node", node.name)
        return (
            bool(found) and "KubeletReady" in json.dumps(found["status"]) and not found["spec"].get("taints")
        )

    processes.wait_for(node_is_usable)
    # The zeros leave the machine's connection tracking settings alone.
    processes.launch(
        tools.node() / "kube-proxy",
        f"""--kubeconfig={kubeconfig} --cluster-cidr={POD_RANGE} --oom-score-adj=0
        --iptables-min-sync-period=0s --conntrack-max-per-core=0
        --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0""",
    )
    processes.wait_for(lambda: "default/kubernetes" in run("iptables-save", "-t", "nat").stdout)


def _boot_first(everyone: list[Node]) -> None:
    node, *workers = everyone
    _isolate(node)
    _outrank_test_load()
    node_network.provide_tools()
    node_network.set_up_first(node, everyone)
    node_config.write(everyone)
    plane = ControlPlane(node.folder, node.ip)
    if workers:
        plane.admission_plugins.append(several_nodes.ADMISSION_PLUGIN)
        plane.controller_flags.update(several_nodes.CONTROLLER_FLAGS)
    for index, worker in enumerate(workers, start=1):
        boot = (sys.executable, "-m", __spec__.name, node.folder, str(len(everyone)), str(index))
        plane.launch_as(worker.name, *UNSHARE_WORKER, *boot, cwd=ROOT)
    _start_containerd(plane)
    plane.start()
    plane.launch(tools.node() / "coredns", "-conf=Corefile")
    _join(node, plane, node.folder / "kubeconfig")
    plane.wait_for(lambda: all((worker.folder / "booted").exists() for worker in workers))


def _boot_worker(node: Node, everyone: list[Node]) -> None:
    _isolate_worker(node)
    node_network.provide_tools()
    node_network.set_up_worker(node, everyone)
    processes = Processes(node.folder)
    _start_containerd(processes)
    _join(node, processes, everyone[0].folder / "kubeconfig")


def _end_with_stdin() -> None:
    os.read(0, 1)
    os._exit(0)


def main(folder: Path, count: int, index: int) -> None:
    everyone = node_layout.nodes(folder, count)
    if index == 0:
        threading.Thread(target=_end_with_stdin, daemon=True).start()
        for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[variable]
        _boot_first(everyone)
    else:
        _boot_worker(everyone[index], everyone)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # PID 1 inherits every orphan. This reaps them.
    (everyone[index].folder / "booted").touch()
    threading.Event().wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
