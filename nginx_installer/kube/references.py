"""The objects that resources refer to. Each is fetched once, and again when it changes."""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from nginx_installer.kube import service_ports
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Kind, Object, Ref
from nginx_installer.kube.objects import digest

Data = dict[str, bytes]
# In a set of keys, this stands for the whole object. No key has a star.
ALL_KEYS = "*"


class Reader(Protocol):
    async def __call__(self, kind: Kind, name: str, digested: frozenset[str] | None = None, /) -> Data | None:
        """Returns the data of an object in the resource's namespace, or None if there is no such object.

        With `digested`, it returns only a digest for each of those keys.
        """


def digests_of(data: Data | None, keys: Iterable[str]) -> Data | None:
    if data is None:
        return None
    parts: dict[str, object] = {**data, ALL_KEYS: data}
    return {key: digest(parts[key]).encode() for key in keys if key in parts}


def data_of(obj: Object) -> Data:
    """For a Service, the numbers of its ports."""
    if obj["kind"] == "Service":
        return service_ports.numbers(obj["spec"])
    text, encoded = ("stringData", "data") if obj["kind"] == "Secret" else ("data", "binaryData")
    return {
        **{key: _from_base64(value or "") for key, value in (obj.get(encoded) or {}).items()},
        **{key: (value or "").encode() for key, value in (obj.get(text) or {}).items()},
    }


def _from_base64(text: str) -> bytes:
    """As strict as the API server, since a user's file comes here too."""
    return base64.b64decode(text.replace("\r", "").replace("\n", ""), validate=True)


async def _fetch(api: Api, ref: Ref) -> tuple[Data | None, bool]:
    """Returns an object's data, or None, and whether that may change while the object does not."""
    obj = await api.get(ref)
    if obj and obj["kind"] == "Service":
        depends_on_pods = await service_ports.look_up_target_names(api, obj)
        return data_of(obj), depends_on_pods
    return (data_of(obj) if obj else None), False


@dataclass
class _Entry:
    users: set[Ref] = field(default_factory=set)
    # By the keys that were digested, with None for the data itself. What nobody asked for is not kept.
    views: dict[frozenset[str] | None, Data | None] = field(default_factory=dict)
    needs_polling: bool = False


class References:
    def __init__(self, api: Api, wake: Callable[[Ref], None]) -> None:
        self._api = api
        self._wake = wake
        self._entries: dict[Ref, _Entry] = {}
        # Objects that stand in for the cluster's, as those of a file do in `diff`.
        self.stand_ins: Mapping[Ref, Data] = {}

    async def read(self, ref: Ref, user: Ref, digested: frozenset[str] | None = None) -> Data | None:
        """Does what a `Reader` does. The user is woken when the answer may have changed."""
        entry = self._entries.setdefault(ref, _Entry())
        entry.users.add(user)
        if digested not in entry.views or entry.needs_polling:
            data = self.stand_ins.get(ref)
            if data is None:
                data, entry.needs_polling = await _fetch(self._api, ref)
            entry.views[digested] = data if digested is None else digests_of(data, digested)
        return entry.views[digested]

    def needs_polling(self, ref: Ref) -> bool:
        """Whether its data may change with no event to tell of it, so that it has to be read again."""
        return ref in self._entries and self._entries[ref].needs_polling

    def release(self, ref: Ref, user: Ref) -> None:
        if entry := self._entries.get(ref):
            entry.users.discard(user)
            if not entry.users:
                del self._entries[ref]

    def changed(self, kind: Kind, deleted: bool, obj: Object) -> None:
        self._forget(Ref.for_object(kind, obj))

    async def catch_up(self, kind: Kind, namespace: str | None) -> None:
        for ref in [ref for ref in self._entries if ref.kind == kind and namespace in (None, ref.namespace)]:
            self._forget(ref)

    def _forget(self, ref: Ref) -> None:
        # A fetch in flight lands in the entry that is dropped here, and so can't be taken for new.
        if entry := self._entries.pop(ref, None):
            for user in entry.users:
                self._wake(user)
