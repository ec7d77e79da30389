"""When the stages that run pods give a revision up. A pod that is merely slow gets time if others serve."""

from datetime import datetime, timedelta

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.stages.stage import Failed, Rollout, Waiting
from nginx_installer.spec.causes import NotReady, Reason

_FATAL = {Reason.IMAGE_PULL_FAILED, Reason.CONTAINER_FAILED, Reason.REFUSED, Reason.CHECK_FAILED}
_TIME_TO_START = timedelta(minutes=10)
# Why a pod is missing, which a change that needs no new pod is not to blame for.
_NO_POD = {Reason.WAITING_FOR_NODE, Reason.UNSCHEDULABLE, Reason.QUOTA_EXCEEDED, Reason.REFUSED}


def while_deploying(
    rollout: Rollout, lineup: Lineup, required: Required | None = None, when_done: NotReady | None = None
) -> Failed | Waiting:
    """Asks for a lineup, unless its pods have failed. `when_done` is the cause once they are complete."""
    facts, live, clock = rollout.facts, rollout.facts.deployment, rollout.state.clock
    cause = live.cause if live and facts.is_going_out(rollout.revision.id) else None
    waiting = Waiting(rollout.last_failure or (None if cause else when_done), lineup, required)
    if not (live and cause and clock and live.is_observed):
        return waiting
    if cause.reason in _NO_POD and facts.keeps_the_pods(live.stable_template):
        return waiting
    if cause.reason in _FATAL:
        return Failed(cause)

    deadlines = {
        clock.progress_time + timedelta(seconds=live.deadline_seconds): (
            f"it made no progress in {live.deadline_seconds} seconds"
        )
    }
    if facts.keeps_every_pod and clock.short_since and not rollout.pending.is_rescue:
        # The good revision's pods may fit where these don't. If not, they bring an autoscaler's node too.
        if cause.stalled or cause.reason is Reason.WAITING_FOR_NODE:
            return Failed(cause)
        wait = facts.waits.short_of_pods
        deadlines[clock.short_since + wait] = f"the site lacked pods for {wait.total_seconds():g} seconds"
    if rollout.now >= (first := min(deadlines)):
        return Failed(_given_up(cause, deadlines[first]))
    return waiting._replace(cause=cause if cause.stalled else waiting.cause, wake_at=(first,))


def while_starting(rollout: Rollout, cause: NotReady, since: datetime, words: str) -> Failed | Waiting:
    """For a pod beside the Deployment, which has not got past `cause` yet. `words` say what it is for."""
    if cause.reason in _FATAL:
        return Failed(cause)
    deadline = since + _TIME_TO_START
    if rollout.now >= deadline:
        return Failed(_given_up(cause, f"it did not start in {_TIME_TO_START.seconds} seconds"))
    if not cause.stalled:
        cause = rollout.last_failure or NotReady(cause.reason, f"{words}. {cause.message}")
    return Waiting(cause, wake_at=(deadline,))


def _given_up(cause: NotReady, why: str) -> NotReady:
    if cause.stalled:
        return cause
    reason = Reason.UNSCHEDULABLE if cause.reason is Reason.WAITING_FOR_NODE else Reason.ROLLOUT_STUCK
    return NotReady(reason, f"{cause.message.removesuffix('.')}. The revision was given up, as {why}.")
