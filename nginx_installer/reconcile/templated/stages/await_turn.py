"""Lets an update of the operator roll a few sites at a time, and none that would lose its pods for it."""

from nginx_installer.reconcile.steps import update_must_wait
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.spec.causes import NotReady, Reason

_NO_REPLICAS = "An update from the operator waits until this site has replicas"


class AwaitTurn:
    def assess(self, rollout: Rollout) -> Verdict:
        facts, failure = rollout.facts, rollout.pending.failure
        cause = update_must_wait(facts.keeps_every_pod, facts.has_turn, facts.is_suspended)
        if facts.deployment and facts.deployment.wanted == 0:
            cause = NotReady(Reason.AWAITING_CHANGE, _NO_REPLICAS)
        elif cause is None or facts.is_going_out(rollout.revision.id):
            return Passed()
        return Waiting(failure.cause) if failure else Waiting(cause, standing=None, leaves_ready=True)
