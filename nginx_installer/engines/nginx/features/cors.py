"""A route's `cors`. The path that a request came with decides, so errors and fallbacks get its headers."""

import re
from collections.abc import Callable

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import guard_lookup, headers, request_headers
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location, Server, when
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting
from nginx_installer.spec.model.routes import Cors

_ORIGIN, _CREDENTIALS = "Access-Control-Allow-Origin", "Access-Control-Allow-Credentials"
# Browsers leave these out of an origin.
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")
_SECONDS_TO_KEEP_A_PREFLIGHT = "600"


def add(server: Server) -> None:
    host = server.host
    if not host.has(Setting.CORS):
        return
    _refuse_rivals(server)
    rules = {f"cors_{host.id_of(route)}": route.cors for route in host.longest_first if route.cors}
    entries = [
        (f"~^{guard_lookup.paths_of(host, route, with_twins=False)}", f"cors_{host.id_of(route)}")
        for route in host.longest_first
        if route.cors
    ]
    rule = server.map("cors", "$uri", entries, cached=True)
    origins = [(name, _allowed_origin(server, name, cors)) for name, cors in rules.items()]
    origin = server.map("cors_origin", rule, origins, cached=True)
    rule_if_allowed = server.map("cors_if_allowed", origin, [("", ""), ("default", rule)])

    def if_allowed(name: str, value_of: Callable[[Cors], str]) -> str:
        return server.map(
            f"cors_{name}", rule_if_allowed, [(key, value_of(each)) for key, each in rules.items()]
        )

    # Worked out at once and cached, before a fallback or an error page changes the path.
    server.first.append(directive("set", "$ngi_unused", origin))
    server.add_throughout("add_header", _ORIGIN, origin, "always")
    credentials = if_allowed("credentials", lambda cors: "true" if cors.credentials else "")
    server.add_throughout("add_header", _CREDENTIALS, credentials, "always")
    vary = server.map("cors_vary", rule, [("", ""), ("default", "Origin")])
    server.add_throughout("add_header", "Vary", vary, "always", key="vary by origin")
    _replace_the_backends(server, rule)

    methods = if_allowed("methods", lambda cors: _listed(server, cors.methods, "method"))
    names = if_allowed("headers", lambda cors: _listed(server, cors.headers, "headers"))
    _answer_preflights(server, rule, methods, names)


def _refuse_rivals(server: Server) -> None:
    """Refuses CORS headers from other fields, which would replace ours or be sent beside them."""
    site_wide = [each.subject for (name, _), each in server.fallbacks.items() if name == "add_header"]
    for route in (each for each in server.host.routes if each.cors):
        rivals = {
            "spec.responseHeaders": site_wide,
            "an add_header of spec.config": [each.subject for each in server.in_effect("add_header")],
            "its responseHeaders": list(route.response_headers),
        }
        for where, names in rivals.items():
            for name in (_ORIGIN, _CREDENTIALS):
                if name.lower() in map(str.lower, names):
                    field = f"{server.host.field_of(route)}.cors"
                    raise NotReady(Reason.INVALID_SPEC, f"{field} can't be used with {name} in {where}")


def _allowed_origin(server: Server, name: str, cors: Cors) -> str:
    if "*" in cors.origins:
        return "*"
    entries = []
    for origin in dict.fromkeys(_USUAL_PORT.sub(r"\1\2", each).lower() for each in cors.origins):
        scheme, wildcard, rest = origin.partition("*")
        pattern = rf"~^{patterns.literal(scheme)}[-\w]+(?:\.[-\w]+)*{patterns.literal(rest)}\z"
        entries.append((pattern if wildcard else origin, "$http_origin"))
    return server.http.map(f"origin_for_{name}", "$http_origin", entries)


def _listed(server: Server, names: tuple[str, ...], asked_for: str) -> str:
    # With credentials, browsers read `*` as a literal name, so we repeat what the preflight asks for.
    return f"$http_access_control_request_{asked_for}" if "*" in names else server.http.text(", ".join(names))


def _replace_the_backends(server: Server, rule: str) -> None:
    """Hides a backend's own CORS headers, as a browser refuses a response that has one twice."""
    for location in guard_lookup.site_locations(server):
        if location.route and not location.is_the_users:
            if server.host.deciding(Setting.CORS, location.route.prefix):
                headers.hide_from_any_backend(location, [_ORIGIN, _CREDENTIALS])
        elif request_headers.modules_of(location):
            headers.hide_from_any_backend(location, [_ORIGIN, _CREDENTIALS])
            _pass_on_where_no_rule_holds(location, rule)


def _pass_on_where_no_rule_holds(location: Location, rule: str) -> None:
    """Restores the backend's headers on paths without `cors`, which a user's location may also get."""
    for name in (_ORIGIN, _CREDENTIALS):
        variable = name.lower().replace("-", "_")
        theirs = location.server.map(f"backends_{variable}", rule, [("", f"$upstream_http_{variable}")])
        location.add_throughout("add_header", name, theirs, "always", key=f"{name} of the backend")


def _answer_preflights(server: Server, rule: str, methods: str, names: str) -> None:
    """A preflight carries no login, so it is answered ahead of the guards, and reaches no backend."""
    asks = server.map("asks_about_cors", "$http_access_control_request_method", [("", ""), ("default", rule)])
    is_preflight = server.map("is_preflight", "$request_method", [("OPTIONS", asks)])
    stop = server.add_stop("/#preflight")
    server.first.append(when(is_preflight, directive("rewrite", "^", stop.path, "last")))
    stop.add("add_header", "Access-Control-Allow-Methods", methods)
    stop.add("add_header", "Access-Control-Allow-Headers", names)
    stop.add("add_header", "Access-Control-Max-Age", _SECONDS_TO_KEEP_A_PREFLIGHT)
    stop.add("return", "204")
