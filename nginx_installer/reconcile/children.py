"""Applies, repairs and deletes a resource's children, and never touches anything else."""

from collections.abc import Collection, Iterable

from nginx_installer.kube import kinds
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.cache import slim
from nginx_installer.kube.enforce import enforce
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.kube.objects import (
    changed_paths,
    controller,
    dig,
    digest,
    essence,
    installer_label,
    is_deleting,
)
from nginx_installer.reconcile.memory import Applied
from nginx_installer.reconcile.resource import Gone, Resource
from nginx_installer.spec.causes import NotReady, Reason, refusal
from nginx_installer.spec.names import FIELD_MANAGER

_CONFLICT_RETRIES = 4


def ref_of(obj: Object) -> Ref:
    return Ref.of(kinds.BY_NAME[obj["kind"]], obj)


class Children:
    def __init__(self, resource: Resource, suspended: bool = False) -> None:
        self.resource = resource
        self.api = resource.api
        self.cache = resource.cache
        self.suspended = suspended
        self.causes: list[NotReady] = []
        self._applied = resource.memory.applied

    async def apply_each(self, objects: Iterable[Object]) -> list[Object]:
        """Returns the live children. One that can't be applied adds a cause, and holds up no other."""
        live = []
        for obj in objects:
            try:
                live.append(await self.apply(obj))
            except NotReady as cause:
                self.causes.append(cause)
                known = self.cache.get(ref_of(obj))
                if known and self._owns(ref_of(obj), known):
                    live.append(known)
        return live

    async def apply(self, desired: Object) -> Object:
        ref = ref_of(desired)
        owner = {**self.resource.identity, "controller": True, "blockOwnerDeletion": True}
        desired = {**desired, "metadata": {**desired["metadata"], "ownerReferences": [owner]}}
        live = self.cache.get(ref)
        if live and self._applied.get(ref) == _state(desired, live):
            return live
        found = live
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            try:
                written = await self._apply_over(ref, desired, live)
                break
            except ApiError as error:
                if "because it is being terminated" in error.message:
                    raise Gone from None
                if error.refused:
                    raise refusal(str(ref), error.message) from None
                if error.code != 409 or not retries_left:
                    raise
            live = await self._read(ref)
            # The repair is told against the first sight of the damage, which a retry may have half mended.
            found = live and (found or live)
        self._report_repair(ref, desired, found, written)
        self._applied[ref] = _state(desired, written)
        return written

    async def prune(self, keep: Collection[Ref] = ()) -> list[Ref]:
        """Deletes the children that hold our reference and aren't kept. Returns those not yet gone."""
        for ref in self._applied.keys() - keep:
            del self._applied[ref]
        leaving = []
        for ref in self.cache.labelled(self.resource.ref.namespace, self.resource.child_name):
            live = None if ref in keep else self.cache.get(ref)
            if live is None or not self._holds_our_reference(live):
                continue
            leaving.append(ref)
            if not is_deleting(live) and not self.suspended:
                # In the foreground, a Deployment stays until its pods are gone.
                await self.api.delete(
                    ref, live, "Foreground" if ref.kind == kinds.DEPLOYMENT else "Background"
                )
        return leaving

    async def _read(self, ref: Ref) -> Object | None:
        live = await self.api.get(ref)
        return live and slim(live)

    def _holds_our_reference(self, live: Object) -> bool:
        return bool(dig(controller(live), "uid") == self.resource.uid)

    def _owns(self, ref: Ref, live: Object) -> bool:
        if controller(live):
            return self._holds_our_reference(live)
        applied_by_us = ref in self._applied and self._applied[ref].uid == live["metadata"]["uid"]
        return applied_by_us or installer_label(live) == self.resource.child_name

    async def _apply_over(self, ref: Ref, desired: Object, live: Object | None) -> Object:
        if live and not self._owns(ref, live):
            owner = controller(live)
            whose = f"belongs to {owner['kind']} {owner['name']}" if owner else "is not ours"
            advice = "Delete it, or give this resource another name."
            raise NotReady(Reason.NAME_TAKEN, f"{ref} already exists and {whose}. {advice}")
        if live and is_deleting(live):
            raise NotReady(Reason.PROGRESSING, f"{ref} is being deleted, and comes back once it is gone")
        if self.suspended:
            return await self._verify(ref, desired, live)
        if live is None or not self._holds_our_reference(live):
            await self.resource.confirm_alive()

        written = await enforce(self.api, ref, desired, live, FIELD_MANAGER)
        self.cache.put(ref.kind, written, notify=False)
        return slim(written)

    async def _verify(self, ref: Ref, desired: Object, live: Object | None) -> Object:
        if live is None:
            raise NotReady(Reason.SUSPENDED, f"{ref} is missing, and spec.suspend is true")
        would_be = slim(await self.api.apply(ref, desired, live, dry_run=True))
        if fields := _differences(live, would_be):
            raise NotReady(Reason.SUSPENDED, f"{ref} differs in {fields}, and spec.suspend is true")
        return live

    def _report_repair(self, ref: Ref, desired: Object, before: Object | None, after: Object) -> None:
        last = self._applied.get(ref)
        wanted_before = last.desired == digest(desired) if last else self.resource.was_ready
        if not wanted_before:
            return
        if before is None:
            self.resource.record("Repaired", f"Recreated {ref}", warning=True)
        elif fields := _differences(before, after):
            self.resource.record("Repaired", f"Restored {fields} of {ref}", warning=True)


def _state(desired: Object, live: Object) -> Applied:
    return Applied(live["metadata"]["uid"], digest(desired), digest(essence(live)))


def _differences(before: Object, after: Object) -> str:
    paths = list(changed_paths(essence(before), essence(after)))
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
