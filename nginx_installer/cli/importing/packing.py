"""Packs files into ConfigMaps and Secrets that a client-side `kubectl apply` can take."""

import base64
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from nginx_installer.kube.kinds import CONFIG_MAP, Kind, Object
from nginx_installer.text import is_text

# kubectl keeps a copy of the object in an annotation, and those hold 256 KiB. The rest is for the metadata.
_MAX_BYTES = 250 * 2**10
_MAX_ITEMS = 256
_MAX_KEY = 240
# Go's JSON spells each of these with six characters.
_ESCAPED_BY_GO = "<>&\u2028\u2029"


@dataclass
class Pack:
    name: str
    fields: dict[str, dict[str, str]] = field(default_factory=dict)  # `data` and `binaryData`
    paths: dict[str, str] = field(default_factory=dict)  # by key
    size: int = 0

    @property
    def is_too_large(self) -> bool:
        """Whether a client-side apply would refuse it, which happens only if one file is that large."""
        return self.size > _MAX_BYTES


def pack(kind: Kind, name: str, files: Mapping[str, bytes]) -> list[Pack]:
    """Spreads the files, in their order, over objects named `NAME`, `NAME-2` and so on."""
    packs: list[Pack] = []
    for path, data in files.items():
        part, value = _encoded(kind, data)
        size = _size_in_json(value) + min(len(path), _MAX_KEY) + len('"-256":,')
        if not packs or packs[-1].size + size > _MAX_BYTES or len(packs[-1].paths) == _MAX_ITEMS:
            packs.append(Pack(f"{name}-{len(packs) + 1}" if packs else name))
        last = packs[-1]
        key = next(key for key in _keys_for(path) if key not in last.paths)
        last.fields.setdefault(part, {})[key] = value
        last.paths[key] = path
        last.size += size
    return packs


def as_object(kind: Kind, packed: Pack, metadata: Object) -> Object:
    return {
        "apiVersion": "v1",
        "kind": kind.name,
        "metadata": {"name": packed.name, **metadata},
        **packed.fields,
    }


def _encoded(kind: Kind, data: bytes) -> tuple[str, str]:
    """Returns the field that can hold these bytes, and the value."""
    if kind == CONFIG_MAP and is_text(data):
        return "data", data.decode()
    return "binaryData" if kind == CONFIG_MAP else "data", base64.b64encode(data).decode()


def _size_in_json(value: str) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode()) + 5 * sum(map(value.count, _ESCAPED_BY_GO))


def _keys_for(path: str) -> Iterator[str]:
    key = re.sub(r"[^-.A-Za-z0-9]|^\.", "_", path[-_MAX_KEY:])
    yield key
    yield from (f"{key}-{number}" for number in itertools.count(2))
