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
from nginx_installer.reconcile.templated.stages.error_shares import Side
from nginx_installer.reconcile.templated.stages.stage import CanarySpec, Passed, Rollout, Verdict, Waiting
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.reconcile.templated.store.state import (
    CanaryResult,
    CanaryVerdict,
    Origin,
    PendingRevision,
)
from nginx_installer.spec import model
from nginx_installer.spec.causes import NotReady, Reason, shortened

_BETWEEN_LOOKS = timedelta(seconds=2)
# A second's counts take up to two more to reach a pod's log.
_DELAY = timedelta(seconds=error_shares.SECONDS_AROUND + 2)
# Longer than Kubernetes takes to notice a lost node, after which another pod becomes the canary.
_PATIENCE_FOR_LOGS = timedelta(minutes=2)
# With fewer of the old pods' requests to compare with, even a canary that only fails might pass.
_LEAST_OF_OLD_PODS = 20
_MAX_MESSAGE = 1000


@dataclass(frozen=True)
class Canary:
    settings: model.Canary
    required: Required | None = None

    def assess(self, rollout: Rollout) -> Verdict:
        verdict, policy = rollout.pending.canary, rollout.facts.policy
        if rollout.pending.origin is Origin.SUPERSEDED:
            # Only its assets have gone out, and nobody wants its pages any more.
            return Waiting(None, standing=None)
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
            return Waiting(NotReady(Reason.PROGRESSING, "The revision before it gets its pods first"))
        previous = asset_handover.lineup_of(facts, rollout.state, new).previous
        spec = CanarySpec(new.id, previous, self.required)
        verdict = self._judge(rollout, facts.canaries.get(spec.id))
        if not isinstance(verdict, Waiting):
            return verdict
        # The old pods keep the new assets, which the canary's pages ask them for.
        has_led = live and live.incoming == new.id
        lineup = Lineup(good.id, rollout.state.previous, incoming=new.id) if has_led else None
        return verdict._replace(canary=spec, lineup=lineup, wake_at=(rollout.now + _BETWEEN_LOOKS,))

    def _judge(self, rollout: Rollout, pod: CanaryState | None) -> Verdict:
        starting = f"The canary of revision {rollout.revision.id} is starting"
        if pod is None:
            return Waiting(rollout.last_failure or NotReady(Reason.PROGRESSING, starting))
        if not pod.unreadable and (words := _what_is_worse(rollout, pod)):
            return _concluded(rollout, CanaryResult.FAILED, words)
        if pod.cause and pod.cause.stalled and pod.traffic:
            # Visitors have met it, so it is not tried again as one that merely failed to start is.
            return _concluded(rollout, CanaryResult.FAILED, pod.cause.message)
        if pod.cause:
            return failures.while_starting(rollout, pod.cause, pod.since, starting)
        end = pod.since + timedelta(seconds=model.seconds(self.settings.duration))
        if rollout.now < end + _DELAY + (_PATIENCE_FOR_LOGS if pod.unreadable else timedelta()):
            words = (
                f"The canary of revision {rollout.revision.id} shares the traffic until {end:%H:%M:%S} UTC"
            )
            return Waiting(NotReady(Reason.PROGRESSING, ". ".join(filter(None, [words, pod.unreadable]))))
        return _concluded(rollout, *self._at_the_end(pod))

    def _at_the_end(self, pod: CanaryState) -> tuple[CanaryResult, str]:
        ours, theirs, needed = _in_all(pod.traffic), _in_all(pod.old_traffic), self.settings.min_requests
        if pod.unreadable:
            return CanaryResult.UNSURE, pod.unreadable
        if ours.requests < needed:
            return (
                CanaryResult.UNSURE,
                f"Too little traffic: it answered {ours.requests} of {needed} requests",
            )
        if theirs.requests < min(needed, _LEAST_OF_OLD_PODS):
            return (
                CanaryResult.UNSURE,
                f"Too little traffic: the old pods answered {theirs.requests} requests",
            )
        return CanaryResult.PASSED, f"It answered {_in_words(ours)}, and the old pods {_in_words(theirs)}"


def canary_for(rollout: Rollout, required: Required | None) -> Canary | None:
    """Returns the stage, if the revision has to pass it."""
    facts, new = rollout.facts, rollout.revision
    is_users_change = rollout.pending.origin in (Origin.CHANGE, Origin.SUPERSEDED)
    is_past_it = facts.deployment and facts.deployment.revision == new.id
    # In maintenance, every answer is an error that was asked for.
    in_maintenance = new.is_maintenance or (facts.good and facts.good.is_maintenance)
    if facts.policy.canary and is_users_change and not (is_past_it or in_maintenance):
        return Canary(facts.policy.canary, required)
    return None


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
    how = f'To let it go out, run `nginx-installer promote`, or {by_hand} to "{revision}".'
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


def _what_is_worse(rollout: Rollout, pod: CanaryState) -> str:
    assert rollout.facts.good
    canary = Side(pod.traffic, rollout.revision.counted_routes)
    old = Side(pod.old_traffic, rollout.facts.good.counted_routes)
    found = error_shares.worse(canary, old, until=int((rollout.now - _DELAY).timestamp()))
    if found is None:
        return ""
    counted = (
        "" if found.route == found.counted_under else f", counted with the rest of {found.counted_under},"
    )
    return (
        f"On route {found.route}{counted} it answered {found.canary.errors} of {found.canary.requests} "
        f"requests with {found.kind}, and the old pods {found.old.errors} of {found.old.requests}"
    )


def _in_all(traffic: Traffic) -> Counts:
    return total(counts for by_second in traffic.values() for counts in by_second.values())


def _in_words(counts: Counts) -> str:
    return f"{counts.requests} requests ({counts.server_errors} with 5xx, {counts.not_found} with 404)"
