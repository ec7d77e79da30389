"""Keeps the headers that the spec gives a path when a rule of `_redirects` answers it with another file."""

import re

from nginx_installer.engines.nginx.features import guard_lookup, headers
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Http, Location, Server


def variable_for(name: str) -> str:
    """It is defined only if some location has such a header to keep."""
    return "$ngi_kept_header_" + re.sub(r"[^a-z0-9]", "_", name.lower())[:100]


def note(source: Location) -> list[Directive]:
    """Returns the steps that note a location's own headers."""
    return [directive("set", _defined(source.http, name), value) for name, value in _to_keep(source).items()]


def send(server: Server, sources: list[Location]) -> None:
    """Adds the noted headers wherever a file is served, unless that location has its own."""
    names = {name.lower(): name for source in sources for name in _to_keep(source)}
    targets = [each for each in guard_lookup.site_locations(server) if each.serves_files]
    for target in filter(headers.can_be_added, targets):
        taken = {each.lower() for each in _of_location(target)}
        for name in (names[each] for each in names if each not in taken):
            kept = _defined(server.http, name)
            if site_wide := server.fallbacks.get(("add_header", name.lower())):
                either = server.http.unique_map(
                    "kept", kept, [("", site_wide.arguments[1]), ("default", kept)]
                )
                target.add("add_header", name, either, "always")
            else:
                headers.add_ahead_of_defaults(target, name, kept, key=f"{name} of the rule's source")


def _defined(http: Http, name: str) -> str:
    return http.note(variable_for(name).removeprefix("$ngi_"))


def _of_location(location: Location) -> dict[str, str]:
    around = [each for each in location.outwards() if isinstance(each, Location)]
    raw = [each for outer in around[::-1] for each in outer.set_here("add_header") if each.arguments[1:]]
    found = {each.subject: each.arguments[1] for each in raw}
    for name, text in location.route.response_headers.items() if location.route else ():
        found[name] = location.http.text(text)
    return found


def _to_keep(location: Location) -> dict[str, str]:
    kept = {}
    for name, text in _of_location(location).items():
        if headers.suits_any_body(name, text) or name.lower() == "content-disposition":
            kept[name] = text
        elif name.lower() == "cache-control":
            # A page that stands in for a missing script must not be kept for as long as the script.
            kept[name] = "private, no-cache" if "private" in text.lower() else "no-cache"
    return kept
