"""The `Delivery` in which a Secret names the revision, and the running pods take it from there."""

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.in_place import bundle
from nginx_installer.engines.templates.workload import Lineup, Workload
from nginx_installer.kube.kinds import SECRET, Object, Ref
from nginx_installer.reconcile import pod_reports
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.confirmations import Confirmations, Subject
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.delivery.model import Live, Plan
from nginx_installer.spec.causes import Reason
from nginx_installer.spec.site import Site


def lineup_of(resource: Resource, deployment: Object) -> Lineup | None:
    head = _head(resource, deployment)
    return Lineup.from_annotations(head["metadata"]) if head else None


async def confirmations_of(resource: Resource, deployment: Object, pods: list[Object]) -> Confirmations:
    version = bundle.version_of(_head(resource, deployment))
    return await pod_reports.confirmations_of(resource, Subject.REVISION, pods, version)


def plan(site: Site, workload: Workload, live: Live, is_new: bool) -> Plan:
    version = bundle.version_of(workload.objects[-1])
    has_the_pods = revisions.id_of(live.deployment) == workload.owner
    restarts = has_the_pods and _needs_new_pods(live, version)
    keeps_the_pods = has_the_pods and not restarts
    return Plan(
        workload.owner,
        workload.objects,
        render.deployment(site, workload.template),
        version,
        keeps_the_pods,
        restart_for=version if restarts else "",
        # Running pods must not get a new revision only to lose it again because the Deployment is refused.
        is_deployment_first=is_new and keeps_the_pods,
    )


def for_old_pods(site: Site, plan: Plan, live: Live) -> list[Object]:
    """What they have been delivered stands, unless it has been deleted."""
    is_deleted = bundle.head_name(site.name, plan.owner) not in live.versions
    return plan.mounted if plan.owner in live.in_use and is_deleted else []


async def follow_up(resource: Resource, plan: Plan, live: Live) -> None:
    found, state = live.confirmations, live.state
    if found is None or state is None:
        return
    if plan.keeps_the_pods and plan.version != found.version:
        # A pod on a lost node then fetches the Secret as soon as it is back.
        await pod_reports.announce(resource, Subject.REVISION, [*found.pods, *live.lost], plan.version)
    elif plan.keeps_the_pods and state.is_observed:
        await pod_reports.remind(resource, found)
        await pod_reports.replace_a_laggard(resource, found, state.wanted - state.lost)
    elif plan.restart_for and found.laggards:
        resource.record("RolledInstead", f"The change goes out in new pods, as {found.laggards[0][1]}")


def _needs_new_pods(live: Live, version: str) -> bool:
    found, state = live.confirmations, live.state
    if found is None or state is None or not state.is_observed:
        return False
    if version == found.version:
        return found.needs_new_pods
    # A container that keeps exiting starts again only after its back-off, and would count against the change.
    return state.cause is not None and state.cause.reason is Reason.CONTAINER_FAILED


def _head(resource: Resource, deployment: Object) -> Object | None:
    name = bundle.head_name(resource.child_name, revisions.id_of(deployment) or "")
    return Children(resource).get(Ref(SECRET, resource.ref.namespace, name))
