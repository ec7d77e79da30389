"""The names, addresses and folders of the local cluster's nodes."""

from dataclasses import dataclass
from pathlib import Path

# The first node's address, where the API server and DNS answer too.
NODE_IP = "10.250.0.1"
POD_RANGE = "10.244.0.0/16"


@dataclass(frozen=True)
class Node:
    name: str
    ip: str
    pod_range: str
    # Holds its configuration, its logs and containerd's socket.
    folder: Path


def nodes(folder: Path, count: int) -> list[Node]:
    """The nodes of the cluster in `folder`. The first has the control plane, and the others are workers."""
    first = Node("node", NODE_IP, POD_RANGE if count == 1 else "10.244.1.0/24", folder)
    workers = [
        Node(f"node{number}", f"10.250.0.{number}", f"10.244.{number}.0/24", folder / f"node{number}")
        for number in range(2, count + 1)
    ]
    return [first, *workers]
