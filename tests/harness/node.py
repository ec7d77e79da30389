"""A one-node cluster from real binaries, in its own network, mount and PID namespaces. Needs root.

Run as a module, this is PID 1 of those namespaces: when it ends, the kernel ends everything in them.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import ROOT, mounts, node_config, standins, tools
from .api import Api
from .control_plane import SERVICE_RANGE, ControlPlane
from .node_config import NODE_IP, POD_RANGE
from .shell import run
from .wait import until

UNSHARE = ("unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")
NICENESS = -10
# The kubelet sets these at start, and they belong to the whole machine.
MACHINE_SETTINGS = """vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes"""


def fetch() -> None:
    tools.runtime(), tools.node(), standins.pause(), standins.nginx(), tools.control_plane()


@contextmanager
def running(folder: Path) -> Iterator[int]:
    """Boot the cluster, and yield the id of a process in its network namespace."""
    # Downloads come first: there is no route out from inside.
    fetch()
    command = [*UNSHARE, sys.executable, "-m", __name__, str(folder)]
    init = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT)
    try:
        until(lambda: init.poll() is not None or (folder / "booted").exists(), timeout=300)
        if init.poll() is not None:
            raise RuntimeError("the node did not boot")
        yield init.pid
    finally:
        init.communicate()  # Closes its stdin, which is the sign to end.
        _remove_cgroups(folder)


def load(folder: Path, archive: Path) -> None:
    ctr = tools.runtime() / "bin/ctr"
    run(ctr, "--address", folder / "containerd.sock", "--namespace=k8s.io", "images", "import", archive)


def _remove_cgroups(folder: Path) -> None:
    """runc names a cgroup after each container, and no namespace takes those with it."""
    containers = {path.name for path in folder.glob("containerd/io.containerd.runtime.v2.task/k8s.io/*")}
    for parent, _, _ in os.walk("/sys/fs/cgroup", topdown=False):
        if Path(parent).name in containers:
            Path(parent).rmdir()


def _isolate(folder: Path) -> None:
    socket.sethostname("node")
    run("mount", "--no-mtab", "--make-rshared", "/")
    mounts.shield_machine()
    for path in ("/var/lib/kubelet", "/var/lib/containerd", "/var/lib/cni", folder / "etcd"):
        mounts.scratch(path)
    for setting in (Path("/proc/sys", name) for name in MACHINE_SETTINGS.split()):
        if setting.exists():
            copy = Path("/run", setting.name)
            copy.write_text(setting.read_text())
            run("mount", "--bind", copy, setting)


def _outrank_test_load() -> None:
    """With an equal share of two cores, flat-out clients slow each API request to seconds."""
    # The kernel may first divide the time between sessions, and the keeper has started one of its own.
    with suppress(FileNotFoundError):
        Path("/proc/self/autogroup").write_text(str(NICENESS))
    os.setpriority(os.PRIO_PROCESS, 0, NICENESS)


def _set_up_network() -> None:
    runtime = tools.runtime()
    # An install would have chosen between nft and legacy with these links.
    Path("/run/bin").mkdir()
    for family in ("iptables", "ip6tables"):
        for verb in ("", "-save", "-restore"):
            Path(f"/run/bin/{family}{verb}").symlink_to(runtime / f"bin/{family}-nft{verb}")
    os.environ["PATH"] = f"/run/bin:{runtime}/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    os.environ["XTABLES_LIBDIR"] = str(next(runtime.glob("root/usr/lib/*/xtables")))
    steps = f"""link set lo up
        link add node0 type bridge
        address add {NODE_IP}/24 dev node0
        link set node0 up
        route add {SERVICE_RANGE} dev node0\n"""
    run("ip", "-batch", "-", stdin=steps)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def _boot(folder: Path) -> None:
    _isolate(folder)
    _outrank_test_load()
    _set_up_network()
    node_config.write(folder)
    plane = ControlPlane(folder, NODE_IP)
    plane.launch(tools.runtime() / "bin/containerd", "--config=containerd.toml")
    plane.start()
    plane.wait_for((folder / "containerd.sock").exists)
    for archive in (standins.pause(), standins.nginx()):
        load(folder, archive)
    plane.launch(
        tools.node() / "kubelet", f"--config=kubelet.yaml --kubeconfig=kubeconfig --node-ip={NODE_IP}"
    )
    plane.launch(tools.node() / "coredns", "-conf=Corefile")

    def node_is_usable() -> bool:
        node = Api(plane.connection).get("Node", "node")
        return bool(node) and "KubeletReady" in json.dumps(node["status"]) and not node["spec"].get("taints")

    plane.wait_for(node_is_usable)
    # The zeros leave the machine's connection tracking settings alone.
    plane.launch(
        tools.node() / "kube-proxy",
        f"""--kubeconfig=kubeconfig --cluster-cidr={POD_RANGE} --oom-score-adj=0
        --iptables-min-sync-period=0s --conntrack-max-per-core=0
        --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0""",
    )
    plane.wait_for(lambda: "default/kubernetes" in run("iptables-save", "-t", "nat").stdout)


def _end_with_stdin() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_stdin, daemon=True).start()
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[variable]
    _boot(Path(sys.argv[1]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # PID 1 inherits every orphan. This reaps them.
    Path(sys.argv[1], "booted").touch()
    threading.Event().wait()
