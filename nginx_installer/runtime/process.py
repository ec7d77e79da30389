"""The operator's life under kopf, which watches the resources and handles signals."""

import asyncio
import contextlib
import gc
import itertools
import logging
import os
import sys
import warnings
from collections.abc import Coroutine
from typing import Any

import kopf

from nginx_installer import __version__
from nginx_installer.engines import jinja
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.connection import Connection, NoCluster
from nginx_installer.kube.discovery import CrdState
from nginx_installer.kube.kinds import INSTALLER
from nginx_installer.kube.kopf_session import open_session
from nginx_installer.kube.objects import digest
from nginx_installer.runtime import health, logs
from nginx_installer.runtime.leader import Leader, LeadershipLost
from nginx_installer.runtime.manager import Manager
from nginx_installer.runtime.options import Options

log = logging.getLogger(__name__)

_HOME = "nginx-installer"
_RESOURCES = (INSTALLER.group, INSTALLER.version, INSTALLER.plural)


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


def _exit_on_failure(task: asyncio.Task[None]) -> None:
    """kopf knows nothing of our tasks, and would keep an idle process alive."""
    if task.cancelled():
        return
    error = task.exception()
    log.critical("Exiting: %s", error, exc_info=None if isinstance(error, LeadershipLost) else error)
    os._exit(1)


class _Process:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._closers = contextlib.AsyncExitStack()
        self._manager: Manager | None = None
        self._leader: Leader | None = None
        self.failure: StartupError | None = None

    async def start(self, settings: kopf.OperatorSettings, **_: Any) -> None:
        """kopf starts its watch only after this, so one that stands by has none."""
        self._tune(settings)
        try:
            await self._start()
        except BaseException as error:
            # kopf runs no clean-up after a start that failed or was interrupted.
            await self.stop()
            if isinstance(error, NoCluster | OSError | StartupError):
                self.failure = StartupError(str(error))
                # kopf drops the tasks that it has not begun, and Python's warning would hide the cause.
                warnings.filterwarnings("ignore", "coroutine .* was never awaited", RuntimeWarning)
                raise kopf.PermanentError(str(error)) from None
            raise

    async def stop(self, **_: Any) -> None:
        await self._closers.aclose()

    async def log_in(self, **_: Any) -> kopf.AiohttpSession:
        assert self._manager
        session = open_session(self._connection, on_list=self._manager.relisted)
        return kopf.AiohttpSession(server=self._connection.settings.host, aiohttp_session=session)

    async def _start(self) -> None:
        options = self._options
        self._connection = await Connection.open(options.kubeconfig, options.context)
        self._closers.push_async_callback(self._connection.close)
        api = Api(self._connection, silent_watch=options.waits.silent_watch)
        self._manager = manager = Manager(api, options)
        if options.listen:
            server = await health.serve(options.listen, self._healthy, self._ready)
            self._closers.push_async_callback(server.cleanup)
        if options.leader_elect:
            self._leader = leader = Leader(api, await manager.own_namespace() or _HOME, _lease_name(options))
            self._connection.may_write = leader.may_write
            await leader.acquire()
            self._closers.push_async_callback(leader.release)
            self._keep_running(leader.hold())
        self._keep_running(manager.run())
        try:
            await manager.start_passes()
        except ApiError as error:
            raise StartupError(f"--selector: {error}") from None
        scope = ", ".join(options.namespaces) or "all namespaces"
        log.info("nginx-installer %s serves %s at %s", __version__, scope, self._connection.settings.host)

    def _keep_running(self, work: Coroutine[Any, Any, None]) -> None:
        async def end() -> None:
            task.cancel()
            await asyncio.wait([task])

        task = asyncio.create_task(work)
        task.add_done_callback(_exit_on_failure)
        self._closers.push_async_callback(end)

    async def observe(self, event: kopf.RawEvent, **_: Any) -> None:
        assert self._manager
        self._manager.observe(INSTALLER, event["type"] == "DELETED", dict(event["object"]))

    async def _healthy(self) -> bool:
        assert self._manager
        return not self._manager.progress.is_stuck

    async def _ready(self) -> bool:
        """One that stands by counts, or a rolling update would wait for it for ever."""
        assert self._manager
        has_started = self._manager.is_running or bool(self._leader and self._leader.is_standing_by)
        return has_started and await self._manager.crd.look() is CrdState.INSTALLED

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
        settings.watching.inactivity_timeout = self._options.waits.silent_site_watch.total_seconds()
        settings.watching.chunk_size = 200
        if self._options.selector:
            settings.watching.label_selectors[_RESOURCES] = self._options.selector


def _lease_name(options: Options) -> str:
    """Operators that serve different resources must not wait for each other."""
    share = [options.selector, *sorted(options.namespaces)]
    return options.lease_name or _HOME + (f"-{digest(share)[:10]}" if any(share) else "")


def register(options: Options) -> _Process:
    """Puts the handlers into kopf's default registry."""
    logs.configure(options.log_format)
    # The event loop waits this long for the interpreter, many times in one repair, while a thread renders.
    sys.setswitchinterval(0.0005)
    jinja.compile_all()
    process = _Process(options)
    kopf.on.startup(errors=kopf.ErrorsMode.PERMANENT)(process.start)
    kopf.on.login()(process.log_in)
    kopf.on.cleanup()(process.stop)
    kopf.on.event(*_RESOURCES, id=INSTALLER.name)(process.observe)
    return process


def run(options: Options) -> None:
    process = register(options)
    gc.freeze()
    # Each event is a tree of short-lived dicts, which would set the collector off all the time.
    # Each render leaves reference cycles, so a higher threshold costs memory.
    gc.set_threshold(5_000)
    # Left to itself, kopf looks up the user's name, and a pod's user id has none.
    identity: Any = "nginx-installer"
    try:
        kopf.run(clusterwide=not options.namespaces, namespaces=options.namespaces, identity=identity)
    except Exception:
        if process.failure:
            raise process.failure from None
        raise
