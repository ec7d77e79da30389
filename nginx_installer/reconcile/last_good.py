"""Keeps the last revision that was fully rolled out, so that it outlives its own objects."""

import logging
import zlib

import msgspec

from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.revision import ANNOTATION, Revision
from nginx_installer.kube.kinds import SECRET, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.site import Site

log = logging.getLogger(__name__)

# A revision holds up to three objects' worth of data.
_PART_BYTES = 900_000
_MAX_PARTS = 8


class LastGood:
    def __init__(self, resource: Resource, site: Site) -> None:
        self._resource = resource
        self._memory = resource.memory
        self._site = site

    @property
    def id(self) -> str | None:
        return self._memory.saved.id if self._memory.saved else None

    def revision(self) -> Revision | None:
        return Revision.unpack(self._memory.saved.packed) if self._memory.saved else None

    def save(self, revision: Revision) -> None:
        if self.id != revision.id:
            self._memory.saved = Saved(revision.id, revision.pack())

    async def recall(self, desired: Revision | None) -> None:
        """After a restart. Nothing needs to be read if the spec has not moved on."""
        head = None if self._memory.saved else self._resource.env.cache.get(self._ref(None, 0))
        stored = dig(head, "metadata", "annotations", ANNOTATION)
        if desired and desired.id == stored:
            self.save(desired)
        elif stored:
            await self._read(stored)

    def objects(self) -> list[Object]:
        """Secrets, since a revision has key material. The first part goes last: it names the others."""
        if not (saved := self._memory.saved):
            return []
        parts = []
        for number, start in enumerate(range(0, len(saved.packed), _PART_BYTES)):
            data = {"revision": saved.packed[start : start + _PART_BYTES]}
            parts.append(
                revisions.secret(self._site, self._ref(saved.id, number).name, data, immutable=False)
            )
        parts[0]["metadata"]["annotations"] = {ANNOTATION: saved.id}
        return parts[::-1]

    def _ref(self, revision: str | None, part: int) -> Ref:
        name = f"{self._site.name}.last-good" + (f".{revision}.{part}" if part else "")
        return Ref(SECRET, self._site.namespace, name)

    async def _read(self, stored: str) -> None:
        packed = b""
        for number in range(_MAX_PARTS):
            part = await self._resource.api.get(self._ref(stored, number))
            packed += (more := data_of(part).get("revision", b"") if part else b"")
            if len(more) < _PART_BYTES:
                break
        try:
            found = Revision.unpack(packed)
        except (zlib.error, msgspec.DecodeError):
            found = None
        if found and Revision.of(found.template, found.config, found.content, found.secrets).id == stored:
            self._memory.saved = Saved(stored, packed)
        else:
            log.warning("The stored revision %s is damaged, so there is none to fall back on", stored)
