"""Leaves a site running when its resource goes with the CRD. Nobody has asked for the site to go then."""

import asyncio

from nginx_installer.kube import discovery
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.discovery import CrdState
from nginx_installer.kube.kinds import CONFIG_MAP, CONTROLLER_REVISION, CRD, INSTALLER, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store import revision_store
from nginx_installer.spec.names import PUBLISHED_FOR_LABEL

# Discovery learns of the deletion in the same moment as the resources are deleted.
_SECONDS_FOR_DISCOVERY = 2


async def is_crd_being_deleted(api: Api) -> bool:
    its_name = f"metadata.name={INSTALLER.plural}.{INSTALLER.group}"
    try:
        return any(
            [is_deleting(each) async for each in api.each(CRD, None, fields=its_name, metadata_only=True)]
        )
    except ApiError as error:
        if error.code != 403:
            raise
    # No Role grants the right to a CRD.
    await asyncio.sleep(_SECONDS_FOR_DISCOVERY)
    return await discovery.crd_state(api, INSTALLER) is not CrdState.INSTALLED


async def orphan_children(resource: Resource) -> None:
    """Does what the garbage collector does for `--cascade=orphan`, which it is too late to ask for."""
    cache = resource.env.cache
    for ref in cache.labelled(resource.ref.namespace, resource.child_name):
        await _orphan(resource, ref, cache.get(ref))
    for part in await revision_store.listed(resource):
        await _orphan(resource, Ref.for_object(CONTROLLER_REVISION, part), part)
    of_publish = f"{PUBLISHED_FOR_LABEL}={resource.child_name}"
    async for each in resource.api.each(CONFIG_MAP, resource.ref.namespace, of_publish, metadata_only=True):
        await _orphan(resource, Ref.for_object(CONFIG_MAP, each), each)


async def _orphan(resource: Resource, ref: Ref, child: Object | None) -> None:
    owners = dig(child, "metadata", "ownerReferences", default=[])
    others = [each for each in owners if each["uid"] != resource.uid]
    if child and others != owners:
        await resource.api.merge(ref, {"metadata": {"ownerReferences": others}}, over=child)
