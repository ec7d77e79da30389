"""`_headers`. A block is a line with a source, and then lines of `Name: value` or `! Name`."""

import re
from typing import NamedTuple

from nginx_installer.engines.rules import lines, sources
from nginx_installer.engines.rules.lines import BadLine, quoted
from nginx_installer.engines.rules.sources import Source

FILE = "_headers"
_MAX_NAMES = 64
_MAX_VALUE_BYTES = 8192
_NAME = re.compile(r"[A-Za-z0-9][-\w]{0,99}", re.ASCII)
_STARTS_A_BLOCK = re.compile(r"/|https?://", re.IGNORECASE)
_REFUSED = {
    "content-type": "Give the type by extension in spec.content.types, or in a route's responseHeaders",
    "content-encoding": "Ship a .br or .gz copy beside the file",
    "basic-auth|www-authenticate": "It would guard nothing. Give the site a route with basicAuth",
    "location|refresh": "Use _redirects",
    "x-accel-.*": "A proxy in front of the site would obey it",
    "content-(length|range)|transfer-encoding|connection|keep-alive|upgrade|trailer|te|"
    "accept-ranges|etag|last-modified|date|server": "nginx sets it",
}


class HeaderBlock(NamedTuple):
    source: Source
    # By the name as it is first spelled in the file. An empty value removes what an earlier block has set.
    values: dict[str, str]


def parse(data: bytes) -> tuple[HeaderBlock, ...]:
    blocks: list[HeaderBlock] = []
    spellings: dict[str, str] = {}

    def read_line(line: str) -> None:
        if _STARTS_A_BLOCK.match(line):
            lines.check_count(len(blocks))
            blocks.append(HeaderBlock(_source(line), {}))
            return
        name, value = _header(line)
        if not blocks:
            raise BadLine("a header needs a line with a path above it")
        name = spellings.setdefault(name.lower(), name)
        if len(spellings) > _MAX_NAMES:
            raise BadLine(f"the file has more than {_MAX_NAMES} different headers")
        earlier = blocks[-1].values.get(name)
        blocks[-1].values[name] = joined = f"{earlier}, {value}" if earlier and value else value
        if len(joined.encode()) > _MAX_VALUE_BYTES:
            raise BadLine(f"{name} is longer than {_MAX_VALUE_BYTES:,} bytes")

    lines.read_each(FILE, data, read_line)
    return tuple(blocks)


def _source(line: str) -> Source:
    address, *rest = line.split()
    if rest and not rest[0].startswith("#"):
        raise BadLine("a path stands alone on its line. Write a space in it as %20")
    return sources.parse(address, [])


def _header(line: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in line.removeprefix("!").partition(":"))
    if line.startswith("!") == bool(colon):
        raise BadLine("the line is no path that starts with /, no `Name: value` and no `! Name`")
    if not _NAME.fullmatch(name):
        raise BadLine(f"{quoted(name)} is not a header's name")
    for pattern, advice in _REFUSED.items():
        if re.fullmatch(pattern, name.lower()):
            raise BadLine(f"{name} can't be set or removed here. {advice}")
    return name, value
