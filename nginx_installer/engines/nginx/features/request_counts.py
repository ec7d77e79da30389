"""A second access log, from which count-requests.sh counts requests by route and revision."""

from collections import defaultdict
from collections.abc import Iterator

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import access_log, urls
from nginx_installer.engines.nginx.places import REQUESTS
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Block, Entry, Http, Server
from nginx_installer.spec import hosts
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route

_FORMAT = "ngi_requests"
# An argument holds 4,096 bytes, and the path that passes this limit up to 640.
_BYTES_IN_A_PATTERN = 3000


def routes_of(spec: Spec) -> tuple[str, ...]:
    """Returns each `HOST/ROUTE` that a request may count under."""
    if not spec.counts_requests:
        return ()
    found = (
        _name(host) + route.path for host in hosts.virtual_hosts(spec) for route in [Route("/"), *host.routes]
    )
    return tuple(dict.fromkeys(found))


def _name(host: VirtualHost) -> str:
    return host.names[0] if host.names else ""


def note_path(server: Server, spec: Spec) -> None:
    """A request counts under the route that it asked for, and not under that of an index or an error page."""
    if spec.counts_requests and server.host.routes:
        urls.note_first_path(server)


def add(http: Http, servers: list[Server], spec: Spec) -> None:
    if not spec.counts_requests:
        return
    revision, route = access_log.revision(http), _host_and_route(http, servers)
    line = f"$body_bytes_sent\t$time_iso8601 $request_time $status {revision} {route}?"
    # JSON escapes a route as Prometheus does a label.
    http.first.append(directive("log_format", _FORMAT, "escape=json", line))
    log = directive("access_log", f"{REQUESTS}/log", _FORMAT, "buffer=32k", "flush=200ms")
    for each in http.inwards():
        # A block's own logs hide those of the blocks around it.
        if each is http or each.set_here("access_log"):
            each.first.append(log)
            _remove_off(each)


def _remove_off(around: Block) -> None:
    """`access_log off` would cancel our log too. Without it, ours is the block's only one."""
    logs = around.set_here("access_log")
    cancelling = {each.source for each in logs if each.subject == "off"}
    for each in logs:
        if each.source and each.source in cancelling:
            each.source.replace(each, "")
            around.written = [node for node in around.written if node is not each]


def _host_and_route(http: Http, servers: list[Server]) -> str:
    """Returns what nginx expands to `HOST/ROUTE`. Both are the spec's text, whatever a visitor sends."""
    if len(servers) < 2:
        return _route(servers[0]) if servers else "/"
    top, *of_hosts = servers
    # The backslash keeps a name such as `include` a name.
    entries = [(f"\\{name}", _route(server)) for server in of_hosts for name in set(server.host.names)]
    return http.map("host_and_route", "$server_name", [("default", _route(top)), *sorted(entries)])


def _route(server: Server) -> str:
    name = _name(server.host)
    if not server.host.routes:
        return f"{name}/"
    return server.map("counted_route", urls.FIRST_PATH, [("default", f"{name}/"), *_entries(server, name)])


def _entries(server: Server, name: str) -> Iterator[Entry]:
    """nginx tries patterns one by one, so routes of one depth and kind share one. The deepest come first."""
    groups: dict[tuple[int, str, str, int], list[str]] = defaultdict(list)
    size = 0
    for route in (each for each in server.host.longest_first if each.prefix):
        for spelling in patterns.spellings(route.prefix):
            as_captured = "$1" + route.path.removeprefix(route.prefix)
            value = as_captured if spelling == route.prefix else server.http.text(route.path)
            size += len((pattern := patterns.literal(spelling)).encode()) + 1
            rest = _after_the_prefix(server.host, route)
            groups[route.prefix.count("/"), rest, value, size // _BYTES_IN_A_PATTERN].append(pattern)
    for (_, rest, value, _), prefixes in sorted(groups.items(), key=lambda group: -group[0][0]):
        yield f"~^({'|'.join(prefixes)})(?:{rest})", name + value


def _after_the_prefix(host: VirtualHost, route: Route) -> str:
    """Returns a pattern for what may follow in a path that `VirtualHost.covering` gives to the route."""
    pages = [patterns.literal(page.removeprefix(route.prefix)) + r"\z" for page in host.pages_of(route)]
    return "|".join([r"\z", r"/\z" if route.exact else "/", *pages])
