"""What backends learn of the user: the headers of `copyHeaders`, and a password unless it is held back."""

from nginx_installer.engines.nginx.features import guard_lookup, request_headers
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Http, Server
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import ForwardAuth, Route

# Backends check these themselves, and need the client's on paths where no auth service replaces them.
CREDENTIALS = ("authorization", "cookie")
_CARRY_THE_REQUEST = ("host", "connection", "upgrade", "content-length", "transfer-encoding")


def copied_headers(spec: Spec) -> list[str]:
    """Returns the headers that any auth service of the site gives, each in one spelling."""
    names = [
        name for route in spec.all_routes if route.forward_auth for name in route.forward_auth.copy_headers
    ]
    return list({name.lower(): name for name in names}.values())


def variable_name(header: str) -> str:
    return header.lower().replace("-", "_")


def last_status(http: Http) -> str:
    """Returns a variable with the status of the last auth service that was asked, if any was."""
    return http.note("auth_status")


def copy_from_the_answer(http: Http, auth: ForwardAuth) -> list[Directive]:
    """Returns the directives that keep an auth service's headers for the backend."""
    found = []
    for name in map(variable_name, auth.copy_headers):
        found.append(directive("auth_request_set", http.note(f"copied_{name}"), f"$upstream_http_{name}"))
        if name in CREDENTIALS:
            found.append(directive("auth_request_set", http.note(f"replaces_{name}"), "1"))
    return found


def pass_on(server: Server, spec: Spec) -> None:
    """Runs on every host, as one backend may serve several and trust the same header from all."""
    http = server.http
    clients = {"authorization": _clients_login(server), "cookie": "$http_cookie"}
    copied = copied_headers(spec)
    for header in copied:
        _refuse_if_unsafe(server, header)
        name = variable_name(header)
        value = http.note(f"copied_{name}")
        if name in CREDENTIALS:
            entries = [("", clients[name]), ("default", value)]
            value = server.map(f"{name}_for_backends", http.note(f"replaces_{name}"), entries)
        request_headers.replace_everywhere(server, header, value)
    if _holds_a_password_back(server) and "authorization" not in map(str.lower, copied):
        request_headers.replace_everywhere(server, "Authorization", clients["authorization"])


def _refuse_if_unsafe(server: Server, header: str) -> None:
    cause = ""
    if header.lower() in _CARRY_THE_REQUEST:
        cause = "nginx sets that header itself"
    elif (
        server.setting("underscores_in_headers") == "on" or server.setting("ignore_invalid_headers") == "off"
    ):
        cause = (
            "with underscores_in_headers on or ignore_invalid_headers off, "
            "a client could send it in a spelling that backends take for the same"
        )
    if cause:
        raise NotReady(Reason.INVALID_SPEC, f"forwardAuth.copyHeaders can't carry {header}: {cause}")


def _is_held_back(route: Route) -> bool:
    return bool(route.basic_auth and not route.basic_auth.forward)


def _holds_a_password_back(server: Server) -> bool:
    return any(map(_is_held_back, server.host.routes))


def _clients_login(server: Server) -> str:
    """Returns a variable with the client's Authorization header, less a password that is held back."""
    if not _holds_a_password_back(server):
        return "$http_authorization"
    http = server.http
    # A browser sends the password to the public paths under a route too.
    table = guard_lookup.Table(
        server,
        "holds_password_back",
        Setting.BASIC_AUTH,
        lambda route: "1" if _is_held_back(route) else "",
        heeds_public=False,
    )
    is_a_password = http.map("sent_a_password", "$http_authorization", [(r"~*^\s*basic\b", "1")], cached=True)
    # Worked out at once, as a pattern that matches later would clear the user's `$1`.
    server.first.append(directive("set", "$ngi_unused", is_a_password))
    entries = [("1:1", ""), ("default", "$http_authorization")]
    return http.map("clients_login", f"{guard_lookup.remember(table)}:{is_a_password}", entries)
