"""Routes, worked out into what templates/nginx/routes.conf.j2 prints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from nginx_installer.engines.nginx.scope import ROOT, Scope
from nginx_installer.engines.nginx.syntax import as_saved, literal, quote
from nginx_installer.engines.nginx.upstreams import Upstream, url_text
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Proxy, Route

_PROXY_HEADERS = {
    "Host": "$ngi_host",
    "X-Real-IP": "$remote_addr",
    "X-Forwarded-For": "$proxy_add_x_forwarded_for",
    "X-Forwarded-Host": "$ngi_host",
    "X-Forwarded-Proto": "$ngi_scheme",
    "Upgrade": "$http_upgrade",
    "Connection": "$ngi_connection",
}
# These have done their work before a request reaches the named location that answers it.
_NOT_REPEATED = {"include", "try_files", "limit_req", "limit_conn", "rewrite", "alias", "mirror"}
# nginx takes 4096 bytes in an argument, and a character may grow to 13.
_BODY_CHUNK = 300


@dataclass(frozen=True)
class Location:
    number: int
    route: Route
    prefix: str  # with no slash at its end, so empty for the root
    scope: Scope
    password_file: str | None
    upstream: Upstream | None

    @property
    def serves_content(self) -> bool:
        return not (self.route.proxy or self.route.redirect or self.route.respond)

    @property
    def content_type(self) -> str | None:
        return next((v for k, v in self.route.response_headers.items() if k.lower() == "content-type"), None)

    def response_headers(self) -> list[str]:
        """One add_header in a location would hide those around it, so they are repeated."""
        ours = {
            name: f"add_header {quote(name)} {quote(literal(value))} always;"
            for name, value in self.route.response_headers.items()
            if self.route.proxy or name.lower() != "content-type"
        }
        if not ours:
            return []
        inherited = [] if self.scope.here("add_header") else self.scope.nearest("add_header")
        taken = {name.lower() for name in ours}
        return [*(d.text for d in inherited if "".join(d.arguments[:1]).lower() not in taken), *ours.values()]

    def request_headers(self) -> list[str]:
        """Ours, overridden one by one by the user's from each block further in."""
        lines = {name.lower(): f"proxy_set_header {name} {value};" for name, value in _PROXY_HEADERS.items()}
        scopes: list[Scope] = []
        scope = self.scope.outer
        while scope:
            scopes.insert(0, scope)
            scope = scope.outer
        for directive in (d for scope in scopes for d in scope.here("proxy_set_header")):
            lines["".join(directive.arguments[:1]).lower()] = directive.text
        for directive in self.scope.here("proxy_set_header"):
            lines.pop("".join(directive.arguments[:1]).lower(), None)
        return list(lines.values())

    def repeated_config(self) -> list[str]:
        return [d.text for d in self.scope.directives if d.block is None and d.name not in _NOT_REPEATED]

    def body_chunks(self) -> list[str]:
        body = self.route.respond.body if self.route.respond else ""
        return [literal(body[start : start + _BODY_CHUNK]) for start in range(0, len(body), _BODY_CHUNK)]

    def rest_pattern(self) -> str:
        """Captures what follows the prefix as the client sent it, in any spelling of the prefix."""
        slash = "(?:/|%2[fF])++"
        spelled = "".join(
            slash if byte == ord("/") else f"(?:\\x{byte:02x}|(?i:%{byte:02x}))"
            for byte in self.prefix.encode()
        )
        # Two slashes at the start of a redirect would name another host, and browsers take \ for one.
        boundary = f"{slash}(?!\\\\)" if self.route.redirect else slash.removesuffix("++")
        return f"^{spelled}{boundary}(?<ngi_rest>[^?]*)"

    def proxy_target(self, exact: bool) -> str:
        assert self.upstream and self.route.proxy
        origin, path = self.upstream
        if self.route.proxy.strip_prefix and self.prefix:
            return origin + (path or "/" if exact else f"{path.rstrip('/')}/${{ngi_rest}}") + "$is_args$args"
        # With no path of its own, nginx passes the request's on untouched.
        return f"{origin}{path.rstrip('/')}$request_uri" if path.strip("/") else origin

    def redirect_target(self, exact: bool) -> str:
        assert self.route.redirect
        address, hash_sign, fragment = url_text(self.route.redirect.to).partition("#")
        path, _, query = address.partition("?")
        return (
            (path if exact else f"{path.rstrip('/')}/${{ngi_rest}}")
            + (f"?{query}${{ngi_more_args}}" if query else "$is_args${args}")
            + hash_sign
            + fragment
        )


def password_file(route: Route | None) -> str | None:
    return f"{ROOT}/auth/{route.basic_auth.secret_name}" if route and route.basic_auth else None


def by_prefix(routes: tuple[Route, ...]) -> dict[str, Route]:
    found: dict[str, Route] = {}
    for route in routes:
        if found.setdefault(route.path.rstrip("/"), route) is not route:
            raise NotReady(
                Reason.INVALID_SPEC, f"spec.routes: {route.path} is given with and without a final /"
            )
    return found


def _check_passwords_hold(routes: Mapping[str, Route], server: Scope) -> None:
    """nginx picks the longest location, so one of the user's under a route would not ask for its password."""
    guarded = [prefix for prefix, route in routes.items() if prefix and route.basic_auth]
    for location in server.here("location"):
        *modifier, path = location.arguments or [""]
        decides = any(directive.name == "auth_basic" for directive in location.block or ())
        covering = [prefix for prefix in guarded if path.removeprefix("=").startswith(f"{prefix}/")]
        if covering and not decides and modifier in ([], ["="], ["^~"]):
            problem = f"location {path} would skip the password of route {covering[0]}"
            raise NotReady(
                Reason.INVALID_SPEC,
                f"spec.config.server: {problem}. Make it a route, or set auth_basic in it.",
            )


def locations(
    routes: Mapping[str, Route], server: Scope, upstream_of: Callable[[Proxy], Upstream | None]
) -> list[Location]:
    if "" not in routes:
        routes = {**routes, "": Route("/")}
    _check_passwords_hold(routes, server)
    found = []
    for number, (prefix, route) in enumerate(routes.items()):
        if (
            not prefix
            and server.has_location("/")
            and route == Route(route.path, basic_auth=route.basic_auth)
        ):
            continue
        # The root's password stands in the server block, where it also covers the user's locations.
        guards = [p for p in routes if p and routes[p].basic_auth and f"{prefix}/".startswith(f"{p}/")]
        guard = routes[max(guards, key=len)] if guards else None
        upstream = upstream_of(route.proxy) if route.proxy else None
        scope = server.inner(as_saved(route.config))
        found.append(Location(number, route, prefix, scope, password_file(guard), upstream))
    return found
