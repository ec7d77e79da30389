"""Waits until the Deployment can take another revision with no harm to the pods that serve."""

from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.spec.causes import NotReady, Reason

EARLIER_REVISION_FIRST = "The revision before it gets its pods first"


class AwaitPods:
    def assess(self, rollout: Rollout) -> Verdict:
        if rollout.pending.is_rescue or (_is_safe(rollout) and not _must_superseded_finish(rollout)):
            return Passed()
        failure = rollout.pending.failure
        waiting = NotReady(Reason.PROGRESSING, EARLIER_REVISION_FIRST)
        return Waiting(failure.cause if failure else waiting)


def _is_safe(rollout: Rollout) -> bool:
    """To make room, Kubernetes removes the pods that are not yet available, oldest revision first.

    Just after a rollback those are the good ones. And a Deployment that was just recreated has no ReplicaSet
    for them yet.
    """
    facts, live, failure = rollout.facts, rollout.facts.deployment, rollout.pending.failure
    if live is None or not live.is_short:
        return live is not None
    if not live.is_observed or (failure and not failure.was_in_trial_pod):
        return False
    has_only_good_pods = facts.good is not None and live.revision == facts.good.id and not live.has_other_pods
    return has_only_good_pods or not facts.keeps_every_pod


def _must_superseded_finish(rollout: Rollout) -> bool:
    """Whether visitors have pages of a superseded revision, whose assets the next one would not keep."""
    live, superseded, clock = rollout.facts.deployment, rollout.facts.superseded, rollout.state.clock
    if not (live and superseded and live.revision == superseded.id and live.asset_donor and live.wanted):
        return False
    is_moving = clock is None or rollout.now < clock.progress_time + rollout.facts.waits.superseded_revision
    return is_moving and not (live.cause and live.cause.stalled)
