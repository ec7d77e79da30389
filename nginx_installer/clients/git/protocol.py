"""The part of git's protocol that lists refs. See gitprotocol-v2(5) and gitprotocol-pack(5).

In version 2 we ask for the few refs that a name may mean. An older server lists all of its refs unasked.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Protocol

from nginx_installer.clients.git.failures import URL, not_git, unavailable
from nginx_installer.spec.causes import NotReady

SERVICE = "git-upload-pack"
VERSION = "version=2"
FLUSH = b"0000"
MAX_BYTES = 8 * 2**20
MAX_LINES = 100_000

_DELIMITER = b"0001"
_LENGTH = re.compile(rb"[0-9a-fA-F]{4}")
_REF = re.compile(rb"(?P<id>[0-9a-f]{40}|[0-9a-f]{64}) (?P<name>[^ \0]+)(?P<rest>.*)")
_PEELED = re.compile(rb" peeled:([0-9a-f]{40}|[0-9a-f]{64})(?: |$)")
_OBJECT_FORMATS = (b"object-format=sha1", b"object-format=sha256")


class Stream(Protocol):
    async def readexactly(self, n: int, /) -> bytes: ...


# Sends a request, and returns where its answer comes from.
Send = Callable[[bytes], Awaitable[Stream]]


def packet(line: bytes) -> bytes:
    return b"%04x%s" % (len(line) + 4, line)


def too_long() -> NotReady:
    return unavailable(URL, f"the answer has more than {MAX_BYTES >> 20} MiB or {MAX_LINES:,} lines")


async def list_refs(greeting: Stream, send: Send, names: Sequence[str]) -> dict[str, str]:
    """Returns the commit of each of these full names that the repository has."""
    wanted = {name.encode(): name for name in names}
    reader = _Reader()
    first = await reader.line(greeting)
    if first == f"# service={SERVICE}".encode():
        async for _ in reader.section(greeting):
            pass
        first = await reader.line(greeting)
    if first is None:
        return {}

    found: dict[str, str] = {}

    def note(line: bytes) -> None:
        if not (ref := _REF.fullmatch(line)):
            raise not_git()
        # An older server follows an annotated tag with NAME^{}, which is its commit.
        if name := wanted.get(ref["name"].removesuffix(b"^{}")):
            peeled = _PEELED.search(ref["rest"])
            found[name] = (peeled[1] if peeled else ref["id"]).decode()

    answer = greeting
    if first == b"version 2":
        formats = {line async for line in reader.section(greeting) if line in _OBJECT_FORMATS}
        arguments = [b"peel", *(b"ref-prefix " + name for name in wanted)]
        answer = await send(
            _packets([b"command=ls-refs", *formats]) + _DELIMITER + _packets(arguments) + FLUSH
        )
    elif first != b"version 1":
        note(first)
    async for line in reader.section(answer):
        if not line.startswith(b"shallow "):
            note(line)
    return found


def _packets(lines: Sequence[bytes]) -> bytes:
    return b"".join(packet(line + b"\n") for line in lines)


class _Reader:
    """Reads lines, within the limits for one lookup."""

    def __init__(self) -> None:
        self._bytes = 0
        self._lines = 0

    async def section(self, stream: Stream) -> AsyncIterator[bytes]:
        while (line := await self.line(stream)) is not None:
            yield line

    async def line(self, stream: Stream) -> bytes | None:
        """Returns None at the end of a section."""
        try:
            head = await stream.readexactly(4)
            if head == FLUSH:
                return None
            if not _LENGTH.fullmatch(head) or (length := int(head, 16)) < 4:
                raise not_git()
            self._bytes += length
            self._lines += 1
            if self._bytes > MAX_BYTES or self._lines > MAX_LINES:
                raise too_long()
            line = await stream.readexactly(length - 4)
        except asyncio.IncompleteReadError:
            if self._lines:
                raise unavailable(URL, "the answer broke off") from None
            raise _no_repository() from None
        if line.startswith(b"ERR "):
            raise _no_repository()
        if self._lines % 500 == 0:
            # Reading what has already arrived gives no other task a turn.
            await asyncio.sleep(0)
        return line.removesuffix(b"\n")


def _no_repository() -> NotReady:
    return unavailable(URL, "the server has no such repository, or does not let us read it")
