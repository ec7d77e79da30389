"""What is wrong around a site that serves. These make it Degraded, and leave it Ready."""

from collections.abc import Iterator

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.spec.causes import NotReady, Reason

_CRD_SOURCES = {"HTTPRoute": "the Gateway API", "PodMonitor": "the Prometheus Operator"}


def find(unserved: list[Object], live: list[Object]) -> NotReady | None:
    found = list(_each(unserved, live))
    return NotReady(found[0].reason, " ".join(each.message for each in found)) if found else None


def _each(unserved: list[Object], live: list[Object]) -> Iterator[NotReady]:
    for obj in unserved:
        words = f"{obj['kind']} ({obj['apiVersion']}) is not served to the operator."
        yield NotReady(Reason.MISSING_CRD, f"{words} Install the CRDs of {_CRD_SOURCES[obj['kind']]}.")
    for obj in live:
        subject = f"{obj['kind']} {obj['metadata']['name']}"
        for parent in dig(obj, "status", "parents", default=[]):
            if (accepted := condition({"status": parent}, "Accepted")).get("status") == "False":
                yield NotReady(
                    Reason.ROUTE_NOT_ACCEPTED, f"{subject}: {accepted.get('message') or accepted['reason']}"
                )
        if (scaling := condition(obj, "ScalingActive")).get("status") == "False":
            yield NotReady(Reason.AUTOSCALER_INACTIVE, f"{subject}: {scaling.get('message')}")
