"""`errorPages`. Each code has a location of its own, which keeps the code also when the page is missing.

A page is one more way to its file, so it is shown only to a client that the file's own guards let in.
"""

from nginx_installer.engines.nginx.features import (
    allow_from,
    detour,
    forward_auth,
    guard_lookup,
    passwords,
    separation,
)
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Block, Location, Server, when
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import LOCKS, Setting, VirtualHost
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route
from nginx_installer.spec.model.server import ErrorPage

# Pages for these are meant for those who don't get in, so the guards of `/` don't hold for them.
_REFUSALS = (401, 403, 429)
_STOP = "/#error-"
_NO_LOGIN = '$remote_user = ""'
_PASSWORD_ON_ARRIVAL = "password_on_arrival"


def add(server: Server, hosts: list[VirtualHost], spec: Spec) -> list[Location]:
    """Returns the locations that serve the pages."""
    stops: dict[int, Location] = {}
    for number, page in enumerate(spec.error_pages):
        path = _path_of(page)
        for code in dict.fromkeys(page.codes):
            cause = f"{code} has an earlier entry too" if code in stops else _obstacle(server, code, path)
            if cause:
                raise NotReady(Reason.INVALID_SPEC, f"spec.errorPages[{number}]: {cause}")
            is_refusal = code in _REFUSALS or (code == 503 and bool(spec.maintenance))
            stops[code] = stop = server.add_stop(f"{_STOP}{code}", skips_the_server=True)
            _guard(stop, code, path, is_refusal)
            _serve(stop, code, _files(server.host, hosts, path, is_refusal))
    if stops:
        _lead_to(server, stops)
    return list(stops.values())


def is_a_stop(location: Location) -> bool:
    """Whether it is one of the locations that serve the pages."""
    return location.path.startswith(_STOP)


def files_by_entry(hosts: list[VirtualHost], spec: Spec) -> dict[int, list[str]]:
    """Returns the files that each entry of `errorPages` may be, from the top of the content."""
    folders = dict.fromkeys(host.folder for host in hosts)
    return {
        number: [folder + _path_of(page) for folder in folders]
        for number, page in enumerate(spec.error_pages)
        if folders
    }


def _path_of(page: ErrorPage) -> str:
    return page.path + ("index.html" if page.path.endswith("/") else "")


def _obstacle(server: Server, code: int, path: str) -> str:
    if _has_own_page(server, code):
        return f"{code} has an error_page in spec.config.server too"
    if code == 416:
        return "416 can have no page, as nginx sends it with the headers of the file that was asked for"
    if code == 429 and (route := _locks(server.host, path, is_refusal=True).get(Setting.BASIC_AUTH)):
        return (
            f"the page for 429 can't lie under the password of {server.host.field_of(route)}, "
            "as passwords could then be tried past the limit"
        )
    return ""


def _has_own_page(block: Block, code: int) -> bool:
    return any(str(code) in each.arguments[:-1] for each in block.set_here("error_page"))


def _lead_to(server: Server, stops: dict[int, Location]) -> None:
    hiding = [each for each in server.inwards() if each.set_here("error_page") or each.has_unread_part]
    for code, stop in stops.items():
        # Added outright, so that it wins over one in the http block.
        server.add("error_page", str(code), stop.path)
        for block in hiding:
            # nginx takes the first for a code, and ours come before the user's text.
            if not _has_own_page(block, code):
                block.add_fallback("error_page", str(code), stop.path, key=f"error_page {code} {stop.path}")


def _locks(host: VirtualHost, path: str, is_refusal: bool) -> dict[Setting, Route]:
    found = {lock: host.deciding(lock, path) for lock in LOCKS}
    return {
        lock: route for lock, route in found.items() if route and not (is_refusal and route.covers_every_path)
    }


def _files(host: VirtualHost, hosts: list[VirtualHost], path: str, is_refusal: bool) -> list[str]:
    """Returns the host's own page, and the top level's for a folder that has none."""
    found = []
    if not separation.belongs_to_another(host, hosts, host.folder + path):
        found.append(host.folder + path)
    top = hosts[0]
    if (
        host is not top
        and not _locks(top, path, is_refusal)
        and not separation.belongs_to_another(top, hosts, path)
    ):
        found.append(path)
    return list(dict.fromkeys(found))


def _guard(stop: Location, code: int, path: str, is_refusal: bool) -> None:
    """Gives nginx's plain page to a client that the guards of the page's file would turn away."""
    server = stop.server
    locks = _locks(server.host, path, is_refusal)
    withheld = []
    if route := locks.get(Setting.ALLOW_FROM):
        withheld.append(allow_from.refuses(server, route))
    if route := locks.get(Setting.FORWARD_AUTH):
        withheld.append(forward_auth.is_due(server, route))
    if route := locks.get(Setting.BASIC_AUTH):
        # A request that needed no such password would get 401 in place of its own status.
        withheld += [_NO_LOGIN, f"{_password_on_arrival(server)} != {_password_of(route)}"]
        stop.last += [directive("satisfy", "all"), *passwords.route_directives(route)]
    elif is_refusal:
        detour.lift_checks(stop)
    else:
        users_password = passwords.user_directives(server)
        stop.last += users_password
        if users_password[0].subject != "off":
            withheld.append(_NO_LOGIN)
    stop.first += [when(each, directive("return", str(code))) for each in withheld]


def _password_of(route: Route) -> str:
    assert route.basic_auth
    return route.basic_auth.secret_name


def _password_on_arrival(server: Server) -> str:
    """Returns a variable with the Secret whose password the request's own path needs."""
    noted = server.http.note(_PASSWORD_ON_ARRIVAL)
    if _PASSWORD_ON_ARRIVAL not in server.helpers:
        server.helpers.add(_PASSWORD_ON_ARRIVAL)
        table = guard_lookup.Table(server, "password", Setting.BASIC_AUTH, _password_of)
        server.first.append(directive("set", noted, table.by_path()))
    return noted


def _serve(stop: Location, code: int, files: list[str]) -> None:
    if stop.server.host.folder:
        stop.last.append(stop.server.root_at(""))
    stop.add("recursive_error_pages", "off")
    stop.add("client_max_body_size", "0")
    stop.add("etag", "off")
    stop.add_default("charset", "utf-8")
    stop.add("try_files", *(map(stop.http.text, files) if files else [""]), f"={code}")
