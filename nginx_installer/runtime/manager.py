"""Keeps the one cache current, and runs a controller for each kind of resource on top of it."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn, TypeVar

from nginx_installer import metrics
from nginx_installer.engines import child_kinds
from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.cache import Cache
from nginx_installer.kube.kinds import BACKUP, INSTALLER, PREVIEW, RESTORE, Kind, Object, Ref
from nginx_installer.kube.objects import installer_label
from nginx_installer.kube.watch import follow
from nginx_installer.reconcile import previews, sites
from nginx_installer.reconcile.backup import backups, restores
from nginx_installer.reconcile.environment import Environment
from nginx_installer.reconcile.reconciler import Reconciler, Work
from nginx_installer.runtime import side_watches
from nginx_installer.runtime.controller import Controller
from nginx_installer.runtime.crd_check import CrdCheck
from nginx_installer.runtime.options import Options
from nginx_installer.runtime.progress import Progress
from nginx_installer.runtime.queue import WorkQueue
from nginx_installer.spec.names import INSTALLER_LABEL

log = logging.getLogger(__name__)

T = TypeVar("T")

_SWEEP_SECONDS = 600
_LIST_RETRY_SECONDS = 2
_REFUSED_SECONDS = 10
_BACKUPS_AT_ONCE = 4
# Each may hold a site's ConfigMaps and Secrets in memory, several times over.
_RESTORES_AT_ONCE = 1


def _watched(options: Options) -> dict[Kind, str]:
    """Each watched kind, with the label selector that the server filters it by."""
    return {
        INSTALLER: options.selector,
        **dict.fromkeys(child_kinds.BUILT_IN, INSTALLER_LABEL),
        # Without the second term, the pods of every templated site would be streamed too.
        **dict.fromkeys(kinds.RELEASE_ONLY, f"{INSTALLER_LABEL},app.kubernetes.io/managed-by=Helm"),
        # Backups and restores have these too.
        **dict.fromkeys((kinds.CRON_JOB, kinds.JOB), INSTALLER_LABEL),
    }


class Manager:
    def __init__(self, api: Api, options: Options) -> None:
        self._api = api
        self.is_running = False
        self.crd = CrdCheck(api)
        self._children_listed = asyncio.Event()
        self._namespaces = options.namespaces
        self._selectors = _watched(options)
        self._cache = Cache(self._changed)
        # The kinds whose CRD may be absent, each with its selector.
        self._extra_kinds = {
            **dict.fromkeys(child_kinds.FROM_CRDS + options.extra_kinds, INSTALLER_LABEL),
            **{f"{kind.plural}.{kind.group}": options.selector for kind in (BACKUP, RESTORE, PREVIEW)},
        }
        self.progress = Progress(lambda: api.connection.unanswered_since)
        self._env = Environment(
            api,
            self._cache,
            self._wake,
            options.allowed_chart_sources,
            options.updates_at_once,
            options.allowed_git_hosts,
        )
        self._env.selector = options.selector
        self._env.waits = options.waits
        self._cache.indexers.append(self._index_ingress)
        self._controllers = {
            INSTALLER: Controller(INSTALLER, self._reconciler(sites.WORK), self.progress),
            BACKUP: Controller(BACKUP, self._reconciler(backups.WORK), self.progress, _BACKUPS_AT_ONCE),
            RESTORE: Controller(RESTORE, self._reconciler(restores.WORK), self.progress, _RESTORES_AT_ONCE),
            PREVIEW: Controller(PREVIEW, self._reconciler(previews.WORK), self.progress),
        }
        metrics.QUEUE_DEPTH.set_function(
            lambda: sum(each.queue.depth() for each in self._controllers.values())
        )
        self._scopes: Sequence[str | None] = options.namespaces or (None,)
        self._relisted: asyncio.Queue[str | None] = asyncio.Queue()

    def _reconciler(self, work: Work) -> Callable[[WorkQueue], Reconciler]:
        return lambda queue: Reconciler(self._env, work, queue.has_backlog)

    async def own_namespace(self) -> str | None:
        return await _persist("ask who we are", self._env.own_namespace)

    async def run(self) -> None:
        """Keeps the cache current. Passes run from `start_passes` until this is cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_sweeping())
                await asyncio.gather(*(done.wait() for done in self._start_watches(tasks)))
                self._children_listed.set()
        finally:
            for controller in self._controllers.values():
                await controller.stop()

    async def start_passes(self) -> None:
        await self.crd.wait_while_missing()
        for namespace in self._scopes:
            await self._sweep(INSTALLER, namespace)
        # Any sooner, the first passes would take objects, or whole kinds, for missing.
        with self.progress.working():
            await self._children_listed.wait()
            await _persist("read the cluster's API groups", self._env.discover)
        self._env.turns.expect(self._controllers[INSTALLER].resources())
        for controller in self._controllers.values():
            await controller.start(self._cache)
        self.is_running = True

    def _start_watches(self, tasks: asyncio.TaskGroup) -> list[asyncio.Event]:
        """Starts every watch but kopf's. Returns an event for each kind, set once it is in the cache."""
        env, first_lists = self._env, []
        tasks.create_task(side_watches.watch_references(env, kinds.INGRESS_CLASS, None))
        for namespace in self._scopes:
            for kind in (kinds.CONFIG_MAP, kinds.SECRET, kinds.SERVICE):
                tasks.create_task(side_watches.watch_references(env, kind, namespace))
            wake = self._controllers[INSTALLER].wake_owners
            tasks.create_task(side_watches.watch_trial_pods(env, namespace, wake))
            for kind in self._selectors.keys() - {INSTALLER}:
                first_lists.append(done := asyncio.Event())
                tasks.create_task(self._watch_children(kind, namespace, done))
        for name, labels in self._extra_kinds.items():
            first_lists.append(done := asyncio.Event())
            tasks.create_task(
                side_watches.watch_once_served(
                    env, name, labels, self._scopes, self.observe, self._wake_all, done
                )
            )
        return first_lists

    async def _watch_children(self, kind: Kind, namespace: str | None, listed: asyncio.Event) -> NoReturn:
        async def catch_up(kind: Kind, namespace: str | None) -> None:
            await self._sweep(kind, namespace)
            listed.set()

        while True:
            try:
                await follow(self._api, kind, namespace, self.observe, catch_up, self._selectors[kind])
            except ApiError as error:
                log.warning("Can't watch %s: %s", kind.plural, error)
                if error.is_refusal_by_one_of(self._namespaces):
                    listed.set()
                await asyncio.sleep(_REFUSED_SECONDS if listed.is_set() else _LIST_RETRY_SECONDS)

    async def _keep_sweeping(self) -> NoReturn:
        while True:
            try:
                namespace = await asyncio.wait_for(self._relisted.get(), _SWEEP_SECONDS)
            except TimeoutError:
                for kind, namespace in itertools.product(self._selectors, self._scopes):
                    await self._sweep(kind, namespace)
            else:
                await self._sweep(INSTALLER, namespace)

    def _wake_all(self) -> None:
        for controller in self._controllers.values():
            controller.wake_all()

    def _wake(self, key: Ref) -> None:
        self._controllers[key.kind].queue.wake(key)

    def observe(self, kind: Kind, deleted: bool, obj: Object) -> None:
        if self._namespaces and obj["metadata"]["namespace"] not in self._namespaces:
            return
        (self._cache.drop if deleted else self._cache.put)(kind, obj)

    def relisted(self, path: str) -> None:
        """kopf lists again after a gap in a watch, but keeps quiet about what vanished in it."""
        for namespace in self._scopes:
            if path.endswith((INSTALLER.path(namespace), INSTALLER.path(None))):
                self._relisted.put_nowait(namespace)

    async def _sweep(self, kind: Kind, namespace: str | None) -> None:
        async def sweep() -> None:
            try:
                await self._cache.sweep(
                    kind, namespace, self._api.each(kind, namespace, self._selectors[kind])
                )
            except ApiError as error:
                # The others must go on, and this one's watch keeps trying. A 404 is a CRD that has gone.
                if not (error.is_refusal_by_one_of(self._namespaces) or error.code == 404):
                    raise
                log.warning("Can't list %s: %s", kind.plural, error)

        with self.progress.working():
            await _persist(f"list {kind.plural}", sweep)

    def _changed(self, ref: Ref, before: Object | None, after: Object | None) -> None:
        for controller in self._controllers.values():
            controller.changed(ref, before, after)
        self._env.site_followers.changed(ref, after or before or {})

    def _index_ingress(self, ref: Ref, before: Object | None, after: Object | None) -> None:
        for other in self._env.ingress_hosts.changed(ref, before, after):
            label = installer_label(self._cache.get(other) or {})
            self._controllers[INSTALLER].wake_owners(other.namespace, label or "")


async def _persist(deed: str, attempt: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await attempt()
        except ApiError as error:
            if error.code == 400:
                raise
            log.warning("Can't %s: %s", deed, error)
            await asyncio.sleep(max(_LIST_RETRY_SECONDS, error.retry_after))
