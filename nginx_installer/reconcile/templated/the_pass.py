"""One pass over a site that is made from the templates."""

from nginx_installer.reconcile.credentials.delivering import deliver
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.reconcile.templated.acting import act
from nginx_installer.reconcile.templated.deciding import decide
from nginx_installer.reconcile.templated.observing import observe
from nginx_installer.reconcile.templated.reporting import report
from nginx_installer.spec.site import parse


async def run(resource: Resource) -> Outcome:
    # First, so that nothing that is slow or wrong about the spec holds up a revoked password.
    restart_for = await deliver(resource)
    site = parse(resource.body, resource.env.user_ids_assigned)
    observed = await observe(resource, site, restart_for)  # only reads
    decision = decide(observed.facts, resource.now)  # pure
    acted = await act(resource, observed, decision)  # writes
    return report(resource, observed, decision, acted)
