"""Where a proxy route leads, and the pool of connections that nginx keeps to it.

A request takes one of two ways, and both let nginx start while the backend is absent:

- Through the route's `upstream`, which keeps connections open. configure.sh omits these for an nginx before
  1.27.3, which can't resolve an upstream's name while it runs.
- Straight to the backend's name, on a new connection. POST, PATCH and LOCK always go this way. A backend may
  close a kept connection just as a request is sent, and nginx can't safely send those methods again.
"""

import contextlib
import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.defaults import from_the_pod
from nginx_installer.engines.nginx.printer import Printer
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Block, Http, Location, block
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.actions import Proxy
from nginx_installer.spec.site import Site
from nginx_installer.spec.urls import encoded

# nginx's resolver ignores the search list, so the pod supplies the cluster's domain.
_SERVICES = "svc.${ngi_cluster_domain}"
_DEFAULT_PORTS = {"http": 80, "https": 443}
# A kept connection ignores that its pod has left the Service. It ends before the pod's usual 5 seconds of
# grace do, and before the 5 idle seconds after which many servers close it.
_KEEP = "4s"
# With a variable in one of these, a connection suits only the request that opened it.
_SET_PER_CONNECTION = ("proxy_ssl_name", "proxy_ssl_certificate", "proxy_bind")

# Gives the number at which a Service's name answers for one of its ports, if that is known.
PortFinder = Callable[[str, int | str], int | None]


@dataclass(frozen=True)
class Backend:
    scheme: str
    host: str  # its name, also where `hostAliases` gives the address
    port: int
    path: str  # percent-encoded
    names: str  # a pattern for the names that it may call itself
    destination: str  # the host part of `proxy_pass`
    connection: str  # the Connection header, for a request that is no upgrade

    @property
    def authority(self) -> str:
        return _authority(self.scheme, self.host, self.port)


class _Pool(NamedTuple):
    authority: str
    port: int
    upstream: Block


def are_used(spec: Spec) -> bool:
    return any(route.proxy or route.forward_auth for route in spec.all_routes)


def with_real_names(text: str) -> str:
    """Makes the user's `$proxy_host` and `$proxy_port` name the backend, and not its pool."""
    return re.sub(r"(\$\{?)(proxy_(?:host|port))\b", r"\1ngi_\2", text)


class Pools:
    def __init__(self, site: Site, find_port: PortFinder, http: Http) -> None:
        self._site = site
        self._find_port = find_port
        self._http = http
        self._upstreams: dict[str, _Pool] = {}

    def backend(self, proxy: Proxy, route_id: str, location: Location) -> Backend | None:
        """Returns None while a named port is not known."""
        if proxy.service:
            scheme, name, path = "http", proxy.service, ""
            port = self._find_port(name, proxy.port or 80)
            if port is None:
                return None
            host = f"{name}.{self._site.namespace}.{_SERVICES}"
        else:
            scheme, name, given_port, path = _split(proxy.url or "", location.server.host.field)
            port = given_port or _DEFAULT_PORTS[scheme]
            if any(name in each.arguments for each in self._http.set_here("upstream")):
                destination = self._at_run_time(f"{name}:{given_port}" if given_port else name)
                return Backend(scheme, name, port, path, patterns.literal(name), destination, "")
            host = _qualified(self._aliased(name), self._site.namespace)
        self._http.constant("cluster_domain", from_the_pod("cluster-domain"))
        names = _own_names(name, host)
        known_as = name if _is_address(host) and not _is_address(name) else host
        # gRPC has no default port.
        direct = f"{host}:{port}" if proxy.grpc else _authority(scheme, host, port)
        # A body that is not buffered can't be sent again either.
        if proxy.grpc or proxy.streaming or not _can_share_connections(location):
            return Backend(scheme, known_as, port, path, names, self._at_run_time(direct), "close")

        # Each route has its own, as routes may differ in how they verify the same backend.
        pool = f"ngi-route-{route_id}"
        methods = [(method, "no") for method in ("POST", "PATCH", "LOCK")]
        is_pooled = self._http.map("is_pooled", "$request_method", [*methods, ("default", "$ngi_has_pools")])
        destination = self._http.map(f"backend_{route_id}", is_pooled, [("yes", pool), ("default", direct)])
        connection = self._http.map("after_request", is_pooled, [("yes", ""), ("default", "close")])
        self._upstreams[pool] = _Pool(direct, port, _upstream(pool, host, port))
        return Backend(scheme, known_as, port, path, names, f"${{{destination[1:]}}}", connection)

    def finish(self, printer: Printer) -> None:
        """Prints the pools, and defines the variables of `with_real_names`."""
        if not are_used(self._site.spec):
            return
        hosts = [(name, pool.authority) for name, pool in self._upstreams.items()]
        ports = [(name, str(pool.port)) for name, pool in self._upstreams.items()]
        self._http.map("proxy_host", "$proxy_host", [*hosts, ("default", "$proxy_host")])
        self._http.map("proxy_port", "$proxy_host", [*ports, ("default", "$proxy_port")])
        if self._upstreams:
            printer.files["pools.conf"] = printer.text(pool.upstream for pool in self._upstreams.values())
            self._http.last.append(from_the_pod("pools"))

    def _at_run_time(self, address: str) -> str:
        """With any variable in its address, nginx resolves a name for each request and not once at start."""
        return address + self._http.empty()

    def _aliased(self, host: str) -> str:
        """nginx's resolver does not read /etc/hosts."""
        return next((alias.ip for alias in self._site.spec.pod.host_aliases if host in alias.hostnames), host)


def _split(url: str, field: str) -> tuple[str, str, int | None, str]:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.port, encoded(parts.path)
    except ValueError:
        raise NotReady(Reason.INVALID_SPEC, f"{field}.routes: {url} has a malformed host or port") from None


def _authority(scheme: str, host: str, port: int) -> str:
    return host if port == _DEFAULT_PORTS[scheme] else f"{host}:{port}"


def _is_address(host: str) -> bool:
    with contextlib.suppress(ValueError):
        ipaddress.ip_address(host.strip("[]"))
        return True
    return False


def _qualified(host: str, namespace: str) -> str:
    if _is_address(host):
        return f"[{host}]" if ":" in host else host
    if host == "localhost":
        return "127.0.0.1"
    if "." not in host:
        return f"{host}.{namespace}.{_SERVICES}"
    return host.removesuffix("svc") + _SERVICES if host.endswith(".svc") else host


def _own_names(given: str, host: str) -> str:
    if not host.endswith(_SERVICES):
        return f"{patterns.literal(given)}|{patterns.literal(host)}"
    service = patterns.literal(host.removesuffix(f".{_SERVICES}"))
    return rf"(?:[-\w]+\.)?{service}(?:\.svc(?:\.[-\w.]*)?)?"


def _can_share_connections(location: Location) -> bool:
    # An upstream knows only the http block's resolver.
    has_own_resolver = any(each.set_here("resolver") for each in location.outwards() if each.parent)
    return not has_own_resolver and not any(
        "$" in (location.setting(name) or "") for name in _SET_PER_CONNECTION
    )


def _upstream(name: str, host: str, port: int) -> Block:
    upstream = block(directive("upstream", name))
    upstream.add("zone", "ngi-pools", "2m")
    # One failed request must not keep the next ones from trying.
    upstream.add("server", f"{host}:{port}", "resolve", "max_fails=0")
    upstream.add("keepalive", "64")
    upstream.add("keepalive_time", _KEEP)
    upstream.add("keepalive_timeout", _KEEP)
    return upstream
