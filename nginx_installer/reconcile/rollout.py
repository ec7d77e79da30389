"""Whether a workload is fully rolled out, and if not, why."""

from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, controller, dig, is_deleting, selector_text
from nginx_installer.reconcile import pods
from nginx_installer.spec.causes import NotReady, Reason, refusal

_REVISION = ("metadata", "annotations", "deployment.kubernetes.io/revision")


def workloads(objects: list[Object]) -> list[Object]:
    return [obj for obj in objects if obj["kind"] == "Deployment"]


def is_observed(workload: Object) -> bool:
    return bool(
        dig(workload, "status", "observedGeneration", default=0) >= workload["metadata"]["generation"]
    )


def counts(workload: Object) -> dict[str, int]:
    fields = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    found = {field: dig(workload, "status", field, default=0) for field in fields}
    return {"wanted": workload["spec"]["replicas"], **found}


def is_complete(workload: Object) -> bool:
    return is_observed(workload) and len(set(counts(workload).values())) == 1


async def diagnose(api: Api, workload: Object) -> NotReady | None:
    if is_complete(workload):
        return None
    subject = f"{workload['kind']} {workload['metadata']['name']}"
    if not is_observed(workload):
        return NotReady(Reason.PROGRESSING, f"{subject} is rolling out")
    if workload["spec"].get("paused"):
        return NotReady(Reason.ROLLOUT_STUCK, f"{subject} is paused. `kubectl rollout resume` continues it.")
    if (failure := condition(workload, "ReplicaFailure")).get("status") == "True":
        return refusal(subject, failure["message"])
    for pod in await _current_pods(api, workload):
        if cause := await pods.diagnose(api, pod):
            return cause
    if (progress := condition(workload, "Progressing")).get("status") == "False":
        return NotReady(Reason.ROLLOUT_STUCK, f"{subject}: {progress['message']}")
    have = counts(workload)
    done = f"{have['updatedReplicas']} updated and {have['availableReplicas']} available"
    return NotReady(Reason.PROGRESSING, f"{subject} is rolling out: {done} of {have['wanted']} pods")


async def _current_pods(api: Api, workload: Object) -> list[Object]:
    """Pods of the newest template, oldest first. What ails an earlier one is no longer the cause."""
    namespace, selector = workload["metadata"]["namespace"], selector_text(workload["spec"]["selector"])
    owners = {
        replica_set["metadata"]["uid"]
        async for replica_set in api.each(kinds.REPLICA_SET, namespace, selector)
        if dig(controller(replica_set), "uid") == workload["metadata"]["uid"]
        and dig(replica_set, *_REVISION) == dig(workload, *_REVISION)
    }
    current = [
        pod
        async for pod in api.each(kinds.POD, namespace, selector)
        if dig(controller(pod), "uid") in owners and not is_deleting(pod)
    ]
    # An evicted pod lingers beside its replacement, so it speaks only when no other does.
    current = [pod for pod in current if pod["status"].get("phase") != "Failed"] or current
    return sorted(current, key=lambda pod: pod["metadata"]["creationTimestamp"])
