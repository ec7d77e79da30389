"""What has become of a backup's or a restore's Job, in words that hold no secret."""

import contextlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum

from nginx_installer.engines import mentions
from nginx_installer.engines.backup.pods import DUMP_PREFIX, RESTIC_CONTAINER
from nginx_installer.engines.masking import masked, spellings
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import EVENT, POD, SECRET, Object, Ref
from nginx_installer.kube.objects import condition, dig, installer_label, is_controlled_by
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile import pods
from nginx_installer.reconcile.backup import lost_nodes
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.spec.causes import NotReady, Reason, refusal
from nginx_installer.spec.names import INSTALLER_LABEL

# The exit codes after SIGKILL and SIGTERM.
_KILLED = (137, 143)
# A new claim takes a moment to be bound.
_TIME_TO_BE_SCHEDULED = timedelta(seconds=15)
# How the scheduler tells of another run. The pods of earlier versions have an anti-affinity.
_ANOTHER_RUN = re.compile(r"anti-affinity|topology spread constraints(?! \(missing)")
# A program that complains of an address or a connection string may print only this part of it.
_PASSWORD_INSIDE = re.compile(r"(?:://[^/:@\s]*:|password\s*=\s*)([^@\s&;]+)", re.IGNORECASE)


class State(Enum):
    ACTIVE = "active"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


@dataclass(frozen=True)
class Run:
    job: Object
    state: State
    pod: Object | None
    # What it does while active, why it failed, or else what its script reported.
    words: str = ""
    # What keeps an active one from going on.
    obstacle: NotReady | None = None
    # Whether it failed for nothing that it did, so that it may well succeed next time.
    was_killed: bool = False

    def may_have_started(self, container: str) -> bool:
        return self.pod is None or any(
            each["name"] == container and (each.get("containerID") or "waiting" not in each["state"])
            for each in _containers(self.pod)
        )


def ended_at(job: Object) -> str:
    """Returns a time as status has it, or nothing while the Job is active."""
    endings = (condition(job, name) for name in ("Complete", "Failed"))
    return next((each["lastTransitionTime"] for each in endings if each.get("status") == "True"), "")


async def pods_beside(api: Api, job: Object) -> list[Object]:
    """Returns the pods of all Jobs of this Job's backup or restore, oldest first."""
    selector = f"{INSTALLER_LABEL}={installer_label(job['spec']['template'])}"
    found = [each async for each in api.each(POD, job["metadata"]["namespace"], selector)]
    return sorted(found, key=lambda each: each["metadata"]["creationTimestamp"])


async def look_at(api: Api, job: Object) -> Run:
    metadata = job["metadata"]
    all_pods = await pods_beside(api, job)
    # An evicted run has a pod for each try.
    pod = next((each for each in reversed(all_pods) if is_controlled_by(each, metadata["uid"])), None)
    if not ended_at(job):
        return await _active(api, job, pod, all_pods)
    if condition(job, "Complete").get("status") == "True":
        report = _endings(pod).get(RESTIC_CONTAINER, {}).get("message", "")
        return Run(job, State.SUCCEEDED, pod, report)
    words, was_killed = _failure(job, pod, await _secret_values(api, job))
    words = " ".join(words.split())
    return Run(job, State.FAILED, pod, f"Job {metadata['name']}: {words}", was_killed=was_killed)


async def without_secrets(api: Api, job: Object, words: str) -> str:
    return masked(words, await _secret_values(api, job))


async def _secret_values(api: Api, job: Object) -> set[str]:
    """Returns the values to mask: those of the repository's Secret and of the dumps' Secrets."""
    pod_spec = job["spec"]["template"]["spec"]
    login = [volume for volume in pod_spec["volumes"] if volume["name"] == "login"]
    names = {each.name for each in mentions.in_pod(pod_spec | {"volumes": login}) if each.kind == SECRET}
    values: set[str] = set()
    for name in names:
        secret = await api.get(Ref(SECRET, job["metadata"]["namespace"], name))
        for value in data_of(secret).values() if secret else ():
            text = value.decode(errors="replace")
            values.update(*map(spellings, [text, *_PASSWORD_INSIDE.findall(text)]))
    return values


