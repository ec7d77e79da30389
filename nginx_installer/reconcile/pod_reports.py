"""Reads what running pods report, nudges them, and replaces those that don't take a change."""

import asyncio
import time
from collections.abc import Iterable

from nginx_installer.engines.templates import reporter, trial_pod
from nginx_installer.kube.api import ApiError, any_version_of
from nginx_installer.kube.kinds import POD, Object, Ref
from nginx_installer.kube.objects import controller, dig, is_running
from nginx_installer.reconcile import confirmations
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.confirmations import Confirmations, Nudge, Report, Subject
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec import names

_REQUESTS_AT_ONCE = 20


async def trial_pods_of(resource: Resource) -> list[Object]:
    """A site with no anchor costs no request."""
    namespace, name = resource.ref.namespace, resource.child_name
    refs = [ref for ref in resource.env.cache.labelled(namespace, name) if trial_pod.is_anchor(ref.name)]
    anchors = {anchor["metadata"]["uid"] for anchor in map(Children(resource).get, refs) if anchor}
    if not anchors:
        return []
    listing = resource.api.each(POD, namespace, f"{names.TRIAL_OF_LABEL}={name}")
    return [pod async for pod in listing if dig(controller(pod), "uid") in anchors]


async def confirmations_of(
    resource: Resource, subject: Subject, pods: list[Object], version: str
) -> Confirmations:
    """A pod that has confirmed this version is not asked again."""
    limit, errors = asyncio.Semaphore(_REQUESTS_AT_ONCE), list[str]()
    lines = {uid: resource.memory.reports.get(uid, "") for uid in (pod["metadata"]["uid"] for pod in pods)}

    async def ask(pod: Object) -> Report:
        uid, container = pod["metadata"]["uid"], _running_reporter(pod)
        if container and Report.parse(lines[uid], subject)[:2] != (version, "serving"):
            try:
                async with limit:
                    lines[uid] = await resource.api.last_log_line(Ref.for_object(POD, pod), container)
            except ApiError as error:
                errors.append(f"The log of {Ref.for_object(POD, pod)} can't be read: {error}")
                return confirmations.UNREADABLE
        # The pods of `config.fromImage` and of an earlier release say nothing of credentials.
        is_silent = subject is Subject.CREDENTIALS and "|" not in lines[uid] and (lines[uid] or not container)
        return confirmations.SILENT if is_silent else Report.parse(lines[uid], subject)

    reports = dict(zip(lines, await asyncio.gather(*map(ask, pods)), strict=True))
    resource.memory.reports = lines
    found = confirmations.assess(subject, pods, reports, version, time.time())
    found.unreadable = next(iter(errors), "")
    return found


async def announce(resource: Resource, subject: Subject, pods: Iterable[Object], version: str) -> None:
    """Tells pods of a version that has just been written."""
    await _nudge(resource, subject, [(pod, Nudge(version, 1, time.time())) for pod in pods])


async def remind(resource: Resource, *all_found: Confirmations) -> None:
    for found in all_found:
        if not await _nudge(resource, found.subject, found.to_nudge):
            found.do_without_nudges(time.time())


async def replace_a_laggard(resource: Resource, found: Confirmations, wanted: int) -> None:
    if laggard := found.to_delete(wanted):
        await replace_pod(resource, *laggard)


async def replace_pod(resource: Resource, pod: Object, why: str) -> None:
    await resource.api.delete(Ref.for_object(POD, pod), any_version_of(pod))
    resource.record("PodReplaced", f"{Ref.for_object(POD, pod)} is replaced, as {why}", warning=True)


async def _nudge(resource: Resource, subject: Subject, nudges: list[tuple[Object, Nudge]]) -> bool:
    """Returns False if a policy forbids it. The kubelets then look by themselves within minutes."""
    limit = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def annotate(pod: Object, nudge: Nudge) -> None:
        patch = {"metadata": {"annotations": {subject.value: str(nudge)}}}
        async with limit:
            await resource.api.merge(Ref.for_object(POD, pod), patch, any_version_of(pod))

    is_allowed = True
    for error in await asyncio.gather(*(annotate(*each) for each in nudges), return_exceptions=True):
        if isinstance(error, ApiError) and error.refused:
            is_allowed = False
        elif error and not (isinstance(error, ApiError) and error.code in (404, 409)):
            raise error
    return is_allowed


def _running_reporter(pod: Object) -> str:
    return next((name for name in reporter.NAMES if is_running(pod, name)), "")
