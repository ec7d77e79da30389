"""Splits a packed revision over several objects, since it may be larger than one can hold."""

import itertools
import zlib
from collections.abc import Awaitable, Callable

import msgspec

from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile.memory import Saved


def split(packed: bytes, size: int) -> list[tuple[int, bytes]]:
    """Returns the numbered parts in the order in which to write them: the first last, as it marks a whole."""
    parts = [packed[start : start + size] for start in range(0, len(packed), size)]
    return list(enumerate(parts))[::-1]


async def join(revision: str, size: int, read_part: Callable[[int], Awaitable[bytes]]) -> Saved | None:
    """Returns None unless the parts are this revision, whole. An absent part is read as no bytes."""
    packed = b""
    try:
        for number in itertools.count():
            part = await read_part(number)
            packed += part
            if len(part) < size:
                break
        # zlib has a checksum.
        return Saved(revision, packed) if Revision.unpack(packed).id == revision else None
    except (zlib.error, msgspec.DecodeError, ValueError):
        return None
