"""What a pass does for an NginxBackup. Kubernetes starts the scheduled runs, and a pass records them."""

import math
from datetime import datetime, timedelta

import msgspec

from nginx_installer import metrics
from nginx_installer.engines.backup import saving, schedule
from nginx_installer.kube.kinds import CRON_JOB, INSTALLER, JOB, Object, Ref
from nginx_installer.kube.objects import condition, digest, is_controlled_by, is_deleting
from nginx_installer.reconcile.backup import record, runs, shrinking, sources
from nginx_installer.reconcile.backup.runs import Run
from nginx_installer.reconcile.children import Children, refusal_as_cause
from nginx_installer.reconcile.reconciler import Work
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.backups import BackupSpec, parse_spec
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import HASH_DIGITS

# Pods are not watched, so an active run is looked at this often.
_LOOK_AGAIN = timedelta(seconds=10)


async def _converge(resource: Resource) -> Outcome:
    spec = parse_spec(resource.body, BackupSpec)
    children = Children(resource, expects_change=True)
    site = await _site(resource, spec, children)
    contents = await sources.contents_of(resource, site)
    doubt = record.spec_not_serving(site)
    wanted = saving.children(
        sources.owner_of(resource),
        spec,
        contents,
        may_prune=not doubt,
        accepted=shrinking.accepted(resource.body),
    )
    changes = await children.apply_in_order(wanted)
    changes.raise_if_refused()
    cron_job = changes.live[Ref.for_object(CRON_JOB, wanted.cron_job)]

    login, missing_login = await sources.login_of(resource, spec)
    jobs = _jobs_of(resource, cron_job)
    status = await _recorded(resource, jobs, login)
    active = [await runs.look_at(resource.api, job) for job in jobs if not runs.ended_at(job)]
    degradation = shrinking.degradation(resource.body, status) or doubt or record.not_pruned(status)
    if missing_login:
        return Outcome(missing_login, details=status, degradation=degradation)

    inputs = _inputs(cron_job["spec"]["jobTemplate"], login)
    if not active and record.first_run_is_due(spec, status, inputs, resource.now):
        await _start(resource, cron_job, after=status.get("lastRun"))
    await _replace_outdated(resource, cron_job, active)
    return Outcome(
        record.cause(spec, status, active),
        details=status,
        degradation=degradation,
        success=record.success(status),
        wake_at=resource.now + _LOOK_AGAIN if active else None,
    )


async def _site(resource: Resource, spec: BackupSpec, children: Children) -> Object:
    resource.env.site_followers.follow(resource.ref, spec.site)
    site = resource.env.cache.get(Ref(INSTALLER, resource.ref.namespace, spec.site))
    if site is None or is_deleting(site):
        # Runs would go on saving what is left, and so prune the snapshots of the whole site.
        await children.prune()
        raise NotReady(Reason.MISSING_REFERENCE, f"spec.site: {INSTALLER.name} {spec.site} does not exist")
    return site


def _jobs_of(resource: Resource, cron_job: Object) -> list[Object]:
    cache = resource.env.cache
    labelled = cache.labelled(resource.ref.namespace, resource.child_name)
    jobs = [cache.get(ref) for ref in labelled if ref.kind == JOB]
    uid = cron_job["metadata"]["uid"]
    return [job for job in jobs if job and is_controlled_by(job, uid) and not is_deleting(job)]


def _inputs(job: Object, login: str) -> str:
    """Returns a digest that changes with a run's pod template or with the repository's Secret."""
    return digest([saving.template_id(job), login])[:HASH_DIGITS]


async def _recorded(resource: Resource, jobs: list[Object], login: str) -> Object:
    """Returns the status with each run that has ended. A message is masked once, with the Secrets of then."""
    status: Object = resource.body.get("status", {})
    for job in record.unrecorded(status, jobs):
        run = await runs.look_at(resource.api, job)
        report = record.report_of(run)
        if report and report.not_pruned:
            words = await runs.without_secrets(resource.api, job, report.not_pruned)
            report = msgspec.structs.replace(report, not_pruned=words)
        status = record.with_run(status, run, _inputs(job, login), report)
    return status


async def _start(resource: Resource, cron_job: Object, after: object) -> None:
    """Starts one run for each value of `after`, which names the Job, however often a pass is repeated."""
    job = saving.job_from(cron_job, digest([resource.uid, after])[:HASH_DIGITS])
    ref = Ref.for_object(JOB, job)
    if not await resource.api.get(ref):
        with refusal_as_cause(ref):
            resource.env.cache.put(JOB, await resource.api.create(JOB, job))


async def _replace_outdated(resource: Resource, cron_job: Object, active: list[Run]) -> None:
    """Replaces each run that can't start and has older settings, as it would hold up all later runs."""
    current = saving.template_id(cron_job["spec"]["jobTemplate"])
    for run in active:
        # A pod on a lost node may still be writing.
        cannot_start = run.obstacle and run.obstacle.reason is not Reason.NODE_LOST
        if cannot_start and saving.template_id(run.job) != current:
            await _start(resource, cron_job, after=run.job["metadata"]["uid"])
            await resource.api.delete(Ref.for_object(JOB, run.job), run.job)


def _publish(resource: Resource) -> None:
    status = resource.body["status"]
    since = status.get("lastSuccessTime") or resource.body["metadata"]["creationTimestamp"]
    due = schedule.next_run(parse_spec(resource.body, BackupSpec), datetime.fromisoformat(since))

    def seconds(field: str) -> float:
        return datetime.fromisoformat(status[field]).timestamp() if field in status else 0

    metrics.set_backup(
        resource.ref.namespace,
        resource.ref.name,
        failing=bool(condition(resource.body, "Stalled")),
        shrunk=bool(shrinking.unaccepted(resource.body, status)),
        last_success_timestamp_seconds=seconds("lastSuccessTime"),
        last_verified_timestamp_seconds=seconds("lastVerifiedTime"),
        due_timestamp_seconds=due.timestamp() if due else math.inf,
    )


WORK = Work(_converge, publish=_publish, unpublish=metrics.forget_backup)
