"""Runs work on users' input off the event loop, so that other sites go on being healed.

Small work runs in a thread. Large work runs one piece at a time in a process of low priority. In a thread
it would still take turns with the loop, and stop it for each garbage collection.
"""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import nginx_installer

T = TypeVar("T")

# A pass that waits here holds one of the queue's slots, which the other sites need.
_MAX_WAITING = 4


class Crowded(Exception):
    """Too much large work is waiting already. Ask again later."""


class WorkerDied(Exception):
    """The process for large work ended before it answered."""


class Executors:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "small-work")
        self._messenger = ThreadPoolExecutor(1, "large-work")
        self._worker: subprocess.Popen[bytes] | None = None
        self._waiting = 0

    async def small(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    async def large(self, work: Callable[..., T], *arguments: object) -> T:
        """`work` is a module's function. Its arguments, and its result or exception, are pickled."""
        if self._waiting >= _MAX_WAITING:
            raise Crowded
        self._waiting += 1
        try:
            result: T = await asyncio.get_running_loop().run_in_executor(
                self._messenger, self._ask, work, arguments
            )
        finally:
            self._waiting -= 1
            if not self._waiting:
                self._messenger.submit(self._dismiss)
        return result

    def _ask(self, work: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        try:
            return self._ask_once(work, arguments)
        except WorkerDied:
            # Perhaps for memory that Helm took. Callers remember a failure, so it should be the work's own.
            return self._ask_once(work, arguments)

    def _ask_once(self, work: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        if self._worker is None:
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "nginx_installer.reconcile.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # A checkout that is run as `python operator.py` is installed nowhere.
                env={**os.environ, "PYTHONPATH": str(Path(nginx_installer.__file__).parents[1])},
            )
        assert self._worker.stdin and self._worker.stdout
        try:
            pickle.dump((work, arguments), self._worker.stdin)
            self._worker.stdin.flush()
            result, error = pickle.load(self._worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._dismiss()
            raise WorkerDied from None
        if error:
            raise error
        return result

    def _dismiss(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker.communicate()
            self._worker = None
