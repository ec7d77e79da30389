"""Packs what a running pod can be given into Secrets, which in-place-switch.sh unpacks.

Each file is stored under a hash of its bytes, and so is each list of files with their paths. The head Secret
has the manifest, which names the lists. What the head has no room for goes into one of two sets of further
parts, which take turns. So a single write changes the revision, and a pod never finds a mixture of two.

Unlike a stored revision, which `store/parts.py` cuts anywhere, a bundle is split between files. A pod's
shell then needs nothing but `cp` to unpack it.
"""

import hashlib
import shlex
from dataclasses import dataclass, field

from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.inputs import MAX_BYTES
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.site import Site

_VERSION = f"{names.GROUP}/version"
_HEAD = ".live"
# Each is a Secret that every node with a pod has to watch, whether it exists or not.
_PARTS_IN_A_SET = 3
_ROOM_FOR_THE_MANIFEST = 20_000


@dataclass
class Bundle:
    # The variables of manifest.sh.
    manifest: dict[str, str] = field(default_factory=dict)
    # These keep their names and stay in the head, as other containers mount them.
    named: Data = field(default_factory=dict)
    # Pods are annotated with the version, so one that depends on passwords must not be open to guesses.
    salt: bytes = b""
    _by_hash: Data = field(default_factory=dict)

    def add(self, files: Data) -> str:
        """Returns the key of their list."""
        lines = [f"{self._store(data)} {path}\n" for path, data in sorted(files.items())]
        return self._store("".join(lines).encode())

    @property
    def fits(self) -> bool:
        return len(self._split()) <= 1 + _PARTS_IN_A_SET

    def _store(self, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()[:20]
        self._by_hash[key] = data
        return key

    def secrets(self, site: Site, owner: str, annotations: dict[str, str], before: str) -> list[Object]:
        """Returns them in the order in which they must be written. `before` is the head's present version."""
        hashed = digest([self.manifest, self.named, annotations, *filter(None, [self.salt])])
        version = _next_version(before, hashed[: names.HASH_DIGITS])
        variables = {**self.manifest, "version": version}
        manifest = "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
        head, *others = self._split()
        # The pod looks for the key `version-...` many times a second, which is cheaper than reading a file.
        head |= {"manifest.sh": manifest.encode(), f"version-{version}": b""}
        part_names = _part_names(site, owner, turn=_serial(version) % 2)
        parts = [
            revisions.secret(site, *part, immutable=False) for part in zip(part_names, others, strict=False)
        ]
        written_last = revisions.secret(site, head_name(site.name, owner), head, immutable=False)
        written_last["metadata"]["annotations"] = {**annotations, _VERSION: version}
        return [*parts, written_last]

    def _split(self) -> list[Data]:
        parts, sizes = [dict(self.named)], [sum(map(len, self.named.values())) + _ROOM_FOR_THE_MANIFEST]
        for key, data in sorted(self._by_hash.items(), key=lambda item: (-len(item[1]), item[0])):
            fitting = (index for index, size in enumerate(sizes) if size + len(data) <= MAX_BYTES)
            index = next(fitting, len(parts))
            if index == len(parts):
                parts.append({})
                sizes.append(0)
            parts[index][key] = data
            sizes[index] += len(data)
        return parts


def head_name(site_name: str, owner: str) -> str:
    """`owner` is the hash of a stable template or of a trial."""
    return f"{site_name}-{owner}{_HEAD}"


def is_head(name: str) -> bool:
    return name.endswith(_HEAD)


def version_of(head: Object | None) -> str:
    version: str = dig(head, "metadata", "annotations", _VERSION, default="")
    return version


def volume_source(site: Site, owner: str) -> Object:
    parts = [{"name": name, "optional": True} for turn in (0, 1) for name in _part_names(site, owner, turn)]
    return {
        "projected": {
            "sources": [{"secret": each} for each in [{"name": head_name(site.name, owner)}, *parts]]
        }
    }


def _part_names(site: Site, owner: str, turn: int) -> list[str]:
    return [f"{head_name(site.name, owner)}{turn}{number}" for number in range(_PARTS_IN_A_SET)]


def _next_version(before: str, hashed: str) -> str:
    """A serial number keeps a pod's old confirmation from counting when a revision comes back."""
    return before if before.startswith(f"{hashed}-") else f"{hashed}-{_serial(before) + 1}"


def _serial(version: str) -> int:
    number = version.partition("-")[2]
    return int(number) if number.isdecimal() else 0
