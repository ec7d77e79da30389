"""The operator's own `observe` and `decide`, with the objects that it would then apply."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nginx_installer.cli import preview
from nginx_installer.cli.common import warn
from nginx_installer.cli.preview import Preview
from nginx_installer.engines.helm.values import Values
from nginx_installer.engines.templates.content.expectations import NOTHING_FOUND
from nginx_installer.engines.templates.credentials import secret
from nginx_installer.kube import discovery
from nginx_installer.kube.kinds import Object
from nginx_installer.reconcile.release import deciding as release_deciding
from nginx_installer.reconcile.release import observing as release_observing
from nginx_installer.reconcile.release.acting import chart_version
from nginx_installer.reconcile.release.history import is_kept, last_deployed
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.steps import Action
from nginx_installer.reconcile.templated import (
    asset_handover,
    deciding,
    history_update,
    observing,
    pending,
    planning,
    stages,
)
from nginx_installer.reconcile.templated.decision import Decision, Hold, Keep, Revert, Try
from nginx_installer.reconcile.templated.desired import from_spec
from nginx_installer.reconcile.templated.observing import Observed
from nginx_installer.reconcile.templated.stages.approve import Approve
from nginx_installer.reconcile.templated.stages.canary import Canary
from nginx_installer.reconcile.templated.stages.check import Check
from nginx_installer.reconcile.templated.stages.lead_assets import LeadAssets
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Stage
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site, parse

_WAITS = (Reason.AWAITING_TURN, Reason.AWAITING_CHANGE)


class Plan(NamedTuple):
    action: Action
    explanation: str
    preview: Preview
    # Whether the operator would stall, and not apply what the file asks for.
    is_refused: bool
    # A release's present objects, where Helm would put others in their place.
    replaced: Sequence[Object] = ()
    # What happens to the pods, where their template does not tell.
    verdict: str = ""
    # Those that the change has yet to pass, up to one that holds it back.
    stages: Sequence[str] = ()


async def plan(resource: Resource, site: Site, live: Object | None) -> Plan:
    """`resource` is as the file would make it, and `live` as it is."""
    if site.spec.helm:
        return await _of_release(resource, site, site.spec.helm, live)
    observed = await observing.observe(resource, site)
    found = _of_templates(resource, site, observed)
    if site.spec.rollout.pin:
        unpinned = (await from_spec.read(resource, site, observed.facts.stored)).saved
        if not (unpinned and observed.desired.saved and unpinned.id == observed.desired.saved.id):
            warn(f"{site.name}: spec.rollout.pin holds back what the rest of the spec asks for")
            return found._replace(is_refused=True)
    return found


def _of_templates(resource: Resource, site: Site, observed: Observed) -> Plan:
    desired, update = observed.facts.desired, observed.credentials_update
    if isinstance(desired, NotReady):
        raise desired
    cautions = [each.words for each in observed.desired.warnings]
    problems = [each.message for each in update.problems.values()]
    content = desired.findings or NOTHING_FOUND
    for warning in filter(
        None, [*cautions, *update.unusable_passwords, *problems, content.flaw, content.missing]
    ):
        warn(f"{site.name}: {warning}")
    decision = deciding.decide(observed.facts, resource.now)
    step = decision.step
    if change := pending.of_desired(decision.state):
        facts = dataclasses.replace(observed.facts, good=observed.facts.known[decision.good or ""])
        rollout = Rollout(facts, decision.state, change, resource.now)
        progress = stages.advance(rollout)
        if progress and progress.waiting.standing in (Standing.TRYING, Standing.WAITING):
            return _of_change(observed, decision, rollout)
    if step.lineup is None:
        assert decision.cause
        raise decision.cause
    is_held = isinstance(step, Hold | Revert | Try)
    words = f"the last good revision {decision.good} serves" if is_held else f"revision {decision.runs}"
    shown = _preview(observed, decision, planning.workload_of(observed, step.lineup).in_order)
    found = _plan(Action(type(step).__name__), words, decision.cause or decision.pending_update, shown)
    is_refused = found.is_refused or (bool(problems) and isinstance(step, Keep))
    return found._replace(stages=[change.stage] if change else [], is_refused=is_refused)


def _of_change(observed: Observed, decision: Decision, rollout: Rollout) -> Plan:
    """Shows where a change ends, however many stages it takes to get there."""
    facts, new = rollout.facts, rollout.revision
    lineup = asset_handover.lineup_of(facts, decision.state, new)
    workload = planning.workload_of(observed, lineup)
    shown = _preview(
        observed, dataclasses.replace(decision, step=Keep(lineup), good=new.id), workload.in_order
    )
    ahead = [stage for stage in stages.stages(rollout) if not isinstance(stage.assess(rollout), Passed)]
    rolls_because = history_update.why_it_rolls(facts, new)
    sentences = [
        f"revision {new.id}, with {decision.good} to go back to",
        *(_in_words(stage, observed.site, new.id) for stage in ahead),
        rolls_because,
        rollout.last_failure.message if rollout.last_failure else "",
    ]
    verdict = ""
    if workload.keeps_the_pods:
        verdict = "pods will roll" if rolls_because else "pods will change in place"
    explanation = ". ".join(filter(None, sentences))
    return Plan(
        Action.TRY, explanation, shown, False, verdict=verdict, stages=list(map(stages.name_of, ahead))
    )


def _in_words(stage: Stage, site: Site, revision: str) -> str:
    match stage:
        case Check():
            is_checked = stage.checks and site.spec.checks_to_ask
            return f"It is first {'checked' if is_checked else 'started'} in a pod that gets no traffic"
        case Approve():
            return f'It then waits for spec.rollout.approve: "{revision}"'
        case LeadAssets():
            return "Its assets go out ahead of its pages"
        case Canary():
            return f"One pod of it shares the traffic for {stage.settings.duration}, before the others get it"
    return ""


def _preview(observed: Observed, decision: Decision, workload: list[Object]) -> Preview:
    held = [secret.manifest(observed.site, observed.credentials)] if observed.credentials.entries else []
    return Preview([*held, *workload, *planning.unversioned_children(observed, decision)], [])


async def _of_release(resource: Resource, site: Site, helm: Helm, live: Object | None) -> Plan:
    observed = await release_observing.observe(resource, site, helm)
    step = release_deciding.decide(observed.facts, resource.now)
    release, history, wanted = observed.release, observed.facts.history, observed.values
    if step.cause and (observed.facts.problem or step.cause.reason is Reason.RELEASE_TAKEN):
        raise step.cause
    words = f"release {release.name}"
    if step.action not in (Action.INSTALL, Action.TRY):
        # Helm would not run, whatever the chart renders this time.
        cause = step.cause and NotReady(step.cause.reason, wanted.redact(step.cause.message))
        shown = preview.of_release(site, helm, wanted, observed.objects)
        return _plan(step.action, words, cause or step.pending_update, shown)

    stored: list[Object] = []
    if deployed := last_deployed(history):
        record, stored = await release.read(deployed)
        # The values that are going may be as secret as those that come.
        before = parse(live).spec.helm if live else None
        if helm.has_secret_values or (before and before.has_secret_values):
            wanted = wanted.also_hiding(record.config or {})
    helm = replace(helm, version=await chart_version(release, history))
    objects = await _manifest(resource, site, helm, wanted, is_upgrade=bool(deployed))
    shown = preview.of_release(site, helm, wanted, objects)
    return Plan(step.action, words, shown, False, [obj for obj in stored if not is_kept(obj)])


async def _manifest(
    resource: Resource, site: Site, helm: Helm, wanted: Values, is_upgrade: bool
) -> list[Object]:
    render = functools.partial(preview.manifest, resource.env.charts, site, helm, wanted, resource.refer_to)
    try:
        return await render(await resource.api.connection.kubeconfig(""), is_upgrade)
    except NotReady as failure:
        applies_crds = helm.crds == "Update" or not is_upgrade
        if not (applies_crds and "ensure CRDs are installed first" in failure.message):
            raise
    # Helm can't try objects whose CRD comes with this very change, so the chart is rendered with no cluster.
    served = []
    for obj in await render({}):
        if await discovery.in_version(resource.api, obj["apiVersion"], obj["kind"]):
            served.append(obj)
        else:
            warn(f"{obj['kind']}/{obj['metadata']['name']} is left out, as its CRD is not installed yet")
    return served


def _plan(action: Action, subject: str, cause: NotReady | None, shown: Preview) -> Plan:
    is_refused = action in (Action.HOLD, Action.REVERT) and cause is not None and cause.reason not in _WAITS
    return Plan(action, f"{subject}. {cause.message}" if cause else subject, shown, is_refused)
