"""Finds the first of the content's rules whose source a request matches.

A source becomes a pattern in a `map`, which is tried on the path that the request came with, decoded. nginx
tries a map's patterns one by one, and its plain keys are fast but ignore case. So plain keys, made of the
sources' fixed segments, only tell whether the patterns are worth trying.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import client, urls
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Http
from nginx_installer.engines.rules.sources import SPLAT, Placeholder, Source, Splat
from nginx_installer.spec.urls import encoded_path

_WHOLE_PATH = "ngi_whole_path"
_INDEXED_SEGMENTS = 5
# So few patterns cost no more than looking up one key.
_FEW = 4
# A key has to fit in a bucket of the map's hash table.
_LONGEST_KEY = 400


class Pattern(NamedTuple):
    text: str
    # The placeholders that $1, $2 and so on hold after a match.
    captured: list[str]
    needs_only_the_path: bool


def pattern_of(source: Source, wanted: Collection[str] = (), as_sent: bool = False) -> Pattern:
    """Captures the `wanted` placeholders. Those of the path are decoded, unless they are wanted `as_sent`."""
    in_query = [value.name for _, value in source.parameters if isinstance(value, Placeholder)]
    in_query = [name for name in in_query if name in wanted]
    in_path = [name for name in source.names if name in wanted and name not in in_query]
    text = f"~^{_decoded_path(source, () if as_sent else in_path)}\\n"
    of_the_url = "".join(_parameter(name, value, wanted) for name, value in source.parameters)
    of_the_url += _path_as_sent(source, in_path) if as_sent and in_path else ""
    needs_only_the_path = not (source.host or of_the_url)
    if not needs_only_the_path:
        origin = patterns.literal(f"{source.scheme}://{source.host}") if source.host else r"[^\n]*+"
        text += f"{origin}\\n{of_the_url}"
    return Pattern(text, in_query + in_path if as_sent else in_path + in_query, needs_only_the_path)


def _group(pattern: str, is_captured: bool) -> str:
    return f"({pattern})" if is_captured else pattern


def _slash_before(splat: Splat) -> str:
    """For /news* and /news/today, Netlify's splat is `today`."""
    return "/?" if splat.before and not splat.after else ""


def _decoded_path(source: Source, wanted: Collection[str]) -> str:
    text = ""
    for number, segment in enumerate(source.segments, 1):
        if isinstance(segment, str):
            text += f"/{patterns.literal(segment)}"
        elif isinstance(segment, Placeholder):
            text += "/" + _group(r"[^/\n]+", segment.name in wanted)
        elif segment == Splat("", "") and number == len(source.segments):
            # /news/* also matches /news.
            text += "(?:/" + _group(r"[^\n]*", SPLAT in wanted) + ")?"
        else:
            splat = _group(r"[^\n]*", SPLAT in wanted)
            before, after = map(patterns.literal, segment)
            text += f"/{before}{_slash_before(segment)}{splat}{after}"
    return f"{text}/?"


def _path_as_sent(source: Source, wanted: Collection[str]) -> str:
    """The decoded path has matched already, so it is enough to count segments."""
    text = ""
    for number, segment in enumerate(source.segments, 1):
        if not isinstance(segment, Splat):
            text += "/+" + _group("[^/?#]+", isinstance(segment, Placeholder) and segment.name in wanted)
        elif segment == Splat("", "") and number == len(source.segments):
            text += "(?:/" + _group("[^?#]*", SPLAT in wanted) + ")?"
        else:
            before, after = (patterns.literal(encoded_path(each)) for each in segment)
            splat = _group("[^?#]*", SPLAT in wanted)
            text += f"/+(?i:{before}){_slash_before(segment)}{splat}(?i:{after})"
    return rf"{text}/*(?:[?#]|\z)"


def _parameter(name: str, value: str | Placeholder, wanted: Collection[str]) -> str:
    given = patterns.literal(value) if isinstance(value, str) else _group("[^&#]*", value.name in wanted)
    return rf"(?=[^?]*\?(?:.*&)?{patterns.literal(name)}={given}(?:[&#]|\z))"


def first_match(http: Http, name: str, entries: Sequence[tuple[Pattern, str]], cached: bool = False) -> str:
    """Returns a variable with the value of the first entry that matches."""
    key = f"{urls.FIRST_PATH}\n"
    if not all(pattern.needs_only_the_path for pattern, _ in entries):
        key += f"{client.scheme(http)}://$host\n$request_uri"
    return http.map(name, key, [(pattern.text, value) for pattern, value in entries], cached)


def with_index(http: Http, name: str, entries: Sequence[tuple[Source, str]], in_full: str = "") -> str:
    """As `first_match`, but quick for a request that matches none of many sources.

    `in_full` is a variable that stands in for trying them all.
    """
    by_template: dict[str, dict[int, str]] = defaultdict(dict)
    for number, (source, _) in enumerate(entries):
        template, key = _index_key(source)
        if template and len(key.encode()) <= _LONGEST_KEY:
            by_template[template][number] = key
    tables = {template: keys for template, keys in by_template.items() if len(keys) > _FEW}
    indexed = {number for keys in tables.values() for number in keys}
    as_patterns = [(pattern_of(source), value) for source, value in entries]
    others = [each for number, each in enumerate(as_patterns) if number not in indexed]
    otherwise = first_match(http, f"{name}_of_the_rest", others) if others else ""
    if not tables:
        return otherwise
    _make_room(http)
    in_full = in_full or first_match(http, name, as_patterns)
    lookups = ""
    for number, (template, keys) in enumerate(tables.items()):
        # nginx refuses a key twice, and ignores the case of ASCII letters alone.
        unique = dict.fromkeys(key.encode().lower().decode() for key in keys.values())
        lookups += http.map(f"{name}_key_{number}", template, [(key, "1") for key in unique])
    split = [(_splitting_pattern("".join(tables)), lookups)]
    may_match = http.map(f"{name}_has_key", urls.FIRST_PATH, split, cached=True)
    return http.map(f"{name}_by_key", may_match, [("", otherwise), ("default", in_full)])


def _index_key(source: Source) -> tuple[str, str]:
    """Returns a text with variables, and what it comes to for every request that the source matches."""
    fixed = [each for each in source.segments if isinstance(each, str) and "/" not in each]
    if len(fixed) == len(source.segments):
        return f"/${_WHOLE_PATH}", "/" + "/".join(fixed)
    template = key = ""
    for number, segment in enumerate(source.segments[:_INDEXED_SEGMENTS]):
        # From here on, a segment's place in the path is not known.
        if isinstance(segment, Splat) or (isinstance(segment, str) and "/" in segment):
            break
        if isinstance(segment, str):
            template, key = f"{template}/$ngi_segment_{number}", f"{key}/{segment}"
    return ("/$host", f"/{source.host}") if source.host and not template else (template, key)


def _splitting_pattern(templates: str) -> str:
    """Sets the variables that these templates have. It matches any path."""
    pattern = rf"~^/(?=(?<{_WHOLE_PATH}>(?:.*[^/])?))" if _WHOLE_PATH in templates else "~^/"
    used = [number for number in range(_INDEXED_SEGMENTS) if f"$ngi_segment_{number}" in templates]
    for number in range(max(used, default=-1) + 1):
        pattern += f"(?<ngi_segment_{number}>[^/]*+)/?" if number in used else "[^/]*+/?"
    return pattern


def _make_room(http: Http) -> None:
    is_set = any(getattr(each, "name", "") == "map_hash_max_size" for each in http.first)
    if not (is_set or http.set_here("map_hash_max_size")):
        http.first.append(directive("map_hash_max_size", "16384"))
