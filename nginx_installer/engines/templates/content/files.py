"""`content.files` and `content.configMap`: both become the revision's own ConfigMap."""

import hashlib
import unicodedata
from typing import Self

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates.content.source import (
    ABOVE_WEB_ROOT,
    AT_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    Lent,
    PodParts,
    Slot,
    Source,
)
from nginx_installer.engines.templates.inputs import Inputs, check_fits, check_paths
from nginx_installer.engines.templates.placeholders import CONTENT, store_by_number
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.content import Content
from nginx_installer.spec.model.routes import covers
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site


class Files(Source, frozen=True):
    # As in a volume: each file's path, and its key in the revision's `content`.
    items: tuple[Object, ...] = ()

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        return cls() if spec.content.files is not None or spec.content.config_map else None

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        data: Data = {}
        items = store_by_number(_read(site.spec.content, inputs), into=data)
        items += _composed_spellings(items)
        stored, paths = replace(self, items=tuple(items)), [item["path"] for item in items]
        if may_swap:
            return PodParts(
                stored, Preparation.IN_PLACE, [EMPTY_VOLUME], [ABOVE_WEB_ROOT], data=data, paths=paths
            )
        volume = {"name": VOLUME, "configMap": {"name": CONTENT, "items": items}}
        return PodParts(stored, Preparation.AT_START, [volume], [AT_WEB_ROOT], data=data, paths=paths)

    def files(self, content: Data | None) -> Data:
        return {item["path"]: content[item["key"]] for item in self.items} if content else {}

    def content_id(self, content: Data | None) -> str:
        return id_of_files(self.files(content))

    def lend(self, slot: Slot) -> Lent | None:
        items = [
            item for item in self.items if any(covers(each, f"/{item['path']}") for each in slot.prefixes)
        ]
        volume = {"name": slot.name, "configMap": {"name": slot.content_map, "items": items}}
        return Lent([volume], []) if items else None


def id_of_files(files: Data) -> str:
    """Leaves out a file's compressed twins and its other spelling, so that they make no difference."""
    hashes = {
        unicodedata.normalize("NFC", path): hashlib.sha256(data).hexdigest()
        for path, data in files.items()
        if not (path.endswith((".gz", ".br")) and path[:-3] in files)
    }
    return digest(hashes)[:HASH_DIGITS]


def _read(content: Content, inputs: Inputs) -> Data:
    if content.config_map:
        field = "spec.content.configMap"
        files = inputs.files(content.config_map, field)
    else:
        field = "spec.content.files"
        files = {path: text.encode() for path, text in (content.files or {}).items()}
    check_paths(files, field)
    check_fits(
        files, field, "Use content.image, content.archive, content.git or content.persistentVolumeClaim."
    )
    return files


def _composed_spellings(items: list[Object]) -> list[Object]:
    """macOS may store é as e and an accent, and people type it as one character."""
    taken = {item["path"] for item in items}
    added: dict[str, Object] = {}
    for item in items:
        path = unicodedata.normalize("NFC", item["path"])
        if path not in taken and not any(
            covers(path, other) or covers(other, path) for other in (*taken, *added)
        ):
            added[path] = item | {"path": path}
    return list(added.values())
