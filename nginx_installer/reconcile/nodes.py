"""Tells which pods are on a lost node."""

from collections.abc import Iterable

from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import NODE, Object, Ref
from nginx_installer.kube.objects import condition, is_deleting
from nginx_installer.reconcile import pods

# A younger pod is merely starting, and a fleet's install should not ask for a node for each.
_SECONDS_TO_START = 10
# For a kubelet to report that it has a new pod, or that one has ended once its grace period is over.
_SECONDS_TO_REPORT = 30


async def on_lost_nodes(api: Api, candidates: Iterable[Object]) -> list[Object]:
    """Asks only about the nodes of pods that are not Ready, which a pod on a lost node never is."""
    suspects = [
        pod
        for pod in filter(is_on_a_node, candidates)
        if not pods.is_ready(pod) and pods.age(pod["metadata"]["creationTimestamp"]) > _SECONDS_TO_START
    ]
    try:
        nodes = {name: await api.get(Ref(NODE, "", name)) for name in set(map(node_of, suspects))}
    except ApiError as error:
        if error.code != 403:
            raise
        # No Role grants the right to a Node.
        return [pod for pod in suspects if sign_of_loss(pod) or _is_unheard_of(pod)]
    lost = {name for name, node in nodes.items() if condition(node or {}, "Ready").get("status") != "True"}
    return [pod for pod in suspects if node_of(pod) in lost]


def in_words(lost: Iterable[Object]) -> str:
    by_node: dict[str, list[str]] = {}
    for pod in lost:
        by_node.setdefault(node_of(pod), []).append(pod["metadata"]["name"])
    sentences = (
        f"Node {node} is lost, with pod {' and pod '.join(names)}" for node, names in by_node.items()
    )
    return ". ".join(sentences)


def node_of(pod: Object) -> str:
    return str(pod["spec"]["nodeName"])


def is_on_a_node(pod: Object) -> bool:
    """Whether it was scheduled and has not ended."""
    return "nodeName" in pod["spec"] and pod["status"].get("phase") not in ("Succeeded", "Failed")


def sign_of_loss(pod: Object) -> str:
    """Says what in a pod alone shows that its node is lost, in words that end before "node"."""
    # That time is the end of the grace period.
    if is_deleting(pod) and pods.age(pod["metadata"]["deletionTimestamp"]) > _SECONDS_TO_REPORT:
        return "is stuck Terminating on"
    # A kubelet keeps these two alike. The node controller changes only the first.
    states = [condition(pod, name).get("status") for name in ("Ready", "ContainersReady")]
    if states == ["False", "True"] and not pod["spec"].get("readinessGates"):
        return "is on the unreachable"
    return ""


def _is_unheard_of(pod: Object) -> bool:
    scheduled = (
        condition(pod, "PodScheduled").get("lastTransitionTime") or pod["metadata"]["creationTimestamp"]
    )
    return "startTime" not in pod["status"] and pods.age(scheduled) > _SECONDS_TO_REPORT
