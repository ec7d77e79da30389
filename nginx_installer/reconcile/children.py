"""Applies, repairs and deletes a resource's children, and never touches anything else."""

import contextlib
from collections.abc import Collection, Iterable, Iterator

from nginx_installer.kube.api import ApiError
from nginx_installer.kube.cache import slim
from nginx_installer.kube.kinds import SERVICE, Object, Ref
from nginx_installer.kube.objects import dig, is_controlled_by, is_deleting
from nginx_installer.reconcile import applied, repairs, service_addresses
from nginx_installer.reconcile.applied import Applied
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.ownership import ByReference, Ownership, describe_owner, is_of_predecessor
from nginx_installer.reconcile.resource import Gone, Resource
from nginx_installer.spec.causes import NotReady, Reason, refusal

_CONFLICT_RETRIES = 4


class Children:
    def __init__(
        self,
        resource: Resource,
        suspended: bool = False,
        ownership: Ownership | None = None,
        expects_change: bool = False,
    ) -> None:
        """Unless it `expects_change`, a difference in the first pass over a Ready resource is damage."""
        self._resource = resource
        self._suspended = suspended
        self._ownership = ownership or ByReference(resource)
        self._is_settled = resource.resumed_ready and not expects_change
        self._api = self._ownership.api
        self._cache = resource.env.cache
        self._applied = resource.memory.applied

    def get(self, ref: Ref) -> Object | None:
        """Returns the child as last seen."""
        live = self._cache.get(ref)
        return live if live and self._owns(ref, live) else None

    async def apply_each(self, objects: Iterable[Object], autoscaled: Collection[str] = ()) -> Changes:
        """One that can't be applied holds up no other.

        `autoscaled` names, as "Kind name", the workloads whose live replica count stands.
        """
        changes, errors = Changes(), []
        for obj in objects:
            try:
                await self._apply_into(changes, obj, autoscaled)
            except ApiError as error:
                if error.code in (0, 429):
                    raise
                errors.append(error)
        if errors:
            raise errors[0]
        return changes

    async def apply_in_order(self, objects: Iterable[Object], autoscaled: Collection[str] = ()) -> Changes:
        """For objects of which each needs the earlier ones. It stops at the first that can't be applied."""
        changes = Changes()
        for obj in objects:
            if not changes.refused:
                await self._apply_into(changes, obj, autoscaled)
            elif ref := self._resource.env.watched.ref(obj):
                changes.wanted.add(ref)
        return changes

    async def prune(self, keep: Collection[Ref] = ()) -> list[Ref]:
        """Deletes the other children that hold our reference. Returns those that are not yet gone."""
        for ref in self._applied.keys() - keep:
            del self._applied[ref]
            self._resource.memory.streaks.pop(ref, None)
        leaving = []
        for ref in self._cache.labelled(self._resource.ref.namespace, self._resource.child_name):
            live = None if ref in keep else self._cache.get(ref)
            if live is None or not is_controlled_by(live, self._resource.uid):
                continue
            leaving.append(ref)
            if not is_deleting(live) and not self._suspended:
                await self._api.delete(ref, live)
        return leaving

    async def _apply_into(self, changes: Changes, obj: Object, autoscaled: Collection[str]) -> None:
        ref = self._resource.env.watched.ref(obj)
        if ref is None:
            changes.unserved.append(obj)
            return
        changes.wanted.add(ref)
        try:
            with refusal_as_cause(ref):
                changes.live[ref] = await self._apply(ref, self._ownership.mark(obj), str(ref) in autoscaled)
            cause = repairs.undecided(self._resource, ref)
        except NotReady as refused:
            cause = refused.without_traceback()
            if live := self.get(ref):
                changes.live[ref] = live
        if cause:
            changes.refused[ref] = cause

    async def _apply(self, ref: Ref, desired: Object, autoscaled: bool) -> Object:
        live = self._cache.get(ref)
        desired_digest = applied.desired_digest(desired, autoscaled)
        scales = self._resource.memory.scales
        if autoscaled and live:
            scales[str(ref)] = dig(live, "spec", "replicas")
        if live and self._is_as_applied(ref, self._state(desired_digest, live)):
            return live
        last = self._applied.get(ref)
        if live is None and last is None and self._ownership.creates_unseen:
            live = await self._read(ref)
        is_repair = last.desired == desired_digest if last else self._is_settled
        if is_repair and not self._suspended:
            await repairs.throttle_repair(self._resource, ref)
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            try:
                scale = dig(live, "spec", "replicas", default=scales.get(str(ref))) if autoscaled else None
                written = await self._apply_over(ref, at_scale(desired, scale), live)
                break
            except ApiError as error:
                if not retries_left or error.code != 409:
                    raise
            live = await self._read(ref)
        if is_repair:
            repairs.report(self._resource, ref, live, written)
        self._applied[ref] = self._state(desired_digest, written)
        return written

    def _is_as_applied(self, ref: Ref, state: Applied) -> bool:
        """Whether neither the child nor its desired state has changed since any operator last applied it."""
        if ref not in self._applied and state.fingerprint in applied.recorded(self._resource.body):
            self._applied[ref] = state
        return self._applied.get(ref) == state

    async def _read(self, ref: Ref) -> Object | None:
        live = await self._api.get(ref)
        return live and slim(live)

    def _owns(self, ref: Ref, live: Object) -> bool:
        applied_by_us = ref in self._applied and self._applied[ref].uid == live["metadata"]["uid"]
        return self._ownership.owns(live, applied_by_us)

    async def _apply_over(self, ref: Ref, desired: Object, live: Object | None) -> Object:
        if live and not self._owns(ref, live):
            if is_of_predecessor(live, self._resource):
                why = "belongs to an earlier resource of this name, and Kubernetes is about to collect it"
                raise NotReady(Reason.PROGRESSING, f"{ref} {why}")
            advice = "Delete it, or give this resource another name."
            raise NotReady(Reason.NAME_TAKEN, f"{ref} already exists and {describe_owner(live)}. {advice}")
        if live and is_deleting(live):
            raise NotReady(Reason.PROGRESSING, f"{ref} is being deleted, and comes back once it is gone")
        # A chart may use another version of a kind than the one that is watched.
        target = ref._replace(kind=ref.kind._replace(api_version=desired["apiVersion"]))
        if self._suspended:
            await self._verify(target, desired, live if target == ref else await self._read(target))
            return live or desired
        written = await self._write(target, desired, live)
        if target != ref:
            written = await self._api.get(ref) or written
        self._cache.put(ref.kind, written, notify=False)
        return slim(written)

    async def _write(self, ref: Ref, desired: Object, live: Object | None) -> Object:
        before = (
            service_addresses.recorded(self._resource.body).get(ref.name) if ref.kind == SERVICE else None
        )
        if before is None:
            return await self._ownership.write(ref, desired, live)
        return await service_addresses.write_as_before(
            lambda service: self._ownership.write(ref, service, live), desired, live, before
        )

    async def _verify(self, ref: Ref, desired: Object, live: Object | None) -> None:
        if live is None:
            raise NotReady(Reason.SUSPENDED, f"{ref} is missing, and spec.suspend is true")
        would_be = await self._api.apply(ref, desired, live, self._ownership.manager, dry_run=True)
        if fields := repairs.differences(live, slim(would_be)):
            raise NotReady(Reason.SUSPENDED, f"{ref} differs in {fields}, and spec.suspend is true")

    def _state(self, desired_digest: str, live: Object) -> Applied:
        return Applied.from_live(desired_digest, live, self._suspended)


@contextlib.contextmanager
def refusal_as_cause(ref: Ref) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.namespace_is_going:
            raise Gone from None
        if error.refused:
            raise refusal(str(ref), error.message) from None
        raise


def at_scale(desired: Object, replicas: int | None) -> Object:
    if replicas is None or "replicas" not in desired.get("spec", {}):
        return desired
    return {**desired, "spec": {**desired["spec"], "replicas": replicas}}
