"""Brings a Service back at the cluster IP and the node ports that `status.services` has recorded."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec

from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import SERVICE, Object
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.changes import Changes
from nginx_installer.spec.model.network import ExtraPort
from nginx_installer.spec.schema import Part

# The API server frees a Service's ports and address only after it has reported the deletion.
_PAUSES_FOR_RELEASE = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


class Port(ExtraPort, frozen=True, omit_defaults=True):
    node_port: int | None = None
    """The nodes' port."""


class Address(Part, frozen=True, omit_defaults=True):
    name: str
    """Name of the Service."""
    cluster_ips: tuple[str, ...] = msgspec.field(default=(), name="clusterIPs")
    """Its addresses in the cluster."""
    ports: tuple[Port, ...] = ()
    """Its ports."""
    health_check_node_port: int | None = None
    """The port that a load balancer probes."""


class _Claim(NamedTuple):
    named_in_errors: str  # in lower case
    port: int | None  # its index, or None for a field of the spec
    fields: Object


def address_of(service: Object) -> Address:
    spec = service["spec"]
    ports = [{"name": "", **port} for port in spec.get("ports", [])]
    return msgspec.convert({**spec, "name": service["metadata"]["name"], "ports": ports}, Address)


def recorded(resource: Object) -> dict[str, Address]:
    stored = dig(resource, "status", "services", default=[])
    return {address.name: address for address in msgspec.convert(stored, list[Address])}


def as_status(resource: Object, changes: Changes) -> Object:
    """A Service that could not be applied keeps its earlier record."""
    before, records = recorded(resource), []
    for ref in sorted(ref for ref in changes.wanted if ref.kind == SERVICE):
        record = before.get(ref.name) if ref in changes.refused else address_of(changes.live[ref])
        records += [record] if record else []
    return {"services": msgspec.json.decode(msgspec.json.encode(records))} if records else {}


async def write_as_before(
    write: Callable[[Object], Awaitable[Object]], desired: Object, live: Object | None, before: Address
) -> Object:
    """Writes a Service with what it has lost of its earlier address, less whatever another now has.

    Kubernetes keeps an allocated value when a later write leaves it out.
    """
    claims = _claims(desired["spec"], dig(live, "spec", default={}), before)
    pauses = list(_PAUSES_FOR_RELEASE) if live is None else []
    while True:
        try:
            return await write(_with_claims(desired, claims))
        except ApiError as error:
            if pauses and "already allocated" in error.message:
                await asyncio.sleep(pauses.pop(0))
                continue
            left = [claim for claim in claims if claim.named_in_errors not in error.message.lower()]
            if error.code not in (422, 500) or len(left) == len(claims):
                raise
            claims = left


def _claims(desired: Object, live: Object, before: Address) -> list[_Claim]:
    kind, claims = desired.get("type") or "ClusterIP", []
    has_address = desired.get("clusterIP") or desired.get("clusterIPs") or live.get("clusterIP")
    if kind != "ExternalName" and not has_address and before.cluster_ips not in ((), ("None",)):
        fields = {"clusterIP": before.cluster_ips[0], "clusterIPs": list(before.cluster_ips)}
        claims.append(_Claim("clusterip", None, fields))
    if kind not in ("NodePort", "LoadBalancer") or desired.get("allocateLoadBalancerNodePorts") is False:
        return claims

    ports = desired.get("ports") or []
    in_use = {port.get("nodePort") for port in [*ports, *live.get("ports", [])]}
    allocated = {port.get("name") or "" for port in live.get("ports", []) if port.get("nodePort")}
    lost = {port.name: port.node_port for port in before.ports if port.node_port not in {*in_use, None}}
    for index, port in enumerate(ports):
        name = port.get("name") or ""
        if name in lost and name not in allocated and not port.get("nodePort"):
            claims.append(_Claim(f"ports[{index}].nodeport", index, {"nodePort": lost[name]}))
    needs_health_port = kind == "LoadBalancer" and desired.get("externalTrafficPolicy") == "Local"
    has_health_port = desired.get("healthCheckNodePort") or live.get("healthCheckNodePort")
    if needs_health_port and not has_health_port and before.health_check_node_port:
        claims.append(_Claim("healthcheck", None, {"healthCheckNodePort": before.health_check_node_port}))
    return claims


def _with_claims(desired: Object, claims: list[_Claim]) -> Object:
    spec = dict(desired["spec"])
    for claim in claims:
        if claim.port is None:
            spec |= claim.fields
        else:
            spec["ports"] = [*spec["ports"]]
            spec["ports"][claim.port] = spec["ports"][claim.port] | claim.fields
    return {**desired, "spec": spec}
