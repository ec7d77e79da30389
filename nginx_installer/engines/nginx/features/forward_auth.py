"""A route's `forwardAuth`.

`auth_request` takes no variable, a location can have only one, and a `return` comes before it. So a request
that has a gate to pass leaves its location for the gate's own, and comes back once the auth service agrees.

Each auth service has three locations: the gate, which holds the `auth_request`, the question, which passes
that subrequest to the service, and the refusal, which answers a client that is not admitted.
"""

from urllib.parse import unquote, urlsplit

from nginx_installer.engines.nginx.features import (
    auth_question,
    detour,
    guard_lookup,
    identity,
    limit_except,
    proxies,
    request_headers,
    sign_in,
    urls,
)
from nginx_installer.engines.nginx.features.backends import Pools
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location, Node, Server, when
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting, VirtualHost
from nginx_installer.spec.model.actions import Proxy
from nginx_installer.spec.model.routes import ForwardAuth, Route
from nginx_installer.spec.site import Site
from nginx_installer.spec.urls import encoded

# A session that is renewed may take several cookies.
_MOST_COOKIES = 4
# nginx joins Set-Cookie headers with commas. A cookie's date has one too, but no `name=` follows that.
_ONE_COOKIE = r"(?:[^,]++|,(?! ?[^\s,;=]++=))++"


def require(server: Server, pools: Pools, site: Site) -> None:
    host, http = server.host, server.http
    if not host.has(Setting.FORWARD_AUTH):
        return
    if any(each.has_unread_part for each in server.inwards()):
        raise NotReady(
            Reason.INVALID_SPEC,
            f"{host.field}.routes: forwardAuth can't cover an include that only the pod has. "
            "Give the file in spec.config.configMaps",
        )
    routes = [route for route in host.routes if route.forward_auth and _first_alike(host, route) is route]
    gate, on_arrival = http.note("gate"), http.note("gate_on_arrival")
    due = server.map("due_gate", gate, [(_name(host, each), is_due(server, each)) for each in routes])

    def steps(value: str) -> list[Node]:
        return [directive("set", gate, value), when(due, *detour.leave_for(f"/#{gate}"))]

    table = guard_lookup.Table(server, "gate", Setting.FORWARD_AUTH, lambda route: _name(host, route))
    server.first += [directive("set", on_arrival, table.by_path()), urls.note_arrival(http)]
    guard_lookup.check(table, steps)
    for location in guard_lookup.site_locations(server):
        location.first[:0] = steps(on_arrival)
    if limit_except.is_used_in(server):
        server.last += steps(on_arrival)
    for route in routes:
        _add_gate(server, route, _add_question(server, route, due, pools, site))
    for number in range(_MOST_COOKIES):
        server.add_throughout(
            "add_header", "Set-Cookie", _cookie(server, number), "always", key=f"cookie {number}"
        )


def is_due(server: Server, route: Route) -> str:
    """Returns a variable that is 1 until the route's auth service has agreed to this request."""
    entries = [*((str(code), "") for code in range(200, 209)), ("default", "1")]
    return server.http.map(f"{_name(server.host, route)}_is_due", _status(server, route), entries)


def _first_alike(host: VirtualHost, route: Route) -> Route:
    """Routes with the same settings share a gate, so that a request is asked about once."""
    return next(each for each in host.routes if each.forward_auth == route.forward_auth)


def _name(host: VirtualHost, route: Route) -> str:
    return f"gate_{host.id_of(_first_alike(host, route))}"


def _status(server: Server, route: Route) -> str:
    return server.http.note(f"{_name(server.host, route)}_status")


def _cookie(server: Server, number: int) -> str:
    return server.http.note(f"auth_cookie_{number}")


