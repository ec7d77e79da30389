"""Uninstalls a release, and comes to an end even when what that needs is going or gone."""

from nginx_installer.clients.helm.program import HelmError
from nginx_installer.engines.helm.records import UNINSTALL_LABEL, Revision
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import CONFIG_MAP, ROLE_BINDING, SECRET, Object, Ref
from nginx_installer.kube.objects import controller, dig, installer_label, is_deleting
from nginx_installer.reconcile.ownership import ByRelease
from nginx_installer.reconcile.release import access, jobs
from nginx_installer.reconcile.release.history import Release, unsettled
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site


async def remove(resource: Resource, site: Site, helm: Helm, keeps_the_release: bool) -> None:
    """Returns once nothing of the release is left to remove. Until then, raises what it waits for."""
    if (job := jobs.running(resource.memory)) and job.action == jobs.UNINSTALL:
        raise _uninstalling(resource)
    await jobs.cancel(resource.memory)
    confined = Release(resource, site, helm, account=None)

    marker = await resource.api.get(Ref.for_object(CONFIG_MAP, access.marker(site)))
    orphaned = marker and installer_label(marker) == site.name and not controller(marker)
    last_binding = access.last_binding(site)
    if keeps_the_release or orphaned:
        await confined.end_interrupted(confined.cached_history())
    elif site.namespace != await resource.env.own_namespace():
        try:
            await _uninstall(confined, last_binding)
        except ApiError as error:
            # A namespace that is going takes the release along, and would run no hook.
            if not error.namespace_is_going:
                raise
    for binding in (access.binding(site), last_binding):
        await access.unbind(resource, await resource.api.get(Ref.for_object(ROLE_BINDING, binding)))


def _uninstalling(resource: Resource) -> NotReady:
    which_try = jobs.which_try(resource.memory.failure, jobs.UNINSTALL)
    return NotReady(Reason.DELETING, f"Helm is uninstalling the release{which_try}")


async def _uninstall(confined: Release, binding: Object) -> None:
    resource, site = confined.resource, confined.site
    history = await confined.live_history()
    if history and history[-1].installer != site.name:
        return
    cache = resource.env.cache
    labelled = {ref: cache.get(ref) for ref in cache.labelled(site.namespace, site.name)}
    marked = {ref: live for ref, live in labelled.items() if live and confined.holds(live)}
    left = {ref: live for ref, live in marked.items() if await _was_made_by_the_release(resource, ref)}
    if not history and not left:
        return

    await _bind(resource, binding, confined)
    if history:
        jobs.raise_recent_failure(resource, jobs.UNINSTALL)
        if not (latest := history[-1]).uninstalled_by_us:
            await confined.patch(latest, {"metadata": {"labels": {UNINSTALL_LABEL: str(latest.number)}}})
        jobs.start(resource, jobs.UNINSTALL, jobs.UNINSTALL, _run_helm(confined, history))
        raise _uninstalling(resource)
    # Pods are still stopping, or the release's record was deleted and only our label remembers it.
    if waiting := [ref for ref, live in left.items() if await _delete(confined, ref, live)]:
        raise NotReady(Reason.DELETING, f"Waiting for {', '.join(map(str, waiting))} to go")
    words = f"The release may not delete {', '.join(map(str, left))}, which stay"
    resource.record("UninstallIncomplete", words, warning=True)


async def _was_made_by_the_release(resource: Resource, ref: Ref) -> bool:
    """A user's copy of an object has the release's labels and annotations too, but not its name."""
    healed = dig(resource.body, "status", "healedObjects")
    if healed is not None:
        return str(ref) in healed
    # With no list, what tells is that Helm wrote it. `kubectl get` leaves that out of a copy.
    listing = resource.api.each(ref.kind, ref.namespace, fields=f"metadata.name={ref.name}")
    entries = [entry async for live in listing for entry in live["metadata"].get("managedFields", [])]
    return any(entry["manager"] == ByRelease.manager for entry in entries)


async def _bind(resource: Resource, binding: Object, confined: Release) -> None:
    try:
        await resource.api.create(ROLE_BINDING, binding)
    except ApiError as error:
        if error.code != 409:
            raise
    await confined.check_access()


async def _delete(confined: Release, ref: Ref, live: Object) -> bool:
    """Whether the object is on its way out. Tries the release's own identity, and then the confined one."""
    own = Release(confined.resource, confined.site, confined.helm, confined.helm.service_account_name)
    for release in () if is_deleting(live) else (own, confined):
        try:
            await release.api.delete(ref, live)
            return True
        except ApiError as error:
            if error.code != 403:
                raise
    return is_deleting(live)


async def _run_helm(confined: Release, history: list[Revision]) -> None:
    """Tries the release's own identity, then the confined one, and at last forgets the release."""
    resource, account = confined.resource, confined.helm.service_account_name
    if account and await _uninstall_as(Release(resource, confined.site, confined.helm, account), history):
        return
    if await _uninstall_as(confined, history):
        return
    for revision in await confined.live_history():
        await confined.api.delete(Ref.for_object(SECRET, revision.secret), revision.secret)
    words = f"Helm can't uninstall {confined.name}. Only healed objects that edit may delete are deleted."
    resource.record("UninstallIncomplete", words, warning=True)
    await resource.send_events()


async def _uninstall_as(release: Release, history: list[Revision]) -> bool:
    """False if trying again would not help: this identity lacks the rights, or the record is damaged."""
    try:
        await release.check_access()
        await release.read(history[-1])
    except NotReady:
        return False
    try:
        await release.delete_strays(unsettled(history)[:-1], wanted_by=history[-1])
        try:
            await (await release.commands()).uninstall()
        except HelmError as error:
            if "failed to delete release" in str(error):
                # Helm does not say why, and the API server does.
                await release.delete_strays(history[-1:], wanted_by=None)
            raise
    except (HelmError, ApiError) as error:
        if jobs.failure_of(str(error)).reason is Reason.FORBIDDEN:
            return False
        # Helm's words may quote secret values, and their source may be gone by now.
        words = "Helm failed to uninstall" if release.helm.has_secret_values else f"Helm: {error}"
        advice = f"To skip its hooks: helm uninstall {release.name} --no-hooks"
        raise NotReady(Reason.HELM_FAILED, f"{words}. {advice}") from None
    return True
