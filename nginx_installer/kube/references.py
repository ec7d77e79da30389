"""The objects that resources refer to. Each is fetched once, and again when it changes."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Kind, Object, Ref

Data = dict[str, bytes]
# Gives the data of an object in the resource's namespace, or None if there is none.
Reader = Callable[[Kind, str], Awaitable[Data | None]]


def data_of(obj: Object) -> Data:
    """For a Service, the numbers of its named ports."""
    if obj["kind"] == "Service":
        return _named_ports(obj["spec"])
    text, encoded = ("stringData", "data") if obj["kind"] == "Secret" else ("data", "binaryData")
    return {
        **{key: _from_base64(value or "") for key, value in (obj.get(encoded) or {}).items()},
        **{key: (value or "").encode() for key, value in (obj.get(text) or {}).items()},
    }


def _from_base64(text: str) -> bytes:
    """As strict as the API server, since a user's file comes here too."""
    return base64.b64decode(text.replace("\r", "").replace("\n", ""), validate=True)


def _named_ports(spec: Object) -> Data:
    # The name of a headless Service resolves to its pods.
    fields = ("targetPort", "port") if spec.get("clusterIP") == "None" else ("port",)
    return {
        port["name"]: str(next(port[field] for field in fields if isinstance(port.get(field), int))).encode()
        for port in spec.get("ports", [])
        if "name" in port
    }


@dataclass
class _Entry:
    users: set[Ref] = field(default_factory=set)
    fetched: bool = False
    data: Data | None = None


class References:
    def __init__(self, api: Api, wake: Callable[[Ref], None]) -> None:
        self._api = api
        self._wake = wake
        self._entries: dict[Ref, _Entry] = {}

    async def read(self, ref: Ref, user: Ref) -> Data | None:
        """None if there is no such object. The user is woken when that, or the data, may have changed."""
        entry = self._entries.setdefault(ref, _Entry())
        entry.users.add(user)
        if not entry.fetched:
            obj = await self._api.get(ref)
            entry.fetched, entry.data = True, data_of(obj) if obj else None
        return entry.data

    def release(self, ref: Ref, user: Ref) -> None:
        if entry := self._entries.get(ref):
            entry.users.discard(user)
            if not entry.users:
                del self._entries[ref]

    def changed(self, kind: Kind, deleted: bool, obj: Object) -> None:
        self._forget(Ref.of(kind, obj))

    async def catch_up(self, kind: Kind, namespace: str | None) -> None:
        for ref in [ref for ref in self._entries if ref.kind == kind and namespace in (None, ref.namespace)]:
            self._forget(ref)

    def _forget(self, ref: Ref) -> None:
        # A fetch in flight lands in the entry that is dropped here, and so can't be taken for new.
        if entry := self._entries.pop(ref, None):
            for user in entry.users:
                self._wake(user)
