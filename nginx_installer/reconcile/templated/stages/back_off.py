"""Rests a revision that has failed, for longer each time. It is tried again only where that does no harm."""

from dataclasses import dataclass

from nginx_installer.reconcile.steps import pause_after
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.reconcile.templated.store.history import Standing


@dataclass(frozen=True)
class BackOff:
    may_retry: bool = True

    def assess(self, rollout: Rollout) -> Verdict:
        facts, failure = rollout.facts, rollout.pending.failure
        if failure is None:
            return Passed()
        # Under a strategy that stops pods first, each retry is an outage. With no pods, it shows nothing.
        has_pods = facts.deployment is not None and facts.deployment.wanted > 0
        is_harmless = failure.was_in_trial_pod or (facts.keeps_every_pod and has_pods)
        retry_at = failure.time + pause_after(failure.count)
        if self.may_retry and is_harmless and not facts.is_suspended and rollout.now >= retry_at:
            return Passed()
        return Waiting(failure.cause, standing=Standing.FAILED, wake_at=(retry_at,))
