"""What a decision means for the history and for the archive."""

import dataclasses
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from nginx_installer.reconcile.templated.decision import Step, Try
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.stages import Progress
from nginx_installer.reconcile.templated.store import history
from nginx_installer.reconcile.templated.store.history import Entry, Standing
from nginx_installer.reconcile.templated.store.state import PendingRevision, State


def updated(
    facts: Facts, state: State, step: Step, under_way: Sequence[Progress], now: datetime
) -> tuple[tuple[Entry, ...], State]:
    """Returns the history, and the state with the revisions that are to be in the archive."""
    good, policy = facts.good, facts.policy
    current = [_entry(good, Standing.SERVING, now)] if good else []
    for each in under_way:
        if each.waiting.standing and facts.known[each.pending.revision] is not good:
            entry = _of_pending(facts, each, each.waiting.standing, now)
            current.append(_with_verdict(entry, each.pending))
    current = [
        replace(each, note=facts.note) if each.revision == facts.desired_id else each for each in current
    ]

    required = [policy.pin, state.asset_donor]
    # The serving revision is stored as the last good one. It stays here too, if it has been here.
    required += [good.id] if good and (good.id in state.archived or policy.archives_pending) else []
    if isinstance(step, Try) and policy.archives_pending:
        required.append(step.lineup.incoming or step.lineup.revision)
    entries, archived = history.trimmed(
        history.updated(facts.history, current, now),
        {each.revision for each in current} | {policy.pin},
        filter(None, required),
        {name: each.size for name, each in facts.known.items()} | state.archived,
        policy.history_limit,
    )
    return entries, replace(state, archived=archived)


def with_stored_verdicts(facts: Facts) -> Facts:
    """An operator may have died after it stored a canary's verdict, and before it wrote the history."""
    stored = {each.revision: each for each in facts.stored.pending if each.canary}
    entries = (
        _with_verdict(each, stored[each.revision]) if each.revision in stored else each
        for each in facts.history
    )
    return dataclasses.replace(facts, history=tuple(entries))


def _with_verdict(entry: Entry, pending: PendingRevision) -> Entry:
    return replace(entry, canary=pending.canary and replace(pending.canary, was_approved=False))


def why_it_rolls(facts: Facts, new: Candidate) -> str:
    """Says why a revision needs new pods although the site has `inPlace`. Empty otherwise."""
    needs_reload = new.stable_template and (new.always_reloads or "configuration" in new.changed)
    why = new.rolls_because or (facts.stored.reload_obstacle if needs_reload else "")
    return why and f"It goes out in new pods, as {why}"


def _of_pending(facts: Facts, progress: Progress, standing: Standing, now: datetime) -> Entry:
    new = facts.known[progress.pending.revision]
    failure, cause = progress.pending.failure, progress.waiting.cause
    if standing is Standing.FAILED and cause:
        return _entry(new, standing, now, cause.message)
    if standing is Standing.TRYING and failure:
        return _entry(new, Standing.FAILED, now, failure.message)
    return _entry(new, standing, now, why_it_rolls(facts, new))


def _entry(revision: Candidate, standing: Standing, now: datetime, message: str = "") -> Entry:
    return Entry(
        revision.id,
        standing,
        now,
        changed=revision.changed,
        commit=revision.commit,
        content=revision.content,
        message=message,
        maintenance=revision.is_maintenance,
    )
