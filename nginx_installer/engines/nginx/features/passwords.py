"""Asks for a route's password on its paths, whichever location answers them.

The root's password and each route's own locations are plain `auth_basic`. For the user's locations, the
server sets `auth_basic` to a variable, which is decided by the first of these that lies under a route with a
password:

1. the file that is about to be served, which `alias` or `root` may have moved
2. the path after any `rewrite`
3. the path that the request came with
"""

import functools

from nginx_installer.engines.nginx.features import captures, detour, guard_lookup, other_paths
from nginx_installer.engines.nginx.places import ROOT
from nginx_installer.engines.nginx.syntax import Directive, directive, walk
from nginx_installer.engines.nginx.tree import Block, Location, Server, when
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting
from nginx_installer.spec.model.routes import Route

_REALM = "Restricted"
# The password file that has been chosen so far, or empty.
_SO_FAR = "$ngi_passwords_so_far"
_END_OF_A_LINE = r"(?:\n|\z)"


def require(server: Server) -> None:
    guarded = [each for each in server.host.longest_first if each.basic_auth]
    if not guarded:
        return
    public = [
        each for each in server.host.routes if each.public and not (each.basic_auth or each.covers_every_path)
    ]
    # With a public route, even the root's password depends on the path.
    inner = [each for each in guarded if public or not each.covers_every_path]
    root = next((each for each in guarded if each not in inner), None)
    elsewhere = _site_wide(server, root)
    by_route = _choose_by_path(server, [*inner, *public]) if inner else ""
    _check_ahead(server, "1" if root else by_route)

    for location in server.inner():
        if isinstance(location, Location) and location.route:
            _guard_route(location, location.route, inner, elsewhere)
    chosen = _route_password_or(by_route, elsewhere, server) if inner else elsewhere
    # nginx refuses a directive twice in one block.
    is_taken = server.set_here("auth_basic") or server.set_here("auth_basic_user_file")
    for block in server.inner() if is_taken else [server]:
        _add_missing(block, chosen)


def route_directives(route: Route) -> list[Directive]:
    return [directive("auth_basic", _REALM), directive("auth_basic_user_file", _file(route))]


def user_directives(server: Server) -> list[Directive]:
    """Returns the password that the user's own text sets for the whole server, or that there is none."""
    return _site_wide(server, None)


def _file(route: Route) -> str:
    assert route.basic_auth
    return f"{ROOT}/auth/{route.basic_auth.secret_name}"


def _site_wide(server: Server, root: Route | None) -> list[Directive]:
    """Returns what holds where no longer route has a password: the root's, or the user's own."""
    realm, file = server.in_effect("auth_basic")[:1], server.in_effect("auth_basic_user_file")[:1]
    if root:
        has_realm = realm and realm[0].subject != "off"
        return [
            realm[0] if has_realm else directive("auth_basic", _REALM),
            directive("auth_basic_user_file", _file(root)),
        ]
    has_any_file = file or any(each.name == "auth_basic_user_file" for each in walk(server.user_directives))
    return [realm[0] if realm and has_any_file else directive("auth_basic", "off"), *file]


def _guard_route(location: Location, route: Route, inner: list[Route], elsewhere: list[Directive]) -> None:
    has_second_file = not location.is_named and location.set_here("auth_basic_user_file")
    if route.basic_auth and has_second_file and not route.covers_every_path:
        raise NotReady(
            Reason.INVALID_SPEC,
            f"{location.server.host.field}.routes: {route.path} has basicAuth, "
            "and auth_basic_user_file in its config",
        )
    guard = location.server.host.deciding(Setting.BASIC_AUTH, route.prefix)
    if guard and guard in inner:
        # The twins and the page of a longer route lie outside that route's own locations.
        has_longer = any(each.prefix.startswith(f"{route.prefix}/") for each in inner)
        if not route.serves_content or (guard.prefix and not has_longer):
            _add_missing(location, route_directives(guard))
    elif not route.serves_content and inner:
        # A path that is rewritten for a backend is not a path of this site.
        _add_missing(location, elsewhere)


def _add_missing(block: Block, directives: list[Directive]) -> None:
    added = {each.name for each in (*block.first, *block.last) if isinstance(each, Directive)}
    block.first += [each for each in directives if not block.set_here(each.name) and each.name not in added]


