"""Where charts come from: the package, an HTTP repository or an OCI registry."""

import asyncio
import functools
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

from nginx_installer.bundled import TEMPLATES
from nginx_installer.clients.helm import chart_file, logins
from nginx_installer.clients.helm.chart_file import Chart
from nginx_installer.clients.helm.program import MAX_MEMORY, HelmError, OutOfMemory, Program, workspace
from nginx_installer.kube.documents import load_all
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm

_BUNDLED = TEMPLATES / "chart"
_PULL_MEMORY = 256 * 2**20
_MEMORY_PER_INDEX_BYTE = 40
_CACHE_BYTES = 256 * 2**20
# A download may hang for its whole timeout. One repository must not take every turn at downloading, nor
# all repositories every turn at running Helm.
_DOWNLOADS_FROM_ONE_REPOSITORY = 4
_DOWNLOADS_AT_ONCE = 16


@functools.cache
def bundled() -> Chart:
    (about,) = load_all((_BUNDLED / "Chart.yaml").read_text())
    return Chart(_BUNDLED, about["name"], about["version"])


def source_id(helm: Helm) -> str:
    """Changes when the spec asks for another chart. A range stays the same while its newest version moves."""
    return digest([helm.source, helm.version])[:32] if helm.chart else bundled_id(bundled().version)


def inputs_source(helm: Helm) -> str:
    """As `source_id`, and it also changes with `crds`, so that asking for an update brings one."""
    return source_id(helm) + ("+crds" if helm.crds == "Update" else "")


def bundled_id(version: str) -> str:
    return digest(version)[:32]


def check_allowed(helm: Helm, allowed: Sequence[str]) -> None:
    prefixes = [prefix.rstrip("/") + "/" for prefix in allowed]
    if helm.chart and allowed and not f"{helm.source}/".startswith(tuple(prefixes)):
        advice = f"An admin can add it to --allowed-chart-source, which has: {', '.join(allowed)}"
        raise NotReady(Reason.SOURCE_NOT_ALLOWED, f"{helm.source} is not an allowed source. {advice}")


class Charts:
    """Downloads charts, and keeps the most recently used ones."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._folder = tempfile.TemporaryDirectory(prefix="nginx-installer-charts-")
        self._charts: dict[str, Chart] = {}
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        self._turns: weakref.WeakValueDictionary[str, asyncio.Semaphore] = weakref.WeakValueDictionary()
        self._downloads = asyncio.Semaphore(_DOWNLOADS_AT_ONCE)

    async def fetch(self, helm: Helm, version: str | None, login: Data) -> Chart:
        if not helm.chart:
            return bundled()
        key = _key(helm, version, login)
        try:
            async with asyncio.timeout(helm.seconds), self._locks.setdefault(key, asyncio.Lock()):
                chart = self._charts.get(key) or await self._download_in_turn(helm, version, login)
                # Under its exact version, so that a range is never answered from the cache.
                exact = _key(helm, chart.version, login)
                self._charts.pop(exact, None)
                self._charts[exact] = chart
        except TimeoutError:
            raise NotReady(
                Reason.CHART_UNAVAILABLE, f"{helm.source}: no result within spec.helm.timeout"
            ) from None
        while sum(kept.path.stat().st_size for kept in self._charts.values()) > _CACHE_BYTES:
            self._charts.pop(next(iter(self._charts))).path.unlink()
        return chart

    async def _download_in_turn(self, helm: Helm, version: str | None, login: Data) -> Chart:
        repository = helm.source.rpartition("/")[0]
        turns = self._turns.setdefault(repository, asyncio.Semaphore(_DOWNLOADS_FROM_ONE_REPOSITORY))
        async with turns, self._downloads:
            return await self._download(helm, version, login)

    async def _download(self, helm: Helm, version: str | None, login: Data) -> Chart:
        with workspace() as folder:
            flags = [*logins.prepare(folder, helm, login), *([f"--version={version}"] if version else [])]
            name = f"{logins.REPOSITORY}/{helm.chart}" if helm.repository else helm.source
            (destination := folder / "download").mkdir()
            run = functools.partial(self.program.run, folder, seconds=helm.seconds)
            try:
                if helm.repository:
                    await run("repo", "update")
                # Helm holds a download in memory, so this limit is what ends a huge one early.
                index = sum(path.stat().st_size for path in folder.rglob("*-index.yaml"))
                memory = min(_PULL_MEMORY + index * _MEMORY_PER_INDEX_BYTE, MAX_MEMORY)
                await run("pull", f"--destination={destination}", *flags, "--", name, memory=memory)
            except OutOfMemory:
                raise chart_file.too_large() from None
            except HelmError as error:
                raise NotReady(Reason.CHART_UNAVAILABLE, f"{helm.source}: {error}") from None
            chart = await asyncio.to_thread(chart_file.inspect, next(destination.iterdir()))
            kept = Path(self._folder.name, f"{_key(helm, chart.version, login)}.tgz")
            shutil.move(chart.path, kept)
        return chart._replace(path=kept)


def _key(helm: Helm, version: str | None, login: Data) -> str:
    # With the login in the key, a private chart is never handed to someone who could not fetch it.
    return digest([helm.source, (version or "").removeprefix("v"), helm.plain_http, login])
