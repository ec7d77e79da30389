"""The blocks of `_headers`. They go by the path that a request came with, and yield to the spec's headers."""

from collections.abc import Sequence

from nginx_installer.engines.nginx.features import (
    assets,
    audience,
    error_pages,
    guard_lookup,
    headers,
    kept_headers,
    rule_lookup,
    urls,
)
from nginx_installer.engines.nginx.syntax import walk
from nginx_installer.engines.nginx.tree import Http, Location, Server, is_error_return
from nginx_installer.engines.rules.header_blocks import HeaderBlock
from nginx_installer.spec.model.content import Content

_CORS = "access-control-"
_KEEPS_SHARED_CACHES_OUT = r"~*^(?!.*(?:public|s-maxage))(?:.*,)?\s*(?:private|no-cache|no-store)\s*(?:,|\z)"


def values_by_name(http: Http, blocks: Sequence[HeaderBlock]) -> dict[str, str]:
    """Returns a variable for each header, with its value in the last block that matches and has it."""
    variables = {}
    names = dict.fromkeys(name for block in blocks for name in block.values)
    for number, name in enumerate(names):
        entries = [
            (each.source, http.text(each.values[name])) for each in blocks[::-1] if name in each.values
        ]
        variables[name] = rule_lookup.with_index(http, f"header_{number}", entries)
    return variables


def add(server: Server, values: dict[str, str], content: Content, answers: dict[Location, Location]) -> None:
    """`answers` are what content_redirects.py has returned."""
    if not values:
        return
    urls.note_first_path(server)
    serving = [each for each in guard_lookup.site_locations(server) if each.serves_files]
    serving += filter(error_pages.is_a_stop, server.locations())
    for location in [*serving, *answers]:
        # A rule's answer has the settings of the location that the request came to.
        original = answers.get(location, location)
        if not headers.can_be_added(original):
            continue
        of_the_spec = _names_in_the_spec(original)
        for name, value in values.items():
            if not _yields_to(of_the_spec, name.lower()):
                sent = _within_bounds(original, name.lower(), value, content)
                headers.add_ahead_of_defaults(location, name, sent, key=f"{name} of _headers")


def _names_in_the_spec(location: Location) -> set[str]:
    """Returns the headers that the spec sets for a location's responses, in lower case."""
    server = location.server
    # An error page keeps the headers of whichever route failed.
    routes = server.host.routes if error_pages.is_a_stop(location) else filter(None, [location.route])
    names = {name.lower() for route in routes for name in route.response_headers}
    names |= {each.subject.lower() for outer in location.outwards() for each in outer.set_here("add_header")}
    names |= {key for kind, key in server.fallbacks if kind == "add_header"}
    return names | ({"expires"} if location.setting("expires") not in (None, "off") else set())


def _yields_to(of_the_spec: set[str], name: str) -> bool:
    """Several headers decide about caching, and several about CORS. The spec's own settle all of a kind."""
    if headers.is_about_caching(name):
        return any(map(headers.is_about_caching, of_the_spec))
    if name.startswith(_CORS):
        return any(each.startswith(_CORS) for each in of_the_spec)
    return name in of_the_spec


def _within_bounds(location: Location, name: str, value: str, content: Content) -> str:
    """Returns a variable with the value, or with nothing where the spec has decided otherwise."""
    http, is_about_caching = location.http, headers.is_about_caching(name)
    if (kept := kept_headers.variable_for("cache-control" if is_about_caching else name)) in http.definitions:
        value = http.unique_map("unless_kept", kept, [("", value)])
    if name.startswith(_CORS):
        # Any site could read a guarded file through the browser of one who may.
        return http.unique_map("if_public", _audience(location), [("public", value)])
    if not is_about_caching:
        return value
    if content.assets:
        value = http.unique_map("unless_asset", assets.is_asset(http, content), [("", value)])
    # A shared cache would hand a guarded file to anyone, and keep an error for as long as a file.
    if_unshared = http.unique_map("if_unshared", value, [(_KEEPS_SHARED_CACHES_OUT, value)])
    is_open = [(f"public{status}", value) for status in (200, 206, 301, 302, 303, 304, 307, 308)]
    return http.unique_map("if_open", f"{_audience(location)}$status", [*is_open, ("default", if_unshared)])


def _audience(location: Location) -> str:
    """Returns a text that comes to `public` only if no guard has had a say."""
    steps = [each for outer in location.outwards() for each in outer.set_here("if")]
    if any(map(is_error_return, walk(steps))):
        return "private"
    audience.note_locks(location.server)
    return "${http_authorization}" + audience.apart_from_passwords(location)
