"""Every way by which a request can come under a route, for a guard to check.

nginx answers from one location, which need not be the route's: a pattern of the user's may take the path, and
`rewrite`, `try_files`, `root` and `alias` may lead from another path to the route's files. So a guard looks
up each of these in a table of the host's routes, wherever the request is.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import captures, other_paths
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Condition, Location, Node, Server
from nginx_installer.spec.hosts import GUARDS, Setting, VirtualHost
from nginx_installer.spec.model.routes import Route

# Takes a variable, or a fixed text, with what the table says of one way.
Steps = Callable[[str], list[Node]]


@dataclass(frozen=True)
class Table:
    """Gives each path a value from the route whose setting holds there, and nothing where none does."""

    server: Server
    name: str
    setting: Setting
    value_of: Callable[[Route], str]
    heeds_public: bool = True

    def by_path(self, variable: str = "$uri") -> str:
        return self.server.map(f"{self.name}_by_{variable[1:]}", variable, self._entries(""))

    def by_file(self) -> str:
        entries = self._entries(web_root_pattern(self.server))
        return self.server.map(f"{self.name}_by_file", other_paths.VARIABLE, entries)

    def at(self, path: str) -> str:
        deciding = next(filter(self._decides, self.server.host.covering(path)), None)
        return self._value(deciding) if deciding else ""

    def _decides(self, route: Route) -> bool:
        lifts = route.public and self.heeds_public and self.setting in GUARDS
        return lifts or bool(getattr(route, self.setting))

    def _value(self, route: Route) -> str:
        return self.value_of(route) if getattr(route, self.setting) else ""

    def _entries(self, start: str) -> list[tuple[str, str]]:
        host = self.server.host
        return [
            (f"~^{start}{paths_of(host, route, with_twins=bool(self._value(route)))}", self._value(route))
            for route in filter(self._decides, host.longest_first)
        ]


def paths_of(host: VirtualHost, route: Route, with_twins: bool, end: str = r"\z") -> str:
    """Returns a pattern for a route's paths. A file's compressed twins are the same file."""
    page = r"(?:\.html)?" if host.has_own_page(route) else ""
    twins = r"(?:\.gz|\.br)?" if with_twins else ""
    inside = "/"
    if route.exact:
        index = rf"(?:index\.html?{twins})?" if route.serves_content else ""
        inside = f"/+{index}{end}"
    return f"{patterns.path(route.prefix)}(?:{inside}|{page}{twins}{end})"


def content_root_pattern(server: Server) -> str:
    parts = re.split(r"\$\{?\w+\}?", server.content_root.subject.rstrip("/"))
    return ".*".join(map(patterns.path, parts)) + server.root_suffix


def web_root_pattern(server: Server) -> str:
    return content_root_pattern(server) + patterns.path(server.host.folder)


def site_locations(server: Server) -> list[Location]:
    """Returns the locations of routes and of the user, without our helpers."""
    return [each for each in server.locations() if each.is_the_users or (each.route and not each.is_named)]


def check(table: Table, steps: Steps) -> None:
    """Puts a guard's steps first in each location, once for each path or file that it may lead to."""
    for location in site_locations(table.server):
        location.first[:0] = _steps_in(location, table, steps)
        if root_depends_on_set(location):
            location.last += for_each(location, files(location), steps(table.by_file()))


def _steps_in(location: Location, table: Table, steps: Steps) -> list[Node]:
    if location.route and not location.route.serves_content and not location.is_the_users:
        # A path that is rewritten for a backend is not a path of this site.
        value = table.at(location.route.prefix)
        return steps(value) if value else []
    # A named location has the path that was checked on the way to it.
    found = [] if location.is_named else [*steps(table.by_path()), *captures.restore(location)]
    if paths := [*other_paths.tried(location), *other_paths.rewritten(location)]:
        found += for_each(location, paths, steps(table.by_path(other_paths.VARIABLE)))
    if has_own_root(location):
        found += for_each(location, files(location), steps(table.by_file()))
    return found


def for_each(location: Location, paths: list[Directive], steps: list[Node]) -> list[Node]:
    """Returns each `set` of a path, followed by the steps that check it."""
    return [node for path in paths for node in (path, *steps, *captures.restore(location))]


def has_own_root(location: Location) -> bool:
    around = [each for each in location.outwards() if isinstance(each, Location)]
    is_moved = any(each.set_here("root") or each.set_here("alias") for each in around)
    return location.may_reach_files and (is_moved or any(_roots_of_conditions(location)))


def files(location: Location) -> list[Directive]:
    """Returns a `set` for each file that the location may serve."""
    found = [directive("set", other_paths.VARIABLE, "$request_filename")]
    for each in [*other_paths.tried(location), *other_paths.rewritten(location)]:
        path = f"${{document_root}}{each.arguments[1]}"
        found.append(directive("set", other_paths.VARIABLE, path, made_from=each))
    for root in _roots_of_conditions(location):
        found.append(directive("set", other_paths.VARIABLE, f"{root.subject}$uri", made_from=root))
    return found


def _roots_of_conditions(location: Location) -> Iterator[Directive]:
    for each in location.inner():
        if isinstance(each, Condition):
            yield from each.set_here("root")


def root_depends_on_set(location: Location) -> bool:
    """Whether the file is known only after the user's steps have run."""
    place = location.setting("alias") or location.setting("root") or ""
    has_steps = any(each.name == "set" for each in location.own_directives)
    return location.may_reach_files and "$" in place and has_steps


def remember(table: Table, as_name: str = "") -> str:
    """Returns a variable with the table's last value that was not empty, over all of a request's paths."""
    server = table.server
    name = as_name or table.name
    kept, found = server.http.note(name), server.http.note("found")
    latest = server.http.map(f"latest_{name}", found, [("", kept), ("default", found)])

    def steps(value: str) -> list[Node]:
        return [directive("set", found, value), directive("set", kept, latest)]

    server.first += steps(table.by_path())
    check(table, steps)
    return kept