def _choose_by_path(server: Server, routes: list[Route]) -> str:
    """Returns a variable with the password file of the route that covers the request, or empty."""
    arrival: list[Directive] = []

    @functools.cache
    def choose(name: str, key: str, start: str, otherwise: str) -> str:
        entries = []
        for route in sorted(routes, key=lambda each: -len(each.prefix)):
            is_guarded = bool(route.basic_auth)
            end = _END_OF_A_LINE if is_guarded or "\n" in key else r"\z"
            paths = guard_lookup.paths_of(server.host, route, with_twins=is_guarded, end=end)
            entries.append((f"~^{start}{paths}", _file(route) if is_guarded else otherwise))
        return server.map(f"passwords_by_{name}", key, [*entries, ("default", otherwise)])

    def choose_if_changed(name: str, now: str, folder: str, otherwise: str) -> str:
        # A pattern that matches clears the `$1` of the user's location. These match only what has changed
        # since the request came, which leaves most requests alone.
        before = f"$ngi_{name}_on_arrival"
        arrival.append(directive("set", before, now))
        return choose(name, f"{now}\n{before}", rf"(?!(.*)\n\1\z){folder}", otherwise)

    server.first.append(directive("set", _SO_FAR, choose("url", "$uri", "", "")))
    by_path = choose_if_changed("path", "$uri", "", _SO_FAR)
    by_file = choose_if_changed("file", "$request_filename", guard_lookup.web_root_pattern(server), by_path)
    server.first += arrival
    for location in server.locations():
        # Decided early where static_files.py may move the root again, or the location needs its `$1`.
        has_own_root = any(
            each.set_here("root") for each in location.outwards() if isinstance(each, Location)
        )
        if (restoring := captures.restore(location)) or has_own_root:
            location.first += [directive("set", _SO_FAR, by_file), *restoring, *arrival]
        for path in other_paths.tried(location):
            by_try = choose("try", other_paths.VARIABLE, "", _SO_FAR)
            location.first += [path, directive("set", _SO_FAR, by_try), *restoring]
    return by_file


def _route_password_or(by_route: str, elsewhere: list[Directive], server: Server) -> list[Directive]:
    """Returns `auth_basic` and its file for a route's password, with `elsewhere` on the other paths."""
    given = {each.name: each for each in elsewhere}
    chosen = []
    for name, under_a_route in (("auth_basic", _REALM), ("auth_basic_user_file", by_route)):
        other = given.get(name)
        entries = [
            directive("", other.subject if other else "", made_from=other),
            directive("default", under_a_route),
        ]
        chosen.append(directive(name, server.map(name, by_route, entries)))
    return chosen


def _check_ahead(server: Server, is_guarded: str) -> None:
    """Where a location would not wait for the password, the request is checked elsewhere and comes back."""
    routes = [each for each in server.last if isinstance(each, Location) and not each.is_the_users]
    of_routes = {found for each in routes for found in walk(each.user_directives)}
    early = [
        location
        for location in server.locations()
        if (detour.answers_early(location) or _accepts_another_check(location, of_routes))
        and not any(each.set_here("auth_basic") for each in location.outwards() if isinstance(each, Location))
        and not (location.is_named and not location.route)
    ]
    if not early:
        return
    server.first.append(directive("set", "$ngi_is_checked", "no"))
    unchecked = server.map("is_unchecked", "$ngi_is_checked", [("yes", ""), ("default", is_guarded)])
    back = Location(directive("location", "@ngi-checked"), server)
    back.add("set", "$ngi_is_checked", "yes")
    back.add("rewrite", "^", "$uri", "last")
    server.last.append(back)
    check = when(unchecked, *detour.to(back.path, server, checks_password=True))
    for location in early:
        location.first.append(check)


def _accepts_another_check(location: Location, of_routes: set[Directive]) -> bool:
    """Whether `satisfy any` would let its rules stand in for the password, as only a route's `config` may."""
    satisfy = location.in_effect("satisfy") if location.is_the_users else location.set_here("satisfy")
    return any(each.subject == "any" and each not in of_routes for each in satisfy)
