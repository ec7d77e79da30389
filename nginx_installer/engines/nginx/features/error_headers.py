"""Keeps a route's headers on its errors when an error page answers them from another location."""

import re

from nginx_installer.engines.nginx.features import guard_lookup, headers
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location, Server

# They become part of a variable's name.
_ORDINARY_NAME = re.compile(r"[-a-z0-9]{1,60}")


def keep_route_headers(server: Server, stops: list[Location]) -> None:
    """`stops` are the locations that serve `errorPages`."""
    has_users_pages = any(each.in_effect("error_page") for each in [server, *server.locations()])
    if not (stops or has_users_pages):
        return
    http = server.http
    longest_first = server.host.longest_first
    values: dict[str, list[tuple[str, str]]] = {}
    for number, route in enumerate(longest_first):
        for name, text in headers.for_any_error(route).items():
            if stops or _ORDINARY_NAME.fullmatch(name.lower()):
                values.setdefault(name.lower(), []).append((str(number), http.text(text)))
    if not values:
        return
    entries = [
        (f"~^{guard_lookup.paths_of(server.host, route, with_twins=False)}", str(number))
        for number, route in enumerate(longest_first)
    ]
    # Worked out at once and cached, so that it names the route that was asked for.
    first_route = server.map("first_route", "$uri", entries, cached=True)
    server.first.append(directive("set", "$ngi_unused", first_route))
    for name, by_route in values.items():
        value = http.unique_map("kept", first_route, by_route)
        if is_ordinary := _ORDINARY_NAME.fullmatch(name):
            key = f"$status:$sent_http_{name.replace('-', '_')}"
            value = http.unique_map("if_missing", key, [("~^[45]..:$", value)])
        for stop in stops:
            if site_wide := server.fallbacks.get(("add_header", name)):
                either = http.unique_map(
                    "kept", first_route, [*by_route, ("default", site_wide.arguments[1])]
                )
                stop.add("add_header", site_wide.subject, either, "always")
            else:
                stop.add_fallback("add_header", name, value, "always", key=f"{name} of the first route")
        if not (has_users_pages and is_ordinary):
            continue
        for location in server.locations():
            if location.serves_files and headers.can_be_added(location):
                location.add_fallback("add_header", name, value, "always", key=f"{name} of the first route")
