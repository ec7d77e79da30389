"""The blocks of `_headers`. They go by the path that a request came with, and yield to the spec's headers."""

from collections.abc import Sequence

from nginx_installer.engines.nginx.features import (
    assets,
    audience,
    error_pages,
    headers,
    kept_headers,
    rule_lookup,
    static_files,
    urls,
    ways,
)
from nginx_installer.engines.nginx.tree import Http, Location, Server
from nginx_installer.engines.rules.header_blocks import HeaderBlock
from nginx_installer.spec.hosts import Setting
from nginx_installer.spec.model import Content

_CORS = "access-control-"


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
    of_files = [(each, each) for each in ways.site_locations(server) if each.serves_files]
    of_errors = [(each, each) for each in server.locations() if error_pages.is_a_stop(each)]
    for location, like in [*of_files, *of_errors, *answers.items()]:
        for name, value in values.items() if headers.can_be_added(like) else ():
            if not _is_the_specs(like, name.lower()):
                sent = _within_bounds(like, name.lower(), value, content)
                headers.add_ahead_of_defaults(location, name, sent, key=f"{name} of _headers")


def _is_the_specs(location: Location, name: str) -> bool:
    server = location.server
    is_a_routes = any(name in map(str.lower, route.response_headers) for route in server.host.routes)
    # An error page keeps the headers of whichever route failed.
    if is_a_routes and error_pages.is_a_stop(location):
        return True
    if name.startswith(_CORS) and server.host.has(Setting.CORS):
        return True
    if headers.is_about_caching(name) and location.setting("expires") not in (None, "off"):
        return True
    return ("add_header", name) in server.fallbacks or static_files.sets_header(location, name)


def _within_bounds(location: Location, name: str, value: str, content: Content) -> str:
    """Returns a variable with the value, or with nothing where the spec has decided otherwise."""
    http = location.http
    if (kept := kept_headers.variable_for(name)) in http.definitions:
        value = http.unique_map("unless_kept", kept, [("", value)])
    if headers.is_about_caching(name):
        if content.assets:
            value = http.unique_map("unless_asset", assets.is_asset(http, content), [("", value)])
        # A shared cache would hand a guarded file to anyone, and keep an error for as long as a file.
        lasting = "~." if name.endswith("expires") else f"~*{headers.LASTING.pattern}"
        if_brief = http.unique_map("unless_lasting", value, [(lasting, ""), ("default", value)])
        is_open = [(f"public{status}", value) for status in (200, 206, 301, 302, 303, 304, 307, 308)]
        return http.unique_map(
            "if_shared", f"{_audience(location)}$status", [*is_open, ("default", if_brief)]
        )
    if name.startswith(_CORS):
        # Any site could read a guarded file through the browser of one who may.
        return http.unique_map("if_public", _audience(location), [("public", value)])
    return value


def _audience(location: Location) -> str:
    """Returns a text that comes to `public` only if no guard has had a say."""
    audience.note_locks(location.server)
    return "${http_authorization}" + audience.apart_from_passwords(location)
