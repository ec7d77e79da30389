"""Lets one pod of the revision share the traffic, and compares its errors with those of the old pods."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.request_counts import Counts, Traffic, total
from nginx_installer.reconcile.templated import asset_handover
from nginx_installer.reconcile.templated.facts import CanaryState
from nginx_installer.reconcile.templated.stages import error_shares, failures
from nginx_installer.reconcile.templated.stages.await_pods import EARLIER_REVISION_FIRST
from nginx_installer.reconcile.templated.stages.error_shares import Difference, Side
from nginx_installer.reconcile.templated.stages.stage import CanarySpec, Passed, Rollout, Verdict, Waiting
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.reconcile.templated.store.state import (
    CanaryResult,
    CanaryVerdict,
    PendingRevision,
)
from nginx_installer.spec.causes import NotReady, Reason, shortened
from nginx_installer.spec.model.common import seconds
from nginx_installer.spec.model.rollout import Canary as CanarySettings

_BETWEEN_LOOKS = timedelta(seconds=2)
# Longer than Kubernetes takes to notice a lost node, after which another pod becomes the canary.
_PATIENCE_FOR_COUNTS = timedelta(minutes=2)
# With fewer of the old pods' requests to compare with, even a canary that only fails might pass.
_LEAST_OF_OLD_PODS = 20
_MAX_MESSAGE = 1000


@dataclass(frozen=True)
class Canary:
    settings: CanarySettings
    required: Required | None = None

    def assess(self, rollout: Rollout) -> Verdict:
        verdict, policy = rollout.pending.canary, rollout.facts.policy
        if verdict is None:
            # With manual promotion, the approval is what lets the canary begin.
            return Passed() if _is_approved(rollout) and not policy.is_manual else self._run(rollout)
        if verdict.was_approved and not _is_approved(rollout):
            return replace(rollout.pending, canary=replace(verdict, was_approved=False))
        return _held_back(rollout, verdict) if self.holds_back(rollout) else Passed()

    def holds_back(self, rollout: Rollout) -> bool:
        """Whether there is a verdict that only a person can overrule."""
        verdict = rollout.pending.canary
        if verdict is None or (_is_approved(rollout) and not verdict.was_approved):
            return False
        waits = verdict.result is CanaryResult.UNSURE and self.settings.when_unsure == "Wait"
        return waits or verdict.result is CanaryResult.FAILED

    def _run(self, rollout: Rollout) -> Verdict:
        facts, new = rollout.facts, rollout.revision
        good, live = facts.good, facts.deployment
        assert good
        if why := _nothing_to_compare_with(rollout):
            return _concluded(rollout, CanaryResult.UNSURE, why)
        if live and live.revision != good.id:
            return Waiting(NotReady(Reason.PROGRESSING, EARLIER_REVISION_FIRST))
        donor = asset_handover.lineup_of(facts, rollout.state, new).asset_donor
        spec = CanarySpec(new.id, donor, self.required)
        verdict = self._judge(rollout, facts.canaries.get(spec.id))
        if not isinstance(verdict, Waiting):
            return verdict
        # The old pods keep the new assets, which the canary's pages ask them for.
        has_led = live and live.incoming == new.id
        lineup = Lineup(good.id, rollout.state.asset_donor, incoming=new.id) if has_led else None
        return verdict._replace(canary=spec, lineup=lineup, wake_at=(rollout.now + _BETWEEN_LOOKS,))

    def _judge(self, rollout: Rollout, pod: CanaryState | None) -> Verdict:
        starting = f"The canary of revision {rollout.revision.id} is starting"
        if pod is None:
            return Waiting(rollout.last_failure or NotReady(Reason.PROGRESSING, starting))
        ours, theirs = _sides(rollout, pod)
        until = pod.complete_until - error_shares.SECONDS_AROUND
        if difference := error_shares.worse(ours, theirs, until):
            return _concluded(rollout, CanaryResult.FAILED, _in_words(difference))
        if pod.cause and pod.cause.stalled and ours.traffic:
            # Visitors have met it, so it is not tried again as one that merely failed to start is.
            return _concluded(rollout, CanaryResult.FAILED, pod.cause.message)
        if pod.cause:
            return failures.while_starting(rollout, pod.cause, pod.since, starting)
        if rollout.pending.failure:
            return replace(rollout.pending, failure=None)

        end = pod.since + timedelta(seconds=seconds(self.settings.duration))
        if until >= end.timestamp():
            return _concluded(rollout, *self._at_the_end(ours, theirs, until))
        if rollout.now >= end + _PATIENCE_FOR_COUNTS:
            why = pod.log_error or "The counter of the canary, or those of all old pods, stopped reporting"
            return _concluded(rollout, CanaryResult.UNSURE, why)
        words = f"The canary of revision {rollout.revision.id} shares the traffic until {end:%H:%M:%S} UTC"
        return Waiting(NotReady(Reason.PROGRESSING, ". ".join(filter(None, [words, pod.log_error]))))

    def _at_the_end(self, canary: Side, old: Side, until: int) -> tuple[CanaryResult, str]:
        seconds, needed = error_shares.common_seconds(canary, old, until), self.settings.min_requests
        ours, theirs = _sum(canary.traffic, seconds), _sum(old.traffic, seconds)
        counts = f"In the seconds compared, it answered {_listed(ours)}, and the old pods {_listed(theirs)}"
        if ours.requests >= needed and theirs.requests >= min(needed, _LEAST_OF_OLD_PODS):
            return CanaryResult.PASSED, counts
        return CanaryResult.UNSURE, f"Too little traffic for minRequests {needed}. {counts}"


def canary_for(rollout: Rollout, required: Required | None) -> Canary | None:
    """Returns the stage, if a user's change has to pass it."""
    facts, new = rollout.facts, rollout.revision
    is_past_it = facts.deployment and facts.deployment.revision == new.id
    # In maintenance, every answer is an error that was asked for. An earlier verdict holds all the same.
    in_maintenance = new.is_maintenance or (facts.good and facts.good.is_maintenance)
    if facts.policy.canary is None or is_past_it or (in_maintenance and not rollout.pending.canary):
        return None
    return Canary(facts.policy.canary, required)


