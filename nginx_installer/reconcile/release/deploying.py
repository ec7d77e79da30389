"""Decides whether Helm has to run, and runs it. It does only when chart or values have changed."""

import time

from nginx_installer.engines.helm import charts, logins, records
from nginx_installer.engines.helm.archive import Chart
from nginx_installer.engines.helm.records import Revision
from nginx_installer.engines.helm.values import Values
from nginx_installer.kube.kinds import CONFIG_MAP, Ref
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.reconcile.memory import Failure
from nginx_installer.reconcile.release import jobs
from nginx_installer.reconcile.release.attempt import Attempt
from nginx_installer.reconcile.release.history import Release, unsettled
from nginx_installer.spec.causes import NotReady, Reason

DEPLOYING = "Helm is deploying the release"
_MAX_TRIES = 5


class Deployer:
    def __init__(self, release: Release, wanted: Values) -> None:
        self._release = release
        self._resource = release.resource
        self._memory = release.resource.memory
        self._helm = release.helm
        self._values = wanted
        self._source = charts.source_id(release.helm)
        self._inputs = records.inputs_id(self._source, wanted.merged)

    async def advance(self) -> None:
        """Returns if the release is as wanted. Otherwise takes the next step, and raises what it is."""
        charts.check_allowed(self._helm, self._resource.env.allowed_chart_sources)
        if self._is_current(self._release.cached_history()):
            await jobs.cancel(self._memory)
            self._memory.failure = None
            return
        if self._release.site.spec.suspend:
            raise NotReady(Reason.SUSPENDED, "The release differs from the spec, and spec.suspend is true")

        login = await logins.read(self._helm, self._resource.refer_to)
        attempt = digest([self._inputs, self._helm, login])
        if job := jobs.running(self._memory):
            if job.attempt == attempt:
                raise self._busy(f"Downloading {self._helm.source}")
            await jobs.cancel(self._memory)
        jobs.raise_recent_failure(self._memory, attempt)
        self._stop_at_too_many_tries(attempt)

        history = await self._release.live_history()
        if self._is_current(history):
            return
        self._check_free(history)
        await self._recall_failure(history, attempt)
        await self._release.check_access()
        chart = await self._chart(history, attempt, login)
        if chart.schema_refers_outside:
            words = "The chart's values schema refers to other files or hosts, so it is not used"
            self._resource.record("SchemaSkipped", words, warning=True)
        work = Attempt(self._release, chart, self._values, self._source, self._inputs).run(history)
        jobs.start(self._resource, jobs.DEPLOY, attempt, work)
        raise self._busy(DEPLOYING)

    def _is_current(self, history: list[Revision]) -> bool:
        if not history or history[-1].installer != self._release.site.name:
            return False
        return history[-1].status == "deployed" and history[-1].made_from(self._inputs)

    def _failed_tries(self, history: list[Revision]) -> list[Revision]:
        return [r for r in unsettled(history) if r.status == "failed" and r.made_from(self._inputs)]

    def _stop_at_too_many_tries(self, attempt: str) -> None:
        """Each try may roll the pods there and back. A refusal goes on being tried, as its cause may go."""
        failure = self._memory.failure
        if not failure or (failure.attempt, failure.cause.reason) != (attempt, Reason.HELM_FAILED):
            return
        if len(self._failed_tries(self._release.cached_history())) >= _MAX_TRIES:
            advice = "It is tried again when spec.helm or a value changes."
            raise NotReady(Reason.HELM_FAILED, f"{failure.cause.message[:1500]}. {advice}")

    def _busy(self, words: str) -> NotReady:
        return jobs.busy(self._resource, NotReady(Reason.PROGRESSING, words))

    def _check_free(self, history: list[Revision]) -> None:
        if not history:
            return
        latest, site = history[-1], self._release.site
        subject = f"Helm release {self._release.name}"
        if latest.installer != site.name:
            marker = self._resource.env.cache.get(Ref(CONFIG_MAP, site.namespace, f"{latest.installer}.helm"))
            if owners := dig(marker, "metadata", "ownerReferences"):
                raise NotReady(
                    Reason.RELEASE_TAKEN, f"{subject} belongs to NginxInstaller {owners[0]['name']}"
                )
            if not self._helm.adopt:
                advice = "Set spec.helm.adopt to take it over."
                raise NotReady(
                    Reason.RELEASE_TAKEN, f"{subject} exists and was not made by this resource. {advice}"
                )
        if latest.in_progress and latest.seconds_unchanged < self._helm.seconds:
            raise NotReady(Reason.PROGRESSING, f"{subject} is {latest.status} under someone else's Helm")

    async def _recall_failure(self, history: list[Revision], attempt: str) -> None:
        """A restart of the operator is no reason to try again."""
        failed = self._failed_tries(history)
        if self._memory.failure is None and failed and failed[-1] is history[-1]:
            record, _ = await self._release.read(history[-1])
            if record.info.description == records.INTERRUPTED:
                return
            cause = jobs.failure_of(record.info.description)
            self._memory.failure = Failure(attempt, cause, len(failed), time.monotonic())
            raise cause

    async def _chart(self, history: list[Revision], attempt: str, login: Data) -> Chart:
        if not self._helm.chart:
            return charts.bundled()
        downloaded, self._memory.downloaded = self._memory.downloaded, None
        if downloaded and downloaded[0] == attempt:
            return downloaded[1]
        version = self._helm.version
        # A range was resolved when this source was first used.
        earlier = [r for r in history if r.made_by_us and r.label(records.SOURCE_LABEL) == self._source]
        if earlier:
            version = (await self._release.read(earlier[-1]))[0].chart.metadata.version
        fetch = self._resource.env.charts.fetch(self._helm, version, login)
        jobs.start(self._resource, jobs.DOWNLOAD, attempt, fetch)
        raise self._busy(f"Downloading {self._helm.source}")
