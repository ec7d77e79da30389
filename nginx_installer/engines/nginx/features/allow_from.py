"""A route's `allowFrom`. It uses no `allow` or `deny`, which a `return` or `satisfy any` would skip."""

from nginx_installer.engines.nginx.features import client_address, guard_lookup
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Node, Server, when
from nginx_installer.spec.hosts import Setting
from nginx_installer.spec.model.routes import Route


def require(server: Server) -> None:
    if not server.host.has(Setting.ALLOW_FROM):
        return
    table = guard_lookup.Table(server, "is_refused", Setting.ALLOW_FROM, lambda route: refuses(server, route))
    server.first += _refuse(table.by_path())
    guard_lookup.check(table, _refuse)


def refuses(server: Server, route: Route) -> str:
    """Returns a variable that is 1 for a client whom the route's list lacks."""
    return client_address.is_outside(server.http, f"route_{server.host.id_of(route)}", route.allow_from)


def _refuse(is_refused: str) -> list[Node]:
    return [when(is_refused, directive("return", "403"))]
