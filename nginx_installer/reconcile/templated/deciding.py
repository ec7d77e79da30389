"""Decides what a site's Deployment runs. stages/__init__.py says how a change goes out.

A pending revision that has passed its last stage becomes the good one. Until then, the Deployment runs what
the revision's present stage asks for, or else the good revision.
"""

import dataclasses
from datetime import datetime

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated import asset_handover, history_update, pending, stages
from nginx_installer.reconcile.templated.decision import Decision, Hold, Install, Keep, Revert, Step, Try
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.stages import Progress
from nginx_installer.reconcile.templated.stages.stage import Rollout
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.reconcile.templated.store.state import Origin, State
from nginx_installer.spec.causes import NotReady


def decide(facts: Facts, now: datetime) -> Decision:
    facts = history_update.with_stored_verdicts(facts)
    state = asset_handover.with_donor(facts, pending.brought_up_to_date(facts, now))
    under_way = []
    for each in state.pending:
        rollout = Rollout(facts, state, each, now)
        if progress := stages.advance(rollout):
            under_way.append(progress)
        elif rollout.revision is not facts.good:
            return decide(_after_promotion(facts, state, rollout.revision), now)

    state = pending.with_pending(state, [each.pending for each in under_way])
    step = _step(facts, state, under_way)
    history, state = history_update.updated(facts, state, step, under_way, now)
    causes = [each.waiting.cause for each in under_way if _holds_up_ready(each)]
    update = next((each.waiting for each in under_way if each.pending.origin is Origin.UPDATE), None)
    previewed = [each.waiting.trial_pod for each in under_way if each.waiting.standing is Standing.WAITING]
    return Decision(
        step,
        facts.good.id if facts.good else None,
        state,
        history,
        cause=facts.desired if isinstance(facts.desired, NotReady) else next(filter(None, causes), None),
        pending_update=update.cause if update and update.leaves_ready else None,
        is_updating=bool(update and (update.lineup or update.trial_pod)) and not facts.is_suspended,
        wake_at=min((at for each in under_way for at in each.waiting.wake_at if at > now), default=None),
        trial_pods=tuple(filter(None, (each.waiting.trial_pod for each in under_way))),
        preview=next(iter(previewed), None),
        canary=next(filter(None, (each.waiting.canary for each in under_way)), None),
    )


def _holds_up_ready(progress: Progress) -> bool:
    # A first revision serves whatever its checks find, so their failure only makes the site Degraded.
    is_degradation = progress.pending.origin is Origin.FIRST and progress.pending.failure is not None
    return not (progress.waiting.leaves_ready or is_degradation)


def _after_promotion(facts: Facts, state: State, finished: Candidate) -> Facts:
    donor = asset_handover.lineup_of(facts, state, finished).asset_donor
    return dataclasses.replace(
        facts,
        good=finished,
        replaced_good=facts.good,
        superseded=None,
        asset_donor=facts.known.get(donor),
        stored=pending.after_promotion(facts, finished),
    )


def _step(facts: Facts, state: State, under_way: list[Progress]) -> Step:
    # The desired revision comes first, so a superseded rollout continues only until that may start.
    asked = next((each.waiting for each in under_way if each.waiting.lineup), None)
    good, live = facts.good, facts.deployment
    if good is None:
        if not (asked and asked.lineup):
            return Hold(None)
        return Keep(asked.lineup) if facts.is_going_out(asked.lineup.revision) else Install(asked.lineup)
    lineup = Lineup(good.id, state.asset_donor)
    if asked and asked.lineup:
        # Assets that have gone ahead stay, or each refusal would roll the pods twice to bring them again.
        led = live.incoming if live and live.incoming == asked.lineup.revision else ""
        return Try(asked.lineup, lineup._replace(incoming=led), asked.required)
    if facts.desired_id == good.id:
        return Keep(lineup)
    return Revert(lineup) if live and (live.revision != good.id or live.incoming) else Hold(lineup)
