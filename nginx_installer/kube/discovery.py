"""Which kinds the cluster serves, and which of them are watched."""

import asyncio
from collections.abc import Iterable
from enum import Enum, auto

from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import Kind, Object, Ref, api_root


class CrdState(Enum):
    INSTALLED = auto()
    TERMINATING = auto()
    MISSING = auto()


async def crd_state(api: Api, kind: Kind) -> CrdState:
    """Goes by discovery, which anyone may read. A CRD that is being deleted loses the verb `create` there."""
    listing = await api.get_path(api_root(kind.api_version)) or {}
    for found in listing.get("resources", []):
        if found["name"] == kind.plural:
            return CrdState.INSTALLED if "create" in found["verbs"] else CrdState.TERMINATING
    return CrdState.MISSING


async def in_version(api: Api, api_version: str, name: str) -> Kind | None:
    """`name` is the kind or its plural."""
    listing = await api.get_path(api_root(api_version)) or {}
    for found in listing.get("resources", []):
        if "/" not in found["name"] and name in (found["name"], found["kind"]):
            return Kind(api_version, found["kind"], found["name"], found["namespaced"])
    return None


async def by_name(api: Api, qualified_name: str) -> Kind | None:
    """Finds a kind as kubectl names it, such as certificates.cert-manager.io."""
    name, _, group = qualified_name.partition(".")
    listing = (
        (await api.get_path(f"/apis/{group}") or {}) if group else {"versions": [{"groupVersion": "v1"}]}
    )
    for version in listing.get("versions", []):
        if kind := await in_version(api, version["groupVersion"], name):
            return kind
    return None


async def group_versions(api: Api) -> list[str]:
    groups = (await api.get_path("/apis") or {}).get("groups", [])
    return [version["groupVersion"] for group in groups for version in group["versions"]]


class WatchedKinds:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._kinds = {(kind.group, kind.name): kind for kind in kinds}
        self._missed = asyncio.Event()

    def add(self, kind: Kind) -> bool:
        """Whether it is new."""
        is_new = (kind.group, kind.name) not in self._kinds
        self._kinds[kind.group, kind.name] = kind
        return is_new

    def remove(self, kind: Kind) -> bool:
        """Whether it was watched."""
        return self._kinds.pop((kind.group, kind.name), None) is not None

    def ref(self, obj: Object) -> Ref | None:
        kind = self._kinds.get((obj["apiVersion"].rpartition("/")[0], obj["kind"]))
        if kind is None:
            self._missed.set()
            self._missed.clear()
        return Ref.for_object(kind, obj) if kind else None

    async def next_miss(self) -> None:
        """Returns when a pass meets a kind that is not watched, whose CRD is then worth looking for."""
        await self._missed.wait()
