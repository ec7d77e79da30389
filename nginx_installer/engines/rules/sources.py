"""A rule's source: the requests that it is for."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from nginx_installer.engines.rules.lines import CONTROL_CHARACTER, BadLine, quoted
from nginx_installer.spec.urls import encoded

SPLAT = "splat"
# These keep a rule within the 4,096 bytes that nginx reads in one argument.
MAX_LENGTH = 1000
_MAX_SEGMENTS = 32
_MAX_SEGMENT_WITH_SPLAT = 255
_MAX_PARAMETERS = 9
_ADDRESS = re.compile(r"(?:(https?)://([^/?#]*))?(.*)", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9]([-a-z0-9_.]{0,251}[a-z0-9])?")
_NAME = re.compile(r"[A-Za-z_][-\w]*", re.ASCII)


class Placeholder(NamedTuple):
    """`:name`, which stands for one segment of a path, or for a parameter's value."""

    name: str


class Splat(NamedTuple):
    """A segment with a `*`, which stands for any text, slashes included."""

    before: str
    after: str


Segment = str | Placeholder | Splat


class Source(NamedTuple):
    # Decoded. A last slash is not recorded, as it makes no difference.
    segments: tuple[Segment, ...]
    # Both are empty for a rule that holds on every host.
    scheme: str = ""
    host: str = ""
    # What the query must have, as in a URL.
    parameters: tuple[tuple[str, str | Placeholder], ...] = ()

    @property
    def names(self) -> list[str]:
        """What a target may refer to."""
        parts = [*self.segments, *(value for _, value in self.parameters)]
        return [
            SPLAT if isinstance(each, Splat) else each.name for each in parts if not isinstance(each, str)
        ]

    @property
    def matches_the_root(self) -> bool:
        return self.segments in ((), (Splat("", ""),))


def parse(address: str, parameters: list[str]) -> Source:
    if len(encoded(" ".join([address, *parameters]))) > MAX_LENGTH:
        raise BadLine(f"the source is longer than {MAX_LENGTH:,} characters")
    parts = _ADDRESS.fullmatch(address)
    assert parts
    scheme, host, path = (parts[1] or "").lower(), (parts[2] or "").lower(), parts[3]
    if scheme and not _HOST.fullmatch(host):
        raise BadLine(f"the source's host must be one name, with no wildcard or port, and is {quoted(host)}")
    if not scheme and (not path.startswith("/") or path.startswith("//")):
        raise BadLine(f"the source {quoted(address)} must start with one /, or with http:// or https://")
    if "?" in path:
        raise BadLine(
            "a source has no ?. In _redirects, put each parameter after it, as in /shop id=:id /item"
        )
    if path.count("*") > 1:
        raise BadLine("a source may have only one *")
    segments = tuple(_segment(each) for each in path.split("/") if each)
    if len(segments) > _MAX_SEGMENTS or len(parameters) > _MAX_PARAMETERS:
        raise BadLine(f"a source may have {_MAX_SEGMENTS} segments and {_MAX_PARAMETERS} parameters")
    source = Source(segments, scheme, host, tuple(map(_parameter, parameters)))
    if twice := [name for name in source.names if source.names.count(name) > 1]:
        raise BadLine(f"the source has :{twice[0]} twice")
    return source


def percent_decoded(text: str) -> str:
    try:
        plain = unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise BadLine(f"{quoted(text)} is not percent-encoded UTF-8") from None
    if CONTROL_CHARACTER.search(plain):
        raise BadLine(f"{quoted(text)} has an encoded control character")
    return plain


def _segment(text: str) -> Segment:
    if text.startswith(":"):
        return _placeholder(text)
    before, star, after = text.partition("*")
    if star and len(encoded(text)) > _MAX_SEGMENT_WITH_SPLAT:
        raise BadLine(f"the segment with the * is longer than {_MAX_SEGMENT_WITH_SPLAT} characters")
    return Splat(percent_decoded(before), percent_decoded(after)) if star else percent_decoded(text)


def _parameter(text: str) -> tuple[str, str | Placeholder]:
    name, _, value = text.partition("=")
    if not name or "&" in text:
        raise BadLine(f"{quoted(text)} must be one parameter, as in id=:id. Put spaces between several")
    return encoded(name), _placeholder(value) if value.startswith(":") else encoded(value)


def _placeholder(text: str) -> Placeholder:
    if not _NAME.fullmatch(text[1:]):
        raise BadLine(f"{quoted(text)} is no placeholder. One is a whole segment or value, such as :year")
    return Placeholder(text[1:])
