"""Whether each running pod has taken a new version, and what to do about one that has not. This is pure.

A kubelet fetches a pod's Secrets again when the pod changes, so the operator nudges a pod with an annotation.
That also counts the nudges, since the kubelet may have been too early to see the new Secret.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum
from typing import NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.pods import is_ready
from nginx_installer.spec import names

_FIRST_PAUSE_SECONDS = 0.4
# As the pauses double, these come to 12 seconds, and to over three minutes for a pod that says it is at work.
_NUDGES, _NUDGES_WHILE_BUSY = 5, 9
# A pod that can't be heard may be on a node that is cut off. It keeps some nudges for its return.
_NUDGES_UNHEARD = 3
_PAUSE_WITHOUT_NUDGES_SECONDS = 20


class Subject(Enum):
    """What a pod takes while it runs. Each has its part of the pod's report, and this annotation."""

    REVISION = f"{names.GROUP}/nudge"
    CREDENTIALS = f"{names.GROUP}/credentials-nudge"


class Report(NamedTuple):
    """What a pod has last said about one subject."""

    version: str = ""
    state: str = ""  # serving, busy, refused, or invalid for a certificate
    why: str = ""  # it has refused, or would refuse a reload
    content: str = ""  # what check-content.sh has found

    @classmethod
    def parse(cls, line: str, subject: Subject) -> "Report":
        of_revision, _, of_credentials = line.partition("|")
        if subject is Subject.CREDENTIALS:
            return cls(*of_credentials.split(" ", 2))
        words, _, content = of_revision.partition("\t")
        return cls(*words.split(" ", 2))._replace(content=content)


# In place of a report: for a pod whose log can't be read, and for one that never reports on the subject.
UNREADABLE, SILENT = Report("-", "unreadable"), Report("-", "silent")


class Nudge(NamedTuple):
    version: str
    number: int
    time: float

    def __str__(self) -> str:
        return f"{self.version} {self.number} {self.time:.1f}"

    @property
    def next_due(self) -> float:
        return self.time + _FIRST_PAUSE_SECONDS * 2.0 ** (self.number - 1)

    @classmethod
    def last(cls, pod: Object, subject: Subject, version: str) -> "Nudge | None":
        try:
            nudged_for, number, time = dig(pod, "metadata", "annotations", subject.value, default="").split()
            found = cls(nudged_for, min(int(number), _NUDGES_WHILE_BUSY), float(time))
        except ValueError:
            return None
        return found if found.version == version else None


@dataclass
class Confirmations:
    subject: Subject
    version: str
    pods: Sequence[Object]
    confirmed: list[Object] = field(default_factory=list)
    to_nudge: list[tuple[Object, Nudge]] = field(default_factory=list)
    # When the pods that are still expected to confirm are due for their next nudge.
    due: list[float] = field(default_factory=list)
    # With why each will not confirm.
    laggards: list[tuple[Object, str]] = field(default_factory=list)
    # nginx's words about each certificate that it refuses, by its folder.
    invalid: dict[str, str] = field(default_factory=dict)
    silent: int = 0  # pods that never report on the subject
    unreadable: str = ""  # why a pod's log can't be read
    reload_obstacle: str | None = None  # None while no pod has said
    content_report: str = ""  # of a pod that has confirmed

    @property
    def is_settled(self) -> bool:
        return not (self.due or self.laggards or self.invalid)

    @property
    def wake_at(self) -> datetime | None:
        return datetime.fromtimestamp(min(self.due), UTC) if self.due else None

    @property
    def needs_new_pods(self) -> bool:
        """Whether no pod takes it. A rollout then replaces them all, and keeps the site up meanwhile."""
        return bool(self.laggards) and len(self.laggards) == len(self.pods)

    def do_without_nudges(self, now: float) -> None:
        """A policy forbids them, so the kubelets take their time. Only a pod that reports is waited for."""
        expects_a_report = len(self.confirmed) + self.silent < len(self.pods)
        self.due = [now + _PAUSE_WITHOUT_NUDGES_SECONDS] if expects_a_report else []

    def to_delete(self, wanted: int) -> tuple[Object, str] | None:
        """Returns one laggard, when the site can do without it."""
        if not self.confirmed:
            return None
        is_whole = len(self.pods) >= wanted and all(map(is_ready, self.pods))
        return next((each for each in self.laggards if is_whole or not is_ready(each[0])), None)


def first_reminder(now: float) -> datetime:
    return datetime.fromtimestamp(now + _FIRST_PAUSE_SECONDS, UTC)


def of_silent_pods(subject: Subject, pods: Sequence[Object], version: str, now: float) -> Confirmations:
    return assess(subject, pods, {pod["metadata"]["uid"]: SILENT for pod in pods}, version, now)


def assess(
    subject: Subject, pods: Sequence[Object], reports: Mapping[str, Report], version: str, now: float
) -> Confirmations:
    """`reports` are by the pods' UIDs."""
    result = Confirmations(subject, version, pods, silent=[*reports.values()].count(SILENT))
    for pod in pods:
        report, nudge = reports.get(pod["metadata"]["uid"], Report()), Nudge.last(pod, subject, version)
        state, is_unheard = report.state if report.version == version else "", report in (UNREADABLE, SILENT)
        most = _NUDGES_UNHEARD if is_unheard else _NUDGES_WHILE_BUSY if state == "busy" else _NUDGES
        if state == "serving":
            result.confirmed.append(pod)
            result.reload_obstacle, result.content_report = report.why, report.content
        elif state == "refused":
            result.laggards.append((pod, report.why))
        elif state == "invalid":
            certificate, _, words = report.why.partition(" ")
            result.invalid[certificate] = words or "its log says why"
        elif not report.version and not (nudge and is_ready(pod)):
            # It is starting, and will find the version by itself.
            continue
        elif nudge and now < nudge.next_due:
            result.due.append(nudge.next_due)
        elif nudge is None or nudge.number < most:
            result.to_nudge.append((pod, again := Nudge(version, nudge.number + 1 if nudge else 1, now)))
            result.due.append(again.next_due)
        elif not is_unheard:
            result.laggards.append((pod, "it has not confirmed the change in time"))
    return result
