"""How a change goes out: `stages` lists what a revision has to pass, and each stage has a module here.

A stage keeps no state but what it puts into the pending revision. Each pass asks them in order, and the first
that has not passed is the present one.
A revision that has passed them all becomes the good one. One that fails waits in `BackOff`, and deciding.py
gives the Deployment the good one again.
"""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.reconcile.templated.stages.approve import Approve
from nginx_installer.reconcile.templated.stages.await_pods import AwaitPods
from nginx_installer.reconcile.templated.stages.await_turn import AwaitTurn
from nginx_installer.reconcile.templated.stages.back_off import BackOff
from nginx_installer.reconcile.templated.stages.canary import canary_for
from nginx_installer.reconcile.templated.stages.check import Check, needs_startup_check
from nginx_installer.reconcile.templated.stages.keep_guards import KeepGuards
from nginx_installer.reconcile.templated.stages.lead_assets import LeadAssets, can_lead
from nginx_installer.reconcile.templated.stages.serve import Serve
from nginx_installer.reconcile.templated.stages.stage import Failed, Rollout, Stage, Waiting
from nginx_installer.reconcile.templated.stages.validate import Validate
from nginx_installer.reconcile.templated.store.state import Failure, Origin, PendingRevision
from nginx_installer.spec.causes import shortened

_MAX_MESSAGE = 2000


def stages(rollout: Rollout) -> list[Stage]:
    """Returns those that apply, in order. No stage asks where a revision comes from."""
    facts, policy, origin = rollout.facts, rollout.facts.policy, rollout.pending.origin
    if facts.good is None:
        # With nothing to protect, a site's first revision serves at once, and is checked afterwards.
        return [*([KeepGuards()] if policy.pin else []), Serve()]
    if origin is Origin.FIRST:
        return [BackOff(), Check(policy.checks)] if policy.checks and not policy.pin else []

    # Only a user's edit can make content worse, and only where it was right.
    is_edit = origin in (Origin.CHANGE, Origin.SUPERSEDED) and not policy.pin
    serving = rollout.state.findings if facts.good.findings is None else facts.good.findings
    required = Required(serving.indexes) if is_edit and not serving.flaw else None
    canary = canary_for(rollout, required) if origin is Origin.CHANGE else None
    if canary and canary.holds_back(rollout):
        return [canary]
    # What visitors already get is past the stages before that.
    has_canary = facts.has_canary(rollout.revision.id)
    is_new = not (facts.is_going_out(rollout.revision.id) or has_canary)
    # Going back must not wait for a backend or for a person.
    is_judged = is_new and origin is not Origin.PIN
    needs_approval = (is_new or has_canary) and origin is Origin.CHANGE and policy.is_manual
    needs_trial_pod = is_judged and bool(policy.checks or needs_approval or needs_startup_check(rollout))

    every_stage: list[tuple[Stage | None, bool]] = [
        (Validate(required), True),
        (KeepGuards(), origin is Origin.PIN),
        (BackOff(may_retry=origin is not Origin.SUPERSEDED), True),
        (AwaitTurn(), origin is Origin.UPDATE),
        (Check(policy.checks, required, is_previewed=needs_approval), needs_trial_pod),
        (Approve(), needs_approval),
        (AwaitPods(), is_new),
        (LeadAssets(), can_lead(rollout)),
        (canary, True),
        (Serve(required), True),
    ]
    return [stage for stage, applies in every_stage if stage and applies]


class Progress(NamedTuple):
    """Where a pending revision stands."""

    pending: PendingRevision
    waiting: Waiting


def advance(rollout: Rollout) -> Progress | None:
    """Returns None once every stage has passed. A failure is recorded, on which the revision backs off."""
    pending, trial_pod = rollout.pending, None
    for stage in stages(rollout):
        verdict = stage.assess(rollout)
        if isinstance(verdict, Failed):
            verdict = _with_failure(rollout, verdict)
        if isinstance(verdict, PendingRevision):
            return advance(dataclasses.replace(rollout, pending=verdict))
        # A trial pod that has passed stays, since its verdict is kept nowhere else.
        trial_pod = verdict.trial_pod or trial_pod
        if isinstance(verdict, Waiting):
            return Progress(replace(pending, stage=name_of(stage)), verdict._replace(trial_pod=trial_pod))
    return None


def name_of(stage: Stage) -> str:
    return type(stage).__name__


def _with_failure(rollout: Rollout, failed: Failed) -> PendingRevision:
    failure = Failure(
        failed.cause.reason,
        shortened(failed.cause.message, _MAX_MESSAGE),
        rollout.now,
        count=rollout.failures + 1,
        checks=rollout.facts.policy.fingerprint if failed.in_trial_pod else "",
        credentials=rollout.revision.credentials,
    )
    return replace(rollout.pending, failure=failure)
