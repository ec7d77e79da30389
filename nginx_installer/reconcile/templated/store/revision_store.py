"""Stores the revisions that can be pinned, or whose assets are kept.

They are ControllerRevisions, Kubernetes' own kind for a history, which stay when a site's workload and its
ConfigMaps and Secrets are deleted. They hold no keys or passwords. No watch covers them, so they take none
of the operator's memory.
"""

import base64
from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from nginx_installer.kube.api import ApiError, any_version_of
from nginx_installer.kube.kinds import CONTROLLER_REVISION, Object, Ref
from nginx_installer.kube.objects import controller, dig, is_controlled_by
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.migrations import old_revisions
from nginx_installer.reconcile.ownership import ByReference
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store import parts
from nginx_installer.spec import names

# In base64, this leaves room under what etcd takes in one write.
_PART_BYTES = 700_000
# An annotation. It is finer than the creationTimestamp, and stays when a part is stored again.
TIME = f"{names.GROUP}/archived-at"


async def read(resource: Resource, revision: str) -> Saved | None:
    """Returns a revision, or None if it is not there whole."""

    async def read_part(number: int) -> bytes:
        part = await resource.api.get(_part(resource, revision, number))
        is_there = part and _is_ours(resource, part)
        return base64.b64decode(dig(part, "data", "packed", default="")) if is_there else b""

    known = resource.memory.archived
    if revision not in known and (saved := await parts.join(revision, _PART_BYTES, read_part)):
        known[revision] = saved
    return known.get(revision)


def forget_all_but(resource: Resource, needed: Collection[str]) -> None:
    """Drops from memory what `read` has fetched."""
    resource.memory.archived = {
        name: each for name, each in resource.memory.archived.items() if name in needed
    }


async def keep_only(resource: Resource, wanted: Collection[str], at_hand: Mapping[str, Saved]) -> set[str]:
    """Stores and deletes until the archive has just these revisions. Returns those that it can't have."""
    present: set[str] = set()
    try:
        present = await _delete_all_but(resource, wanted)
        for revision in set(wanted) & at_hand.keys():
            if _part(resource, revision, 0).name not in present:
                present |= await _store(resource, at_hand[revision], present)
    except ApiError as error:
        # A quota on the history is no reason to hold a change back.
        if not (error.refused or error.code == 409):
            raise
        resource.record("NotArchived", f"A revision can't be kept for a rollback: {error}", warning=True)
    return {revision for revision in wanted if _part(resource, revision, 0).name not in present}


async def delete_controlled(resource: Resource) -> None:
    """Deletes the archive, unless it has been orphaned."""
    for part in filter(controller, await listed(resource)):
        await resource.api.delete(Ref.for_object(CONTROLLER_REVISION, part), part)


async def listed(resource: Resource) -> list[Object]:
    """Returns the metadata of the archive's ControllerRevisions."""
    selector = f"{names.HISTORY_OF_LABEL}={resource.child_name}"
    listing = resource.api.each(CONTROLLER_REVISION, resource.ref.namespace, selector, metadata_only=True)
    return [each async for each in listing if _is_ours(resource, each)]


def revision_in(resource: Resource, part: Object) -> str:
    return str(part["metadata"]["name"]).removeprefix(f"{resource.child_name}.").partition(".")[0]


def time_of(part: Object) -> datetime:
    metadata = part["metadata"]
    return datetime.fromisoformat(dig(metadata, "annotations", TIME, default=metadata["creationTimestamp"]))


async def create(resource: Resource, part: Object) -> Object:
    """By an apply, which stores `data` in the form that a patch leaves unchanged, as Kubernetes demands."""
    typed = {"apiVersion": CONTROLLER_REVISION.api_version, "kind": CONTROLLER_REVISION.name, **part}
    return await resource.api.apply(Ref.for_object(CONTROLLER_REVISION, part), typed, over=None)


async def _delete_all_but(resource: Resource, wanted: Collection[str]) -> set[str]:
    """Returns the names of the parts that stay."""
    staying = set()
    for part in await listed(resource):
        ref = Ref.for_object(CONTROLLER_REVISION, part)
        if revision_in(resource, part) not in wanted:
            await resource.api.delete(ref, any_version_of(part))
            continue
        staying.add(ref.name)
        if not controller(part):
            await resource.confirm_alive(again=True)
            await resource.api.merge(ref, ByReference(resource).mark({"metadata": {}}), part)
    return staying


async def _store(resource: Resource, saved: Saved, present: set[str]) -> set[str]:
    packed = await resource.env.executors.small(old_revisions.without_credentials, saved.packed)
    labels = {
        "app.kubernetes.io/managed-by": names.FIELD_MANAGER,
        names.HISTORY_OF_LABEL: resource.child_name,
    }
    written, stamp = set(), {TIME: datetime.now(UTC).isoformat()}
    for number, piece in parts.split(packed, _PART_BYTES):
        ref = _part(resource, saved.id, number)
        metadata = {"name": ref.name, "namespace": ref.namespace, "labels": labels, "annotations": stamp}
        data = {"packed": base64.b64encode(piece).decode()}
        if ref.name not in present:
            part = {"metadata": metadata, "revision": number, "data": data}
            await create(resource, ByReference(resource).mark(part))
        written.add(ref.name)
    return written


def _part(resource: Resource, revision: str, number: int) -> Ref:
    return Ref(CONTROLLER_REVISION, resource.ref.namespace, f"{resource.child_name}.{revision}.{number}")


def _is_ours(resource: Resource, part: Object) -> bool:
    if controller(part):
        return is_controlled_by(part, resource.uid)
    return bool(dig(part, "metadata", "labels", names.HISTORY_OF_LABEL) == resource.child_name)
