"""One pass over a Helm release: move it towards the spec, and heal its objects from the stored manifest."""

from nginx_installer.reconcile.release import access
from nginx_installer.reconcile.release.acting import act
from nginx_installer.reconcile.release.deciding import decide
from nginx_installer.reconcile.release.observing import observe
from nginx_installer.reconcile.release.reporting import report
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site


async def run(resource: Resource, site: Site, helm: Helm) -> Outcome:
    await access.refuse_the_operators_namespace(resource)
    observed = await observe(resource, site, helm)  # every read
    step = decide(observed.facts, resource.now)  # pure
    changes = await act(observed, step)  # every write, and the start of Helm
    return report(observed, step, changes)
