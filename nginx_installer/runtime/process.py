"""The operator's life under kopf, which runs the watches and handles signals."""

import asyncio
import contextlib
import itertools
import logging
import os
from collections.abc import Callable, Coroutine
from typing import Any

import kopf

from nginx_installer import __version__
from nginx_installer.kube.api import Api
from nginx_installer.kube.connection import Connection, NoCluster
from nginx_installer.kube.kinds import Kind
from nginx_installer.runtime import health, logs
from nginx_installer.runtime.controller import Controller, watched
from nginx_installer.runtime.options import Options

log = logging.getLogger(__name__)


class StartupError(Exception):
    """The operator can't start, for a reason that the user can fix."""


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf copies every object to look for changes, which event handlers have no use for."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def _exit_on_crash(task: asyncio.Task[None]) -> None:
    """kopf knows nothing of this task, and would keep an idle process alive."""
    if not task.cancelled():
        log.critical("The controller crashed", exc_info=task.exception())
        os._exit(1)


class _Process:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._closers = contextlib.AsyncExitStack()
        self._task: asyncio.Task[Any] | None = None
        self.failure: StartupError | None = None

    async def start(self, settings: kopf.OperatorSettings, **_: Any) -> None:
        self._tune(settings)
        try:
            self._connection = await Connection.open()
            self._closers.push_async_callback(self._connection.close)
            if self._options.listen:
                server = await health.serve(self._options.listen, self._healthy, self._ready)
                self._closers.push_async_callback(server.cleanup)
        except (NoCluster, OSError) as error:
            self.failure = StartupError(str(error))
            await self._closers.aclose()
            raise kopf.PermanentError(str(error)) from None
        self._controller = Controller(Api(self._connection), self._options)
        await self._controller.fill_cache()
        self._task = asyncio.create_task(self._controller.run())
        self._task.add_done_callback(_exit_on_crash)
        scope = ", ".join(self._options.namespaces) or "all namespaces"
        log.info("nginx-installer %s serves %s at %s", __version__, scope, self._connection.settings.host)

    async def stop(self, **_: Any) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self._closers.aclose()

    async def log_in(self, **_: Any) -> kopf.AiohttpSession:
        session = self._connection.session(on_list=self._controller.relisted)
        return kopf.AiohttpSession(server=self._connection.settings.host, aiohttp_session=session)

    def observer(self, kind: Kind) -> Callable[..., Coroutine[Any, Any, None]]:
        async def observe(event: kopf.RawEvent, **_: Any) -> None:
            self._controller.observe(kind, event["type"] == "DELETED", dict(event["object"]))

        return observe

    def _healthy(self) -> bool:
        return self._task is None or not self._controller.progress.is_stuck

    def _ready(self) -> bool:
        return self._task is not None and not self._task.done()

    def _tune(self, settings: kopf.OperatorSettings) -> None:
        # Peering is no lock, and scanning needs rights to CRDs and namespaces.
        settings.peering.standalone = True
        settings.scanning.disabled = True
        settings.posting.enabled = False
        settings.persistence.diffbase_storage = _NoDiffBase()
        settings.queueing.idle_timeout = 0.5
        settings.networking.connect_timeout = 5
        settings.networking.request_timeout = 60
        settings.networking.error_backoffs = itertools.repeat(1)
        settings.watching.server_timeout = 300
        settings.watching.chunk_size = 200
        for kind, selector in watched(self._options).items():
            if selector:
                settings.watching.label_selectors[kind.group, kind.version, kind.plural] = selector


def register(options: Options) -> _Process:
    """Puts the handlers into kopf's default registry."""
    logs.configure(options.log_format)
    process = _Process(options)
    kopf.on.startup(errors=kopf.ErrorsMode.PERMANENT)(process.start)
    kopf.on.login()(process.log_in)
    kopf.on.cleanup()(process.stop)
    for kind in watched(options):
        kopf.on.event(kind.group, kind.version, kind.plural, id=kind.name)(process.observer(kind))
    return process


def run(options: Options) -> None:
    process = register(options)
    # Left to itself, kopf looks up the user's name, and a pod's user id has none.
    identity: Any = "nginx-installer"
    try:
        kopf.run(clusterwide=not options.namespaces, namespaces=options.namespaces, identity=identity)
    except Exception:
        if process.failure:
            raise process.failure from None
        raise
