"""Whether a workload is fully rolled out, and if not, why."""

from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, controller, dig, is_deleting, selector_text
from nginx_installer.reconcile import pods
from nginx_installer.spec.causes import NotReady, Reason, refusal

_REVISION = ("metadata", "annotations", "deployment.kubernetes.io/revision")
_DAEMON_GENERATION = ("metadata", "annotations", "deprecated.daemonset.template.generation")
_COUNTS = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
_DAEMON_COUNTS = ("currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")


def workloads(objects: list[Object]) -> list[Object]:
    names = ("Deployment", "StatefulSet", "DaemonSet")
    return [obj for obj in objects if obj["apiVersion"] == "apps/v1" and obj["kind"] in names]


def is_observed(workload: Object) -> bool:
    return bool(
        dig(workload, "status", "observedGeneration", default=0) >= workload["metadata"]["generation"]
    )


def counts(workload: Object) -> dict[str, int]:
    """Pod counts, under a Deployment's names."""
    status, is_daemon = workload.get("status", {}), workload["kind"] == "DaemonSet"
    fields = zip(_COUNTS, _DAEMON_COUNTS if is_daemon else _COUNTS, strict=True)
    wanted = status.get("desiredNumberScheduled", 0) if is_daemon else workload["spec"]["replicas"]
    return {"wanted": wanted, **{name: status.get(field, 0) for name, field in fields}}


def is_complete(workload: Object) -> bool:
    have = counts(workload)
    strategy = workload["spec"].get("updateStrategy", {})
    if strategy.get("type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"):
        # Old pods stay on purpose.
        del have["updatedReplicas"]
    return is_observed(workload) and len(set(have.values())) == 1


async def diagnose_all(api: Api, objects: list[Object]) -> NotReady | None:
    causes = [cause for workload in workloads(objects) if (cause := await _diagnose(api, workload))]
    return max(causes, key=lambda cause: cause.stalled, default=None)


async def _diagnose(api: Api, workload: Object) -> NotReady | None:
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
    owners = {workload["metadata"]["uid"]}
    if workload["kind"] == "StatefulSet":
        selector += f",controller-revision-hash={workload['status'].get('updateRevision', '')}"
    elif workload["kind"] == "DaemonSet":
        selector += f",pod-template-generation={dig(workload, *_DAEMON_GENERATION, default='')}"
    else:
        owners = {
            replica_set["metadata"]["uid"]
            async for replica_set in api.each(kinds.REPLICA_SET, namespace, selector)
            if dig(controller(replica_set), "uid") in owners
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
