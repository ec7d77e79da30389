"""Reads how a site's canary is doing, and removes one that no stage asks for."""

import asyncio
import dataclasses
from datetime import datetime

from nginx_installer.engines.templates import canary, request_counter
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.kube.api import ApiError, any_version_of
from nginx_installer.kube.kinds import DEPLOYMENT, POD, Object, Ref
from nginx_installer.kube.objects import condition
from nginx_installer.reconcile import canaries, nodes, pods, rollout
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.request_counts import Collector
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated import wording
from nginx_installer.reconcile.templated.facts import CanaryState
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import Site

# They have ten times the canary's traffic, and more would hardly sharpen the comparison.
_MOST_OLD_PODS = 10


async def read(
    resource: Resource, site: Site, deployment: Object | None, good: str, secrecy: Secrecy
) -> tuple[dict[str, CanaryState], list[Object]]:
    """Returns them by their spec's id. Pods on lost nodes count for nothing, and are returned apart."""
    found, all_lost = {}, []
    for each in canaries.deployments_of(resource):
        its_pods = await rollout.current_pods(resource.api, each)
        all_lost += (lost := await nodes.on_lost_nodes(resource.api, its_pods))
        pod = next((pod for pod in its_pods if pod not in lost), None)
        state = await _state(resource, site, each, pod, lost, secrecy)
        found[canary.id_of(each)] = (
            await _with_traffic(resource, state, pod, deployment, good) if pod else state
        )
    if not found:
        resource.memory.canary_traffic = None
    return found, all_lost


async def remove_others(resource: Resource, wanted_id: str) -> set[Ref]:
    """Returns those that it has deleted. Their pods drain as any others do."""
    unwanted = [each for each in canaries.deployments_of(resource) if canary.id_of(each) != wanted_id]
    for each in unwanted:
        # A pod on a lost node would keep the name taken until the node returns.
        await resource.api.delete(Ref.of(DEPLOYMENT, each), any_version_of(each), outlasts_its_pods=False)
    return {Ref.of(DEPLOYMENT, each) for each in unwanted}


async def _state(
    resource: Resource,
    site: Site,
    deployment: Object,
    pod: Object | None,
    lost: list[Object],
    secrecy: Secrecy,
) -> CanaryState:
    revision = revisions.id_of(deployment) or ""
    if pod and pods.is_ready(pod):
        return CanaryState(
            revision, None, datetime.fromisoformat(condition(pod, "Ready")["lastTransitionTime"])
        )
    waiting = NotReady(Reason.PROGRESSING, "Its pod is not Ready yet")
    if lost and not pod:
        return CanaryState(revision, waiting, resource.now)
    cause = await rollout.diagnose(resource.api, deployment, secrecy, to_blame=[pod] if pod else [])
    # With no pod, either it is refused or the last one has just gone.
    failure = condition(deployment, "ReplicaFailure").get("lastTransitionTime")
    made = pod["metadata"]["creationTimestamp"] if pod else failure
    since = datetime.fromisoformat(made) if made else resource.now
    return CanaryState(revision, wording.of_rollout(cause or waiting, site.spec), since)


async def _with_traffic(
    resource: Resource, state: CanaryState, pod: Object, deployment: Object | None, good: str
) -> CanaryState:
    if not request_counter.is_running_in(pod):
        return state
    made, memory = datetime.fromisoformat(pod["metadata"]["creationTimestamp"]), resource.memory
    if memory.canary_traffic is None or memory.canary_traffic.since != made:
        memory.canary_traffic = Collector(made)
    collector = memory.canary_traffic

    async def catch_up(each: Object) -> str:
        try:
            await collector.catch_up(resource.api, each)
        except ApiError as error:
            return f"The log of {Ref.of(POD, each)} can't be read: {error}"
        return ""

    serving = await rollout.current_pods(resource.api, deployment) if deployment else []
    old = [each for each in serving if pods.is_ready(each) and request_counter.is_running_in(each)]
    own_error, *errors = await asyncio.gather(*map(catch_up, [pod, *old[:_MOST_OLD_PODS]]))
    return dataclasses.replace(
        state,
        traffic=collector.by_revision[state.revision],
        old_traffic=collector.by_revision[good],
        # One old pod is enough to compare with.
        unreadable=own_error or (errors[0] if errors and all(errors) else ""),
    )
