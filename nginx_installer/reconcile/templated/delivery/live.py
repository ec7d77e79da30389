"""Reads what the Deployment and its pods are at."""

import dataclasses
from collections.abc import Mapping

from nginx_installer.engines.templates import kept_assets
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content import check, expectations
from nginx_installer.engines.templates.content.expectations import Findings
from nginx_installer.engines.templates.in_place import bundle
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.workload import STABLE_TEMPLATE_ANNOTATION, Lineup
from nginx_installer.kube.kinds import SECRET, Object
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile import nodes, pods, rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.confirmations import Confirmations
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated import wording
from nginx_installer.reconcile.templated.delivery import delivery_for
from nginx_installer.reconcile.templated.delivery.model import Live
from nginx_installer.reconcile.templated.facts import DeploymentState
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import Site

# Pods that tolerate a lost node may be sent there again and again.
_MOST_REPLACED_BESIDE_THE_WANTED = 3


def stable_template_id(deployment: Object) -> str:
    """Empty unless the Deployment's pods take changes in place."""
    annotations = dig(deployment, "spec", "template", "metadata", "annotations", default={})
    return str(annotations.get(STABLE_TEMPLATE_ANNOTATION, ""))


def lineup_of(resource: Resource, deployment: Object | None) -> Lineup | None:
    """Returns None if there is no Deployment, or if the Secret that names its pods' revision is gone."""
    if deployment is None:
        return None
    return delivery_for(bool(stable_template_id(deployment))).lineup_of(resource, deployment)


async def read(
    resource: Resource, site: Site, deployment: Object | None, lineup: Lineup, known: Mapping[str, Revision]
) -> Live:
    labelled = resource.env.cache.labelled(site.namespace, site.name)
    heads = [ref for ref in labelled if ref.kind == SECRET and bundle.is_head(ref.name)]
    versions = {ref.name: bundle.version_of(Children(resource).get(ref)) for ref in heads}
    if deployment is None:
        return Live(versions=versions)

    api, have, stable = resource.api, rollout.counts(deployment), stable_template_id(deployment)
    is_complete, is_observed = rollout.is_complete(deployment), rollout.is_observed(deployment)
    owners = {revisions.id_in_name(site, ref.name) for ref in labelled}
    has_old_copies = owners - {revisions.id_of(deployment), None}
    needs_pods = bool(stable or lineup.incoming or (is_observed and not is_complete))
    needs_replica_sets = needs_pods or (has_old_copies and not is_complete)
    replica_sets = await rollout.replica_sets_of(api, deployment) if needs_replica_sets else []
    all_pods = await rollout.pods_of(api, deployment, replica_sets) if needs_pods else []
    lost = await nodes.on_lost_nodes(api, all_pods)
    newest = rollout.of_newest_template(deployment, all_pods, replica_sets)
    reachable = [pod for pod in newest if pod not in lost]
    confirmations = await delivery_for(bool(stable)).confirmations_of(resource, deployment, reachable)

    state = DeploymentState(
        lineup.revision or None,
        wanted=have["wanted"],
        updated=len(confirmations.confirmed) if confirmations else have["updatedReplicas"],
        available=have["availableReplicas"],
        has_other_pods=have["replicas"] > have["updatedReplicas"],
        is_observed=is_observed,
        cause=None,
        lost=sum(not is_deleting(pod) for pod in lost),
        is_blocked=bool(deployment["spec"].get("paused") or (lost and not reachable)),
        deadline_seconds=deployment["spec"]["progressDeadlineSeconds"],
        asset_donor=lineup.asset_donor,
        incoming=lineup.incoming,
        # Such a pod may still answer on its open connections.
        has_leaving_pods=any(
            is_deleting(pod) and nodes.is_on_a_node(pod) and pod not in lost for pod in all_pods
        ),
        stable_template=stable,
        reload_obstacle=confirmations.reload_obstacle if confirmations else "",
    )
    secrecy = wording.secrecy_of(each for name, each in known.items() if name == lineup.revision)
    state = await _with_cause(resource, site, deployment, state, reachable, lost, secrecy)
    if confirmations:
        state = _with_confirmations(state, confirmations)
    if (revision := known.get(lineup.revision)) and revision.findings is None:
        found = await _found_by_pods(resource, deployment, revision, state, confirmations)
        state = dataclasses.replace(state, findings=found)

    with_pods = [each for each in replica_sets if each["spec"]["replicas"] or dig(each, "status", "replicas")]
    templates = [
        Lineup.from_annotations(each["spec"]["template"]["metadata"]) for each in [deployment, *with_pods]
    ]
    may_replace = len(lost) <= state.wanted + _MOST_REPLACED_BESIDE_THE_WANTED
    is_held_up = is_observed and may_replace and (state.has_other_pods or not reachable)
    return Live(
        deployment,
        state,
        in_use=frozenset(filter(None, (each.revision for each in [lineup, *templates]))),
        lent=frozenset(
            filter(None, (name for each in templates for name in (each.asset_donor, each.incoming)))
        ),
        confirmations=confirmations,
        versions=versions,
        lost=lost,
        blocking=[pod for pod in newest if pod in lost] if is_held_up else [],
    )


