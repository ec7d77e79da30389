"""The pass for a site that is made from the templates."""

from nginx_installer.engines import templates
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.site import Site


async def converge(resource: Resource, site: Site) -> Outcome:
    children = Children(resource, site.spec.suspend)
    desired = templates.render(site)
    live = await children.apply_each(desired)
    cause = children.causes[0] if children.causes else await rollout.diagnose_all(resource.api, live)
    if cause is None:
        # Until now, pods of the previous revision still needed its ConfigMap.
        await children.prune()
    return Outcome(cause, live, {"configMapName": desired[0]["metadata"]["name"]})
