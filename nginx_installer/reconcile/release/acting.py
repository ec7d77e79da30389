"""Every write of a pass over a release. Helm itself runs as a job, which goes on between passes."""

from datetime import timedelta

from nginx_installer.clients.helm import charts
from nginx_installer.engines.helm import records
from nginx_installer.engines.helm.records import Revision
from nginx_installer.kube.kinds import ROLE_BINDING, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.memory import Sweep
from nginx_installer.reconcile.ownership import ByRelease
from nginx_installer.reconcile.release import access, crds, jobs, unwatched
from nginx_installer.reconcile.release.attempt import Attempt
from nginx_installer.reconcile.release.deciding import Step, Task
from nginx_installer.reconcile.release.history import Release
from nginx_installer.reconcile.release.observing import Observed
from nginx_installer.reconcile.steps import Action
from nginx_installer.spec.causes import NotReady

SWEEP_INTERVAL = timedelta(minutes=10)
_SWEEP_AFTER_A_FINDING = timedelta(seconds=30)


async def act(observed: Observed, step: Step) -> Changes:
    """Returns what healing did. Raises if the release's own identity is not in place."""
    release, facts = observed.release, observed.facts
    resource, site, turns = release.resource, release.site, release.resource.env.turns
    is_rolling = step.action is Action.TRY or any(
        cause.reconciling for _, cause in observed.rollouts.values()
    )
    is_updating = (facts.is_update and step.action is Action.TRY) or (
        turns.is_held_by(resource.ref) and is_rolling
    )
    turns.note(resource.ref, is_updating, step.pending_update)

    own = Children(resource, site.spec.suspend)
    beside = await own.apply_each(access.own_objects(site, release.helm))
    beside.raise_if_refused()
    if not resource.memory.has_unbound:
        # Left by a predecessor whose finalizer was removed by force.
        await access.unbind(
            resource, await resource.api.get(Ref.for_object(ROLE_BINDING, access.last_binding(site)))
        )
        resource.memory.has_unbound = True

    if step.cancels_job:
        await jobs.cancel(resource.memory)
    if step.action is Action.KEEP:
        resource.memory.failure = None
    try:
        await _start(observed, step.task)
    except NotReady as cause:
        raise access.with_advice(cause, release.account) from None
    if not step.heals or isinstance(observed.summary, NotReady):
        return Changes()

    children = Children(resource, site.spec.suspend, ByRelease(release.api, release.name, site.name))
    healed = [obj for obj in observed.objects if _is_healed(release, obj)]
    changes = await children.apply_each(healed, autoscaled(observed.objects))
    await own.prune(beside.wanted | changes.wanted)
    await _sweep(observed)
    return changes


def not_healed(observed: Observed) -> list[Object]:
    return [obj for obj in observed.objects if not _is_healed(observed.release, obj)]


def _is_healed(release: Release, obj: Object) -> bool:
    if unwatched.removes_itself(obj):
        return False
    in_reach = obj["metadata"]["namespace"] == release.site.namespace
    return in_reach and release.resource.env.watched.ref(obj) is not None


def autoscaled(objects: list[Object]) -> set[str]:
    """Returns the workloads that the chart's own HPA, or KEDA, scales."""
    targets = (dig(obj, "spec", "scaleTargetRef") for obj in objects)
    return {
        f"{dig(target, 'kind', default='Deployment')} {dig(target, 'name')}" for target in targets if target
    }


async def chart_version(release: Release, history: list[Revision]) -> str | None:
    """Returns the version to download. A range was resolved when this source was first used."""
    source = charts.source_id(release.helm)
    earlier = [each for each in history if each.made_by_us and each.label(records.SOURCE_LABEL) == source]
    return (await release.read(earlier[-1]))[0].chart.metadata.version if earlier else release.helm.version


async def _sweep(observed: Observed) -> None:
    """Looks at what no watch covers, once for each deployed revision and then at intervals."""
    release = observed.release
    memory, now = release.resource.memory, release.resource.now
    deployed, last = memory.deployed, memory.sweep
    left = not_healed(observed)
    # Without its values, nothing says what to mask.
    if observed.facts.problem and release.helm.has_secret_values:
        memory.sweep = last and last._replace(next_at=now + _SWEEP_AFTER_A_FINDING)
    elif deployed is None or release.site.spec.suspend or not (left or deployed.crds):
        memory.sweep = None
    elif last is None or last.secret_version != deployed.secret_version or now >= last.next_at:
        found = [
            await crds.differences(release, deployed.crds),
            await unwatched.restore(release, left, autoscaled(observed.objects)),
        ]
        # Masked now, because the Secret may hold other values by the time that this is told.
        findings = [NotReady(each.reason, observed.values.redact(each.message)) for each in found if each]
        next_at = now + (_SWEEP_AFTER_A_FINDING if findings else SWEEP_INTERVAL)
        memory.sweep = Sweep(deployed.secret_version, next_at, findings)


async def _start(observed: Observed, task: Task) -> None:
    release, facts = observed.release, observed.facts
    resource, memory = release.resource, release.resource.memory
    if task is Task.END_INTERRUPTED:
        await release.end_interrupted(facts.history)
    elif task is Task.DOWNLOAD:
        await release.check_access(needs_records=False)
        version = await chart_version(release, facts.history)
        jobs.start(
            resource,
            jobs.DOWNLOAD,
            facts.attempt,
            resource.env.charts.fetch(release.helm, version, observed.login),
        )
    elif task is Task.DEPLOY:
        await release.check_access(needs_records=False)
        chart = memory.downloaded[1] if release.helm.chart and memory.downloaded else charts.bundled()
        memory.downloaded = None
        if chart.schema_refers_outside:
            words = "The chart's values schema refers to other files or hosts, so it is not used"
            resource.record("SchemaSkipped", words, warning=True)
        attempt = Attempt(release, chart, observed.values, charts.source_id(release.helm), facts.inputs)
        jobs.start(resource, jobs.DEPLOY, facts.attempt, attempt.run(facts.history))
