"""`_redirects`. A line is a source, any parameters, a target, and a status with or without `!`."""

import re
from itertools import takewhile
from typing import NamedTuple

from nginx_installer.engines.rules import lines, sources
from nginx_installer.engines.rules.lines import BadLine, quoted
from nginx_installer.engines.rules.sources import Placeholder, Source
from nginx_installer.spec.urls import encoded

FILE = "_redirects"
REDIRECTS = (301, 302, 303, 307, 308)
# The target is served at the source's address, with this status.
REWRITES = (200, 404, 410)
# nginx has $1 to $9.
_MAX_PLACEHOLDERS = 9
_OTHER_SITE = re.compile(r"https?://([^/?#]*)", re.IGNORECASE)
_AUTHORITY = re.compile(r"([-\w.]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", re.ASCII)


class Redirect(NamedTuple):
    source: Source
    # As in a URL for a redirect, and a decoded path for a rewrite. A parameter's value is never decoded.
    target: tuple[str | Placeholder, ...]
    status: int
    # Whether it also holds where a file exists.
    is_forced: bool

    @property
    def is_redirect(self) -> bool:
        return self.status in REDIRECTS


def parse(data: bytes) -> tuple[Redirect, ...]:
    found: list[Redirect] = []

    def read_line(line: str) -> None:
        lines.check_count(len(found))
        words = list(takewhile(lambda word: not word.startswith("#"), line.split()))
        rule = _rule(words)
        # Browsers send no fragment, so such a rule never matches. Real files have them all the same.
        if "#" not in words[0]:
            found.append(rule)

    lines.read_each(FILE, data, read_line)
    return tuple(found)


def _rule(words: list[str]) -> Redirect:
    address, *rest = words
    parameters = list(takewhile(lambda word: "=" in word and not _is_target(word), rest))
    source, rest = sources.parse(address, parameters), rest[len(parameters) :]
    if not rest or rest[0].removesuffix("!").isdecimal():
        raise BadLine(
            "the rule has no target. Write a source, a target and a status, as in /old /gone.html 410"
        )
    target, *options = rest
    if not _is_target(target) or target.startswith("//"):
        raise BadLine(f"the target {quoted(target)} must start with one /, or with http:// or https://")
    if len(encoded(target)) > sources.MAX_LENGTH:
        raise BadLine(f"the target is longer than {sources.MAX_LENGTH:,} characters")
    status, is_forced = _status(options)
    parts = _of_redirect(target, source) if status in REDIRECTS else _of_rewrite(target, source, status)
    if len({each for each in parts if isinstance(each, Placeholder)}) > _MAX_PLACEHOLDERS:
        raise BadLine(f"a target may use {_MAX_PLACEHOLDERS} placeholders")
    is_the_same = target.rstrip("/") == address.replace("*", ":splat").rstrip("/")
    if is_the_same and is_forced and status in REDIRECTS:
        raise BadLine("the rule leads to itself without end, whatever its last slash or its query")
    return Redirect(source, parts, status, is_forced)


def _is_target(word: str) -> bool:
    return word.startswith("/") or bool(_OTHER_SITE.match(word))


def _status(options: list[str]) -> tuple[int, bool]:
    if conditions := [each for each in options if "=" in each]:
        name = conditions[0].partition("=")[0]
        raise BadLine(f"conditions such as {quoted(name)} are not supported")
    if len(options) > 1:
        raise BadLine(f"{quoted(options[1])} is one word too many. Write a space in a path as %20")
    given = options[0] if options else "301"
    known = [str(each) for each in sorted(REDIRECTS + REWRITES)]
    if given.removesuffix("!") not in known:
        raise BadLine(f"the status {quoted(given)} is none of {', '.join(known)}")
    return int(given.removesuffix("!")), given.endswith("!")


def _of_redirect(target: str, source: Source) -> tuple[str | Placeholder, ...]:
    if (other := _OTHER_SITE.match(target)) and not _AUTHORITY.fullmatch(other[1]):
        raise BadLine(f"the target's host must be a plain name with any port, and is {quoted(other[1])}")
    return tuple(_split(encoded(target), source))


def _of_rewrite(target: str, source: Source, status: int) -> tuple[str | Placeholder, ...]:
    if not target.startswith("/"):
        advice = "Give the site a route with `proxy`, or redirect with 301 or 302"
        raise BadLine(f"status {status} with another site as the target would be a proxy. {advice}")
    # A file is the same whatever the query.
    path = re.split("[?#]", target)[0]
    if re.search(r"/\.(?!well-known/)", sources.percent_decoded(path)):
        raise BadLine(
            f"the target {quoted(target)} has a name that starts with a dot, and none such is served"
        )
    return tuple(
        sources.percent_decoded(each) if isinstance(each, str) else each for each in _split(path, source)
    )


def _split(target: str, source: Source) -> list[str | Placeholder]:
    """A colon that starts no name of the source's is text."""
    if not source.names:
        return [target]
    longest_first = sorted(source.names, key=len, reverse=True)
    pieces = re.split(f":({'|'.join(longest_first)})", target)
    return [Placeholder(piece) if number % 2 else piece for number, piece in enumerate(pieces) if piece]
