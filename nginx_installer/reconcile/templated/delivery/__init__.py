"""How a revision gets into pods, and what the pods say of it.

rolling.py replaces the pods, and in_place.py changes them while they run. Both are a `Delivery`.
"""

from typing import Protocol

from nginx_installer.engines.templates.workload import Lineup, Workload
from nginx_installer.kube.kinds import Object
from nginx_installer.reconcile.confirmations import Confirmations
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.delivery import in_place, rolling
from nginx_installer.reconcile.templated.delivery.model import Live, Plan
from nginx_installer.spec.site import Site


class Delivery(Protocol):
    def lineup_of(self, resource: Resource, deployment: Object) -> Lineup | None:
        """Returns what the Deployment's pods are to have, or None if the record of that has been deleted."""

    async def confirmations_of(
        self, resource: Resource, deployment: Object, pods: list[Object]
    ) -> Confirmations | None:
        """Asks the pods whether they have that. None where their being available shows it."""

    def plan(self, site: Site, workload: Workload, live: Live, is_new: bool) -> Plan:
        """Returns the objects that run a workload. `is_new` says that it is not the good revision's."""

    def for_old_pods(self, site: Site, plan: Plan, live: Live) -> list[Object]:
        """Returns those of a plan's objects that its pods still need while another revision goes out."""

    async def follow_up(self, resource: Resource, plan: Plan, live: Live) -> None:
        """Does what the pods need once a plan has been applied."""


def delivery_for(is_in_place: bool) -> Delivery:
    return in_place if is_in_place else rolling
