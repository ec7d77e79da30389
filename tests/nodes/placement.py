"""Where a site's pods run."""

from tests.sites import pods


def node_of(pod):
    return pod["spec"]["nodeName"]


def pod_on_a_worker(ns):
    """One of the site's pods on a node that may be drained or cut off."""
    found = [pod for pod in pods(ns) if node_of(pod) in ns.cluster.nodes[1:]]
    assert found, "all of the site's pods are on the first node"
    return found[0]


def is_ready(pod):
    conditions = pod["status"].get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)
