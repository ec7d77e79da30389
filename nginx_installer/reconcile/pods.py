"""What keeps one pod from being ready, in the words of the scheduler, the kubelet or nginx."""

from datetime import UTC, datetime

from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile import quoting
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.spec.causes import NotReady, Reason

_PULL_FAILURES = {
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",  # how CRI-O refuses a name with no registry
}
_START_FAILURES = {"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
# A healthy pod also fails a probe or a mount in its first moments.
_PATIENCE_SECONDS = 10
# A volume that moves to another node is attached to the old one for a while.
_SECONDS_TO_DETACH = 30
# A pending pod is what makes an autoscaler add a node, which takes minutes.
_SECONDS_FOR_A_NODE = 600


async def diagnose(api: Api, pod: Object, secrecy: Secrecy) -> NotReady | None:
    if is_ready(pod):
        return None
    if error := error_of(pod, secrecy):
        return error
    if age(pod["metadata"]["creationTimestamp"]) <= _PATIENCE_SECONDS:
        return None
    if warning := await _lasting_warning(api, pod):
        subject = f"Pod {pod['metadata']['name']}"
        return NotReady(Reason.POD_NOT_READY, f"{subject}: {quoting.of_kubelet(warning, pod, secrecy)}")
    return _waiting_for(pod)


def error_of(pod: Object, secrecy: Secrecy) -> NotReady | None:
    """Returns what the pod's own status says is wrong."""
    subject, status = f"Pod {pod['metadata']['name']}", pod["status"]
    if (scheduled := condition(pod, "PodScheduled")).get("status") == "False":
        is_late = age(pod["metadata"]["creationTimestamp"]) >= _SECONDS_FOR_A_NODE
        reason = Reason.UNSCHEDULABLE if is_late else Reason.WAITING_FOR_NODE
        return NotReady(reason, f"{subject}: {scheduled.get('message', 'not scheduled')}")
    if status.get("phase") == "Failed" and status.get("message"):
        return NotReady(Reason.CONTAINER_FAILED, f"{subject}: {status['message']}")
    return next(iter(container_errors(pod, secrecy).values()), None)


def container_errors(pod: Object, secrecy: Secrecy) -> dict[str, NotReady]:
    """Returns what is wrong with each container that fails, by its name and in the order of their start."""
    statuses = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
    return {each["name"]: cause for each in statuses if (cause := _container_trouble(pod, each, secrecy))}


def is_ready(pod: Object) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def _waiting_for(pod: Object) -> NotReady | None:
    """Names the first container that is not ready, in a pod that shows no error."""
    status = pod["status"]
    for kind, field in (("init container", "initContainerStatuses"), ("container", "containerStatuses")):
        for container in status.get(field, []):
            if not container["ready"]:
                words = f"Pod {pod['metadata']['name']} waits for {kind} {container['name']}"
                return NotReady(Reason.PROGRESSING, words)
    return None


def _container_trouble(pod: Object, container: Object, secrecy: Secrecy) -> NotReady | None:
    if container["ready"]:
        return None
    subject = f"Pod {pod['metadata']['name']}, container {container['name']}"
    waiting = dig(container, "state", "waiting", default={})
    words = waiting.get("message") or waiting.get("reason")
    if waiting.get("reason") in _PULL_FAILURES:
        return NotReady(Reason.IMAGE_PULL_FAILED, f"{subject} can't get image {container['image']}: {words}")
    if waiting.get("reason") in _START_FAILURES:
        # The runtime quotes the command, with its variables filled in. Ours have none from a Secret.
        may_be_secret = (
            waiting["reason"] != "CreateContainerConfigError"
            and container["name"] not in secrecy.own_containers
            and secrecy.covers(pod)
        )
        words = f"{waiting['reason']}, which `kubectl describe pod` explains" if may_be_secret else words
        return NotReady(Reason.CONTAINER_FAILED, f"{subject}: {words}")
    ended = dig(container, "state", "terminated") or dig(container, "lastState", "terminated")
    if ended and ended["exitCode"]:
        how = f"exited with code {ended['exitCode']} ({ended.get('reason', 'Error')})"
        why = quoting.last_words(ended.get("message", ""), pod, container["name"], secrecy)
        return NotReady(Reason.CONTAINER_FAILED, f"{subject} {how}: {why}" if why else f"{subject} {how}")
    return None


def age(timestamp: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()


async def _lasting_warning(api: Api, pod: Object) -> str | None:
    """Failed mounts, sandboxes and probes are told only in Events."""
    fields = f"involvedObject.uid={pod['metadata']['uid']},type=Warning"
    warnings = [each async for each in api.each(kinds.EVENT, pod["metadata"]["namespace"], fields=fields)]
    is_mounting = condition(pod, "PodReadyToStartContainers").get("status") != "True"
    for event in warnings if is_mounting else ():
        # It is told once, and the kubelet says nothing while a volume is attached to another node.
        if event["reason"] == "FailedAttachVolume" and age(event["firstTimestamp"]) >= _SECONDS_TO_DETACH:
            return str(event["message"])
    events = [event for event in warnings if dig(event, "source", "component") == "kubelet"]
    if not events:
        return None
    latest = max(events, key=lambda event: event["lastTimestamp"])
    since = min(event["firstTimestamp"] for event in events if event["reason"] == latest["reason"])
    lasting = age(since) - age(latest["lastTimestamp"]) >= _PATIENCE_SECONDS
    return latest["message"] if lasting else None
