"""`nginx-installer wait`, and the wait with which `publish` ends."""

import asyncio
import secrets
import time

import click

from nginx_installer.cli import verdicts
from nginx_installer.cli.cluster import Lister, connect, existing, perform
from nginx_installer.cli.common import FIELD_MANAGER, Mistake, printable, resource_name
from nginx_installer.cli.progress import Progress
from nginx_installer.cli.verdicts import Goal, Result, Verdict
from nginx_installer.engines.templates import stopping
from nginx_installer.kube.api import Api, ApiError, any_version_of
from nginx_installer.kube.kinds import INSTALLER, POD, PREVIEW, Object, Ref
from nginx_installer.kube.objects import condition, dig, has_current_status, is_controlled_by, is_deleting
from nginx_installer.reconcile.previews import is_of_a_preview
from nginx_installer.spec.causes import Reason
from nginx_installer.spec.names import REFRESH_ANNOTATION
from nginx_installer.spec.site import parse

_POLL_SECONDS = 0.25
# It usually sees a change sooner, which is then not worth a line.
_SECONDS_FOR_THE_OPERATOR = 3


class NotServed(click.ClickException):
    exit_code = 1


def wait(
    name: str, commit: str, timeout: float, namespace: str | None, kubeconfig: str | None, context: str | None
) -> None:
    async def follow() -> None:
        async with connect(kubeconfig, context) as api:
            ref = Ref(INSTALLER, namespace or api.connection.namespace, resource_name(name))
            if await _means_a_preview(api, ref):
                ref = ref._replace(kind=PREVIEW)
            goal = await _goal(api, ref._replace(kind=INSTALLER), await existing(api, ref), commit)
            with Progress() as progress:
                site, _ = await until_served(api, ref, goal, timeout, progress)
                progress.say(what_it_serves(site))

    perform(follow())


async def until_served(
    api: Api, ref: Ref, goal: Goal, seconds: float, progress: Progress
) -> tuple[Object, Result]:
    """Returns the NginxInstaller once it serves the goal or awaits promotion. Otherwise raises NotServed."""
    start, drained_for = time.monotonic(), None
    while True:
        site, verdict = await _look(api, ref, goal)
        version = [dig(site, "metadata", "generation"), dig(site, "status", "revision")]
        if verdict.result is Result.FAILED:
            raise NotServed(printable(verdict.words))
        if verdict.result is Result.SERVED and drained_for != version:
            # Then it looks once more, as another change may have come meanwhile.
            await _let_old_pods_drain(api, site, start + seconds, progress)
            drained_for = version
            continue
        if verdict.result is not Result.PENDING:
            break
        if time.monotonic() - start >= seconds:
            raise NotServed(
                printable(
                    f"{ref.name} is not ready after {seconds:.0f}s, and the change goes on. {verdict.words}"
                )
            )
        if verdict is not verdicts.UNSEEN or time.monotonic() - start > _SECONDS_FOR_THE_OPERATOR:
            progress.show(verdict.topic, verdict.words)
        await asyncio.sleep(_POLL_SECONDS)
    if degraded := condition(site, "Degraded"):
        progress.warn(f"{degraded['reason']}: {degraded['message']}")
    return site, verdict.result


def what_it_serves(site: Object) -> str:
    name, entry = site["metadata"]["name"], verdicts.entry_of(site, "serving")
    if entry is None:
        return f"{name} is ready"
    parts = {"revision": entry.revision, "content": entry.content, "commit": entry.commit[:12]}
    return f"{name} serves " + ", ".join(f"{label} {value}" for label, value in parts.items() if value)


async def _means_a_preview(api: Api, site_ref: Ref) -> bool:
    if site := await api.get(site_ref):
        return is_of_a_preview(site)
    try:
        return await api.get(site_ref._replace(kind=PREVIEW)) is not None
    except ApiError as error:
        if error.code != 403:
            raise
        return False


async def _goal(api: Api, site_ref: Ref, resource: Object, commit: str) -> Goal:
    """Asks the operator to look again, since a push or an edited ConfigMap leaves the generation alone."""
    git, site = dig(resource, "spec", "content", "git"), await api.get(site_ref)
    if commit and not git:
        raise Mistake(f"--commit needs content from git, and {site_ref.name} has none")
    if git and not (git["pinCommits"] or dig(site, "spec", "content", "assets")):
        raise Mistake(f"Each pod of {site_ref.name} follows git by itself, so none can tell. Set pinCommits.")
    if site is None:
        return Goal(commit)
    try:
        patch = {"metadata": {"annotations": {REFRESH_ANNOTATION: secrets.token_hex(8)}}}
        await api.merge(site_ref, patch, any_version_of(site), FIELD_MANAGER)
    except ApiError as error:
        if error.code != 403:
            raise
        if git and not commit:
            raise Mistake(
                f"You may not have the ref looked up, so name the commit with --commit. {error}"
            ) from None
        return Goal(commit)
    return Goal(commit, has_asked_to_refresh=True)


async def _look(api: Api, ref: Ref, goal: Goal) -> tuple[Object, Verdict]:
    try:
        resource = await api.get(ref)
        site = await api.get(ref._replace(kind=INSTALLER)) if ref.kind == PREVIEW else resource
    except ApiError as error:
        if error.refused or error.code == 401:
            raise
        return {}, Verdict(Result.PENDING, f"{Reason.API_ERROR}: {error}", Reason.API_ERROR)
    if resource is None:
        return {}, Verdict(Result.FAILED, f"{ref} has been deleted")
    if ref.kind == PREVIEW and not _runs(site, resource):
        return {}, verdicts.of_preview(resource, goal)
    assert site
    return site, verdicts.of_site(site, goal)


def _runs(site: Object | None, preview: Object) -> bool:
    """Whether this is the preview's own NginxInstaller, with its present content."""
    if site is None or is_deleting(site) or not is_controlled_by(site, preview["metadata"]["uid"]):
        return False
    return has_current_status(preview) and verdicts.source_in(site) == verdicts.source_in(preview)


async def _let_old_pods_drain(api: Api, site: Object, deadline: float, progress: Progress) -> None:
    """A pod that is stopping still answers for `drainSeconds`, on the connections that it has."""
    selector, lister = dig(site, "status", "selector"), Lister(api, site["metadata"]["namespace"])
    drained = time.monotonic() + stopping.drain_seconds(parse(site).spec)
    while selector and time.monotonic() < drained and any(map(is_deleting, await lister.each(POD, selector))):
        words = "Old pods still answer on their open connections"
        if time.monotonic() >= deadline:
            raise NotServed(f"The time is up. {words}")
        progress.show("drain", words)
        await asyncio.sleep(_POLL_SECONDS)
