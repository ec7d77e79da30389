"""The pass: move the release towards the spec, and heal its objects from the stored manifest."""

import msgspec

from nginx_installer.engines.helm import values
from nginx_installer.engines.helm.values import Values
from nginx_installer.kube import kinds
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.memory import Deployed
from nginx_installer.reconcile.ownership import ByRelease
from nginx_installer.reconcile.release import access, jobs
from nginx_installer.reconcile.release.deploying import DEPLOYING, Deployer
from nginx_installer.reconcile.release.history import Release, last_deployed
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Helm
from nginx_installer.spec.site import Site


async def converge(resource: Resource, site: Site, helm: Helm) -> Outcome:
    if site.namespace == await resource.env.own_namespace():
        why = "a chart there could take the operator's own rights. Use another namespace."
        raise NotReady(
            Reason.FORBIDDEN, f"Helm releases are not installed in the operator's namespace: {why}"
        )
    own = Children(resource, site.spec.suspend)
    await own.apply_each(access.own_objects(site, helm))
    if own.causes:
        raise own.causes[0]
    if not resource.memory.passes:
        # Left by a predecessor whose finalizer was removed by force.
        leftover = await resource.api.get(Ref.of(kinds.ROLE_BINDING, access.last_binding(site)))
        await access.unbind(resource, leftover)

    release = Release(resource, site, helm, helm.service_account_name)
    # Read once: a job that ends during this pass wakes the next one.
    writing = _helm_is_writing(resource)
    if not writing:
        await release.end_interrupted(release.cached_history())
    wanted, cause = Values({}, frozenset()), None
    try:
        wanted = await values.collect(helm, site.spec.replicas, resource.refer_to)
        if not writing:
            await Deployer(release, wanted).advance()
    except NotReady as step:
        cause = step

    if writing or _helm_is_writing(resource):
        outcome = Outcome(cause or jobs.busy(resource, NotReady(Reason.PROGRESSING, DEPLOYING)))
    else:
        outcome = await _heal(release, own, cause)
    if outcome.cause and outcome.cause.stalled:
        redacted = NotReady(outcome.cause.reason, wanted.redact(outcome.cause.message))
        outcome.cause = access.with_advice(redacted, release.account)
    return outcome


def _helm_is_writing(resource: Resource) -> bool:
    job = jobs.running(resource.memory)
    return job is not None and job.action == jobs.DEPLOY


async def _heal(release: Release, own: Children, cause: NotReady | None) -> Outcome:
    resource, site = release.resource, release.site
    history = release.cached_history()
    if history and (history[-1].in_progress or history[-1].status == "uninstalled"):
        # Someone else's Helm is at work, and healing would undo its steps.
        return Outcome(cause or NotReady(Reason.PROGRESSING, f"The release is {history[-1].status}"))
    deployed = await _deployed(release)
    if deployed is None:
        return Outcome(cause or NotReady(Reason.PROGRESSING, "No revision is deployed yet"), live=[])

    objects = msgspec.json.decode(deployed.objects, type=list[Object])
    healed: list[Object] = []
    not_healed: list[Object] = []
    for obj in objects:
        (healed if _is_healed(release, obj) else not_healed).append(obj)
    children = Children(resource, site.spec.suspend, ByRelease(release.api, release.name, site.name))
    live = await children.apply_each(healed, autoscaled(objects))
    await own.prune(keep=children.wanted)

    summary = dict(deployed.summary)
    if not_healed:
        summary["notHealed"] = [f"{obj['kind']} {obj['metadata']['name']}" for obj in not_healed]
    cause = cause or next(iter(children.causes), None) or await rollout.diagnose_all(resource.api, live)
    return Outcome(cause, live, {"helm": summary})


async def _deployed(release: Release) -> Deployed | None:
    memory = release.resource.memory
    revision = last_deployed(release.cached_history())
    if revision is None:
        return None
    version = revision.secret["metadata"]["resourceVersion"]
    if memory.deployed is None or memory.deployed.secret_version != version:
        record, objects = await release.read(revision)
        about = record.chart.metadata
        summary = {"release": release.name, "chart": about.name, "version": about.version}
        memory.deployed = Deployed(
            version, {**summary, "revision": revision.number}, msgspec.json.encode(objects)
        )
    return memory.deployed


def _is_healed(release: Release, obj: Object) -> bool:
    # A Job that removes itself would run for ever.
    if obj["kind"] == "Job" and dig(obj, "spec", "ttlSecondsAfterFinished") is not None:
        return False
    in_reach = obj["metadata"]["namespace"] == release.site.namespace
    return in_reach and release.resource.env.watched.ref(obj) is not None


def autoscaled(objects: list[Object]) -> set[str]:
    """The workloads that the chart's own HPA, or KEDA, scales."""
    targets = (dig(obj, "spec", "scaleTargetRef") for obj in objects)
    return {
        f"{dig(target, 'kind', default='Deployment')} {dig(target, 'name')}" for target in targets if target
    }
