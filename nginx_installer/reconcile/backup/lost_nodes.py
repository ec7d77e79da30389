"""Tells from pods alone that a lost node holds up a run."""

from nginx_installer.engines import mentions
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import CLAIM, POD, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.nodes import is_on_a_node, sign_of_loss
from nginx_installer.spec.causes import NotReady, Reason


def among(pods: list[Object], role: str) -> NotReady | None:
    """Names the first of these pods that is on a lost node. `role` says what it is to the run."""
    for pod in filter(is_on_a_node, pods):
        if sign := sign_of_loss(pod):
            name, node = pod["metadata"]["name"], pod["spec"]["nodeName"]
            advice = (
                f"If the node is off for good, delete it, or run: kubectl delete pod {name} --force"
                f" --namespace {pod['metadata']['namespace']}"
            )
            return NotReady(Reason.NODE_LOST, f"Pod {name}, {role}, {sign} node {node}. {advice}")
    return None


async def with_a_claim_of(api: Api, waiting: Object) -> NotReady | None:
    """Names a pod on a lost node that holds one of the ReadWriteOnce claims that this pod waits for."""
    namespace, needed = waiting["metadata"]["namespace"], _claims_of(waiting)
    if not needed:
        return None
    others = [pod async for pod in api.each(POD, namespace) if _claims_of(pod) & needed]
    for name in sorted(needed):
        holders = [pod for pod in others if name in _claims_of(pod)]
        if cause := among(holders, f"which holds {CLAIM.name} {name}"):
            claim = await api.get(Ref(CLAIM, namespace, name))
            if dig(claim, "spec", "accessModes") == ["ReadWriteOnce"]:
                return cause
    return None


def _claims_of(pod: Object) -> set[str]:
    return {each.name for each in mentions.in_pod(pod["spec"]) if each.kind == CLAIM}
