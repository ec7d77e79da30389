"""Refuses routes whose redirects never end.

Every loop also shows when it is entered at one of its own routes, by that route's path or by one under it. So
those are followed, as a browser would. Where the user's own directives may answer, the way is taken to end.
"""

from collections.abc import Iterator
from itertools import islice
from posixpath import normpath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.syntax import walk
from nginx_installer.engines.nginx.tree import Location, Server
from nginx_installer.spec import host_names
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route, covers

# Browsers give up after this many.
_MOST_REDIRECTS = 20


class _Request(NamedTuple):
    server: Server
    path: str
    # The redirect that answers it.
    route: Route


def refuse(servers: list[Server], spec: Spec) -> None:
    redirects = _Redirects(servers, spec)
    for server in servers:
        for route in (each for each in server.host.routes if each.redirect):
            for path in (route.prefix or "/", f"{route.prefix}/", f"{route.prefix}/page"):
                way = list(islice(redirects.follow(server, path), _MOST_REDIRECTS + 1))
                if len(way) > _MOST_REDIRECTS and any(each.route is route for each in way[1:]):
                    raise _refusal(way, server.host.field_of(route), route)


def _refusal(way: list[_Request], field: str, route: Route) -> NotReady:
    has_several_hosts = len({each.server for each in way}) > 1
    first, second, third = (
        "".join(each.server.host.names[:1] if has_several_hosts else ()) + each.path for each in way[:3]
    )
    advice = "It covers every path under its own, unless you set `exact: true`."
    if len({each.path for each in way}) < len(way):
        advice = "Send it to a path that no redirect covers. Even an `exact` one ignores a last slash."
    if any(not each.route.covers(each.path) for each in way):
        advice = "nginx serves a page under its file's path, which even an `exact` redirect then takes."
    return NotReady(
        Reason.INVALID_SPEC,
        f"{field}.redirect never ends: {first} leads to {second}, then to {third}, and so on. {advice}",
    )


class _Redirects:
    def __init__(self, servers: list[Server], spec: Spec) -> None:
        self._ingress_path = spec.ingress.path if spec.ingress else "/"
        # Only whole names, since another site may have one that is under a wildcard.
        self._names = set(spec.with_host_names(_names_routed_here(spec)))
        self._servers, self._spec = servers, spec

    def follow(self, server: Server, path: str) -> Iterator[_Request]:
        """Yields this request and those that it leads to, for as long as a route redirects them."""
        while route := _redirect_for(server, path):
            yield _Request(server, path, route)
            assert route.redirect
            try:
                target = urlsplit(route.redirect.to)
            except ValueError:
                return
            has_rest = not route.exact and path.startswith(f"{route.prefix}/") and path != "/"
            rest = path.removeprefix(route.prefix) if has_rest else ""
            path = _as_nginx_reads_it(target.path.rstrip("/") + rest if rest else target.path)
            if not covers(self._ingress_path, path):
                return
            if target.netloc:
                name = target.netloc.lower().removesuffix(":443" if target.scheme == "https" else ":80")
                if name not in self._names:
                    return
                spend(len(self._names))
                number = host_names.host_for(self._spec, name)
                server = self._servers[0 if number is None else number + 1]


def _names_routed_here(spec: Spec) -> tuple[str, ...]:
    names = spec.ingress.hosts if spec.ingress else ()
    # A route on one listener may well redirect to the same name on another.
    if spec.http_route and not any(each.section_name or each.port for each in spec.http_route.parent_refs):
        names += spec.http_route.hostnames
    return names


def _as_nginx_reads_it(path: str) -> str:
    tidy = normpath("/" + unquote(path).lstrip("/"))
    return f"{tidy}/" if path.endswith("/") and tidy != "/" else tidy


def _redirect_for(server: Server, path: str) -> Route | None:
    host = server.host
    spend(20 + 3 * len(host.routes))
    route = next(host.covering(path), Route("/"))
    if _may_answer_instead(server, route, path):
        return None
    if route.serves_content and not route.config:
        # nginx looks for a location again with the path of the page.
        page = f"{path}index.html" if path.endswith("/") else f"{path}.html" if host.clean_urls else None
        route = next((each for each in host.routes if each.prefix == page), route)
    return route if route.redirect else None


def _may_answer_instead(server: Server, route: Route, path: str) -> bool:
    """Whether the user's own directives may take a request from this route."""
    if server.has_unread_part:
        return True
    ours = next((each for each in server.last if isinstance(each, Location) and each.route is route), None)
    steps = [each for each in server.user_directives if each.name != "location"]
    steps += ours.user_directives if ours else []
    for each in walk(steps):
        if each.name == "location" or (each.name == "return" and each.subject.startswith("2")):
            return True
        if each.name == "rewrite" and patterns.may_match(each.subject, path):
            return True
    return not route.exact and any(_takes(each, route, path) for each in server.users_locations)


def _takes(location: Location, route: Route, path: str) -> bool:
    if location.is_pattern:
        # A longer route comes before every pattern, and so does the exact location of `/`.
        return route.covers_every_path and path != "/" and patterns.may_match(location.path, path)
    if location.is_prefix:
        return path.startswith(location.path) and len(location.path) > len(route.prefix) + 1
    return location.path == path
