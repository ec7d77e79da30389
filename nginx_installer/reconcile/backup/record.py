"""What a backup's status remembers of its runs, and what follows from that. All of it is pure."""

from datetime import UTC, datetime

import msgspec

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile.backup import runs, shrinking
from nginx_installer.reconcile.backup.runs import Run, State
from nginx_installer.reconcile.steps import pause_after
from nginx_installer.spec.backups import BackupSpec
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.schema import Part


class Report(Part, frozen=True):
    """What backup.sh leaves as its container's termination message."""

    verified: bool
    not_pruned: str
    # Each one's id, its time in UTC, and its bytes.
    snapshots: tuple[tuple[str, datetime, int], ...]
    shrunk: tuple[shrinking.Loss, ...] = ()
    more_shrunk: int = 0

    @property
    def loss(self) -> str:
        """Says what has shrunk, if anything has."""
        if not self.shrunk or not self.snapshots:
            return ""
        return shrinking.described(self.shrunk, self.more_shrunk, self.snapshots[0][0])


def report_of(run: Run) -> Report | None:
    """Returns None if the run failed, or if its pod is gone."""
    try:
        return msgspec.json.decode(run.words, type=Report) if run.state is State.SUCCEEDED else None
    except msgspec.DecodeError:
        return None


def unrecorded(status: Object, jobs: list[Object]) -> list[Object]:
    """Returns the Jobs that have ended since the last one in status, oldest first."""

    def order(job: Object) -> tuple[str, str]:
        return runs.ended_at(job), job["metadata"]["name"]

    last = (dig(status, "lastRun", "time", default=""), dig(status, "lastRun", "job", default=""))
    return sorted((job for job in jobs if runs.ended_at(job) and order(job) > last), key=order)


def with_run(status: Object, run: Run, inputs: str, report: Report | None) -> Object:
    time = runs.ended_at(run.job)
    last = {"job": run.job["metadata"]["name"], "time": time, "inputs": inputs}
    if run.state is State.FAILED:
        failures = dig(status, "lastRun", "failures", default=0) + 1
        return status | {"lastRun": last | {"failures": failures, "message": run.words}}
    status = status | {"lastRun": last, "lastSuccessTime": time}
    if report is None:
        return status
    if report.not_pruned:
        last["message"] = report.not_pruned
    snapshots = [
        {"id": name, "time": f"{begun.replace(tzinfo=UTC):%Y-%m-%dT%H:%M:%SZ}", "bytes": size}
        for name, begun, size in report.snapshots
    ]
    if report.loss:
        snapshots[0]["shrunk"] = report.loss
    status["snapshots"] = snapshots
    if report.verified:
        status["lastVerifiedTime"] = time
    return status


def first_run_is_due(spec: BackupSpec, status: Object, inputs: str, now: datetime) -> bool:
    """With no schedule, runs are started until one has succeeded."""
    if spec.schedule or spec.suspend or "lastSuccessTime" in status:
        return False
    last = status.get("lastRun")
    if not last or last.get("inputs") != inputs:
        return True
    return now >= datetime.fromisoformat(last["time"]) + pause_after(last.get("failures", 1))


def cause(spec: BackupSpec, status: Object, active: list[Run]) -> NotReady | None:
    """A failure stands until a run succeeds, and so does a success while the next run is under way."""
    if obstacle := next((run.obstacle for run in active if run.obstacle), None):
        return obstacle
    if dig(status, "lastRun", "failures"):
        return NotReady(Reason.BACKUP_FAILED, status["lastRun"].get("message", ""))
    if "lastSuccessTime" in status:
        return None
    if active:
        return NotReady(Reason.PROGRESSING, active[0].words)
    if spec.suspend:
        return NotReady(Reason.SUSPENDED, "There is no snapshot yet, and spec.suspend is true")
    return None if spec.schedule else NotReady(Reason.PROGRESSING, "The first run is about to start")


def success(status: Object) -> tuple[str, str]:
    """Returns the reason and the message of `Ready`."""
    if "lastSuccessTime" not in status:
        return "Scheduled", "No run has been due yet"
    is_verified = status.get("lastVerifiedTime") == status["lastSuccessTime"]
    return "BackedUp", f"The last run saved {'and verified ' if is_verified else ''}a snapshot"


def spec_not_serving(site: Object) -> NotReady | None:
    """Says why a snapshot of this site might not serve what it does now."""
    ready = condition(site, "Ready")
    if pin := dig(site, "spec", "rollout", "pin"):
        state = f"is pinned to revision {pin}"
    elif ready.get("reason") == Reason.AWAITING_PROMOTION:
        state = "has a revision that waits for promotion"
    elif condition(site, "Stalled"):
        state = f"is stalled ({ready.get('reason')})"
    else:
        return None
    words = f"The site {state}. Snapshots hold its spec and not what it serves, so none is pruned meanwhile."
    return NotReady(Reason.SPEC_NOT_SERVING, words)


def not_pruned(status: Object) -> NotReady | None:
    last = status.get("lastRun", {})
    if last.get("message") and not last.get("failures"):
        return NotReady(Reason.NOT_PRUNED, f"Old snapshots were not pruned: {last['message']}")
    return None
