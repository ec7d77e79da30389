"""Restores a release's objects that no watch covers: other kinds, and those outside its namespace."""

from collections.abc import Collection
from typing import Any

from nginx_installer.kube import discovery
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.cache import slim
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.kube.objects import dig, is_deleting, kind_and_name
from nginx_installer.reconcile import repairs
from nginx_installer.reconcile.children import at_scale
from nginx_installer.reconcile.ownership import ByRelease, describe_owner, marked_as_part_of
from nginx_installer.reconcile.release.history import Release
from nginx_installer.spec.causes import NotReady, Reason


def removes_itself(obj: Object) -> bool:
    """Such a Job would run for ever if it were restored."""
    return obj["kind"] == "Job" and dig(obj, "spec", "ttlSecondsAfterFinished") is not None


async def restore(release: Release, objects: list[Object], autoscaled: Collection[str]) -> NotReady | None:
    """Returns what could not be restored. One such object holds up no other."""
    problems = []
    for obj in (each for each in objects if not removes_itself(each)):
        subject = kind_and_name(obj)
        try:
            problem = await _restore_one(release, obj, subject in autoscaled)
        except ApiError as error:
            if error.code in (0, 429):
                raise
            problem = error.message
        problems += [f"{subject}: {problem}"] if problem else []
    return NotReady(Reason.NOT_RESTORED, ". ".join(problems)) if problems else None


async def _restore_one(release: Release, obj: Object, is_autoscaled: bool) -> str:
    """Returns why the object is left as it is, or nothing."""
    resource, site = release.resource, release.site
    kind = await discovery.in_version(resource.api, obj["apiVersion"], obj["kind"])
    if kind is None:
        return f"the cluster does not serve it in {obj['apiVersion']}"
    ref = Ref.for_object(kind, obj)
    live = await release.api.get(ref)
    if live and is_deleting(live):
        return "it is being deleted"
    if live and not release.made(live):
        return f"an object of this name {describe_owner(live)}"
    desired = at_scale(
        _with_placeholders_filled(obj, live), dig(live, "spec", "replicas") if is_autoscaled else None
    )
    desired = marked_as_part_of(desired, release.name, site.name, site.namespace)
    owner, restored = ByRelease(release.api, release.name, site.name), resource.memory.restored_fields
    if live and ref in restored:
        would_be = await release.api.apply(ref, desired, live, owner.manager, dry_run=True)
        if repairs.differences(slim(live), slim(would_be)) == restored[ref]:
            # The change came back after the last sweep, so it is a controller's and not an accident.
            return ""
    written = await owner.write(ref, desired, live)
    repairs.report(resource, ref, live and slim(live), slim(written))
    restored.pop(ref, None)
    if live and (fields := repairs.differences(slim(live), slim(written))):
        restored[ref] = fields
    return ""


def _with_placeholders_filled(desired: Any, live: Any) -> Any:
    """Takes the live value wherever `desired` is empty or a CA, which a hook or a controller fills in."""
    if isinstance(desired, list) and isinstance(live, list) and desired:
        by_name = {str(dig(item, "name")): item for item in live if dig(item, "name")}
        return [_with_placeholders_filled(item, by_name.get(str(dig(item, "name")))) for item in desired]
    if isinstance(desired, dict) and isinstance(live, dict):
        return {
            key: live[key]
            if key == "caBundle" and live.get(key)
            else _with_placeholders_filled(value, live.get(key))
            for key, value in desired.items()
        }
    return live if desired in ("", []) and live else desired
