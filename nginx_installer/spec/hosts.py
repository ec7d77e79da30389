"""The top level of a spec and each of its `hosts` in one form, and which route decides what for a path."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from posixpath import normpath

from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route


class Setting(StrEnum):
    """The fields of a route that cover longer routes."""

    BASIC_AUTH = "basic_auth"
    ALLOW_FROM = "allow_from"
    FORWARD_AUTH = "forward_auth"
    RATE_LIMIT = "rate_limit"
    CORS = "cors"
    SPA = "spa"


# A lock is a guard that decides who may have a file. A rate limit is a guard and no lock.
LOCKS = (Setting.BASIC_AUTH, Setting.ALLOW_FROM, Setting.FORWARD_AUTH)
GUARDS = (*LOCKS, Setting.RATE_LIMIT)
INDEX_FILES = ("index.html", "index.htm")


@dataclass(frozen=True, eq=False)
class VirtualHost:
    # Its place in `spec.hosts`, or None for the top level.
    number: int | None = None
    names: tuple[str, ...] = ()
    # With a slash before it and none after, so empty for the top of the content.
    folder: str = ""
    spa: bool = False
    routes: tuple[Route, ...] = ()
    clean_urls: bool = False
    # The paths of the routes that have a lock in their `config`, once that has been read.
    locked_by_config: frozenset[str] = frozenset()

    @property
    def field(self) -> str:
        return "spec" if self.number is None else f"spec.hosts[{self.number}]"

    @property
    def suffix(self) -> str:
        """Tells this host's files and variables from those of others."""
        return "" if self.number is None else f"_of_host_{self.number}"

    def id_of(self, route: Route) -> str:
        """Returns a name that no other route of the site has."""
        return f"{self.routes.index(route)}{self.suffix}"

    def field_of(self, route: Route) -> str:
        return f"{self.field}.routes[{self.routes.index(route)}]"

    @cached_property
    def longest_first(self) -> list[Route]:
        return sorted(self.routes, key=lambda route: -len(route.prefix))

    def has(self, *settings: Setting) -> bool:
        return any(getattr(route, setting) for route in self.routes for setting in settings)

    def has_own_page(self, route: Route) -> bool:
        """Whether the route's path with `.html` after it belongs to the route too."""
        return self.clean_urls and route.serves_content and bool(route.prefix)

    def pages_of(self, route: Route) -> list[str]:
        """Returns the files that answer a route's own path, and that it would not cover by their names."""
        pages = [f"{route.prefix}.html"] if self.has_own_page(route) else []
        if route.exact and route.serves_content:
            pages += [f"{route.prefix}/{name}" for name in INDEX_FILES]
        return pages

    def without_exact_routes(self) -> "VirtualHost":
        routes = tuple(route for route in self.routes if not route.exact)
        return self if len(routes) == len(self.routes) else replace(self, routes=routes)

    def covering(self, path: str) -> Iterator[Route]:
        """Yields the routes that a path lies under, from the one that answers it outwards."""
        for route in self.longest_first:
            if route.covers(path) or path in self.pages_of(route):
                yield route

    def deciding(self, setting: Setting, path: str) -> Route | None:
        """Returns the route whose setting holds for a path."""
        for route in self.covering(path):
            if getattr(route, setting):
                return route
            if route.public and setting in GUARDS:
                break
        return None

    def locking(self, path: str) -> Iterator[Route]:
        """Yields the routes whose locks hold for a path."""
        yield from filter(None, (self.deciding(lock, path) for lock in LOCKS))
        for route in self.covering(path) if self.locked_by_config else ():
            if route.path in self.locked_by_config:
                yield route
            if route.public:
                break

    def is_locked(self, path: str) -> bool:
        return any(self.locking(path))

    def says_who_may_enter(self, route: Route) -> bool:
        has_lock = route.path in self.locked_by_config or any(getattr(route, lock) for lock in LOCKS)
        return has_lock or route.public

    @cached_property
    def locks_content(self) -> bool:
        return any(route.serves_content and self.is_locked(route.prefix) for route in self.routes)

    def serves_content(self, path: str) -> bool:
        return next(self.covering(path), Route("/")).serves_content


def asset_folders(spec: Spec) -> tuple[str, ...]:
    """Returns `content.assets` as paths from the top of the content, once for each host's folder."""
    folders = dict.fromkeys(host.folder for host in virtual_hosts(spec))
    return tuple(folder + prefix for folder in folders for prefix in spec.content.assets)


def virtual_hosts(spec: Spec) -> list[VirtualHost]:
    """Returns the top level, and then the hosts."""
    content = spec.content
    found = [VirtualHost(spa=content.spa, routes=spec.routes, clean_urls=content.clean_urls)]
    for number, host in enumerate(spec.hosts):
        folder = normpath(f"/{host.folder}").rstrip("/")
        found.append(VirtualHost(number, host.names, folder, host.spa, host.routes, content.clean_urls))
    return found
