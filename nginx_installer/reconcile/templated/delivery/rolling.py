"""The `Delivery` in which the pod template names the revision, so that Kubernetes replaces the pods."""

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.workload import Lineup, Workload
from nginx_installer.kube.kinds import Object
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.delivery.model import Live, Plan
from nginx_installer.spec.site import Site


def lineup_of(resource: Resource, deployment: Object) -> Lineup:
    return Lineup.from_annotations(deployment["spec"]["template"]["metadata"])


async def confirmations_of(resource: Resource, deployment: Object, pods: list[Object]) -> None:
    return None


def plan(site: Site, workload: Workload, live: Live, is_new: bool) -> Plan:
    return Plan(workload.owner, workload.objects, render.deployment(site, workload.template))


def for_old_pods(site: Site, plan: Plan, live: Live) -> list[Object]:
    return plan.mounted


async def follow_up(resource: Resource, plan: Plan, live: Live) -> None:
    return None
