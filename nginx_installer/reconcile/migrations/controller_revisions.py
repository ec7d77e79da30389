"""Orphans the ControllerRevisions of earlier releases, by replacing each with a copy that has no owner.

Their `data` is JSON with a space in it. Every patch drops that space, and is refused as a change of `data`.
"""

from nginx_installer.kube.kinds import CONTROLLER_REVISION, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store import revision_store

# A part has a second name while it is replaced, so that the operator may die at any write.
_SPARE = ".spare"


async def orphan(resource: Resource, is_asked_for: bool) -> None:
    """Without `is_asked_for`, it only finishes what an earlier pass began."""
    if not dig(resource.body, "status", "rollout", "archived"):
        return
    names = [part["metadata"]["name"] for part in await revision_store.listed(resource)]
    for name in {each.removesuffix(_SPARE) for each in names if is_asked_for or each.endswith(_SPARE)}:
        await _replace(resource, Ref(CONTROLLER_REVISION, resource.ref.namespace, name))


async def _replace(resource: Resource, ref: Ref) -> None:
    api, spare_ref = resource.api, ref._replace(name=ref.name + _SPARE)
    part, spare = await api.get(ref), await api.get(spare_ref)
    if part and revision_store.TIME not in part["metadata"].get("annotations", {}):
        spare = spare or await _copy(resource, part, spare_ref)
        await api.delete(ref, part)
        part = None
    if spare:
        if part is None:
            await _copy(resource, spare, ref)
        await api.delete(spare_ref, spare)


async def _copy(resource: Resource, part: Object, to: Ref) -> Object:
    metadata = {
        "name": to.name,
        "namespace": to.namespace,
        "labels": part["metadata"]["labels"],
        "annotations": {revision_store.TIME: revision_store.time_of(part).isoformat()},
    }
    return await revision_store.create(resource, {**part, "metadata": metadata})
