"""The objects that a decision calls for. It is pure, so `diff` shows what `act` would apply."""

from nginx_installer.engines.templates import canary, kept_assets, ports, render, trial_pod
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.credentials import volumes
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.trial_pod import Manifests
from nginx_installer.engines.templates.workload import Lineup, build_workload
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.templated.decision import Decision
from nginx_installer.reconcile.templated.delivery import delivery_for
from nginx_installer.reconcile.templated.delivery.model import Plan
from nginx_installer.reconcile.templated.observing import Observed
from nginx_installer.reconcile.templated.stages.stage import CanarySpec, TrialPodSpec
from nginx_installer.spec import names

_RESTARTED_FOR = f"{names.GROUP}/restarted-for"


def workload_of(
    observed: Observed, lineup: Lineup, required: Required | None = None, is_new: bool = False
) -> Plan:
    site, live, revision = observed.site, observed.live, observed.revisions[lineup.revision]
    slots = zip(kept_assets.SLOTS, (lineup.asset_donor, lineup.incoming), strict=True)
    lenders = {slot: observed.revisions[name] for slot, name in slots if name}
    workload = build_workload(site, revision, lenders, required, live.versions)
    plan = delivery_for(revision.in_place).plan(site, workload, live, is_new)
    annotations = plan.deployment["spec"]["template"]["metadata"]["annotations"]
    annotations |= volumes.restart_annotations(revision, observed.credentials)
    # The last value stays, since taking it away would restart the pods once more.
    last_restart = dig(live.deployment, "spec", "template", "metadata", "annotations", _RESTARTED_FOR)
    if restart := plan.restart_for or observed.restart_for or last_restart:
        annotations[_RESTARTED_FOR] = restart
    return plan


def trial_manifests(observed: Observed, spec: TrialPodSpec) -> Manifests:
    site, revision = observed.site, observed.revisions[spec.revision]
    checks = site.spec.checks_to_ask if spec.checks else ()
    return trial_pod.trial_manifests(site, revision, spec.id, checks, spec.required)


def canary_manifests(observed: Observed, spec: CanarySpec) -> list[Object]:
    lenders = {kept_assets.PREVIOUS: observed.revisions[spec.asset_donor]} if spec.asset_donor else {}
    return canary.manifests(observed.site, observed.revisions[spec.revision], spec.id, lenders, spec.required)


def unversioned_children(observed: Observed, decision: Decision) -> list[Object]:
    """Returns the Service and the objects around it, with the ports of the revision that serves."""
    site, facts, good = observed.site, observed.facts, decision.good
    if good is None:
        return render.unversioned_children(site, running(observed, decision))
    serving = observed.revisions[good]
    before = observed.service.ports if observed.service else ()
    if facts.policy.pin or not (facts.desired_id == good or decision.pending_update):
        site = ports.as_served_by(
            site, serving, observed.revisions.get(decision.newest_with_traffic or ""), before
        )
    if decision.runs == good and _has_other_revisions_pods(observed, good):
        site = ports.while_old_pods_remain(site, serving, before)
    return render.unversioned_children(site, running(observed, decision))


def running(observed: Observed, decision: Decision) -> list[Revision]:
    """Returns the revision that serves, and the one that is replacing it."""
    return [observed.revisions[name] for name in (decision.good, decision.newest_with_traffic) if name]


def _has_other_revisions_pods(observed: Observed, good: str) -> bool:
    live = observed.facts.deployment
    own_template = revisions.id_of(observed.live.deployment) if live and live.revision == good else None
    return bool(observed.live.in_use - {good, own_template})
