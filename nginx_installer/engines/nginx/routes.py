"""Turns each route into locations: one for the paths under it, and one for its own path."""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import answers, fields, headers, proxies
from nginx_installer.engines.nginx.features.backends import Pools
from nginx_installer.engines.nginx.features.media_types import APPLE_APP_LINKS
from nginx_installer.engines.nginx.overlap import Overlap, covering
from nginx_installer.engines.nginx.raw_guards import RawGuards
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location, Server
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route

# In a route's `config`, these add to the server's. Replacing them would expose or admit more.
_EXTENDED_LISTS = frozenset(
    {"add_header", "proxy_set_header", "proxy_hide_header", "grpc_set_header", "grpc_hide_header", "allow"}
)
_ROOT = Route("/")


def add(server: Server, users: UserText, pools: Pools, spec: Spec) -> None:
    host = server.host
    overlap, raw_guards = Overlap(server, users), RawGuards(server)
    # Shorter ones first, as a longer one may have to repeat their locations.
    for number, route in sorted(enumerate(_with_root(host)), key=lambda each: len(each[1].prefix)):
        snippet = f"route-{number}{host.suffix}.conf"
        locations = [
            location
            for prefix in _spellings(host, route)
            for location in _locations(server, route, prefix, snippet, users, raw_guards)
        ]
        server.last += locations
        if route.serves_content:
            locations += overlap.keep_in_force(locations)
        elif route.proxy and (backend := pools.backend(route.proxy, host.id_of(route), locations[0])):
            proxies.add(locations, route, backend, spec)
        else:
            locations += answers.add(locations, route, number)
        for location in locations:
            headers.add(location, route)


def _with_root(host: VirtualHost) -> list[Route]:
    seen = set()
    for route in host.routes:
        if route.prefix in seen:
            raise NotReady(
                Reason.INVALID_SPEC,
                f"{host.field}.routes: {route.path} is given twice, with or without a final /",
            )
        seen.add(route.prefix)
    has_root = any(route.covers_every_path for route in host.routes)
    return [*host.routes, *([] if has_root else [_ROOT])]


def _spellings(host: VirtualHost, route: Route) -> list[str]:
    """A file whose name has accents may be served under two, and its route must hold for both."""
    # These two take the rest of the path by how the route spells its start.
    if route.proxy or route.redirect:
        return [route.prefix]
    taken = {each.prefix for each in host.routes}
    return [each for each in patterns.spellings(route.prefix) if each == route.prefix or each not in taken]


def _locations(
    server: Server, route: Route, prefix: str, snippet: str, users: UserText, raw_guards: RawGuards
) -> list[Location]:
    under = Location(directive("location", f"{prefix}/"), server, route=route, extends=_EXTENDED_LISTS)
    users.fill(under, snippet)
    if route.exact and under.users_locations:
        raise fields.refusal(under, "exact", "can't be used with a location in the route's config")
    # `^~` keeps the user's regular expressions from taking these paths.
    if route.prefix and (not route.serves_content or under.answers_itself):
        under.head = directive("location", "^~", f"{prefix}/")
    single: list[Location] = []
    for path in [*_own_paths(route), *_own_pages(server, route, under)]:
        # nginx allows no location inside an exact one.
        config = [each for each in under.user_directives if each.name != "location"]
        head = directive("location", "=", prefix + path.removeprefix(route.prefix))
        exact = Location(head, server, route=route, extends=_EXTENDED_LISTS)
        single.append(exact)
        if under.users_locations:
            users.copy(exact, config)
        else:
            users.fill(exact, snippet)
    raw_guards.hand_down_to(under, single)
    found = single if route.exact else [under, *single]
    # Guards and CORS hold in any location, so the user's can stand in for ours.
    if route.serves_content and not (route.config or route.response_headers or route.spa or route.listing):
        return [each for each in found if not _is_taken(server, each)]
    return found


def _own_paths(route: Route) -> list[str]:
    """Returns the spellings of a route's own path that need an exact location."""
    if route.exact:
        return [path for path in (route.prefix, f"{route.prefix}/") if path]
    return [route.prefix or "/"] if route.prefix or route.redirect else []


def _own_pages(server: Server, route: Route, under: Location) -> list[str]:
    """Returns the paths of the route's files that need an exact location, unless they are spoken for."""
    pages = server.host.pages_of(route)
    if _serves_app_links(server, route):
        pages.append(APPLE_APP_LINKS)
    if not pages or under.answers_itself or any(each.name == "alias" for each in under.user_directives):
        return []
    taken = {each.prefix for each in server.host.routes}
    taken |= {each.path for each in server.users_locations if each.modifier == "="}
    return [page for page in pages if page not in taken]


def _serves_app_links(server: Server, route: Route) -> bool:
    answering = next(server.host.covering(APPLE_APP_LINKS), _ROOT)
    # An exact location would hide those that the user has for this path.
    has_other_locations = (
        covering(server, APPLE_APP_LINKS) or server.has_unread_part or "location" in route.config
    )
    return answering is route and route.serves_content and not has_other_locations


def _is_taken(server: Server, ours: Location) -> bool:
    theirs = [each for each in server.users_locations if each.path == ours.path]
    return any(each.is_prefix if ours.is_prefix else each.modifier == "=" for each in theirs)
