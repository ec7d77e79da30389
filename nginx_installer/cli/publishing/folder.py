"""Lists the files of a folder that are to be published."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from nginx_installer.cli.common import Mistake

MAX_FILES = 100_000
# Each pod holds a copy.
MAX_BYTES = 4 * 2**30
# A lone surrogate stands for a byte that is not UTF-8.
_UNUSABLE_IN_A_NAME = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


class File(NamedTuple):
    path: str  # from the top of the site, with slashes
    on_disk: Path
    size: int
    sha256: str

    def read(self) -> bytes:
        data = self.on_disk.read_bytes()
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise Mistake(f"{self.on_disk} changed while it was being published. Let the build finish first.")
        return data


def files_in(folder: Path, warn: Callable[[str], None]) -> dict[str, File]:
    """Returns them by path, in the order of their paths."""
    top = folder.resolve()
    sizes: dict[str, tuple[Path, int]] = {}
    total = 0
    for path, on_disk in _walk(top, "", [top], warn):
        size = on_disk.stat().st_size
        sizes[path], total = (on_disk, size), total + size
        if len(sizes) > MAX_FILES or total > MAX_BYTES:
            raise Mistake(f"{folder} has more than {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB")
    return {
        path: File(path, on_disk, size, sha256_of(on_disk)) for path, (on_disk, size) in sorted(sizes.items())
    }


def _walk(
    top: Path, prefix: str, parents: list[Path], warn: Callable[[str], None]
) -> Iterator[tuple[str, Path]]:
    """Lists the last of `parents`, which are real folders from the top inwards."""
    for entry in sorted(parents[-1].iterdir()):
        path = prefix + entry.name
        if _is_hidden(entry.name):
            continue
        if _UNUSABLE_IN_A_NAME.search(entry.name):
            raise Mistake(f"The name {path!a} has a control character, or is not UTF-8")
        real = Path(os.path.realpath(entry))
        if not real.is_relative_to(top):
            warn(f"{path} is left out, as it is a link that leaves the folder")
        elif any(map(_is_hidden, real.relative_to(top).parts)):
            warn(f"{path} is left out, as it is a link to a dotfile")
        elif real in parents:
            warn(f"{path} is left out, as it is a link to a folder around it")
        elif real.is_dir():
            yield from _walk(top, f"{path}/", [*parents, real], warn)
        elif real.is_file():
            yield path, real
        else:
            warn(f"{path} is left out, as it is no file and leads to none")


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and name != ".well-known"


def sha256_of(on_disk: Path) -> str:
    with on_disk.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
