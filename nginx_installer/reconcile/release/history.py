"""One Helm release: its stored revisions, and the identity that it acts as."""

import asyncio
from collections.abc import AsyncIterator, Iterable

from nginx_installer.clients.helm.commands import Commands
from nginx_installer.engines.helm import records
from nginx_installer.engines.helm.records import Record, Revision
from nginx_installer.kube import discovery
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import SECRET, Object, Ref
from nginx_installer.kube.objects import dig, installer_label, is_deleting
from nginx_installer.reconcile.ownership import release_of
from nginx_installer.reconcile.release import access
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site


def is_kept(obj: Object) -> bool:
    return str(dig(obj, "metadata", "annotations", "helm.sh/resource-policy")).strip().lower() == "keep"


def last_deployed(history: list[Revision]) -> Revision | None:
    return next((revision for revision in reversed(history) if revision.status == "deployed"), None)


def unsettled(history: list[Revision]) -> list[Revision]:
    """The revisions whose objects may exist: the deployed one, and those that failed after it."""
    deployed = last_deployed(history)
    return history[history.index(deployed) :] if deployed else history


def failed_tries(history: list[Revision], inputs: str) -> list[Revision]:
    return [each for each in unsettled(history) if each.status == "failed" and each.made_from(inputs)]


class Release:
    def __init__(self, resource: Resource, site: Site, helm: Helm, account: str | None) -> None:
        self.resource = resource
        self.site = site
        self.helm = helm
        self.name = site.release_name
        self.account = account
        self._user = access.user(site.namespace, account)
        self.api = resource.api.acting_as(self._user)

    async def commands(self) -> Commands:
        kubeconfig = await self.api.connection.kubeconfig(self._user)
        return Commands(self.resource.env.helm, kubeconfig, self.site.namespace, self.name, self.helm.seconds)

    async def check_access(self, needs_records: bool = True) -> None:
        """Helm would say only that the cluster is unreachable."""
        try:
            await self.api.current_version(SECRET, self.site.namespace)
        except ApiError as error:
            if error.code != 403:
                raise
            if self.account is None and "cannot impersonate" not in error.message:
                raise NotReady(
                    Reason.PROGRESSING, "Waiting for the release's RoleBinding to take effect"
                ) from None
            if needs_records or "cannot impersonate" in error.message:
                raise NotReady(Reason.FORBIDDEN, error.message) from None

    def cached_history(self) -> list[Revision]:
        """Our revisions carry our label, so the watch keeps them current."""
        cache = self.resource.env.cache
        refs = [ref for ref in cache.labelled(self.site.namespace, self.site.name) if ref.kind == SECRET]
        revisions = [Revision(secret) for ref in refs if (secret := cache.get(ref))]
        ours = [r for r in revisions if (r.label("owner"), r.label("name")) == ("helm", self.name)]
        return sorted(ours, key=lambda revision: revision.number)

    async def live_history(self) -> list[Revision]:
        """Anyone's revisions of this name, oldest first."""
        listing = self.resource.api.each(SECRET, self.site.namespace, f"owner=helm,name={self.name}")
        history = sorted([Revision(secret) async for secret in listing], key=lambda revision: revision.number)
        for revision in history:
            if installer_label(revision.secret):
                self.resource.env.cache.put(SECRET, revision.secret, notify=False)
        return history

    async def read(self, revision: Revision) -> tuple[Record, list[Object]]:
        secret = await self.resource.api.get(Ref.for_object(SECRET, revision.secret))
        if secret is None:
            raise NotReady(Reason.PROGRESSING, f"Revision {revision.number} of the release has just gone")
        record = await asyncio.to_thread(records.decode, secret)
        return record, await asyncio.to_thread(records.objects_in, secret, record)

    async def patch(self, revision: Revision, patch: Object) -> None:
        patched = await self.resource.api.merge(
            Ref.for_object(SECRET, revision.secret), patch, revision.secret
        )
        self.resource.env.cache.put(SECRET, patched)

    async def end_interrupted(self, history: list[Revision]) -> None:
        """Call when no job runs: a revision of ours that is still pending was killed."""
        if history and history[-1].made_by_us and history[-1].status.startswith("pending-"):
            latest = (await self.live_history() or history)[-1]
            if latest.number == history[-1].number and latest.status.startswith("pending-"):
                await self.patch(latest, records.marked_failed(latest.secret))

    async def find(self, objects: Iterable[Object]) -> AsyncIterator[tuple[Ref, Object]]:
        """The live objects, of any kind, that this release holds."""
        for obj in objects:
            kind = await discovery.in_version(self.resource.api, obj["apiVersion"], obj["kind"])
            live = kind and await self.api.get(Ref.for_object(kind, obj))
            if kind and live and self.holds(live) and not is_deleting(live):
                yield Ref.for_object(kind, live), live

    async def delete_strays(self, of: Iterable[Revision], wanted_by: Revision | None) -> None:
        """Helm compares two manifests only, so it loses what a failed or killed run made."""
        strays = {_identity(obj): obj for revision in of for obj in (await self.read(revision))[1]}
        for obj in (await self.read(wanted_by))[1] if strays and wanted_by else ():
            strays.pop(_identity(obj), None)
        async for ref, live in self.find(strays.values()):
            await self.api.delete(ref, live)

    def made(self, live: Object) -> bool:
        """Whether an object has the marks that Helm puts on this release's."""
        namespace = dig(live, "metadata", "annotations", "meta.helm.sh/release-namespace")
        return (release_of(live), namespace) == (self.name, self.site.namespace)

    def holds(self, live: Object) -> bool:
        """Whether the object goes when the release does."""
        return self.made(live) and not is_kept(live)


def _identity(obj: Object) -> tuple[str, ...]:
    group = obj["apiVersion"].rpartition("/")[0]
    return group, obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]