def _is_approved(rollout: Rollout) -> bool:
    return rollout.facts.policy.approved == rollout.revision.id


def _concluded(rollout: Rollout, result: CanaryResult, words: str) -> PendingRevision:
    verdict = CanaryVerdict(result, shortened(words, _MAX_MESSAGE), _is_approved(rollout))
    return replace(rollout.pending, canary=verdict, failure=None)


def _held_back(rollout: Rollout, verdict: CanaryVerdict) -> Waiting:
    revision = rollout.revision.id
    by_hand = (
        "remove spec.rollout.approve, and then set it" if verdict.was_approved else "set spec.rollout.approve"
    )
    how = (
        f'To let it go out, run `nginx-installer promote {rollout.facts.name}`, or {by_hand} to "{revision}".'
    )
    why = verdict.message.removesuffix(".")
    if verdict.result is CanaryResult.FAILED:
        cause = NotReady(
            Reason.CANARY_FAILED, f"The canary of revision {revision} is taken out. {why}. {how}"
        )
        return Waiting(cause, standing=Standing.FAILED)
    cause = NotReady(Reason.AWAITING_PROMOTION, f"The canary of revision {revision} is unsure. {why}. {how}")
    return Waiting(cause, standing=Standing.WAITING)


def _nothing_to_compare_with(rollout: Rollout) -> str:
    good, live = rollout.facts.good, rollout.facts.deployment
    if good and not good.counted_routes:
        return "The serving revision does not count its requests, so there was nothing to compare with"
    if live and (not live.wanted or (rollout.pending.is_rescue and not live.available)):
        return "The site had no pod to compare with"
    return ""


def _sides(rollout: Rollout, pod: CanaryState) -> tuple[Side, Side]:
    assert rollout.facts.good
    revisions = (rollout.revision, rollout.facts.good)
    canary, old = (Side(pod.traffic.get(each.id, {}), each.counted_routes) for each in revisions)
    return canary, old


def _in_words(found: Difference) -> str:
    subject = f"On route {found.route}"
    if found.route != found.counted_under:
        subject += f", counted with the rest of {found.counted_under},"
    return (
        f"{subject} it answered {found.canary.errors} of {found.canary.requests} requests with {found.kind}, "
        f"and the old pods {found.old.errors} of {found.old.requests}"
    )


def _sum(traffic: Traffic, seconds: range) -> Counts:
    return total(counts for each in traffic.values() for second, counts in each.items() if second in seconds)


def _listed(counts: Counts) -> str:
    return f"{counts.requests} requests ({counts.server_errors} with 5xx, {counts.not_found} with 404)"
