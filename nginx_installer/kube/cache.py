"""The newest known state of the resources and their children.

Watch events, lists and the replies to our own writes all land here, in any order. The
resourceVersion decides which is newest, so a pass always sees its own writes.
"""

import zlib
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import msgspec

from nginx_installer.kube.kinds import Kind, Object, Ref
from nginx_installer.kube.objects import digest, installer_label

# Called with the reference, the object before and the object after.
Listener = Callable[[Ref, Object | None, Object | None], None]


class _Entry(NamedTuple):
    version: int
    # Compressed JSON takes a fraction of the memory of dicts. None remembers a deletion.
    body: bytes | None


def slim(obj: Object) -> Object:
    """What the cache keeps: no field bookkeeping, and digests in place of data."""
    kept = {**obj, "metadata": {k: v for k, v in obj["metadata"].items() if k != "managedFields"}}
    if obj["kind"] in ("ConfigMap", "Secret"):
        for field in obj.keys() & {"data", "binaryData"}:
            kept[field] = {key: digest(value)[:16] for key, value in obj[field].items()}
    return kept


def _pack(obj: Object) -> bytes:
    # Setting up zlib's usual tables would take longer than compressing one object.
    packer = zlib.compressobj(level=1, wbits=12, memLevel=4)
    return packer.compress(msgspec.json.encode(obj)) + packer.flush()


def _unpack(body: bytes) -> Object:
    return msgspec.json.decode(zlib.decompress(body), type=Object)


def _version(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


class Cache:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        # These hear of our own writes too.
        self.indexers: list[Listener] = []
        self._entries: dict[Ref, _Entry] = {}
        self._by_label: dict[tuple[str, str], set[Ref]] = {}

    def __contains__(self, ref: Ref) -> bool:
        return ref in self._entries and self._entries[ref].body is not None

    def get(self, ref: Ref) -> Object | None:
        entry = self._entries.get(ref)
        return _unpack(entry.body) if entry and entry.body else None

    def labelled(self, namespace: str, label: str) -> list[Ref]:
        return sorted(self._by_label.get((namespace, label), ()))

    def put(self, kind: Kind, obj: Object, notify: bool = True) -> None:
        ref = Ref.for_object(kind, obj)
        known = self._entries.get(ref)
        if known is None or known.version < _version(obj):
            self._store(ref, _version(obj), slim(obj), notify)

    def drop(self, kind: Kind, obj: Object) -> None:
        ref = Ref.for_object(kind, obj)
        known = self._entries.get(ref)
        if known is None or known.version <= _version(obj):
            self._store(ref, _version(obj), None, notify=True)

    def forget(self, kind: Kind) -> None:
        """For a kind that is no longer watched."""
        for ref in [ref for ref in self._entries if ref.kind == kind]:
            self._store(ref, 0, None, notify=False)

    async def sweep(self, kind: Kind, namespace: str | None, listing: AsyncIterator[Object]) -> None:
        """Catches up with a fresh list: no event reports what was deleted during a gap in a watch."""
        unseen = {
            ref: entry
            for ref, entry in self._entries.items()
            if ref.kind == kind and namespace in (None, ref.namespace)
        }
        async for obj in listing:
            ref = Ref.for_object(kind, obj)
            known = unseen.pop(ref, None)
            if known and known is self._entries.get(ref) and known.version != _version(obj):
                # The list is newer than the entry, even if a restored etcd lowered the version.
                self._store(ref, _version(obj), slim(obj), notify=True)
            else:
                self.put(kind, obj)
        for ref, known in unseen.items():
            if known is not self._entries.get(ref):
                continue
            if known.body:
                self._store(ref, known.version, None, notify=True)
            else:
                del self._entries[ref]

    def _store(self, ref: Ref, version: int, after: Object | None, notify: bool) -> None:
        before = self.get(ref)
        self._entries[ref] = _Entry(version, _pack(after) if after else None)
        if before and (label := installer_label(before)):
            self._by_label[ref.namespace, label].discard(ref)
            if not self._by_label[ref.namespace, label]:
                del self._by_label[ref.namespace, label]
        if after and (label := installer_label(after)):
            self._by_label.setdefault((ref.namespace, label), set()).add(ref)
        for indexer in self.indexers:
            indexer(ref, before, after)
        if notify and (before or after):
            self._listener(ref, before, after)
