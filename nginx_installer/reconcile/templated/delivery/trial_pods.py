"""Reads the verdicts of a site's trial pods, and starts the ones that a stage asks for.

Such a pod lacks the label by which children are cached. It belongs to its anchor, a ConfigMap that is an
ordinary child, so it goes when that is pruned.
"""

from collections.abc import Sequence
from datetime import datetime

from nginx_installer.engines.templates import trial_pod
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import POD, Object, Ref
from nginx_installer.kube.objects import container_status, dig, is_deleting, owner_reference
from nginx_installer.reconcile import nodes, pod_reports, pods
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated import wording
from nginx_installer.reconcile.templated.facts import TrialPodState
from nginx_installer.spec.causes import NotReady, Reason, refusal
from nginx_installer.spec.model.rollout import Check
from nginx_installer.spec.site import Site


async def read(
    resource: Resource, site: Site, secrecy: Secrecy
) -> tuple[dict[str, TrialPodState], list[Object]]:
    """Returns them by their spec's id. Those on lost nodes count for nothing, and are returned apart."""
    all_pods, found = await pod_reports.trial_pods_of(resource), {}
    lost = await nodes.on_lost_nodes(resource.api, all_pods)
    for pod in all_pods:
        if pod not in lost and not is_deleting(pod):
            cause = await _cause(resource, pod, site.spec.rollout.checks, secrecy)
            since = datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
            found[trial_pod.id_of(pod)] = TrialPodState(since, cause and wording.of_rollout(cause, site.spec))
    return found, lost


async def start(resource: Resource, pod: Object, anchor: Object) -> Changes:
    owner = owner_reference(anchor) | {"controller": True}
    try:
        await resource.api.create(POD, {**pod, "metadata": {**pod["metadata"], "ownerReferences": [owner]}})
    except ApiError as error:
        if not error.refused:
            raise
        ref = Ref(POD, resource.ref.namespace, pod["metadata"]["generateName"].removesuffix("-"))
        return Changes(refused={ref: refusal(str(ref), error.message)})
    return Changes()


async def _cause(
    resource: Resource, pod: Object, checks: Sequence[Check], secrecy: Secrecy
) -> NotReady | None:
    statuses = pod["status"].get("containerStatuses", [])
    ours = container_status(pod, trial_pod.CONTAINER)
    ended = dig(ours, "state", "terminated")
    if ended is None:
        waiting = NotReady(Reason.PROGRESSING, f"Pod {pod['metadata']['name']} has no verdict yet")
        return await pods.diagnose(resource.api, pod, secrecy) or waiting
    # If nginx has died, that says more than the check that then failed.
    others = {**pod["status"], "conditions": []}
    others["containerStatuses"] = [each for each in statuses if each is not ours]
    if error := pods.error_of({**pod, "status": others}, secrecy):
        return error
    if ended["exitCode"] == 0:
        return None
    words = trial_pod.explain(checks, ended.get("message", ""), may_quote_the_body=not secrecy.covers(pod))
    return NotReady(Reason.CHECK_FAILED, words) if words else pods.error_of(pod, secrecy)