def _add_gate(server: Server, route: Route, question: Location) -> None:
    assert route.forward_auth
    http, name = server.http, _name(server.host, route)
    gate = detour.add_round_trip(server, f"/#{name}")
    proxies.refuse_dot_segments(gate)
    # The other checks are those of the location that the request goes back to.
    detour.lift_checks(gate, auth_request=question.path)
    gate.add("auth_request_set", _status(server, route), "$status")
    gate.add("auth_request_set", identity.last_status(http), "$status")
    gate.last += identity.copy_from_the_answer(http, route.forward_auth)
    for number in range(_MOST_COOKIES):
        earlier_cookies = f"(?:(?:{_ONE_COOKIE}), ?){{{number}}}"
        entry = (f"~^{earlier_cookies}({_ONE_COOKIE})", "$1")
        found = http.map(f"cookie_{number}_of_the_answer", "$upstream_http_set_cookie", [entry])
        gate.add("auth_request_set", _cookie(server, number), found)
    # The refusal is an error of its own, which the site's error pages may answer.
    gate.add("recursive_error_pages", "on")
    gate.add("error_page", "401", "403", "500", "=", _add_refusal(server, route, route.forward_auth).path)


def _add_refusal(server: Server, route: Route, auth: ForwardAuth) -> Location:
    http, status = server.http, _status(server, route)
    refusal = Location(directive("location", f"@ngi-refused-by-{_name(server.host, route)}"), server)
    refusal.add("rewrite", "^", detour.FROM)
    refusal.add("recursive_error_pages", "off")
    refusal.add("add_header", "Cache-Control", "no-store", "always")
    if auth.sign_in:
        signs_in = server.map(
            f"{_name(server.host, route)}_signs_in", status, [("401", sign_in.is_wanted(http))]
        )
        refusal.last.append(when(signs_in, directive("return", "302", sign_in.address(http, auth.sign_in))))
    refusal.last += [when(f"{status} = {code}", directive("return", code)) for code in ("401", "403")]
    refusal.add("return", "500")
    server.last.append(refusal)
    return refusal


def _add_question(server: Server, route: Route, due: str, pools: Pools, site: Site) -> Location:
    """Adds the location that asks the auth service."""
    assert route.forward_auth
    http, name = server.http, _name(server.host, route)
    question = server.add_stop(f"/#ask_{name}", skips_the_server=True)
    backend = pools.backend(Proxy(url=route.forward_auth.url), name, question)
    assert backend
    # A `rewrite` of the user's might lead a client here.
    question.last.append(when(f'{due} = ""', directive("return", "404")))
    proxies.connect(question, backend)
    question.add("proxy_pass_request_body", "off")
    question.add("client_max_body_size", "0")
    # Neither a stored answer nor an error page may stand in for the service's.
    for setting in ("proxy_cache", "proxy_intercept_errors"):
        question.add(setting, "off")
    detour.lift_error_pages(question)
    question.add("proxy_buffer_size", "32k")
    question.add("proxy_buffers", "4", "32k")
    question.add("proxy_busy_buffers_size", "64k")
    question.add("proxy_temp_file_write_size", "64k")
    question.add("proxy_max_temp_file_size", "0")
    given = {"Host": backend.authority, "Connection": backend.connection}
    given |= auth_question.headers(server, route.forward_auth, site)
    for header, value in given.items():
        question.add("proxy_set_header", header, value)
    request_headers.make_room(question, max(map(len, given)))
    query = urlsplit(encoded(route.forward_auth.url)).query
    path = http.text((backend.path or "/") + (f"?{query}" if query else ""))
    question.add("proxy_pass", f"{backend.scheme}://{backend.destination}{path}")
    return question


def warnings(host: VirtualHost) -> list[str]:
    found = []
    for route in host.routes:
        target = (route.forward_auth and route.forward_auth.sign_in) or ""
        if not target.startswith("/"):
            continue
        field, path = f"{host.field_of(route)}.forwardAuth.signIn", unquote(urlsplit(target).path)
        app = host.deciding(Setting.SPA, path)
        page = f"{app.prefix if app else ''}/index.html"
        if host.deciding(Setting.FORWARD_AUTH, path):
            found.append(
                f"{field} is behind forwardAuth itself, so nobody can sign in. "
                f"Give {target} a route with `public: true`."
            )
        elif (app or host.spa) and host.serves_content(path) and host.deciding(Setting.FORWARD_AUTH, page):
            found.append(
                f"{field} is a page of the app unless a file has that path, and then nobody can sign in, "
                f"as {page} is behind forwardAuth. Give it and its scripts routes with `public: true`."
            )
    return found