async def _with_cause(
    resource: Resource,
    site: Site,
    deployment: Object,
    state: DeploymentState,
    reachable: list[Object],
    lost: list[Object],
    secrecy: Secrecy,
) -> DeploymentState:
    """Adds why the Deployment is not complete. A pod on a lost node is no reason while others serve."""
    have = rollout.counts(deployment)
    if lost and state.is_observed and state.wanted:
        if not reachable:
            return dataclasses.replace(state, cause=NotReady(Reason.WAITING_FOR_NODE, nodes.in_words(lost)))
        is_updated = have["replicas"] == have["updatedReplicas"] == state.wanted
        if is_updated and state.available and not state.is_short:
            return state
    cause = await rollout.diagnose(resource.api, deployment, secrecy, to_blame=reachable)
    failing = [name for pod in reachable for name in pods.container_errors(pod, secrecy)]
    donor = kept_assets.container_name(kept_assets.PREVIOUS)
    if lacks_donated_assets := bool(cause and failing and failing[0].startswith(donor)):
        cause = NotReady(Reason.PROGRESSING, f"The pods do without the previous assets. {cause}")
    return dataclasses.replace(
        state, cause=cause and wording.of_rollout(cause, site.spec), lacks_donated_assets=lacks_donated_assets
    )


def _with_confirmations(state: DeploymentState, found: Confirmations) -> DeploymentState:
    placed = [pod for pod in found.pods if nodes.is_on_a_node(pod) or pods.is_ready(pod)]
    has_all = bool(found.version and placed) and all(
        pod in found.confirmed and pods.is_ready(pod) for pod in placed
    )
    expected = max(state.wanted - state.lost, len(found.pods))
    cause = state.cause
    if cause is None and not (found.version and len(found.confirmed) == expected):
        words = [f"{len(found.confirmed)} of {expected} pods have confirmed the revision", found.unreadable]
        cause = NotReady(Reason.PROGRESSING, ". ".join(filter(None, words)))
    return dataclasses.replace(
        state, cause=cause, is_confirmed=has_all and state.is_observed and not state.has_other_pods
    )


async def _found_by_pods(
    resource: Resource,
    deployment: Object,
    revision: Revision,
    state: DeploymentState,
    confirmations: Confirmations | None,
) -> Findings | None:
    """Returns None while no pod has looked at this revision's content."""
    if confirmations and confirmations.content_report:
        return expectations.found_by_a_pod(revision.expected, confirmations.content_report)
    if state.cause or not state.wanted:
        return None
    # Pods are listed again only when the Deployment has changed, as its status does with each new pod.
    version, memory = deployment["metadata"]["resourceVersion"], resource.memory
    if memory.content_reports is None or memory.content_reports[0] != version:
        current = await rollout.current_pods(resource.api, deployment)
        memory.content_reports = version, {pod["metadata"]["name"]: check.report_of(pod) for pod in current}
    findings = [
        _at_start(pod, found)
        for pod, report in memory.content_reports[1].items()
        if (found := expectations.found_by_a_pod(revision.expected, report)) is not None
    ]
    # A claim may have changed between the pods' starts.
    return max(findings, key=lambda each: (bool(each.flaw), bool(each.missing)), default=None)


def _at_start(pod: str, found: Findings) -> Findings:
    when = f"When pod {pod} started, "
    return found._replace(
        flaw=found.flaw and when + found.flaw, missing=found.missing and when + found.missing
    )
