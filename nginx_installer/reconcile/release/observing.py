"""Every read of a pass over a release. It writes nothing to the cluster, so `diff` runs it too."""

import asyncio
from dataclasses import dataclass

import msgspec

from nginx_installer.clients.helm import charts, logins
from nginx_installer.engines.helm import records, values
from nginx_installer.engines.helm.records import Revision
from nginx_installer.engines.helm.values import NO_VALUES, Values
from nginx_installer.kube.kinds import CONFIG_MAP, Object, Ref
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.memory import Deployed, Failure
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.release import crds, jobs
from nginx_installer.reconcile.release.deciding import Facts, is_current
from nginx_installer.reconcile.release.history import Release, failed_tries, last_deployed
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site

_BYTES_OF_SMALL_WORK = 50_000


@dataclass(frozen=True)
class Observed:
    release: Release
    facts: Facts
    values: Values
    login: Data
    # Of our last deployed revision: what status says of it, or why there is none, and its manifest.
    summary: Object | NotReady
    objects: list[Object]
    # Each of its workloads that is not complete, with the cause.
    rollouts: dict[Ref, tuple[Object, NotReady]]


async def observe(resource: Resource, site: Site, helm: Helm) -> Observed:
    release, memory = Release(resource, site, helm, helm.service_account_name), resource.memory
    # Read once: a job that ends during this pass wakes the next one.
    job = jobs.running(memory)
    is_writing = job is not None and job.action == jobs.DEPLOY
    history = release.cached_history()
    wanted, inputs, problem = NO_VALUES, "", None
    login: Data = {}
    try:
        wanted = await _values(resource, site, helm)
        inputs = wanted.inputs_id(charts.inputs_source(helm))
        charts.check_allowed(helm, resource.env.allowed_chart_sources)
        if not (is_writing or site.spec.suspend or is_current(history, site, inputs)):
            login = await logins.read(helm, resource.refer_to)
            # The cache has only our own revisions, and may be behind.
            history = await release.live_history()
    except NotReady as cause:
        problem = cause
    attempt = digest([inputs, helm, login])
    if memory.failure is None and job is None:
        memory.failure = await _recalled_failure(release, history, inputs, attempt)

    deployed = None
    summary: Object | NotReady
    try:
        deployed = None if is_writing else await _deployed(release)
        summary = (
            deployed.summary if deployed else NotReady(Reason.PROGRESSING, "No revision is deployed yet")
        )
    except NotReady as damage:
        summary = damage
    objects = msgspec.json.decode(deployed.objects, type=list[Object]) if deployed else []
    secrecy = Secrecy(wanted.public_texts, is_made_from_secrets=helm.has_secret_values)
    rollouts = await _rollouts(resource, objects, secrecy)
    facts = Facts(
        site,
        helm,
        problem,
        inputs,
        attempt,
        history,
        job,
        memory.failure,
        other_owner=_other_owner(release, history),
        has_chart=not helm.chart or (memory.downloaded is not None and memory.downloaded[0] == attempt),
        is_update=deployed is not None and _is_update(helm, history, deployed, wanted),
        keeps_every_pod=all(map(rollout.keeps_every_pod, rollout.workloads(objects))),
        # Read last, so that no other pass can take the turn before this one acts.
        has_turn=resource.env.turns.is_free_for(resource.ref),
    )
    return Observed(release, facts, wanted, login, summary, objects, rollouts)


async def _values(resource: Resource, site: Site, helm: Helm) -> Values:
    """Parses and merges them off the event loop, and only when their input has changed."""
    texts = await values.read_sources(helm, resource.refer_to)
    key, memory = digest([helm, site.spec.replicas, texts]), resource.memory

    if memory.values is None or memory.values[0] != key:
        executors = resource.env.executors
        run = (
            executors.large
            if sum(len(text or b"") for text in texts) > _BYTES_OF_SMALL_WORK
            else executors.small
        )
        try:
            memory.values = key, await run(values.merge_sources, helm, site.spec.replicas, texts)
        except NotReady as cause:
            memory.values = key, cause.without_traceback()
    if isinstance(result := memory.values[1], NotReady):
        raise result.without_traceback()
    return result


async def _recalled_failure(
    release: Release, history: list[Revision], inputs: str, attempt: str
) -> Failure | None:
    """A restart of the operator is no reason to try again."""
    failed = failed_tries(history, inputs)
    if not failed or failed[-1] is not history[-1]:
        return None
    record, _ = await release.read(history[-1])
    if record.info.description == records.INTERRUPTED:
        return None
    return Failure(attempt, jobs.failure_of(record.info.description), len(failed), release.resource.now)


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
        noted = await asyncio.to_thread(crds.noted, revision, record)
        memory.deployed = Deployed(
            version, {**summary, "revision": revision.number}, msgspec.json.encode(objects), noted
        )
    return memory.deployed


async def _rollouts(
    resource: Resource, objects: list[Object], secrecy: Secrecy
) -> dict[Ref, tuple[Object, NotReady]]:
    found = {}
    for ref in filter(None, map(resource.env.watched.ref, rollout.workloads(objects))):
        live = resource.env.cache.get(ref) if ref.namespace == resource.ref.namespace else None
        if live and (cause := await rollout.diagnose(resource.api, live, secrecy)):
            found[ref] = live, cause
    return found


def _other_owner(release: Release, history: list[Revision]) -> str | None:
    site = release.site
    if not history or history[-1].installer == site.name:
        return None
    marker = release.resource.env.cache.get(Ref(CONFIG_MAP, site.namespace, f"{history[-1].installer}.helm"))
    return next((owner["name"] for owner in dig(marker, "metadata", "ownerReferences", default=[])), None)


def _is_update(helm: Helm, history: list[Revision], deployed: Deployed, wanted: Values) -> bool:
    if helm.chart or not history or history[-1].status != "deployed":
        return False
    return history[-1].made_from(wanted.inputs_id(charts.bundled_id(deployed.summary["version"])))
