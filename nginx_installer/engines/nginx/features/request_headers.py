"""The headers that backends get."""

from typing import TypeGuard

from nginx_installer.engines.nginx.features import access_log, client, fields
from nginx_installer.engines.nginx.features.backends import Backend
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Block, Location, Node, Server
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.actions import Proxy

# With a wrong one, the backend would read the rest of a body as another request.
_FRAME_THE_BODY = ("content-length", "transfer-encoding")
# What fits in a bucket of 64 bytes, which is nginx's default.
_LONGEST_ORDINARY_NAME = 46
_BYTES_BESIDE_A_NAME = 24
_BUCKET = "proxy_headers_hash_bucket_size"
_CGI_MODULES = ("fastcgi", "uwsgi", "scgi")
_MODULES = ("proxy", "grpc", *_CGI_MODULES)


def module_of(proxy: Proxy) -> str:
    """Returns what nginx's directives for this backend start with."""
    return "grpc" if proxy.grpc else "proxy"


def modules_of(location: Location) -> list[str]:
    """As `module_of`, for whichever backends a location has, a route's or the user's."""
    passes = {each.name for each in location.own_directives}
    if location.route and location.route.proxy:
        passes.add(f"{module_of(location.route.proxy)}_pass")
    return [module for module in _MODULES if f"{module}_pass" in passes]


def add(location: Location, proxy: Proxy, backend: Backend, spec: Spec) -> None:
    http = location.http
    name = f"{module_of(proxy)}_set_header"
    usual = {
        "Host": client.host(http),
        "X-Real-IP": "$remote_addr",
        # Where we know who the client is, what it says of itself is left out.
        "X-Forwarded-For": "$proxy_add_x_forwarded_for" if spec.known_proxies is None else "$remote_addr",
        "X-Forwarded-Host": client.host(http),
        "X-Forwarded-Proto": client.scheme(http),
    }
    if not proxy.grpc:
        usual |= {"Upgrade": "$http_upgrade", "Connection": _connection(location, backend)}
    if spec.access_log.format == "JSON":
        usual["X-Request-ID"] = access_log.request_id(http)
    for header, value in usual.items():
        location.add_fallback(name, header, value)
    # The http block's hold on routes even if the server has some of its own.
    for each in http.set_here(name):
        location.fallbacks[name, each.subject.lower()] = each
    _add_given(location, proxy, backend, name)


def _connection(location: Location, backend: Backend) -> str:
    # Named after its value, as routes differ only in that.
    name = "connection_" + (backend.connection.removeprefix("$ngi_") or "kept")
    return location.http.map(name, "$http_upgrade", [("default", "upgrade"), ("", backend.connection)])


def _add_given(location: Location, proxy: Proxy, backend: Backend, name: str) -> None:
    assert location.route
    field, seen = "proxy.requestHeaders", set()
    if proxy.host_header == "Upstream":
        fields.add_header(location, "proxy.hostHeader", name, "Host", backend.authority)
        seen.add("host")
    for header, text in proxy.request_headers.items():
        if header.lower() in _FRAME_THE_BODY:
            raise fields.refusal(location, field, f"can't set {header}, which nginx works out")
        if header.lower() in seen:
            raise fields.refusal(location, field, f"sets {header}, which the route sets already")
        if proxy.grpc:
            refuse_if_too_long("grpc", header, f"{location.server.host.field_of(location.route)}.{field}")
        seen.add(header.lower())
        fields.add_header(location, field, name, header, location.http.text(text))
    if not proxy.grpc:
        make_room(location, max(map(len, seen), default=0))


def make_room(block: Block, longest_name: int) -> None:
    """Lets nginx's tables of the headers that a proxy sets and hides hold a name of this length."""
    if longest_name <= _LONGEST_ORDINARY_NAME or block.set_here(_BUCKET):
        return
    # With room for four, nginx finds a table for any number of names without a warning.
    size = 2 ** (4 * (longest_name + _BYTES_BESIDE_A_NAME)).bit_length()
    # A block's own size hides that of the blocks around it.
    ours = [each for outer in block.outwards() for each in outer.last if _is_bucket_size(each)]
    if all(int(each.subject) < size for each in ours):
        block.last[:] = [each for each in block.last if not _is_bucket_size(each)]
        block.add(_BUCKET, str(size))


def _is_bucket_size(node: Node) -> TypeGuard[Directive]:
    return isinstance(node, Directive) and node.name == _BUCKET


def refuse_if_too_long(module: str, header: str, field: str) -> None:
    """Only the proxy module's tables can be made larger."""
    if module != "proxy" and len(header) > _LONGEST_ORDINARY_NAME:
        raise NotReady(
            Reason.INVALID_SPEC,
            f"{field}: {header[:100]} has over {_LONGEST_ORDINARY_NAME} characters, "
            f"which is more than nginx takes for a {module} backend",
        )


def replace_everywhere(server: Server, header: str, value: str) -> None:
    """Gives every backend this value in place of the client's, also from the user's own locations."""
    for location in server.locations():
        passes = {each.name for each in location.own_directives}
        for module in modules_of(location):
            refuse_if_too_long(module, header, "forwardAuth.copyHeaders")
        if location.route and location.route.proxy and not location.is_the_users:
            location.add_fallback(f"{module_of(location.route.proxy)}_set_header", header, value)
        for module in ("proxy", "grpc"):
            if f"{module}_pass" in passes:
                name = f"{module}_set_header"
                _holder(location, name).add_fallback(name, header, value)
        for module in _CGI_MODULES:
            if f"{module}_pass" in passes:
                _add_parameter(_holder(location, f"{module}_param"), f"{module}_param", header, value)
    make_room(server, len(header))


def _holder(location: Location, name: str) -> Block:
    """Returns the block whose list a location uses. An entry further in would hide that list."""
    files = (f"{name.partition('_')[0]}_params", f"{name.partition('_')[0]}.conf")
    for block in location.outwards():
        has_stock_file = any(each.subject.endswith(files) for each in block.set_here("include"))
        if block.set_here(name) or has_stock_file or block.has_unread_part:
            return block
    return location


def _add_parameter(block: Block, name: str, header: str, value: str) -> None:
    parameter = f"HTTP_{header.upper().replace('-', '_')}"
    ours = [each for each in block.last if isinstance(each, Directive) and each.name == name]
    if not any(each.subject == parameter for each in [*block.set_here(name), *ours]):
        block.last.append(directive(name, parameter, value, "if_not_empty"))
