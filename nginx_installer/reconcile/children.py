"""Applies, repairs and deletes a resource's children, and never touches anything else."""

import asyncio
import contextlib
from collections.abc import Collection, Iterable, Iterator

from nginx_installer.kube.api import ApiError
from nginx_installer.kube.cache import slim
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.kube.objects import dig, digest, essence, is_deleting
from nginx_installer.reconcile import repairs
from nginx_installer.reconcile.memory import Applied
from nginx_installer.reconcile.ownership import (
    ByReference,
    Ownership,
    describe_owner,
    holds_reference,
    is_of_predecessor,
)
from nginx_installer.reconcile.resource import Gone, Resource
from nginx_installer.spec.causes import NotReady, Reason, refusal

_CONFLICT_RETRIES = 4
_RELEASE_SECONDS = 0.1


class Children:
    def __init__(
        self, resource: Resource, suspended: bool = False, ownership: Ownership | None = None
    ) -> None:
        self.causes: list[NotReady] = []
        # Every child that this pass asked for.
        self.wanted: set[Ref] = set()
        # Those of a kind that the cluster does not serve.
        self.unserved: list[Object] = []
        self._resource = resource
        self._suspended = suspended
        self._ownership = ownership or ByReference(resource)
        self._api = self._ownership.api
        self._cache = resource.env.cache
        self._applied = resource.memory.applied

    def get(self, ref: Ref) -> Object | None:
        """The child as last seen."""
        live = self._cache.get(ref)
        return live if live and self._owns(ref, live) else None

    async def apply_each(self, objects: Iterable[Object], autoscaled: Collection[str] = ()) -> list[Object]:
        """Returns the live children. One that can't be applied adds a cause, and holds up no other.

        `autoscaled` names, as "Kind name", the workloads whose live replica count stands.
        """
        live: list[Object] = []
        errors = []
        for obj in objects:
            ref = self._resource.env.watched.ref(obj)
            if ref is None:
                self.unserved.append(obj)
                continue
            self.wanted.add(ref)
            try:
                with _refusal_as_cause(ref):
                    live.append(await self._apply(ref, self._ownership.mark(obj), str(ref) in autoscaled))
            except NotReady as cause:
                self.causes.append(cause)
                live += filter(None, [self.get(ref)])
            except ApiError as error:
                if error.code in (0, 429):
                    raise
                errors.append(error)
        if errors:
            raise errors[0]
        return live

    async def prune(self, keep: Collection[Ref] = ()) -> list[Ref]:
        """Deletes the children that hold our reference and weren't asked for. Returns those not yet gone."""
        keep = {*keep, *self.wanted}
        for ref in self._applied.keys() - keep:
            del self._applied[ref]
            self._resource.memory.streaks.pop(ref, None)
        leaving = []
        for ref in self._cache.labelled(self._resource.ref.namespace, self._resource.child_name):
            live = None if ref in keep else self._cache.get(ref)
            if live is None or not holds_reference(live, self._resource):
                continue
            leaving.append(ref)
            if not is_deleting(live) and not self._suspended:
                await self._api.delete(ref, live)
        return leaving

    async def _apply(self, ref: Ref, desired: Object, autoscaled: bool) -> Object:
        live = self._cache.get(ref)
        wish = digest([desired, autoscaled])
        scales = self._resource.memory.scales
        if autoscaled and live:
            scales[str(ref)] = dig(live, "spec", "replicas")
        if live and self._applied.get(ref) == self._state(wish, live):
            self.causes += filter(None, [repairs.undecided(self._resource, ref)])
            return live
        last = self._applied.get(ref)
        if live is None and last is None and self._ownership.creates_unseen:
            live = await self._read(ref)
        is_repair = last.desired == wish if last else self._resource.resumed_ready
        if is_repair and not self._suspended:
            await repairs.check_turn(self._resource, ref)
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            try:
                scale = dig(live, "spec", "replicas", default=scales.get(str(ref))) if autoscaled else None
                written = await self._apply_over(ref, at_scale(desired, scale), live)
                break
            except ApiError as error:
                # The API server frees a Service's ports and address only after it has reported the deletion.
                is_early = is_repair and live is None and "is already allocated" in error.message
                if not retries_left or not (is_early or error.code == 409):
                    raise
                if is_early:
                    await asyncio.sleep(_RELEASE_SECONDS)
            live = await self._read(ref)
        if is_repair:
            repairs.report(self._resource, ref, live, written)
            self.causes += filter(None, [repairs.undecided(self._resource, ref)])
        self._applied[ref] = self._state(wish, written)
        return written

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
        written = await self._ownership.write(target, desired, live)
        if target != ref:
            written = await self._api.get(ref) or written
        self._cache.put(ref.kind, written, notify=False)
        return slim(written)

    async def _verify(self, ref: Ref, desired: Object, live: Object | None) -> None:
        if live is None:
            raise NotReady(Reason.SUSPENDED, f"{ref} is missing, and spec.suspend is true")
        would_be = await self._api.apply(ref, desired, live, self._ownership.manager, dry_run=True)
        if fields := repairs.differences(live, slim(would_be)):
            raise NotReady(Reason.SUSPENDED, f"{ref} differs in {fields}, and spec.suspend is true")

    def _state(self, wish: str, live: Object) -> Applied:
        return Applied(live["metadata"]["uid"], wish, digest(essence(live)), self._suspended)


@contextlib.contextmanager
def _refusal_as_cause(ref: Ref) -> Iterator[None]:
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
