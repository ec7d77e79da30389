"""Routes that nginx answers by itself: `redirect` and `respond`."""

from nginx_installer.engines.nginx.features import urls
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location
from nginx_installer.spec.model.actions import Redirect
from nginx_installer.spec.model.routes import Route
from nginx_installer.spec.urls import encoded

# These have done their work before a request reaches the named location that answers it.
_NOT_REPEATED = {"include", "try_files", "limit_req", "limit_conn", "rewrite", "alias", "mirror"}


def add(locations: list[Location], route: Route, number: int) -> list[Location]:
    """Returns the named locations that answer. A `return` in the route's own would precede its password."""
    answering: list[Location] = []
    for location in locations:
        name = f"@route-{number}" if location.is_prefix else f"@route-{number}-exact"
        location.add("try_files", "", name)
        if any(each.path == name for each in answering):
            continue
        config = [
            each for each in location.user_directives if each.block is None and each.name not in _NOT_REPEATED
        ]
        named = Location(directive("location", name), location.parent, config, [*config], route=route)
        named.extends = location.extends
        if route.redirect:
            _redirect(named, route.redirect, route.prefix, has_rest=location.is_prefix)
        elif route.respond:
            body = [named.http.text(route.respond.body)] if route.respond.body else []
            named.add("return", str(route.respond.code), *body)
        else:
            # A proxy to a named port of a Service that is not there yet.
            named.add("return", "502")
        assert location.parent
        location.parent.last.append(named)
        answering.append(named)
    return answering


def _redirect(location: Location, redirect: Redirect, prefix: str, has_rest: bool) -> None:
    http = location.http
    address, hash_sign, fragment = encoded(redirect.to).partition("#")
    path, _, query = address.partition("?")
    if has_rest:
        location.last.append(urls.capture_rest(prefix, for_redirect=True))
    target = f"{http.text(path.rstrip('/'))}/${{ngi_rest}}" if has_rest else http.text(path)
    if query:
        http.map("more_args", "$args", [("default", "&$args"), ("", "")])
        target += f"?{http.text(query)}${{ngi_more_args}}"
    else:
        target += "$is_args${args}"
    location.add("return", str(redirect.code), target + http.text(hash_sign + fragment))
