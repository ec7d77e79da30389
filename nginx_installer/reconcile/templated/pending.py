"""Brings the stored state up to date with the facts: which revisions are pending, why, and for how long."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from nginx_installer.engines.templates.content.expectations import NOTHING_FOUND
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.store.state import (
    CanaryResult,
    Clock,
    Origin,
    PendingRevision,
    State,
)
from nginx_installer.spec.causes import Reason

_OF_DESIRED = (Origin.CHANGE, Origin.PIN, Origin.UPDATE)


def brought_up_to_date(facts: Facts, now: datetime) -> State:
    stored, good, live = facts.stored, facts.good, facts.deployment
    clock = _clock(facts, now)
    is_good_failing = _is_good_failing(facts, clock, now)
    pending = [_without_outdated_failure(facts, each) for each in _pending(facts)]
    for index, each in enumerate(pending):
        is_rescue = each.is_rescue if facts.is_going_out(each.revision) else is_good_failing
        pending[index] = replace(each, is_rescue=is_rescue and bool(live and live.is_short))
    if good and good.findings is not None:
        # The revision has its own, so those of earlier pods go.
        stored = stored.with_findings(NOTHING_FOUND)
    elif good and live and live.findings is not None and live.revision == good.id and facts.is_rolled_out:
        stored = stored.with_findings(live.findings)
    if live and live.reload_obstacle is not None:
        stored = replace(stored, reload_obstacle=live.reload_obstacle)
    return replace(
        stored,
        input=facts.input if good and facts.desired_id else None,
        pending=tuple(pending),
        shelved=None if facts.desired_id else of_desired(stored) or stored.shelved,
        clock=clock,
    )


def with_pending(state: State, pending: Sequence[PendingRevision]) -> State:
    """Returns the state with these pending revisions. The clock runs only for one that replaces another."""
    is_timed = any(each.origin is not Origin.FIRST for each in pending)
    return replace(state, pending=tuple(pending), clock=state.clock if is_timed else None)


def after_promotion(facts: Facts, finished: Candidate) -> State:
    """A site's first revision stays pending, as its checks come after it serves."""
    others = [each for each in facts.stored.pending if each.revision != finished.id]
    first = [] if facts.good else [PendingRevision(finished.id, Origin.FIRST)]
    return replace(facts.stored, pending=(*others, *first))


def of_desired(state: State) -> PendingRevision | None:
    return next((each for each in state.pending if each.origin in _OF_DESIRED), None)


def _pending(facts: Facts) -> Iterator[PendingRevision]:
    """Yields the desired revision first."""
    good, desired, stored = facts.good, facts.desired_id, facts.stored
    known = {each.revision: each for each in (stored.shelved, *stored.pending) if each}
    is_replacing = bool(good and desired and desired != good.id)
    if desired and good is None:
        yield PendingRevision(desired, Origin.FIRST)
    elif desired and is_replacing:
        yield _of_desired(facts, desired, known.get(desired))
    # One whose assets alone have gone out may have stages left, such as a canary that the spec has dropped.
    old, live = facts.superseded, facts.deployment
    if old and live and live.revision == old.id and (is_replacing or facts.is_rolled_out):
        yield replace(known.get(old.id, PendingRevision(old.id, Origin.CHANGE)), origin=Origin.SUPERSEDED)
    if good and good.id in known and known[good.id].origin is Origin.FIRST:
        yield known[good.id]


def _of_desired(facts: Facts, revision: str, known: PendingRevision | None) -> PendingRevision:
    if known is None and not _is_edited(facts):
        # Only a new operator makes another revision of the same input. A change that was pending stays one.
        known = of_desired(facts.stored) or PendingRevision(revision, Origin.UPDATE)
    is_update = known is not None and known.origin is Origin.UPDATE
    origin = Origin.PIN if facts.policy.pin else Origin.UPDATE if is_update else Origin.CHANGE
    return replace(known, revision=revision, origin=origin) if known else _anew(facts, revision, origin)


def _anew(facts: Facts, revision: str, origin: Origin) -> PendingRevision:
    """A failed canary's verdict outlasts a rollback, or any other detour of the spec."""
    entry = next((each for each in facts.history if each.revision == revision and not each.served_from), None)
    if not (entry and entry.canary and entry.canary.result is CanaryResult.FAILED):
        return PendingRevision(revision, origin)
    was_approved = facts.policy.is_manual and facts.policy.approved == revision
    return PendingRevision(revision, origin, canary=replace(entry.canary, was_approved=was_approved))


def _is_edited(facts: Facts) -> bool:
    """Whether the user has changed anything but the scale since the last pass."""
    old, new = facts.stored.input, facts.input
    if old is None or old.references != new.references:
        return True
    # A later CRD may add defaults to a spec, and leaves its generation alone.
    return old.generation != new.generation and old.spec != new.spec


def _without_outdated_failure(facts: Facts, pending: PendingRevision) -> PendingRevision:
    """Other credentials end a failure. So do other or passed checks, if it was in a trial pod."""
    failure = pending.failure
    if failure is None:
        return pending
    is_outdated = failure.credentials not in (None, facts.known[pending.revision].credentials)
    if failure.was_in_trial_pod:
        is_outdated |= failure.checks != facts.policy.fingerprint or facts.is_going_out(pending.revision)
    return replace(pending, failure=None) if is_outdated else pending


def _is_good_failing(facts: Facts, clock: Clock | None, now: datetime) -> bool:
    """Whether the good revision fails to get its pods, so that only another one can help."""
    live = facts.deployment
    if not (live and live.cause and facts.good) or live.revision != facts.good.id or live.incoming:
        return False
    # A pod that is only slow to start fails its probes too.
    has_error = live.cause.stalled and live.cause.reason is not Reason.POD_NOT_READY
    is_late = clock is not None and now >= clock.progress_time + timedelta(seconds=live.deadline_seconds)
    return has_error or is_late or live.cause.reason is Reason.WAITING_FOR_NODE


def _clock(facts: Facts, now: datetime) -> Clock | None:
    live, clock = facts.deployment, facts.stored.clock
    if not live or not live.revision or live.cause is None or live.is_blocked or facts.is_suspended:
        return None
    timed = f"{live.revision}+{live.incoming}" if live.incoming else live.revision
    if clock is None or clock.revision != timed:
        clock = Clock(timed, now)
    if live.is_observed and live.updated > clock.updated_replicas:
        clock = replace(clock, progress_time=now, updated_replicas=live.updated)
    return replace(clock, short_since=(clock.short_since or now) if live.is_short else None)
