"""Where a proxy route leads, as an address that nginx resolves when a request comes."""

import contextlib
import ipaddress
from collections.abc import Callable, Collection
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from nginx_installer.engines.nginx.syntax import literal
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Proxy
from nginx_installer.spec.site import Site

# nginx's resolver ignores the search list, so the pod supplies the cluster's domain.
_SERVICES = "svc.${ngi_cluster_domain}"
# With any variable in its address, nginx resolves a name at run time and not once at start.
_AT_RUN_TIME = "${ngi_nothing}"

# Gives the number of a Service's named port, if it is known.
PortFinder = Callable[[str, str], int | None]


class Upstream(NamedTuple):
    origin: str
    path: str

    @property
    def is_https(self) -> bool:
        return self.origin.startswith("https:")


def url_text(text: str) -> str:
    """Part of a URL, with what a URL can't hold percent-encoded."""
    return literal(quote(text, safe="%/:?#[]@!$&'()*+,;="))


def of(proxy: Proxy, site: Site, find_port: PortFinder, own_upstreams: Collection[str]) -> Upstream | None:
    """None while a named port is not known."""
    if proxy.service:
        port = find_port(proxy.service, proxy.port) if isinstance(proxy.port, str) else proxy.port or 80
        return Upstream(f"http://{proxy.service}.{site.namespace}.{_SERVICES}:{port}", "") if port else None
    try:
        url = urlsplit(proxy.url or "")
        port = url.port
    except ValueError:
        raise NotReady(
            Reason.INVALID_SPEC, f"spec.routes: {proxy.url} has a malformed host or port"
        ) from None
    host = url.hostname or ""
    host = host if host in own_upstreams else _qualified(_aliased(host, site), site.namespace)
    return Upstream(f"{url.scheme}://{host}{_AT_RUN_TIME}" + (f":{port}" if port else ""), url_text(url.path))


def _aliased(host: str, site: Site) -> str:
    """nginx's resolver does not read /etc/hosts."""
    return next((alias.ip for alias in site.spec.pod.host_aliases if host in alias.hostnames), host)


def _qualified(host: str, namespace: str) -> str:
    with contextlib.suppress(ValueError):
        return f"[{host}]" if ipaddress.ip_address(host).version == 6 else host
    if host == "localhost":
        return "127.0.0.1"
    if "." not in host:
        return f"{host}.{namespace}.{_SERVICES}"
    return host.removesuffix("svc") + _SERVICES if host.endswith(".svc") else host
