"""What is wrong around a site that serves. These make it Degraded, and leave it Ready.

Each function yields causes, and the times at which it would find something else.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from nginx_installer.engines import child_kinds
from nginx_installer.engines.templates import inputs, service_defaults
from nginx_installer.engines.templates.certificates import Validity
from nginx_installer.engines.templates.content.expectations import Findings
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube import service_ports
from nginx_installer.kube.kinds import SERVICE, Object
from nginx_installer.kube.objects import condition, dig, kind_and_name
from nginx_installer.reconcile import nodes
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

Finding = NotReady | datetime

_GATEWAY_PATIENCE = timedelta(seconds=20)
_LONGEST_NOTICE = timedelta(days=14)


def joined(findings: Sequence[Finding]) -> NotReady | None:
    causes = [each for each in findings if isinstance(each, NotReady)]
    if len(causes) < 2:
        return next(iter(causes), None)
    return NotReady(causes[0].reason, " ".join(each.message.removesuffix(".") + "." for each in causes))


def moments(findings: Sequence[Finding]) -> list[datetime]:
    return [each for each in findings if isinstance(each, datetime)]


def of_children(unserved: list[Object], live: list[Object], now: datetime) -> Iterator[Finding]:
    for obj in unserved:
        source = next(row.crd_from for row in child_kinds.TABLE if row.kind.name == obj["kind"])
        words = f"{obj['kind']} ({obj['apiVersion']}) is not served to the operator."
        yield NotReady(Reason.MISSING_CRD, f"{words} Install the CRDs of {source}.")
    for obj in live:
        if obj["kind"] == "HTTPRoute":
            yield from _of_route(obj, now)
        if (scaling := condition(obj, "ScalingActive")).get("status") == "False":
            subject = kind_and_name(obj)
            yield NotReady(Reason.AUTOSCALER_INACTIVE, f"{subject}: {scaling.get('message')}")


def of_content(found: Findings) -> Iterator[Finding]:
    if words := found.flaw or found.missing:
        yield NotReady(Reason.CONTENT_UNUSABLE, words)


def of_certificates(served: Mapping[str, Validity], now: datetime) -> Iterator[Finding]:
    for name, validity in sorted(served.items()):
        subject = f"The certificate being served from Secret {name}"
        # Renewal is usually due with a third of the lifetime left, so by now it is late.
        near_the_end = validity.end - min((validity.end - validity.start) / 4, _LONGEST_NOTICE)
        if fault := validity.fault(now):
            yield NotReady(Reason.CERTIFICATE_INVALID, f"{subject} {fault}")
        elif now >= near_the_end:
            yield NotReady(
                Reason.CERTIFICATE_EXPIRING, f"{subject} expires at {validity.end:%Y-%m-%d %H:%M:%S} UTC"
            )
        yield from (moment for moment in (validity.start, near_the_end, validity.end) if moment > now)


def of_backends(spec: Spec, given: Inputs) -> Iterator[Finding]:
    problems = []
    for service, port in inputs.backends(spec):
        if (SERVICE, service) not in given.found:
            continue
        ports = given.found[SERVICE, service]
        if ports is None:
            problems.append(f"{inputs.field_with(spec, service)}: Service {service} does not exist")
        elif not service_ports.look_up(ports, port):
            problems.append(f"{inputs.field_with(spec, service)}: Service {service} has no port {port}")
    for problem in dict.fromkeys(problems):
        yield NotReady(Reason.MISSING_BACKEND, problem)


def of_client_addresses(spec: Spec, running: Sequence[Revision]) -> Iterator[Finding]:
    has_trusted_proxy = spec.trusted_proxies or any(each.trusts_a_proxy for each in running)
    if has_trusted_proxy or not service_defaults.decides_by_address(spec, running):
        return
    if spec.ingress or spec.http_route:
        yield NotReady(
            Reason.CLIENT_ADDRESS_UNKNOWN,
            f"The site decides by address, and can't know that of a client who comes through "
            f"{'spec.ingress' if spec.ingress else 'spec.httpRoute'}. Address lists refuse such clients, and "
            "they share one rate limit. List the proxy's addresses in spec.trustedProxies, or with "
            "set_real_ip_from if you give your own nginx.conf.",
        )
    if spec.service.external_traffic_policy == "Cluster":
        yield NotReady(
            Reason.CLIENT_ADDRESS_UNKNOWN,
            "The site decides by address, and with spec.service.externalTrafficPolicy Cluster it sees a "
            "node's in place of the client's. Leave that field out, or list the load balancer's and the "
            "nodes' addresses in spec.trustedProxies if the load balancer sends X-Forwarded-For.",
        )


def of_lost_pods(lost: Sequence[Object]) -> Iterator[Finding]:
    if lost:
        yield NotReady(Reason.NODE_LOST, nodes.in_words(lost))


def _of_route(route: Object, now: datetime) -> Iterator[Finding]:
    subject, namespace = f"HTTPRoute {route['metadata']['name']}", route["metadata"]["namespace"]

    def gateway(reference: Object) -> str:
        return f"{reference.get('namespace', namespace)}/{reference['name']}"

    parents = dig(route, "status", "parents", default=[])
    for parent in parents:
        if (accepted := condition({"status": parent}, "Accepted")).get("status") == "False":
            yield NotReady(
                Reason.ROUTE_NOT_ACCEPTED, f"{subject}: {accepted.get('message') or accepted['reason']}"
            )
    answered = {gateway(parent["parentRef"]) for parent in parents if "parentRef" in parent}
    silent = sorted(set(map(gateway, dig(route, "spec", "parentRefs", default=[]))) - answered)
    due = datetime.fromisoformat(route["metadata"]["creationTimestamp"]) + _GATEWAY_PATIENCE
    if silent and now < due:
        yield due
    elif silent:
        advice = "Check that it exists, and that its controller runs."
        yield NotReady(
            Reason.ROUTE_NOT_ACCEPTED, f"{subject} is not picked up by Gateway {', '.join(silent)}. {advice}"
        )
