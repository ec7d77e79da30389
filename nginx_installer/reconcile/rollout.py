"""Whether a workload is fully rolled out, and if not, why."""

from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import (
    condition,
    controller,
    dig,
    is_controlled_by,
    is_deleting,
    selector_text,
)
from nginx_installer.reconcile import pods
from nginx_installer.reconcile.quoting import Secrecy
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


def may_have_old_pods(deployment: Object) -> bool:
    have = counts(deployment)
    return have["replicas"] > have["updatedReplicas"] or not is_observed(deployment)


def is_complete(workload: Object) -> bool:
    have = counts(workload)
    strategy = workload["spec"].get("updateStrategy", {})
    if strategy.get("type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"):
        # Old pods stay on purpose.
        del have["updatedReplicas"]
    return is_observed(workload) and len(set(have.values())) == 1


def keeps_every_pod(workload: Object) -> bool:
    """Whether a manifest's workload starts a new pod before it stops an old one."""
    strategy = dig(workload, "spec", "strategy") or dig(workload, "spec", "updateStrategy")
    return dig(strategy, "rollingUpdate", "maxUnavailable") in (0, "0%")


def has_same_spec(before: Object | None, after: Object) -> bool:
    """Whether what was seen of a workload still holds after a pass has applied it."""
    return all(dig(before, "metadata", field) == after["metadata"][field] for field in ("uid", "generation"))


def just_begun(workload: Object) -> NotReady:
    return NotReady(Reason.PROGRESSING, f"{workload['kind']} {workload['metadata']['name']} is rolling out")


async def diagnose(
    api: Api, workload: Object, secrecy: Secrecy, to_blame: list[Object] | None = None
) -> NotReady | None:
    """Returns why a workload is not complete. `to_blame` are the pods to look at, by default the newest."""
    if is_complete(workload):
        return None
    if not is_observed(workload):
        return just_begun(workload)
    subject = f"{workload['kind']} {workload['metadata']['name']}"
    if workload["spec"].get("paused"):
        return NotReady(Reason.ROLLOUT_STUCK, f"{subject} is paused. `kubectl rollout resume` continues it.")
    if (failure := condition(workload, "ReplicaFailure")).get("status") == "True":
        return refusal(subject, failure["message"])
    waiting = None
    for pod in await current_pods(api, workload) if to_blame is None else to_blame:
        cause = await pods.diagnose(api, pod, secrecy)
        if cause and cause.stalled:
            return cause
        is_about_a_node = cause and cause.reason is Reason.WAITING_FOR_NODE
        waiting = cause if is_about_a_node else waiting or cause
    if waiting and waiting.reason is Reason.WAITING_FOR_NODE:
        return waiting
    if (progress := condition(workload, "Progressing")).get("status") == "False":
        words = f"{subject}: {progress['message']}"
        return NotReady(Reason.ROLLOUT_STUCK, f"{words} {waiting.message}" if waiting else words)
    have = counts(workload)
    done = f"{have['updatedReplicas']} updated and {have['availableReplicas']} available"
    return waiting or NotReady(
        Reason.PROGRESSING, f"{subject} is rolling out: {done} of {have['wanted']} pods"
    )


async def replica_sets_of(api: Api, deployment: Object) -> list[Object]:
    namespace, selector = deployment["metadata"]["namespace"], selector_text(deployment["spec"]["selector"])
    listing = api.each(kinds.REPLICA_SET, namespace, selector)
    return [each async for each in listing if is_controlled_by(each, deployment["metadata"]["uid"])]


async def pods_of(api: Api, workload: Object, replica_sets: list[Object]) -> list[Object]:
    """Returns those that a workload or one of its ReplicaSets controls, oldest first."""
    namespace, selector = workload["metadata"]["namespace"], selector_text(workload["spec"]["selector"])
    owners = {each["metadata"]["uid"] for each in [workload, *replica_sets]}
    found = [
        pod async for pod in api.each(kinds.POD, namespace, selector) if dig(controller(pod), "uid") in owners
    ]
    return sorted(found, key=lambda pod: pod["metadata"]["creationTimestamp"])


async def current_pods(api: Api, workload: Object) -> list[Object]:
    replica_sets = await replica_sets_of(api, workload) if workload["kind"] == "Deployment" else []
    return of_newest_template(workload, await pods_of(api, workload, replica_sets), replica_sets)


def of_newest_template(workload: Object, all_pods: list[Object], replica_sets: list[Object]) -> list[Object]:
    """What ails the pods of an earlier template, or those that are going, no longer counts."""
    owners, labels = {workload["metadata"]["uid"]}, {}
    if workload["kind"] == "StatefulSet":
        labels = {"controller-revision-hash": workload["status"].get("updateRevision", "")}
    elif workload["kind"] == "DaemonSet":
        labels = {"pod-template-generation": dig(workload, *_DAEMON_GENERATION, default="")}
    else:
        newest = [each for each in replica_sets if dig(each, *_REVISION) == dig(workload, *_REVISION)]
        owners = {each["metadata"]["uid"] for each in newest}
    current = [
        pod
        for pod in all_pods
        if dig(controller(pod), "uid") in owners
        and labels.items() <= pod["metadata"]["labels"].items()
        and not is_deleting(pod)
    ]
    # An evicted pod lingers beside its replacement, so it speaks only when no other does.
    return [pod for pod in current if pod["status"].get("phase") != "Failed"] or current
