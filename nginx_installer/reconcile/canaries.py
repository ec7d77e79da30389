"""Finds a site's canary. There is more than one only until the pass that deletes the earlier."""

from nginx_installer.engines.templates import canary
from nginx_installer.kube.kinds import DEPLOYMENT, Object
from nginx_installer.kube.objects import is_deleting
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.resource import Resource


def deployments_of(resource: Resource) -> list[Object]:
    labelled = resource.env.cache.labelled(resource.ref.namespace, resource.child_name)
    others = [ref for ref in labelled if ref.kind == DEPLOYMENT and ref.name != resource.child_name]
    found = filter(None, map(Children(resource).get, others))
    return [each for each in found if canary.id_of(each) and not is_deleting(each)]


async def pods_of(resource: Resource) -> list[Object]:
    return [
        pod for each in deployments_of(resource) for pod in await rollout.current_pods(resource.api, each)
    ]