def _containers(pod: Object | None) -> list[Object]:
    status = dig(pod, "status", default={})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def _endings(pod: Object | None) -> dict[str, Object]:
    return {each["name"]: ending for each in _containers(pod) if (ending := dig(each, "state", "terminated"))}


async def _active(api: Api, job: Object, pod: Object | None, all_pods: list[Object]) -> Run:
    subject, words = f"Job {job['metadata']['name']}", _activity(job, pod)
    if pod is None:
        return Run(job, State.ACTIVE, pod, words, await _refusal_of_its_pod(api, job))
    if "nodeName" in pod["spec"]:
        lost = lost_nodes.among([pod], f"which runs {subject}")
    else:
        lost = lost_nodes.among(all_pods, f"which {subject} waits for")
    return Run(job, State.ACTIVE, pod, words, lost or await _obstacle(api, pod))


def _activity(job: Object, pod: Object | None) -> str:
    subject = f"Job {job['metadata']['name']}"
    if pod and _waits_for_its_turn(pod):
        return f"{subject} waits for another run to end"
    running = [each["name"] for each in _containers(pod) if "running" in each["state"]]
    return f"{subject} runs {running[0]}" if running else f"{subject} is under way"


def _waits_for_its_turn(pod: Object) -> bool:
    scheduled = condition(pod, "PodScheduled")
    return scheduled.get("status") == "False" and bool(_ANOTHER_RUN.search(scheduled.get("message", "")))


async def _obstacle(api: Api, pod: Object) -> NotReady | None:
    if pod["status"].get("phase") != "Pending" or _waits_for_its_turn(pod):
        return None
    if any(ending["exitCode"] for ending in _endings(pod).values()):
        # The Job is about to fail, and is quoted then.
        return None
    age = datetime.now(UTC) - datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
    is_late = age >= _TIME_TO_BE_SCHEDULED
    has_begun = any("waiting" not in each["state"] for each in _containers(pod))
    if is_late and not has_begun and (lost := await lost_nodes.with_a_claim_of(api, pod)):
        return lost
    cause = await pods.diagnose(api, pod, Secrecy())
    if cause and cause.reason is Reason.WAITING_FOR_NODE and is_late:
        return NotReady(Reason.UNSCHEDULABLE, cause.message)
    return cause if cause and cause.stalled else None


async def _refusal_of_its_pod(api: Api, job: Object) -> NotReady | None:
    """Returns a quota's or a policy's refusal of the Job's pod, which only Events record."""
    fields = f"involvedObject.uid={job['metadata']['uid']},reason=FailedCreate"
    events = []
    # The command line's user may have no right to Events.
    with contextlib.suppress(ApiError):
        events = [event async for event in api.each(EVENT, job["metadata"]["namespace"], fields=fields)]
    return refusal(f"Job {job['metadata']['name']}", events[-1]["message"]) if events else None


def _failure(job: Object, pod: Object | None, secrets: set[str]) -> tuple[str, bool]:
    """Returns why a Job failed, and whether it was killed."""
    if condition(job, "Failed").get("reason") == "DeadlineExceeded":
        return "it was stopped, as it took longer than its deadline", False
    if pod is None:
        return "its pod was deleted", True
    is_disrupted = condition(pod, "DisruptionTarget").get("status") == "True"
    if eviction := pod["status"].get("message"):
        return eviction, is_disrupted
    for name, ending in _endings(pod).items():
        code, words = ending["exitCode"], masked(ending.get("message", ""), secrets).strip()
        subject = f"dump {name.removeprefix(DUMP_PREFIX)}" if name.startswith(DUMP_PREFIX) else name
        if ending.get("reason") == "OOMKilled":
            return f"{subject} ran out of memory. Raise its limit in spec.pod.resources.", False
        if code in _KILLED:
            return f"{subject} was killed", True
        if code == 1 and name == RESTIC_CONTAINER and words:
            return words, False
        if code:
            last_lines = "\n".join(words.splitlines()[-3:])
            return f"{subject} exited with code {code}" + (f": {last_lines}" if words else ""), False
    return "its pod ended early", True
