"""Carries out a decision. It returns what was applied, and what was refused."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from nginx_installer.engines.templates import placeholders, trial_pod
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content import rule_files
from nginx_installer.kube.kinds import CONFIG_MAP, DEPLOYMENT, SECRET, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile import nodes, pod_reports
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.credentials import storing
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated import planning
from nginx_installer.reconcile.templated.decision import Decision, Keep, Revert, Try
from nginx_installer.reconcile.templated.delivery import canary_pods, delivery_for, trial_pods
from nginx_installer.reconcile.templated.delivery.model import Plan
from nginx_installer.reconcile.templated.desired import rules
from nginx_installer.reconcile.templated.observing import Observed
from nginx_installer.reconcile.templated.store import last_good, revision_store, state
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec.causes import Reason


@dataclass
class Acted:
    # The decision's, less the revisions that could not be archived.
    state: State
    changes: Changes = field(default_factory=Changes)
    # What the Deployment was last asked to be.
    plan: Plan | None = None


async def act(resource: Resource, observed: Observed, decision: Decision) -> Acted:
    site, step, turns = observed.site, decision.step, resource.env.turns
    turns.note(resource.ref, is_updating=decision.is_updating, pending=decision.pending_update)
    acted = Acted(await _archive(resource, observed, decision.state))
    if _must_be_stored_first(observed, decision, acted.state) and not site.spec.suspend:
        await resource.write_status({**resource.body.get("status", {}), **state.as_status(acted.state)})
    is_steady = isinstance(step, Keep) and decision.good == observed.stored_good
    children = Children(resource, site.spec.suspend, expects_change=not is_steady)

    # Visitors may be getting its errors. So this comes first, and not even `suspend` stops it.
    acted.changes.wanted |= await canary_pods.remove_others(resource, decision.canary_id)
    if decision.good:
        # Early, since the Deployment may be about to leave a revision that is stored nowhere else.
        acted.changes += await _store(resource, children, observed, decision.good)
    tried = await storing.write(resource, children, observed.credentials)
    unversioned = planning.unversioned_children(observed, decision)
    if isinstance(step, Try):
        # The Service must suit the new pods before there are any.
        acted.changes += await children.apply_each(unversioned)
        acted.plan, tried = await _try(resource, children, observed, step, tried)
    else:
        if step.lineup:
            acted.plan = planning.workload_of(observed, step.lineup)
            acted.changes += await _run(resource, children, observed, acted.plan)
        acted.changes += await children.apply_each(unversioned)
    await _replace_lost_pods(resource, observed, decision)
    if rule_files.needs_a_pod(site.spec):
        acted.changes += await rules.write(resource, children, site, observed.desired.reading)
    tried += await _run_trial_pods(resource, children, observed, decision)
    if decision.canary:
        tried += await children.apply_in_order(planning.canary_manifests(observed, decision.canary))
    is_blocked = observed.facts.deployment and observed.facts.deployment.is_blocked
    if decision.is_updating and (tried.refused or is_blocked):
        turns.note(resource.ref, is_updating=False, pending=None)
    acted.changes += tried
    await children.prune(acted.changes.wanted | _still_needed(resource, observed, decision, acted))
    return acted


def _must_be_stored_first(observed: Observed, decision: Decision, new: State) -> bool:
    """Whether the pass takes away what a successor would go by, were the operator to die in the middle.

    That is the pods that have failed, a pod with a verdict, or a revision that is then only archived.
    """
    staying = {decision.canary_id, *(each.id for each in decision.trial_pods)}
    ends_a_trial = {*observed.facts.trial_pods, *observed.facts.canaries} - staying
    is_archived_anew = new.archived.keys() - observed.facts.stored.archived.keys()
    return isinstance(decision.step, Revert) or bool(ends_a_trial or is_archived_anew)


async def _archive(resource: Resource, observed: Observed, new: State) -> State:
    wanted, stored = new.archived.keys(), observed.facts.stored.archived.keys()
    missing = wanted - stored
    if (wanted != stored or observed.is_adopting) and not observed.site.spec.suspend:
        missing = await revision_store.keep_only(resource, wanted, observed.saved)
    return replace(new, archived={name: size for name, size in new.archived.items() if name not in missing})


async def _store(resource: Resource, children: Children, observed: Observed, good: str) -> Changes:
    if not observed.site.spec.suspend or last_good.stored_id(resource, observed.site) == good:
        resource.memory.saved = observed.saved[good]
    saved = resource.memory.saved
    return await children.apply_in_order(last_good.objects(observed.site, saved) if saved else [])


async def _try(
    resource: Resource, children: Children, observed: Observed, step: Try, of_credentials: Changes
) -> tuple[Plan, Changes]:
    plan = planning.workload_of(observed, step.lineup, step.required, is_new=True)
    fallback, changes = planning.workload_of(observed, step.fallback), of_credentials
    if not changes.refused:
        changes += await _run(resource, children, observed, plan)
    refusals = [cause for cause in changes.refused.values() if cause.reason is not Reason.SUSPENDED]
    is_lasting = any(cause.stalled and cause.reason is not Reason.CONTESTED for cause in refusals)
    has_begun = observed.facts.is_going_out(step.lineup.incoming or step.lineup.revision)
    if is_lasting or (refusals and not has_begun):
        # No pod has failed, so the revision has not: it is asked for again in each pass.
        return fallback, changes + await _run(resource, children, observed, fallback)
    if fallback.owner != plan.owner:
        needed = delivery_for(bool(fallback.version)).for_old_pods(observed.site, fallback, observed.live)
        # The pods of an earlier release get new credentials among their files.
        has_new_credentials = observed.revisions[step.fallback.revision].has_replaced_secrets
        changes += await children.apply_each(fallback.mounted if has_new_credentials else needed)
    return plan, changes


async def _run(resource: Resource, children: Children, observed: Observed, plan: Plan) -> Changes:
    changes = await children.apply_in_order(plan.in_order, _autoscaled(resource, observed))
    if not (changes.refused or observed.site.spec.suspend):
        await delivery_for(bool(plan.version)).follow_up(resource, plan, observed.live)
    return changes


async def _replace_lost_pods(resource: Resource, observed: Observed, decision: Decision) -> None:
    """Kubernetes would wait five minutes. With no change going out, that is left to it."""
    live = observed.facts.deployment
    is_changing = isinstance(decision.step, Try) or decision.good is None or (live and live.has_other_pods)
    for pod in [*(observed.live.blocking if is_changing else ()), *observed.lost_trial_pods]:
        if not (observed.site.spec.suspend or is_deleting(pod)):
            await pod_reports.replace_pod(resource, pod, f"node {nodes.node_of(pod)} is lost")


async def _run_trial_pods(
    resource: Resource, children: Children, observed: Observed, decision: Decision
) -> Changes:
    """Starts the trial pods, and the Service for the one that waits to be promoted."""
    site, changes = observed.site, Changes()
    policies = [trial_pod.network_policy(site)] if site.spec.network_policy else []
    for spec in decision.trial_pods:
        pod, mounted = planning.trial_manifests(observed, spec)
        made = await children.apply_in_order([*policies, *mounted])
        if not (made.refused or site.spec.suspend or spec.id in observed.facts.trial_pods):
            made += await trial_pods.start(
                resource, pod, anchor=made.live[Ref.for_object(CONFIG_MAP, mounted[0])]
            )
        changes += made
    if decision.preview:
        changes += await children.apply_each([trial_pod.preview_service(site, decision.preview.id)])
    return changes


def _autoscaled(resource: Resource, observed: Observed) -> list[str]:
    """While the HPA is on, the live count stands. At zero it is off, so we start it at its minimum."""
    site, scales = observed.site, resource.memory.scales
    autoscaling, name = site.spec.autoscaling, str(Ref(DEPLOYMENT, site.namespace, site.name))
    if not autoscaling or dig(observed.live.deployment, "spec", "replicas") == 0:
        scales.pop(name, None)
        return []
    last_told = dig(resource.body, "status", "replicas", default=0)
    scales.setdefault(name, min(max(last_told, autoscaling.min_replicas), autoscaling.max_replicas))
    return [name]


def _still_needed(resource: Resource, observed: Observed, decision: Decision, acted: Acted) -> set[Ref]:
    """Returns the children that stay although this pass did not ask for them."""
    site, good = observed.site, decision.good
    needed = {Ref(DEPLOYMENT, site.namespace, site.name)}
    if stored := last_good.stored_id(resource, site):
        needed.update(last_good.parts_of(site, stored))
    in_use, lent = {*observed.live.in_use, good}, observed.live.lent
    has_never_served = good is None and not dig(observed.live.deployment, "status", "readyReplicas")
    if acted.plan and not acted.changes.refused:
        in_use = set() if has_never_served else in_use - {acted.plan.owner}
    for ref in resource.env.cache.labelled(site.namespace, site.name):
        owner = revisions.id_in_name(site, ref.name) if ref.kind in (CONFIG_MAP, SECRET) else None
        is_spent_marker = good and ref.name == revisions.copy_name(site, good, placeholders.MARKER)
        if owner and not is_spent_marker and (owner in in_use or (owner in lent and ref.kind == CONFIG_MAP)):
            needed.add(ref)
    return needed
