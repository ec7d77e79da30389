"""Creates a snapshot's objects with the rights of `edit`, and never changes one that exists."""

from nginx_installer.engines.backup import index
from nginx_installer.engines.backup.rebuilding import RESTORED_BY
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import CLAIM, INSTALLER, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile.children import refusal_as_cause
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import parse

_KINDS = index.KINDS | {INSTALLER.name: INSTALLER}
_MOST_NAMED = 20


async def missing_among(
    api: Api, objects: list[Object], restore_uid: str, loads_dumps: bool = False
) -> list[Object]:
    """Returns those that have to be created. Raises if any is in the way, or would be refused."""
    missing, in_the_way = [], []
    has_claims = any(obj["kind"] == CLAIM.name for obj in objects)
    for obj in objects:
        ref = _ref(obj)
        with refusal_as_cause(ref):
            live = await api.get(ref)
        if live is None:
            missing.append(obj)
        elif problem := clash(obj, live, restore_uid, has_claims, loads_dumps):
            in_the_way.append(f"{ref} {problem}")
    if in_the_way:
        advice = "Delete what is in the way, or restore under another name or into another namespace."
        raise NotReady(Reason.NAME_TAKEN, f"{'; '.join(in_the_way[:_MOST_NAMED])}. {advice}")
    for obj in missing:
        with refusal_as_cause(_ref(obj)):
            await api.try_out(_ref(obj), obj, None)
    return missing


async def create(api: Api, obj: Object) -> None:
    with refusal_as_cause(_ref(obj)):
        await api.create(_ref(obj).kind, obj)


def clash(desired: Object, live: Object, restore_uid: str, has_claims: bool, loads_dumps: bool) -> str:
    """Says why an existing object can't stand for the saved one. Empty if it can."""
    if is_deleting(live) and live["kind"] == CLAIM.name:
        return "is being deleted, which waits for every pod that names it, also a finished one"
    if is_deleting(live):
        return "is being deleted"
    restored_by = dig(live, "metadata", "annotations", RESTORED_BY)
    if restored_by == restore_uid:
        return ""
    if live["kind"] == CLAIM.name:
        return "exists, and files go only to new claims"
    if live["kind"] == INSTALLER.name and has_claims:
        return "exists, and would use its claims before they have their files"
    if live["kind"] == INSTALLER.name and restored_by and loads_dumps:
        # A GitOps tool creates a deleted restore again, over a database that has moved on.
        return f"came from an earlier restore, and gets dumps again only without its annotation {RESTORED_BY}"
    if live["kind"] == INSTALLER.name:
        # As parsed, since an API server of another day may have filled in more defaults.
        is_same = parse(desired).spec == parse(live).spec
    else:
        is_same = data_of(desired) == data_of(live) and desired.get("type") == live.get("type")
    return "" if is_same else "exists and differs from the snapshot's"


def _ref(obj: Object) -> Ref:
    return Ref.for_object(_KINDS[obj["kind"]], obj)
