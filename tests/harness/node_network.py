"""The local cluster's network: a bridge on the first node, and a cable from it to each worker.

A cable is a veth pair. Its end on the bridge has the worker's name.
"""

import os
from pathlib import Path

from . import network, tools
from .control_plane import SERVICE_RANGE
from .node_layout import Node
from .shell import run

BRIDGE = "node0"
# Without one of its own, a bridge changes its hardware address as cables are added.
BRIDGE_MAC = "02:00:00:00:00:01"


def provide_tools() -> None:
    """Put iptables and the runtime's other programs on the PATH. /run must be the node's own."""
    runtime = tools.runtime()
    # An install would have chosen between nft and legacy with these links.
    Path("/run/bin").mkdir()
    for family in ("iptables", "ip6tables"):
        for verb in ("", "-save", "-restore"):
            Path(f"/run/bin/{family}{verb}").symlink_to(runtime / f"bin/{family}-nft{verb}")
    os.environ["PATH"] = f"/run/bin:{runtime}/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    os.environ["XTABLES_LIBDIR"] = str(next(runtime.glob("root/usr/lib/*/xtables")))


def set_up_first(node: Node, everyone: list[Node]) -> None:
    _ip(f"link add {BRIDGE} address {BRIDGE_MAC} type bridge")
    _configure(BRIDGE, node, everyone)


def set_up_worker(node: Node, everyone: list[Node]) -> None:
    """Run on the worker, whose process 1 is the first node's."""
    _ip(f"link add eth0 type veth peer name {node.name} netns 1")
    with network.inside(Path("/proc/1/ns/net")):
        _ip(f"link set {node.name} master {BRIDGE} up")
    _configure("eth0", node, everyone)


def set_connected(first_node_network: Path, worker: str, connected: bool) -> None:
    """Plug a worker's cable in, or pull it. Its programs and pods run on."""
    with network.inside(first_node_network):
        _ip(f"link set {worker} {'up' if connected else 'down'}")


def _configure(device: str, node: Node, everyone: list[Node]) -> None:
    _ip(
        "link set lo up",
        f"address add {node.ip}/24 dev {device}",
        f"link set {device} up",
        f"route add {SERVICE_RANGE} dev {device}",
        *(f"route add {other.pod_range} via {other.ip}" for other in everyone if other != node),
    )
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def _ip(*steps: str) -> None:
    run(tools.runtime() / "bin/ip", "-batch", "-", stdin="\n".join(steps) + "\n")
