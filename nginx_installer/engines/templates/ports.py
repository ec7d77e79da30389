"""Makes the Service, and the objects around it, follow the ports of the revision that serves.

A port that a change adds appears once that change has rolled out, and one that it drops stays until then.
While old and new pods listen on different numbers, the Service targets a name that both declare. It uses the
number at all other times, since some load balancers are rebuilt when a target changes.
"""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from nginx_installer.engines.nginx.places import REQUESTS_PORT
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import ExtraPort
from nginx_installer.spec.site import Site

_MAIN_PORTS = ("http", "https")


def container_ports(spec: Spec) -> list[Object]:
    """Returns the ports that the nginx container declares. Kubernetes takes each number only once."""
    main = zip(_MAIN_PORTS, (spec.config.port, spec.https_port), strict=True)
    names = {(number, "TCP"): name for name, number in main if number}
    if spec.metrics and spec.metrics.requests:
        names.setdefault((REQUESTS_PORT, "TCP"), "requests")
    for extra in spec.service.extra_ports:
        if isinstance(number := extra.target_port or extra.port, int):
            names.setdefault((number, extra.protocol), _name_in_the_pod(extra))
    return [
        {"name": name, "containerPort": number, "protocol": protocol}
        for (number, protocol), name in names.items()
    ]


def while_old_pods_remain(site: Site, serving: Revision, before: Sequence[ExtraPort]) -> Site:
    """For a spec that is the serving revision's: keeps the targets by name that other pods may still need."""
    by_name = {port.target_port for port in before} & _declared(serving).keys()
    extras = [
        replace(port, target_port=_name_in_the_pod(port)) if _name_in_the_pod(port) in by_name else port
        for port in site.spec.service.extra_ports
    ]
    service = replace(site.spec.service, extra_ports=tuple(extras))
    return dataclasses.replace(site, spec=replace(site.spec, service=service))


def as_served_by(
    site: Site, serving: Revision, incoming: Revision | None, before: Sequence[ExtraPort]
) -> Site:
    """For a spec that is ahead of the serving revision. `before` are the Service's ports until now."""
    spec, declared = site.spec, _declared(serving)
    numbers = {port.name: port.port for port in before}
    service = spec.service
    if not spec.config.port:
        service = replace(service, port=numbers.get("http", service.port))
    if not spec.https_port:
        service = replace(service, https_port=numbers.get("https", service.https_port))
    main = {"http": service.port, "https": service.https_port}
    taken = {(number, "TCP") for name, number in main.items() if name in declared}

    extras: dict[str, ExtraPort] = {}
    served = [port for port in service.extra_ports if _target_name(port) in declared]
    for port in [*served, *before]:
        if port.name not in (*extras, *_MAIN_PORTS) and (port.port, port.protocol) not in taken:
            taken.add((port.port, port.protocol))
            extras[port.name] = _retargeted(port, declared, _declared(incoming or serving))
    if not taken:
        return site
    config = replace(spec.config, port=declared.get("http", 0), https_port=declared.get("https"))
    service = replace(service, extra_ports=tuple(extras.values()))
    return dataclasses.replace(site, spec=replace(spec, config=config, service=service, tls=None))


def _retargeted(port: ExtraPort, serving: dict[str, int], incoming: dict[str, int]) -> ExtraPort:
    name = _name_in_the_pod(port)
    if name not in serving or _target_name(port) != name:
        return port
    number = serving[name]
    suits_both = incoming[name] == number if name in incoming else number in incoming.values()
    return replace(port, target_port=number if suits_both else name)


def _name_in_the_pod(port: ExtraPort) -> str:
    return f"ngi-{port.protocol.lower()}-{port.port}"


def _target_name(port: ExtraPort) -> str:
    return port.target_port if isinstance(port.target_port, str) else _name_in_the_pod(port)


def _declared(revision: Revision) -> dict[str, int]:
    pod = revision.template["spec"]
    # nginx's own come last, and so win.
    containers = [*pod.get("initContainers", []), *reversed(pod["containers"])]
    ports = [port for container in containers for port in container.get("ports", [])]
    return {
        port["name"]: port["containerPort"] for port in ports if "name" in port and "containerPort" in port
    }
