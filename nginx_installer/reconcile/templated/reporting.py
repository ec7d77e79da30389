"""Turns what a pass saw, decided and did into the resource's status, Events and metrics."""

from collections.abc import Iterator

from nginx_installer import metrics
from nginx_installer.engines.templates import canary, placeholders, trial_pod
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.kube.kinds import DEPLOYMENT, SERVICE, Object, Ref
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile import addresses, degradations, rollout, service_addresses
from nginx_installer.reconcile.credentials import reporting as credentials
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.reconcile.templated import ingress, pending, planning, wording
from nginx_installer.reconcile.templated.acting import Acted
from nginx_installer.reconcile.templated.decision import Decision
from nginx_installer.reconcile.templated.desired import commits
from nginx_installer.reconcile.templated.observing import Observed
from nginx_installer.reconcile.templated.stages.keep_guards import lacks
from nginx_installer.reconcile.templated.store import history, state
from nginx_installer.reconcile.templated.store.state import CanaryResult, Origin
from nginx_installer.spec.causes import NotReady, Reason

_MAX_WARNINGS = 20


def report(resource: Resource, observed: Observed, decision: Decision, acted: Acted) -> Outcome:
    site, facts, changes, update = observed.site, observed.facts, acted.changes, observed.credentials_update
    ref = Ref(DEPLOYMENT, site.namespace, site.name)
    deployment = changes.live.get(ref, observed.live.deployment)
    progress = _progress(observed, acted, deployment)
    # What can't be applied comes first: it may be why the pods are not ready.
    refusals = [wording.of_refusal(cause, site.spec) for cause in changes.refused.values()]
    desired = observed.revisions.get(facts.desired_id or "")
    # A Secret that the spec names is part of what it asks for. Under a pin, the site is only Degraded.
    unusable = credentials.unusable_secrets(update, None if facts.policy.pin else desired)
    causes = [*refusals, *filter(None, (decision.cause, progress)), *unusable]
    is_applied = acted.plan is not None and revisions.id_of(deployment) == acted.plan.owner
    serving = serving_of(decision, is_settled=progress is None and is_applied)

    served = observed.revisions.get(serving or "")
    _record_events(resource, observed, decision)
    expiries = credentials.expiries(update, served) | ingress.expiries(observed.of_ingress)
    metrics.set_expiries(resource.ref.namespace, resource.ref.name, expiries)

    by_ref = {**changes.live, **({ref: deployment} if deployment else {})}
    preview = by_ref.pop(Ref(SERVICE, site.namespace, trial_pod.preview_name(site)), None)
    live = [each for each in by_ref.values() if not canary.id_of(each)]
    resume = f"`nginx-installer resume {resource.ref.name}` follows the spec again."
    findings = [
        *_ignored_while_pinned(observed, serving, resume),
        *degradations.of_children(changes.unserved, live, resource.now),
        *degradations.of_content((served and served.findings) or decision.state.findings),
        *(served.source.degradations() if served else ()),
        *credentials.findings(update, served, resource.now),
        *ingress.findings(resource, site.spec.ingress, observed.of_ingress, live),
        *degradations.of_backends(site.spec, observed.desired.inputs),
        *degradations.of_client_addresses(site.spec, planning.running(observed, decision)),
        *degradations.of_lost_pods([*observed.live.lost, *observed.lost_trial_pods]),
        *commits.degradations(decision.state.commit if not facts.policy.pin else None),
        *_failed_first_checks(decision),
    ]
    degradation = degradations.joined(findings)
    is_news = degradation and degradation.message != condition(resource.body, "Degraded").get("message")
    if degradation and is_news and degradation.reason is Reason.CONTENT_UNUSABLE:
        resource.record(degradation.reason, degradation.message, warning=True)
    details = _revision_details(observed, serving) | history.as_status(decision.history)
    details |= {"previewUrl": addresses.as_status([preview])["url"]} if preview else {}
    return Outcome(
        max(causes, key=_weight, default=None),
        live,
        details | state.as_status(acted.state) | service_addresses.as_status(resource.body, changes),
        degradation,
        decision.pending_update,
        min(filter(None, [decision.wake_at, *degradations.moments(findings)]), default=None),
        facts.policy.pin and f"spec.rollout.pin names revision {facts.policy.pin}. {resume}",
    )


def serving_of(decision: Decision, is_settled: bool) -> str | None:
    """Returns the revision that status names. A site that has never had a pod has only the desired one."""
    return decision.good or (decision.runs if is_settled else None)


def _weight(cause: NotReady) -> tuple[bool, bool]:
    return cause.stalled, cause.reason is not Reason.PROGRESSING


def _record_events(resource: Resource, observed: Observed, decision: Decision) -> None:
    # Once for each revision, and not again after a restart or a change of scale.
    if observed.facts.desired_id != dig(resource.body, "status", "revision", "desired"):
        for reason, words in observed.desired.warnings[:_MAX_WARNINGS]:
            resource.record(reason, words, warning=True)
    before, after = (pending.of_desired(each) for each in (observed.facts.stored, decision.state))
    verdict = after and not (before and before.canary) and after.canary
    if verdict and verdict.result is CanaryResult.UNSURE:
        resource.record("CanaryUnsure", verdict.message, warning=True)
    if (lost := decision.state.lost_assets) not in ("", observed.facts.stored.lost_assets):
        resource.record("AssetsLost", f"The assets of revision {lost} can't be had", warning=True)


def _ignored_while_pinned(observed: Observed, serving: str | None, resume: str) -> Iterator[NotReady]:
    if serving and serving == observed.facts.policy.pin:
        lacks_maintenance = observed.site.spec.maintenance and not observed.revisions[serving].is_maintenance
        if ignored := [*(["maintenance"] if lacks_maintenance else []), *observed.guards_that_the_pin_lacks]:
            words = f"The pinned {lacks(serving, ignored)}, so that part of the spec does nothing. {resume}"
            yield NotReady(Reason.PIN_LACKS_GUARD, words)


def _failed_first_checks(decision: Decision) -> Iterator[NotReady]:
    for each in decision.state.pending:
        if each.origin is Origin.FIRST and each.failure:
            yield NotReady(Reason.CHECK_FAILED, each.failure.message)


def _progress(observed: Observed, acted: Acted, deployment: Object | None) -> NotReady | None:
    """Returns the Deployment's cause. What was observed no longer holds if this pass changed what it runs."""
    name, seen = observed.site.name, observed.facts.deployment
    if deployment is None:
        return NotReady(Reason.PROGRESSING, f"Deployment {name} does not exist")
    confirmations = observed.live.confirmations
    is_new_delivery = acted.plan and confirmations and acted.plan.version != confirmations.version
    if seen and rollout.has_same_spec(observed.live.deployment, deployment) and not is_new_delivery:
        return seen.cause
    return rollout.just_begun(deployment)


def _revision_details(observed: Observed, serving: str | None) -> Object:
    roles = {"desired": observed.facts.desired_id, "serving": serving}
    details = {
        "revision": {role: name for role, name in roles.items() if name},
        "configMapName": serving and revisions.copy_name(observed.site, serving, placeholders.CONFIG),
    }
    return {key: value for key, value in details.items() if value}
