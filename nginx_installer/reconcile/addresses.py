"""Where a site can be reached."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig

_USUAL_PORTS = {"http": 80, "https": 443}


def main_service(live: list[Object]) -> Object | None:
    """Of a chart's Services, the most public one that looks like a web server's."""

    def rank(service: Object) -> tuple[bool, bool, bool]:
        spec = service["spec"]
        return bool(_port(service, "http")), spec["type"] != "ClusterIP", spec.get("clusterIP") != "None"

    services = [obj for obj in live if obj["kind"] == "Service" and obj["spec"].get("ports")]
    return max(services, key=rank, default=None)


def as_status(live: list[Object]) -> Object:
    service = main_service(live)
    found = {"url": next(_urls(live, service), None)}
    for field, scheme in (("nodePort", "http"), ("httpsNodePort", "https")):
        found[field] = dig(service and _port(service, scheme), "nodePort")
    return {field: value for field, value in found.items() if value}


def _urls(live: list[Object], service: Object | None) -> Iterator[str]:
    """The most public first."""
    for obj in live:
        if obj["kind"] == "Ingress":
            yield from _ingress_urls(obj)
    for obj in live:
        if obj["kind"] == "HTTPRoute":
            yield from _route_urls(obj)
    if service:
        scheme = "https" if _port(service, "https") and not _port(service, "http") else "http"
        number = (_port(service, scheme) or service["spec"]["ports"][0])["port"]
        host = _balancer(service) or f"{service['metadata']['name']}.{service['metadata']['namespace']}.svc"
        yield _url(scheme, host, number)


def _ingress_urls(ingress: Object) -> Iterator[str]:
    secured = [host for tls in ingress["spec"].get("tls", []) for host in tls.get("hosts", ["*"])]
    for rule in ingress["spec"].get("rules", []):
        host = rule.get("host") or _balancer(ingress)
        if host and not host.startswith("*"):
            scheme = "https" if any(fnmatchcase(host, pattern) for pattern in secured) else "http"
            path = dig(rule, "http", "paths", default=[{}])[0].get("path", "")
            yield _url(scheme, host) + path.rstrip("/")


def _route_urls(route: Object) -> Iterator[str]:
    # The listener's protocol is in the Gateway, which we don't read. Its port or name is a fair guide.
    parent = dig(route, "spec", "parentRefs", default=[{}])[0]
    is_secure = parent.get("port") in (443, 8443) or parent.get("sectionName", "").startswith(
        ("https", "websecure")
    )
    for host in dig(route, "spec", "hostnames", default=[]):
        if not host.startswith("*"):
            yield _url("https" if is_secure else "http", host, parent.get("port"))


def _balancer(obj: Object) -> str | None:
    addresses = dig(obj, "status", "loadBalancer", "ingress") or [{}]
    found: str | None = addresses[0].get("hostname") or addresses[0].get("ip")
    return found


def _url(scheme: str, host: str, port: int | None = None) -> str:
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" + ("" if port in (None, _USUAL_PORTS[scheme]) else f":{port}")


def _port(service: Object, scheme: str) -> Object | None:
    ports = service["spec"]["ports"]
    by_name = [port for port in ports if port.get("name") == scheme]
    by_number = [
        port
        for port in ports
        if port["port"] == _USUAL_PORTS[scheme] and port.get("name") not in _USUAL_PORTS
    ]
    return next(iter(by_name + by_number), None)
