"""What a pass does for an NginxInstaller."""

import logging

from nginx_installer import metrics
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile import orphaning, previews
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.migrations import controller_revisions
from nginx_installer.reconcile.reconciler import Work
from nginx_installer.reconcile.release import removing
from nginx_installer.reconcile.release import the_pass as release
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.reconcile.templated import the_pass as templated
from nginx_installer.reconcile.templated.store import revision_store
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import FINALIZER
from nginx_installer.spec.site import parse

log = logging.getLogger(__name__)


async def _converge(resource: Resource) -> Outcome:
    await resource.add_finalizer()
    if dig(resource.body, "spec", "helm") is None:
        await resource.read_ahead()
        return await templated.run(resource)
    site = parse(resource.body, resource.env.user_ids_assigned)
    assert site.spec.helm
    return await release.run(resource, site, site.spec.helm)


async def _finalize(resource: Resource) -> Outcome | None:
    if FINALIZER not in resource.finalizers:
        return None
    stays = not previews.is_of_a_preview(resource.body) and await orphaning.is_crd_being_deleted(resource.api)
    await controller_revisions.orphan(resource, is_asked_for=stays or "orphan" in resource.finalizers)
    # Only the children tell an orphaning delete from another, once their references are stripped.
    if "orphan" in resource.finalizers:
        raise NotReady(Reason.DELETING, "Waiting for Kubernetes to orphan the children")
    if stays:
        await orphaning.orphan_children(resource)
    if dig(resource.body, "spec", "helm") is not None and (site := parse(resource.body)).spec.helm:
        await removing.remove(resource, site, site.spec.helm, keeps_the_release=stays)
    if not stays:
        await _delete_children(resource)
    await resource.remove_finalizer()
    log.info("Left running, as the CRD is being deleted" if stays else "Cleaned up")
    return None


async def _delete_children(resource: Resource) -> None:
    if leaving := await Children(resource).prune():
        raise NotReady(Reason.DELETING, f"Waiting for {', '.join(map(str, leaving))} to go")
    if dig(resource.body, "status", "rollout", "archived"):
        await revision_store.delete_controlled(resource)


def _publish(resource: Resource) -> None:
    is_ready = condition(resource.body, "Ready")["status"] == "True"
    metrics.set_ready(resource.ref.namespace, resource.ref.name, is_ready)


WORK = Work(_converge, _finalize, _publish, metrics.forget)
