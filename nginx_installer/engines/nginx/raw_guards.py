"""Makes the guards that the user wrote in nginx's syntax cover longer routes, as a route's fields do.

A route's locations lie beside those of shorter routes, and not inside them. So nginx hands nothing down, and
we repeat the directives. overlap.py does that between the user's locations and a content route.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from nginx_installer.engines.nginx import address_rules
from nginx_installer.engines.nginx.features import client_address, detour, limit_except
from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.overlap import covering
from nginx_installer.engines.nginx.syntax import Directive
from nginx_installer.engines.nginx.tree import Location, Server, when
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.hosts import Setting, VirtualHost
from nginx_installer.spec.model.routes import Route

_ADDRESS_RULES = ("allow", "deny")
_REFUSALS = ("401", "403", "404", "444")
_TESTS_A_FILE = re.compile(r"\(\s*!?-[defx]\s")
_EVERY_ADDRESS = ("all", "0.0.0.0/0")
_PASSWORD = ("auth_basic", "auth_basic_user_file")


class RawGuards:
    def __init__(self, server: Server) -> None:
        self._server = server
        # By each route's path: its prefix location with what that has inherited, and its `limit_except`.
        self._locations: dict[str, Location] = {}
        self._limits: dict[str, Directive | None] = {}

    def hand_down_to(self, under: Location, exact: list[Location]) -> None:
        """Takes one route's locations, after those of all shorter routes."""
        route = under.route
        assert route
        # The root that stands in for a missing one has no part in this.
        if route not in self._server.host.routes:
            return
        self._locations[route.path] = under
        self._limits[route.path] = next(iter(_named(under, "limit_except")), None)
        if route.public or route.covers_every_path:
            return
        of_the_server, of_routes = self._around(under, route)
        rules = _address_rules(under, of_the_server, of_routes)
        checks = self._other_checks(under, route, [*of_the_server, *of_routes])
        locations = [under, *exact]
        for location in locations:
            # nginx follows the first rule that matches, so the route's own come first.
            location.add_user_directives(before=checks, after=rules)
        # A `return` would answer before the guards.
        if (rules or checks) and detour.answers_early(under):
            self._check_ahead(locations, "guards", [*checks, *rules], "1")
        if not self._limits[route.path] and (limit := self._limit_of([*of_the_server, *of_routes])):
            self._limits[route.path] = limit
            # In the route's own locations, it would keep nginx from running their steps.
            is_limited = limit_except.if_limited(self._server.http, limit, "1")
            self._check_ahead(locations, "limit", limit.block or [], is_limited)

    def _around(self, ours: Location, route: Route) -> tuple[list[Location], list[Location]]:
        """Returns the user's locations around a route, and the shorter route's, each outermost first."""
        shorter = next((each for each in self._server.host.covering(route.prefix) if each is not route), None)
        outer = self._locations.get(shorter.path) if shorter else None
        of_the_server = [] if ours.serves_files else covering(self._server, ours.path)
        if outer and not outer.serves_files:
            # It has inherited from the shorter ones, unless it says that it is open.
            of_the_server = [each for each in of_the_server if len(each.path) > len(outer.path)]
        return of_the_server, [outer, *covering(outer, ours.path)] if outer else []

    def _limit_of(self, around: list[Location]) -> Directive | None:
        """Returns the innermost `limit_except`."""
        for location in reversed(around):
            if own := _named(location, "limit_except"):
                return own[0]
            if location.route and (inherited := self._limits[location.route.path]):
                return inherited
        return None

    def _other_checks(self, ours: Location, route: Route, around: list[Location]) -> list[Directive]:
        found = [each for outer in around for each in _refusing_conditions(outer)]
        if outer := _source(ours, around, "auth_request"):
            found += _named(outer, "set", "auth_request", "auth_request_set")
            # These lead to the page for signing in.
            found += [each for each in _named(outer, "error_page") if {"401", "403"} & set(each.arguments)]
        if (outer := _source(ours, around, *_PASSWORD)) and not self._has_password_inside(outer, route):
            found += _named(outer, *_PASSWORD)
        # `satisfy any` is meant for the guards beside it, and must not weaken those of a longer route.
        has_own_guard = _named(ours, *_ADDRESS_RULES, *_PASSWORD, "auth_request")
        if (outer := _source(ours, around, "satisfy")) and not has_own_guard:
            password = self._server.host.deciding(Setting.BASIC_AUTH, route.prefix)
            if not password or (outer.route and not self._has_password_inside(outer, route)):
                found += _named(outer, "satisfy")
        return list(dict.fromkeys(found))

    def _has_password_inside(self, outer: Location, route: Route) -> bool:
        """Whether the route's `basicAuth` comes from a longer path than this location's."""
        password = self._server.host.deciding(Setting.BASIC_AUTH, route.prefix)
        return bool(password and len(password.prefix) > len(outer.path.rstrip("/")))

    def _check_ahead(
        self, locations: list[Location], kind: str, guards: list[Directive], is_due: str
    ) -> None:
        """Sends a request for which `is_due` is set to a stop with these guards, from where it comes back."""
        route, http = locations[0].route, self._server.http
        assert route
        name = f"{kind}_of_route_{self._server.host.id_of(route)}"
        is_passed = http.note(f"passed_{name}")
        stop = detour.add_round_trip(self._server, f"/#{name}")
        stop.add_user_directives(before=guards, after=[])
        stop.add("set", is_passed, "1")
        must_leave = http.map(f"lacks_{name}", is_passed, [("", is_due)])
        for location in locations:
            location.first.append(when(must_leave, *detour.leave_for(stop.path)))


