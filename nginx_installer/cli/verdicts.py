"""Tells from a resource whether visitors get what was asked for, may yet, or won't."""

from enum import Enum, auto
from typing import NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig, has_current_status, is_deleting
from nginx_installer.reconcile.templated.store import history
from nginx_installer.reconcile.templated.store.history import Entry, Standing
from nginx_installer.spec.causes import Reason
from nginx_installer.spec.model.content import SOURCES
from nginx_installer.spec.names import REFRESH_ANNOTATION

# These stall a site, and often end with no change to it: a Secret is issued, or an image is pushed.
_MAY_PASS = {
    Reason.MISSING_REFERENCE,
    Reason.IMAGE_PULL_FAILED,
    Reason.UNSCHEDULABLE,
    Reason.POD_NOT_READY,
    Reason.QUOTA_EXCEEDED,
    Reason.GIT_UNAVAILABLE,
    Reason.CHART_UNAVAILABLE,
    Reason.CONTESTED,
}


class Result(Enum):
    PENDING = auto()
    SERVED = auto()
    AWAITS_PROMOTION = auto()
    FAILED = auto()


class Verdict(NamedTuple):
    result: Result
    words: str
    # Stays the same while the words change only in details.
    topic: str = ""


UNSEEN = Verdict(Result.PENDING, "Waiting for the operator to see the change", "operator")


class Published(NamedTuple):
    """What `publish` has put into `spec.content`."""

    source: Object
    content_id: str


class Goal(NamedTuple):
    commit: str = ""
    published: Published | None = None
    # Whether the command has set REFRESH_ANNOTATION.
    has_asked_to_refresh: bool = False


def source_in(resource: Object) -> Object:
    content = dig(resource, "spec", "content", default={})
    return {field: value for field, value in content.items() if field in SOURCES}


def entry_of(site: Object, role: str) -> Entry | None:
    """Returns the history's entry for the `desired` or the `serving` revision."""
    revision = dig(site, "status", "revision", role)
    return next((each for each in history.read(site) if each.revision == revision), None)


def progress_of(resource: Object) -> Verdict:
    if not has_current_status(resource):
        return UNSEEN
    ready = condition(resource, "Ready")
    stages = [
        each["stage"] for each in dig(resource, "status", "rollout", "trials", default=[]) if "stage" in each
    ]
    step = stages[0] if stages and ready["reason"] == Reason.PROGRESSING else ready["reason"]
    return Verdict(Result.PENDING, f"{ready['reason']}: {ready['message']}", step)


def of_site(site: Object, goal: Goal) -> Verdict:
    name, spec = site["metadata"]["name"], site["spec"]
    if is_deleting(site):
        return Verdict(Result.FAILED, f"{name} is being deleted")
    if pin := dig(spec, "rollout", "pin"):
        advice = f"What its spec asks for goes out with `nginx-installer resume {name}`."
        return Verdict(Result.FAILED, f"{name} is pinned to revision {pin}. {advice}")
    if spec.get("replicas") == 0 and "autoscaling" not in spec:
        return Verdict(Result.FAILED, f"{name} has no replicas, so visitors get nothing")
    request = dig(site, "metadata", "annotations", REFRESH_ANNOTATION)
    if not has_current_status(site) or (
        goal.has_asked_to_refresh and dig(site, "status", "refreshed") != request
    ):
        return UNSEEN
    desired = entry_of(site, "desired")
    if goal.published and _is_replaced(site, goal.published, desired):
        by = f" ({desired.note})" if desired and desired.note else ""
        return Verdict(Result.FAILED, f"A later change to {name}{by} has replaced these files")
    if pending := _waiting_for_git(site, goal):
        return pending
    if condition(site, "Ready").get("status") == "True":
        return Verdict(Result.SERVED, "")
    return _of_cause(site, goal, desired)


def of_preview(preview: Object, goal: Goal) -> Verdict:
    """For while its NginxInstaller does not exist, or has an earlier spec."""
    return _of_cause(preview, goal, None) if has_current_status(preview) else UNSEEN


def _is_replaced(site: Object, published: Published, desired: Entry | None) -> bool:
    return source_in(site) != published.source and not (desired and desired.content == published.content_id)


def _waiting_for_git(site: Object, goal: Goal) -> Verdict | None:
    known = dig(site, "status", "rollout", "commit", default={})
    if not known or (goal.commit and known["id"].startswith(goal.commit)):
        return None
    if failure := known.get("failure"):
        return Verdict(Result.PENDING, f"{Reason.GIT_UNAVAILABLE}: {failure}", Reason.GIT_UNAVAILABLE)
    if goal.commit:
        return Verdict(
            Result.PENDING, f"The ref is at {known['id'][:12]}, and not at {goal.commit}", "commit"
        )
    return None


def _of_cause(resource: Object, goal: Goal, desired: Entry | None) -> Verdict:
    reason, progress = condition(resource, "Ready")["reason"], progress_of(resource)
    if reason == Reason.AWAITING_PROMOTION and goal.published:
        return Verdict(Result.AWAITS_PROMOTION, "")
    # The trouble may be that of the revision which this one is about to replace.
    is_under_way = desired and desired.state is Standing.TRYING and entry_of(resource, "serving")
    # `publish` has made all that its change needs.
    may_pass = is_under_way or (reason in _MAY_PASS and not goal.published)
    if reason == Reason.SUSPENDED or (condition(resource, "Stalled") and not may_pass):
        return progress._replace(result=Result.FAILED)
    return progress
