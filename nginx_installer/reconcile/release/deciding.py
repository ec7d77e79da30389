"""Decides whether Helm has to run. It does only when the chart or the values have changed."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from nginx_installer.engines.helm.records import Revision
from nginx_installer.reconcile.memory import Failure, Job
from nginx_installer.reconcile.release import jobs
from nginx_installer.reconcile.release.history import failed_tries, last_deployed
from nginx_installer.reconcile.steps import Action, update_must_wait
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site

_DEPLOYING = "Helm is deploying the release"
_MAX_TRIES = 5


@dataclass(frozen=True)
class Facts:
    site: Site
    helm: Helm
    # Why the values, the source or the login can't be used.
    problem: NotReady | None
    inputs: str  # a digest of the source and the values
    attempt: str  # the same with all else that a run of Helm depends on
    history: list[Revision]
    job: Job | None
    failure: Failure | None
    # The other resource that the newest revision belongs to.
    other_owner: str | None
    has_chart: bool
    # The release differs only in the bundled chart, which a new operator has brought.
    is_update: bool
    keeps_every_pod: bool
    has_turn: bool


class Task(Enum):
    NONE = auto()
    END_INTERRUPTED = auto()
    DOWNLOAD = auto()
    DEPLOY = auto()


@dataclass(frozen=True)
class Step:
    action: Action
    cause: NotReady | None = None
    task: Task = Task.NONE
    cancels_job: bool = False
    # False while a Helm is at work, whose steps healing would undo.
    heals: bool = True
    pending_update: NotReady | None = None
    wake_at: datetime | None = None


def is_current(history: list[Revision], site: Site, inputs: str) -> bool:
    if not history or history[-1].installer != site.name:
        return False
    return history[-1].status == "deployed" and history[-1].made_from(inputs)


def decide(facts: Facts, now: datetime) -> Step:
    history, job = facts.history, facts.job
    forward = Action.TRY if last_deployed(history) else Action.INSTALL
    if job and job.action == jobs.DEPLOY:
        return Step(forward, facts.problem or _busy(facts, job.attempt, _DEPLOYING), heals=False)
    if history and history[-1].made_by_us and history[-1].status.startswith("pending-"):
        cause = NotReady(Reason.PROGRESSING, "A run of Helm was interrupted")
        return Step(Action.HOLD, cause, Task.END_INTERRUPTED, heals=False)

    step = _towards_the_spec(facts, forward, now)
    is_ours = bool(history) and history[-1].installer == facts.site.name
    if is_ours and (history[-1].in_progress or history[-1].status == "uninstalled"):
        cause = step.cause or NotReady(Reason.PROGRESSING, f"The release is {history[-1].status}")
        return replace(step, cause=cause, heals=False)
    return step


def _towards_the_spec(facts: Facts, forward: Action, now: datetime) -> Step:
    is_suspended, job = facts.site.spec.suspend, facts.job
    if facts.problem:
        return Step(Action.HOLD, facts.problem)
    if is_current(facts.history, facts.site, facts.inputs):
        return Step(Action.KEEP, cancels_job=True)
    if facts.is_update and (waiting := update_must_wait(facts.keeps_every_pod, facts.has_turn, is_suspended)):
        return Step(Action.HOLD, pending_update=waiting)
    if is_suspended:
        cause = NotReady(Reason.SUSPENDED, "The release differs from the spec, and spec.suspend is true")
        return Step(Action.HOLD, cause)

    downloading = f"Downloading {facts.helm.source}"
    if job and job.attempt == facts.attempt:
        return Step(forward, _busy(facts, job.attempt, downloading))
    if hold := _after_a_failure(facts, now) or _if_taken(facts, now):
        return replace(hold, cancels_job=True)
    task, words = (Task.DEPLOY, _DEPLOYING) if facts.has_chart else (Task.DOWNLOAD, downloading)
    cause = _busy(facts, facts.attempt, words)
    return Step(forward, cause, task, cancels_job=True, heals=task is Task.DOWNLOAD)


def _after_a_failure(facts: Facts, now: datetime) -> Step | None:
    failure = facts.failure
    if failure is None or failure.attempt != facts.attempt:
        return None
    if now < failure.retry_at:
        return Step(Action.HOLD, failure.cause, wake_at=failure.retry_at)
    # Each try may roll the pods there and back. A refusal goes on being tried, as its cause may go.
    if (
        failure.cause.reason is Reason.HELM_FAILED
        and len(failed_tries(facts.history, facts.inputs)) >= _MAX_TRIES
    ):
        advice = "It is tried again when spec.helm or a value changes."
        return Step(Action.HOLD, NotReady(Reason.HELM_FAILED, f"{failure.cause.message}. {advice}"))
    return None


def _if_taken(facts: Facts, now: datetime) -> Step | None:
    if not facts.history:
        return None
    latest, subject = facts.history[-1], f"Helm release {facts.site.release_name}"
    is_recent = now.timestamp() - latest.modified_at < facts.helm.seconds
    if facts.other_owner:
        cause = NotReady(Reason.RELEASE_TAKEN, f"{subject} belongs to NginxInstaller {facts.other_owner}")
    elif latest.installer != facts.site.name and not facts.helm.adopt:
        advice = "Set spec.helm.adopt to take it over."
        cause = NotReady(
            Reason.RELEASE_TAKEN, f"{subject} exists and was not made by this resource. {advice}"
        )
    elif latest.in_progress and is_recent and not latest.uninstalled_by_us:
        cause = NotReady(Reason.PROGRESSING, f"{subject} is {latest.status} under someone else's Helm")
    else:
        return None
    return Step(Action.HOLD, cause)


def _busy(facts: Facts, attempt: str, words: str) -> NotReady:
    return NotReady(Reason.PROGRESSING, words + jobs.which_try(facts.failure, attempt))
