"""`nginx-installer backup`."""

import asyncio
import secrets
import time

import click

from nginx_installer.cli.cluster import connect, existing, perform
from nginx_installer.cli.common import Mistake, printable, resource_name, warn
from nginx_installer.engines.backup import saving
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import BACKUP, CRON_JOB, JOB, Object, Ref
from nginx_installer.kube.objects import condition, has_current_status, is_controlled_by
from nginx_installer.reconcile.backup import record, runs
from nginx_installer.reconcile.backup.runs import Run, State
from nginx_installer.spec.causes import Reason

_POLL_SECONDS = 0.5
# A run needs no operator, so none is waited for any longer.
_SECONDS_FOR_THE_OPERATOR = 10


def run_now(name: str, namespace: str | None, kubeconfig: str | None, context: str | None) -> int:
    """Returns the exit code."""

    async def start_and_follow() -> int:
        async with connect(kubeconfig, context) as api:
            ref = Ref(BACKUP, namespace or api.connection.namespace, resource_name(name))
            job = saving.job_from(await _cron_job(api, ref), secrets.token_hex(4))
            run = await _follow(api, Ref.for_object(JOB, await api.create(JOB, job)))
            await _wait_until_recorded(api, ref, run)
            return await _tell(api, run)

    return perform(start_and_follow())


async def _cron_job(api: Api, ref: Ref) -> Object:
    deadline = time.monotonic() + _SECONDS_FOR_THE_OPERATOR
    while True:
        backup = await existing(api, ref)
        if (ready := condition(backup, "Ready")).get("reason") == Reason.NODE_LOST:
            # The scheduler would let this run pass a pod that is Terminating, and that may still be writing.
            raise Mistake(f"{ref} is held up. {printable(ready['message'])}")
        cron_job = await api.get(Ref(CRON_JOB, ref.namespace, saving.cron_job_name(ref.name)))
        is_ours = cron_job and is_controlled_by(cron_job, backup["metadata"]["uid"])
        is_current = has_current_status(backup)
        is_late = time.monotonic() > deadline
        if cron_job and is_ours and (is_current or is_late):
            if not is_current:
                warn("the operator has not seen the last change, so this run has the settings from before")
            return cron_job
        if is_late or (is_current and condition(backup, "Stalled")):
            why = condition(backup, "Ready").get("message", "Is the operator running?")
            raise Mistake(f"{ref} has no CronJob. {printable(why)}")
        await asyncio.sleep(_POLL_SECONDS)


async def _follow(api: Api, ref: Ref) -> Run:
    """Returns once the run has ended, or can't go on."""
    shown = ""
    while True:
        run = await runs.look_at(api, await existing(api, ref))
        if run.state is not State.ACTIVE or run.obstacle:
            return run
        if run.words != shown:
            shown = run.words
            click.echo(printable(shown))
        await asyncio.sleep(_POLL_SECONDS)


async def _wait_until_recorded(api: Api, ref: Ref, run: Run) -> None:
    """Waits a little for the operator to record the run, so that a script can read status next."""
    deadline = time.monotonic() + _SECONDS_FOR_THE_OPERATOR
    while time.monotonic() < deadline:
        status = (await existing(api, ref)).get("status", {})
        if not record.unrecorded(status, [run.job]):
            return
        await asyncio.sleep(_POLL_SECONDS)


async def _tell(api: Api, run: Run) -> int:
    if run.state is not State.SUCCEEDED:
        waits = f"The run waits, and goes on once this is fixed: {run.obstacle}"
        click.echo(printable(waits if run.obstacle else run.words), err=True)
        return 1
    report = record.report_of(run)
    if not report or not report.snapshots:
        click.echo("Saved a snapshot")
        return 0
    snapshot, _, size = report.snapshots[0]
    done = "Saved and verified" if report.verified else "Saved"
    click.echo(printable(f"{done} snapshot {snapshot}, of {size:,} bytes"))
    if report.loss:
        warn(printable(report.loss))
    if report.not_pruned:
        words = await runs.without_secrets(api, run.job, report.not_pruned)
        warn(printable(f"old snapshots were not pruned: {words}"))
    return 0
