"""Reads how a site's canary is doing, and removes one that no stage asks for."""

import asyncio
import dataclasses
from datetime import datetime

from nginx_installer.engines.templates import canary, request_counter
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.kube.api import ApiError, any_version_of
from nginx_installer.kube.kinds import DEPLOYMENT, POD, Object, Ref
from nginx_installer.kube.objects import condition, container_status, dig, is_running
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
# A pod on a lost node holds up each pass for this long.
_LOG_SECONDS = 3
_BYTES_IN_A_PASS = 2**19


async def read(
    resource: Resource, site: Site, deployment: Object | None, secrecy: Secrecy
) -> tuple[dict[str, CanaryState], list[Object]]:
    """Returns them by their spec's id. Pods on lost nodes count for nothing, and are returned apart."""
    found, all_lost = {}, []
    for each in canaries.deployments_of(resource):
        its_pods = await rollout.current_pods(resource.api, each)
        all_lost += (lost := await nodes.on_lost_nodes(resource.api, its_pods))
        pod = next((pod for pod in its_pods if pod not in lost), None)
        state = await _state(resource, site, each, pod, lost, secrecy)
        found[canary.id_of(each)] = await _with_traffic(resource, state, pod, deployment) if pod else state
    if not found:
        resource.memory.canary_traffic = None
    return found, all_lost


async def remove_others(resource: Resource, wanted_id: str) -> set[Ref]:
    """Returns those that it has deleted. Their pods drain as any others do."""
    unwanted = [each for each in canaries.deployments_of(resource) if canary.id_of(each) != wanted_id]
    for each in unwanted:
        # A pod on a lost node would keep the name taken until the node returns.
        await resource.api.delete(
            Ref.for_object(DEPLOYMENT, each), any_version_of(each), outlasts_its_pods=False
        )
    return {Ref.for_object(DEPLOYMENT, each) for each in unwanted}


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
        ready_since = datetime.fromisoformat(condition(pod, "Ready")["lastTransitionTime"])
        return CanaryState(revision, _restart_of_nginx(pod), ready_since)
    waiting = NotReady(Reason.PROGRESSING, "Its pod is not Ready yet")
    if lost and not pod:
        return CanaryState(revision, waiting, resource.now)
    cause = await rollout.diagnose(resource.api, deployment, secrecy, to_blame=[pod] if pod else [])
    # With no pod, either it is refused or the last one has just gone.
    failure = condition(deployment, "ReplicaFailure").get("lastTransitionTime")
    made = pod["metadata"]["creationTimestamp"] if pod else failure
    since = datetime.fromisoformat(made) if made else resource.now
    return CanaryState(revision, wording.of_rollout(cause or waiting, site.spec), since)


def _restart_of_nginx(pod: Object) -> NotReady | None:
    """A pod may be Ready again before a pass has seen that it was not."""
    status = container_status(pod, "nginx")
    if not status.get("restartCount"):
        return None
    why = dig(status, "lastState", "terminated", "reason", default="Unknown")
    return NotReady(
        Reason.CONTAINER_FAILED, f"{Ref.for_object(POD, pod)}, container nginx has restarted ({why})"
    )


async def _with_traffic(
    resource: Resource, state: CanaryState, pod: Object, deployment: Object | None
) -> CanaryState:
    """`deployment` is the site's own, and `pod` the canary's."""
    made, memory = datetime.fromisoformat(pod["metadata"]["creationTimestamp"]), resource.memory
    if memory.canary_traffic is None or memory.canary_traffic.since != made:
        memory.canary_traffic = Collector(made)
    collector = memory.canary_traffic

    serving = await rollout.current_pods(resource.api, deployment) if deployment else []
    old = [each for each in serving if pods.is_ready(each)][:_MOST_OLD_PODS]
    counting = [each for each in [pod, *old] if is_running(each, request_counter.CONTAINER)]
    errors = await asyncio.gather(*(_catch_up(resource, collector, each) for each in counting))
    own, *others = (collector.progress(each["metadata"]["uid"]).complete_until for each in [pod, *old])
    return dataclasses.replace(
        state,
        traffic=collector.by_revision,
        # One old pod is enough to compare with.
        complete_until=min(own, max(others, default=0)),
        log_error=next(filter(None, errors), ""),
    )


async def _catch_up(resource: Resource, collector: Collector, pod: Object) -> str:
    """Returns why a pod's log can't be read, if it can't."""
    ref, uid = Ref.for_object(POD, pod), pod["metadata"]["uid"]
    query = {
        "sinceTime": collector.progress(uid).time.isoformat(timespec="seconds"),
        "limitBytes": _BYTES_IN_A_PASS,
    }
    try:
        collector.add_log(
            uid, await resource.api.dated_log(ref, request_counter.CONTAINER, _LOG_SECONDS, **query)
        )
    except ApiError as error:
        return f"The log of {ref} can't be read: {error}"
    return ""