def with_locks_of_config(host: VirtualHost, users: UserText) -> VirtualHost:
    """Returns the host with its `locked_by_config`."""
    locked = set()
    for number, route in enumerate(host.routes):
        config = users.snippets.get(f"route-{number}{host.suffix}.conf")
        if config and any(map(_is_a_lock, users.followed(config.directives))):
            locked.add(route.path)
    return replace(host, locked_by_config=frozenset(locked))


def described(directives: list[Directive], place: str = "your own configuration") -> Iterator[str]:
    """Names the locks among the user's directives, each with the innermost location around it."""
    for each in directives:
        asks_for_a_certificate = each.name == "ssl_verify_client" and each.subject == "on"
        if each.name == "deny":
            yield f"deny {each.subject} in {place}"
        elif _is_a_lock(each) or asks_for_a_certificate:
            yield f"{each.name} in {place}"
        inner = f"location {' '.join(each.arguments)}" if each.name == "location" else place
        yield from described(each.block or [], inner)


def place_of_route(host: str, prefix: str) -> str:
    return f"the config of route {host}{prefix or '/'}"


def _is_a_lock(found: Directive) -> bool:
    if found.name == "deny":
        return found.subject in _EVERY_ADDRESS
    if found.name == "if":
        return client_address.VARIABLE in found.text and _refuses(found)
    return found.name in ("auth_basic", "auth_request") and found.subject != "off"


def _address_rules(
    ours: Location, of_the_server: list[Location], of_routes: list[Location]
) -> list[Directive]:
    if any(each.subject == "all" for each in _named(ours, *_ADDRESS_RULES)):
        return []
    return address_rules.both(_closing_rules(of_the_server), _closing_rules(of_routes))


def _closing_rules(around: list[Location]) -> list[Directive]:
    """Returns the innermost list, unless it refuses nobody. Repeating that would only lift the server's."""
    rules = next(filter(None, (_named(each, *_ADDRESS_RULES) for each in reversed(around))), [])
    return rules if any(each.name == "deny" for each in rules) else []


def _refusing_conditions(location: Location) -> list[Directive]:
    """Returns each `if` that refuses a client, with the steps that work out its condition."""

    def only_sets(found: Directive) -> bool:
        return all(each.name == "set" for each in found.block or ())

    steps = _named(location, "set", "if")
    return [each for each in steps if _refuses(each) or only_sets(each)] if any(map(_refuses, steps)) else []


def _refuses(condition: Directive) -> bool:
    returns = [each.subject for each in condition.block or () if each.name == "return"]
    return any(code in _REFUSALS for code in returns) and not _TESTS_A_FILE.search(condition.text)


def _source(ours: Location, around: list[Location], *names: str) -> Location | None:
    """Returns the location from which ours inherits these directives, unless they are off there."""
    innermost = next((each for each in [ours, *reversed(around)] if _named(each, *names)), None)
    if not innermost or innermost is ours or any(each.subject == "off" for each in _named(innermost, *names)):
        return None
    return innermost


def _named(location: Location, *names: str) -> list[Directive]:
    spend(1 + len(location.user_directives))
    return [each for each in location.user_directives if each.name in names]
