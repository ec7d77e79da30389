"""What Kubernetes believes about a node."""

from .api import Api

UNREACHABLE = "node.kubernetes.io/unreachable"
NOT_READY = "node.kubernetes.io/not-ready"


def is_lost(api: Api, name: str) -> bool:
    ready, taints = _state(api, name)
    return ready == "Unknown" and UNREACHABLE in taints


def is_healthy(api: Api, name: str) -> bool:
    """Ready, and without the taints of a lost node. A cordon or a test's own taint doesn't count."""
    ready, taints = _state(api, name)
    return ready == "True" and not taints & {UNREACHABLE, NOT_READY}


def last_heartbeat(api: Api, name: str) -> str:
    lease = api.within("kube-node-lease").get("Lease", name)
    assert lease, f"the node {name} has no lease"
    return lease["spec"]["renewTime"]


def _state(api: Api, name: str) -> tuple[str, set[str]]:
    """The status of its Ready condition, and the keys of its taints."""
    node = api.get("Node", name)
    assert node, f"there is no node {name}"
    (ready,) = (each["status"] for each in node["status"]["conditions"] if each["type"] == "Ready")
    return ready, {taint["key"] for taint in node["spec"].get("taints", [])}
