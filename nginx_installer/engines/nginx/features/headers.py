"""A route's `responseHeaders`."""

import re

from nginx_installer.engines.nginx.features import captures, request_headers
from nginx_installer.engines.nginx.syntax import Directive, directive, word
from nginx_installer.engines.nginx.tree import Http, Location, block
from nginx_installer.spec.model.routes import Route

_CACHE_HEADER = re.compile(
    r"expires|(surrogate|edge)-control|x-accel-expires|([-\w]{1,30}-)?cache-control", re.ASCII
)
_DESCRIBES_THE_BODY = re.compile(r"content-(type|encoding|length|disposition)|etag|last-modified")
_LASTING = re.compile(r"(max-?age|stale-[-a-z]+)\s*=\s*\"?0*[1-9]|immutable|public", re.IGNORECASE)
# `default_type` takes no variable, so its text has to fit in one argument.
_LONGEST_TYPE = 4000


def add(location: Location, route: Route) -> None:
    given = dict(route.response_headers)
    names = {name.lower(): name for name in given}
    if route.proxy:
        _hide_the_backends(location, request_headers.module_of(route.proxy), list(given))
    else:
        media_type = given.get(names.get("content-type", ""), "")
        if _fits_default_type(media_type):
            given.pop(names.get("content-type", ""), None)
        if route.serves_content or (route.respond and location.is_named):
            _set_media_type(location, media_type or ("text/plain" if route.respond else ""))
    for name, text in given.items():
        is_the_fixed_answer = route.respond and location.is_named
        http = location.http
        sent = http.text(text) if is_the_fixed_answer else value(http, name, text, bool(route.proxy))
        location.add("add_header", name, sent, "always")
    # It would send a second Cache-Control.
    if "cache-control" in names and location.in_effect("expires") and not location.set_here("expires"):
        location.add("expires", "off")


def for_any_error(route: Route) -> dict[str, str]:
    """Returns the headers that suit any page that answers an error of this route."""
    return {name: text for name, text in route.response_headers.items() if suits_any_body(name, text)}


def suits_any_body(name: str, text: str) -> bool:
    return not _lets_caches_keep(name, text) and not _DESCRIBES_THE_BODY.fullmatch(name.lower())


def is_about_caching(name: str) -> bool:
    return bool(_CACHE_HEADER.fullmatch(name.lower()))


def add_ahead_of_defaults(location: Location, name: str, sent: str, key: str) -> None:
    """Our own Cache-Control looks at what has been set before it, and yields to that."""
    entry = directive("add_header", name, sent, "always")
    location.fallbacks = {("add_header", key): entry} | location.fallbacks


def can_be_added(location: Location) -> bool:
    """Whether a header of ours would leave the user's as they are."""
    # Ours would hide those that we can't read, and our maps would clear `$1` before a header uses it.
    is_partly_unread = any(block.has_unread_part for block in location.outwards())
    return not is_partly_unread and not captures.are_used(location.in_effect("add_header"))


def _lets_caches_keep(name: str, text: str) -> bool:
    is_lasting = _LASTING.search(text) or name.lower().endswith("expires")
    return is_about_caching(name) and bool(is_lasting)


def value(http: Http, name: str, text: str, has_backend: bool) -> str:
    """Keeps a header that lets caches store the response off errors, which a CDN would keep as long."""
    if not _lets_caches_keep(name, text):
        return http.text(text)
    on_errors = f"$upstream_http_{name.lower().replace('-', '_')}" if has_backend else ""
    return http.unique_map("unless_error", "$status", [("~^[45]", on_errors), ("default", http.text(text))])


def _fits_default_type(media_type: str) -> bool:
    return len(word(media_type).encode()) <= _LONGEST_TYPE


def _hide_the_backends(location: Location, module: str, names: list[str]) -> None:
    for name in names:
        request_headers.refuse_if_too_long(module, name, "responseHeaders")
        location.add(f"{module}_hide_header", name)
    request_headers.make_room(location, max(map(len, names), default=0))


def hide_from_any_backend(location: Location, names: list[str]) -> None:
    """Drops these headers from the answers of whichever backend a location has, a route's or the user's."""
    modules = request_headers.modules_of(location)
    for module in modules:
        for name in names:
            request_headers.refuse_if_too_long(module, name, "responseHeaders")
            location.add_fallback(f"{module}_hide_header", name)
    if "proxy" in modules:
        request_headers.make_room(location, max(map(len, names), default=0))


def _set_media_type(location: Location, media_type: str) -> None:
    if media_type:
        location.last.append(block(directive("types")))
        if not location.set_here("default_type"):
            location.add("default_type", media_type if _fits_default_type(media_type) else "")
    location.add_default("charset", "utf-8")


def set_by(found: Directive) -> str | None:
    """Returns the response header that a directive sets, in lower case."""
    if found.name == "expires":
        return "cache-control"
    if found.name in ("types", "default_type"):
        return "content-type"
    return found.subject.lower() if found.name == "add_header" else None


def decided_by(route: Route, config: list[Directive]) -> set[str]:
    """Returns the response headers that a route sets, by its field or its `config`."""
    return {*map(str.lower, route.response_headers), *filter(None, map(set_by, config))}
