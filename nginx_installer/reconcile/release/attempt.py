"""One attempt to bring a release to a chart and values. It runs as a job."""

import contextlib
from dataclasses import dataclass, replace

from nginx_installer.clients.helm.chart_file import Chart
from nginx_installer.clients.helm.commands import HISTORY
from nginx_installer.clients.helm.program import HelmError
from nginx_installer.engines.helm import records, rights
from nginx_installer.engines.helm.contents import Contents
from nginx_installer.engines.helm.records import Revision
from nginx_installer.engines.helm.values import Values
from nginx_installer.kube import discovery
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.documents import BadDocument
from nginx_installer.kube.kinds import SECRET, Ref
from nginx_installer.kube.objects import merge
from nginx_installer.reconcile.ownership import put_label
from nginx_installer.reconcile.release import crds, jobs, missing_rights
from nginx_installer.reconcile.release.history import Release, unsettled
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import INSTALLER_LABEL


@dataclass(frozen=True)
class Attempt:
    release: Release
    chart: Chart
    values: Values
    source: str
    inputs: str

    async def run(self, history: list[Revision]) -> None:
        try:
            await self._deploy(history)
        except (HelmError, ApiError, BadDocument) as error:
            cause = jobs.failure_of(str(error))
            words = cause.message + (
                await self._all_that_is_missing() if cause.reason is Reason.FORBIDDEN else ""
            )
            # Masked here, because the Secret may hold other values by the time that this is told.
            raise NotReady(cause.reason, self.values.redact(words)) from None

    async def _contents(self, is_upgrade: bool) -> Contents:
        commands = await self.release.commands()
        arguments = (self.chart, self.values.merged)
        flags = ["--is-upgrade"] if is_upgrade else []
        try:
            return await commands.contents(*arguments, *flags)
        except HelmError:
            # With the cluster, Helm needs the very rights and CRDs that may be lacking.
            flags += [
                f"--api-versions={each}" for each in await discovery.group_versions(self.release.resource.api)
            ]
            return await replace(commands, kubeconfig={}).contents(*arguments, *flags)

    async def _all_that_is_missing(self) -> str:
        try:
            missing = await missing_rights.find(self.release, await self._contents(is_upgrade=False))
        except (HelmError, ApiError, BadDocument):
            return ""
        return f". The release lacks these rights. {rights.in_words(missing)}" if missing else ""

    def _labels(self, number: int) -> dict[str, str]:
        return {
            INSTALLER_LABEL: self.release.site.name,
            records.SOURCE_LABEL: self.source,
            records.INPUTS_LABEL: self.inputs,
            records.REVISION_LABEL: str(number),
        }

    async def _deploy(self, history: list[Revision]) -> None:
        release = self.release
        if history and history[-1].installer != release.site.name:
            if await self._adopt(history):
                return await self._label_unwatched(history[-1])
            history = await release.live_history()
        commands = await release.commands()
        if history and history[-1].status.startswith("pending-"):
            await release.patch(history[-1], records.marked_failed(history[-1].secret))
        elif history and history[-1].status in ("uninstalling", "uninstalled"):
            await commands.uninstall(hooks=False)
            history = []
        first = not any(revision.status in ("deployed", "superseded") for revision in history)
        if first and len(history) >= HISTORY:
            # Only `helm upgrade` trims the history.
            await release.delete_strays(history[:1], wanted_by=history[-1])
            await release.api.delete(Ref.for_object(SECRET, history[0].secret), history[0].secret)

        definitions = (await self._contents(not first)).crds if self.chart.has_crds else []
        if release.helm.crds == "Update":
            await crds.update(release, definitions)
        labels = self._labels(history[-1].number + 1 if history else 1)
        try:
            await commands.deploy(self.chart, self.values.merged, labels, first)
        finally:
            # So that the next pass sees the result even if the watch is behind.
            now = await release.live_history()
        failed = {revision.number for revision in unsettled(history) if revision.status != "deployed"}
        await release.delete_strays([revision for revision in now if revision.number in failed], now[-1])
        if self.chart.has_crds:
            await crds.note_on(release, now[-1], definitions)
        return await self._label_unwatched(now[-1])

    async def _adopt(self, history: list[Revision]) -> bool:
        """Whether a label was all that it took. Then no pod restarts, whatever the chart renders."""
        latest = history[-1]
        record, _ = await self.release.read(latest)
        about, defaults = record.chart.metadata, record.chart.values or {}
        equal = (
            latest.status == "deployed"
            and not (self.chart.has_crds and self.release.helm.crds == "Update")
            and (about.name, about.version) == (self.chart.name, self.chart.version)
            and merge(defaults, record.config or {}) == merge(defaults, self.values.merged)
        )
        labels = self._labels(latest.number) if equal else {INSTALLER_LABEL: self.release.site.name}
        for revision in unsettled(history):
            await self.release.patch(revision, {"metadata": {"labels": labels}})
        return equal

    async def _label_unwatched(self, revision: Revision) -> None:
        """The pass labels the objects that it heals."""
        release = self.release
        _, objects = await release.read(revision)
        unwatched = [obj for obj in objects if not release.resource.env.watched.ref(obj)]
        # The release is deployed, and a missing label takes nothing from that.
        with contextlib.suppress(ApiError):
            async for ref, live in release.find(unwatched):
                await put_label(release.api, ref, live, release.site.name)
