"""Keeps the user's locations in force on the paths of a content route.

nginx answers a request from one location. If that is the route's, a pattern of the user's that denies SQL
dumps is off. If it is the user's, the route's headers and `config` are. So the user's locations are copied
into the route's, where both apply. combining.py joins their directives.
"""

from dataclasses import dataclass, replace
from itertools import count

from nginx_installer.engines.nginx import combining, patterns
from nginx_installer.engines.nginx.features import captures, detour
from nginx_installer.engines.nginx.inheritance import list_of
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Block, Location, Server, is_error_return, when
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.hosts import Setting


@dataclass(frozen=True)
class _Copy:
    """A location of the user's, on its way into a route's."""

    original: Location
    directives: list[Directive]
    inner: list["_Copy"]

    @classmethod
    def from_location(cls, location: Location) -> "_Copy":
        directives = [each for each in location.user_directives if each.name != "location"]
        return cls(location, directives, [cls.from_location(each) for each in location.users_locations])


class Overlap:
    def __init__(self, server: Server, users: UserText) -> None:
        self._server = server
        self._users = users
        self._patterns = [_Copy.from_location(each) for each in server.users_locations if each.is_pattern]
        self._shorter: list[Location] = []
        self._named: list[Location] = []
        self._numbers = count()

    def keep_in_force(self, locations: list[Location]) -> list[Location]:
        """Takes one route's locations, and returns the named ones that it added for that route."""
        self._named = []
        for location in locations:
            # As the shortest prefix, `/` hides none of the user's locations.
            if (location.is_prefix and location.path == "/") or location.answers_itself:
                continue
            around = covering(self._server, location.path)
            stops_patterns = bool(around) and around[0].modifier == "^~"
            base = self._what_restricts(around, location)
            copies = self._of_shorter_routes(location) + ([] if stops_patterns else self._patterns)
            if location.is_prefix:
                self._nest(location, copies, base, stops_patterns)
            else:
                self._divert(location, _choices_for_one_path(location.path, copies, base))
        self._shorter += [each for each in locations if each.is_prefix]
        self._server.last += self._named
        return self._named

    def _what_restricts(self, around: list[Location], ours: Location) -> _Copy | None:
        """Returns what still holds of the prefix locations that would have answered without the route."""
        guard = self._server.host.deciding(Setting.BASIC_AUTH, ours.path)
        has_password = bool(guard and not guard.covers_every_path)
        directives: list[Directive] = []
        inner: list[_Copy] = []
        for location in around:
            directives = combining.inherited(directives, combining.restrictions(location, has_password))
            reachable = [
                each
                for each in location.users_locations
                if each.is_pattern or (each.path.startswith(ours.path) and each not in around)
            ]
            inner = [*map(_Copy.from_location, reachable), *inner]
        return _Copy(around[-1], directives, inner) if directives or inner else None

    def _of_shorter_routes(self, ours: Location) -> list[_Copy]:
        """Returns the patterns in the `config` of shorter routes, if they close something."""
        found: list[_Copy] = []
        for shorter in reversed(self._shorter):
            theirs = [each for each in shorter.users_locations if each.is_pattern]
            if ours.path.startswith(shorter.path) and any(map(combining.restrictions, theirs)):
                found += map(_Copy.from_location, theirs)
        return found

    def _nest(self, ours: Location, copies: list[_Copy], base: _Copy | None, stops_patterns: bool) -> None:
        # With `^~`, patterns in files that only the pod has can't lift the route's own restrictions.
        if stops_patterns or combining.restrictions(ours):
            ours.head = directive("location", "^~", ours.path)
        # The route's own patterns come first. One that only serves files must not open what these close.
        shadowing = [each for each in ours.users_locations if each.is_pattern and each.serves_files]
        closes = any(combining.restrictions(copy.original) for copy in copies)
        if base:
            # nginx tries this inner location's patterns, then the ones beside it, and only then itself.
            self._add_copy(ours, base, directive("location", ours.path))
        for parent in [ours, *(each for each in shadowing if closes and not combining.restrictions(each))]:
            for copy in copies:
                self._add_copy(parent, copy, copy.original.head)

    def _add_copy(self, parent: Location, copy: _Copy, head: Directive) -> None:
        assert parent.route
        # nginx hands these down by itself, and they would mean something else if repeated.
        handed_down = [*parent.set_here("alias"), *parent.set_here("include")]
        directives = combining.with_route(parent.route, parent.user_directives, copy.directives)
        directives = [each for each in directives if each not in handed_down]
        inner = self._location(head, parent, parent, copy, directives)
        parent.last.append(inner)
        for each in copy.inner:
            self._add_copy(inner, each, each.original.head)

    def _divert(self, ours: Location, choices: list[tuple[str, _Copy]]) -> None:
        """An exact location can hold no other, so its copies are named locations that a map chooses from."""
        assert ours.route
        entries = []
        for key, copy in choices:
            directives = combining.with_route(ours.route, ours.user_directives, copy.directives)
            named = self._named_location(ours, copy, directives)
            named.first += captures.restore(named)
            self._divert(
                named, [(_map_key(each.original), each) for each in copy.inner if each.original.is_pattern]
            )
            entries.append(directive(key, named.path, made_from=copy.original.head))
        if entries:
            chosen = ours.http.unique_map("overlap", "$uri", entries)
            ours.first.append(when(chosen, *detour.to(chosen, self._server, checks_password=False)))

    def _named_location(
        self, ours: Location, copy: _Copy, directives: list[Directive], may_defer: bool = True
    ) -> Location:
        head = directive("location", f"@ngi-overlap-{next(self._numbers)}", made_from=copy.original.head)
        directives = combining.for_a_named_location(directives)
        named = self._location(head, self._server, ours, copy, directives, may_defer)
        named.stands_for = copy.original
        self._named.append(named)
        return named

    def _location(
        self,
        head: Directive,
        parent: Block,
        ours: Location,
        copy: _Copy,
        directives: list[Directive],
        may_defer: bool = True,
    ) -> Location:
        answers = [each for each in directives if each.name == "return" and not is_error_return(each)]
        if may_defer and answers and any(map(ours.set_here, combining.ACCESS_CHECKS)):
            # A `return` would answer before the route's checks, so it moves to where they have been passed.
            later = self._named_location(ours, copy, directives, may_defer=False)
            directives = [each for each in directives if each.name not in ("return", "try_files")]
            directives.append(directive("try_files", "", later.path))
        # Where the user's location has a list of its own, that replaces the server's, as without the route.
        extends = ours.extends - {list_of(each) for each in copy.directives if each.name != "add_header"}
        location = Location(head, parent, extends=extends, route=ours.route)
        self._users.copy(location, directives)
        return location


def covering(block: Block, path: str) -> list[Location]:
    """Returns the user's prefix locations that nginx would pick for a path, from the outermost in."""
    matching = [each for each in block.users_locations if each.is_prefix and path.startswith(each.path)]
    longest = max(matching, key=lambda each: len(each.path), default=None)
    return [longest, *covering(longest, path)] if longest else []


def _choices_for_one_path(path: str, copies: list[_Copy], base: _Copy | None) -> list[tuple[str, _Copy]]:
    """Returns keys for a map, in the order in which nginx would try their locations."""
    first, last = [], []
    if base:
        last = [("default", replace(base, inner=[]))]
        for each in sorted(base.inner, key=lambda each: each.original.is_pattern):
            if each.original.is_pattern or each.original.path == path:
                directives = combining.inherited(base.directives, each.directives)
                first.append((_map_key(each.original), replace(each, directives=directives)))
    return [*first, *((_map_key(each.original), each) for each in copies), *last]


def _map_key(location: Location) -> str:
    return (
        location.modifier + location.path if location.is_pattern else f"~^{patterns.literal(location.path)}"
    )
