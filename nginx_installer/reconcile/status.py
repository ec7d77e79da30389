"""Computes the whole status in one place."""

from dataclasses import dataclass, field
from datetime import datetime

from nginx_installer.kube.kinds import BACKUP, INSTALLER, PREVIEW, Object
from nginx_installer.kube.objects import condition, dig, selector_text
from nginx_installer.reconcile import addresses, rollout
from nginx_installer.reconcile.resource import timestamp
from nginx_installer.spec.causes import NotReady, shortened

_MAX_MESSAGE = 4000
# The conditions that may hold while a site is Ready.
_NEED_ATTENTION = ("Pinned", "Suspended", "Degraded", "UpdatePending")


@dataclass
class Outcome:
    """What a pass found."""

    cause: NotReady | None
    # None when the pass ended before it saw the children: what status says of them then stands.
    live: list[Object] | None = None
    details: Object = field(default_factory=dict)
    degradation: NotReady | None = None
    pending_update: NotReady | None = None
    # When the pass would find something else, with no event to tell of it.
    wake_at: datetime | None = None
    pinned: str = ""  # the message of that condition
    # What `Ready` says if there is no cause.
    success: tuple[str, str] = ("RolledOut", "Fully rolled out")


def compute(resource: Object, outcome: Outcome) -> Object:
    if outcome.live is None:
        observed = resource.get("status", {})
    else:
        service = addresses.main_service(outcome.live)
        observed = {**_scale(outcome.live, service), **addresses.as_status(outcome.live)}
    conditions = _conditions(resource, outcome)
    status = {
        **observed,
        **outcome.details,
        "observedGeneration": resource["metadata"]["generation"],
        "conditions": conditions,
    }
    if resource.get("kind") in (INSTALLER.name, PREVIEW.name):
        holding = {each["type"] for each in conditions}
        status["attention"] = ",".join(name for name in _NEED_ATTENTION if name in holding) or None
    return {field: value for field, value in status.items() if value is not None}


def _conditions(resource: Object, outcome: Outcome) -> list[Object]:
    def entry(name: str, holds: bool, reason: str, message: str) -> Object:
        before = condition(resource, name)
        return {
            "type": name,
            "status": str(holds),
            "reason": str(reason),
            "message": shortened(message, _MAX_MESSAGE),
            "observedGeneration": resource["metadata"]["generation"],
            "lastTransitionTime": before["lastTransitionTime"]
            if before.get("status") == str(holds)
            else timestamp(),
        }

    cause = outcome.cause
    if cause is None:
        conditions = [entry("Ready", True, *outcome.success)]
    else:
        conditions = [entry("Ready", False, cause.reason, cause.message)]
        if cause.reconciling or cause.stalled:
            conditions.append(
                entry("Stalled" if cause.stalled else "Reconciling", True, cause.reason, cause.message)
            )
    for name, found in (("Degraded", outcome.degradation), ("UpdatePending", outcome.pending_update)):
        if found:
            conditions.append(entry(name, True, found.reason, found.message))
    if pinned := outcome.pinned or (outcome.live is None and condition(resource, "Pinned").get("message")):
        conditions.append(entry("Pinned", True, "Pinned", pinned))
    if dig(resource, "spec", "suspend"):
        stopped = "scheduled runs" if resource.get("kind") == BACKUP.name else "changes and healing"
        conditions.append(entry("Suspended", True, "Suspended", f"spec.suspend stops {stopped}"))
    return conditions


def _scale(live: list[Object], service: Object | None) -> Object:
    fields = ("replicas", "readyReplicas", "availableReplicas")
    selected = dig(service, "spec", "selector", default={}).items()
    # Of a chart's workloads, the site is the one behind its Service.
    workload = max(
        rollout.workloads(live),
        key=lambda obj: selected <= dig(obj, "spec", "template", "metadata", "labels", default={}).items(),
        default=None,
    )
    if workload is None:
        return dict.fromkeys(fields, 0)
    have = rollout.counts(workload)
    return {**{name: have[name] for name in fields}, "selector": selector_text(workload["spec"]["selector"])}
