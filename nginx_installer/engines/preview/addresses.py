"""Gives a preview names of its own, and none of its site's names, node ports, load balancers or keys."""

import re

from nginx_installer.kube.kinds import Object
from nginx_installer.spec import host_names
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import Previews
from nginx_installer.spec.names import DNS_LABEL, child_name

_LONGEST_LABEL = 63
# Without a domain, the hosts still need names, by which they keep their folders and guards.
_NO_DOMAIN = "preview.invalid"
_KEPT_OF_SERVICE = ("port", "httpsPort", "extraPorts", "appProtocol", "ipFamilyPolicy", "sessionAffinity")
# These claim a name, an address or a certificate. Other annotations may be guards, and stay.
_CLAIMS_SOMETHING = re.compile(
    r"external-dns\..*/(internal-)?hostname|.*cert-manager\.io/.*|.*/(tls-acme|server-alias|from-to-www-redirect|"
    r"canary.*|.*static-ip.*|load-balancer-name|managed-certificates|pre-shared-cert|neg|neg-status)"
)


def dns_label(text: str) -> str:
    return text if DNS_LABEL.fullmatch(text) else child_name(text, _LONGEST_LABEL)


def replace(spec: Object, site: Spec, label: str) -> None:
    previews = site.previews or Previews()
    domain = previews.domain or _NO_DOMAIN
    own_name = f"{label}.{domain}"
    # One label, so that one wildcard certificate covers them all.
    renamed = {
        name: f"{dns_label(label + '--' + name.replace('*', 'any').replace('.', '-'))}.{domain}"
        for host in site.hosts
        for name in host.names
    }
    main_host = _main_host(site)
    if main_host is not None:
        renamed[site.hosts[main_host].names[0]] = own_name
    _rename(spec, renamed, own_name)
    _keep_the_service_inside(spec)
    _replace_certificates(spec, previews)
    ingress, route = spec.pop("ingress", None), spec.pop("httpRoute", None)
    if previews.domain and route:
        spec["httpRoute"] = route | {"hostnames": [own_name]}
    if previews.domain and (ingress or not route):
        spec["ingress"] = _ingress(ingress or {"path": "/"}, own_name, previews)


def names_of(spec: Object) -> list[str]:
    """Returns the names that are routed to a site."""
    routed = [*spec.get("ingress", {}).get("hosts", []), *spec.get("httpRoute", {}).get("hostnames", [])]
    has_a_way_in = "ingress" in spec or "httpRoute" in spec
    return routed + [name for host in spec.get("hosts", []) for name in host["names"] if has_a_way_in]


def _main_host(site: Spec) -> int | None:
    """Returns the host of the site's first name that is no redirect, or None for the top level."""
    routed = site.ingress.hosts if site.ingress else site.http_route.hostnames if site.http_route else ()
    if site.routes and not routed:
        # The top level is a site of its own, for every other name.
        return None
    for name in site.with_host_names(routed):
        number = host_names.host_for(site, name)
        routes = site.routes if number is None else site.hosts[number].routes
        if not any(route.redirect and route.covers_every_path for route in routes):
            return number
    return None


def _rename(spec: Object, renamed: dict[str, str], own_name: str) -> None:
    for host in spec.get("hosts", []):
        host["names"] = [renamed[name] for name in host["names"]]
    for host in [spec, *spec.get("hosts", [])]:
        for auth in filter(None, (route.get("forwardAuth") for route in host.get("routes", []))):
            if "hosts" in auth:
                auth["hosts"] = list(dict.fromkeys(renamed.get(name, own_name) for name in auth["hosts"]))


def _keep_the_service_inside(spec: Object) -> None:
    if service := spec.get("service"):
        kept = {field: value for field, value in service.items() if field in _KEPT_OF_SERVICE}
        spec["service"] = kept | {"type": "ClusterIP"} | _annotations_of(service)


def _replace_certificates(spec: Object, previews: Previews) -> None:
    if "tls" in spec and previews.tls_secret_name:
        spec["tls"]["certificates"] = [{"secretName": previews.tls_secret_name}]
    elif spec.pop("tls", None):
        if config := spec.get("config"):
            config.pop("httpsPort", None)
            config["port"] = config["port"] or 80
        if service := spec.get("service"):
            service["httpsPort"] = 443


def _ingress(of_site: Object, own_name: str, previews: Previews) -> Object:
    ingress = {field: value for field, value in of_site.items() if field in ("ingressClassName", "path")}
    ingress |= {"hosts": [own_name]} | _annotations_of(of_site)
    if previews.tls_secret_name:
        ingress["tls"] = [{"hosts": [f"*.{previews.domain}"], "secretName": previews.tls_secret_name}]
    return ingress


def _annotations_of(part: Object) -> Object:
    given = part.get("annotations") or {}
    kept = {key: value for key, value in given.items() if not _CLAIMS_SOMETHING.fullmatch(key)}
    return {"annotations": kept} if kept else {}
