"""The work queue: one pass at a time for each resource, repairs first, and all retry policy."""

import asyncio
import random
from collections.abc import Awaitable, Callable

from nginx_installer.kube.kinds import Ref
from nginx_installer.reconcile.reconciler import Retry

_FIRST_DELAY = 0.5
_DELAY_GROWTH = 1.4
_LONGEST_DELAY = 20


class WorkQueue:
    def __init__(self, run_pass: Callable[[Ref], Awaitable[Retry | None]], concurrency: int) -> None:
        self._run_pass = run_pass
        self._concurrency = concurrency
        # Dicts as ordered sets: a key waits once, however many events name it.
        self._urgent: dict[Ref, None] = {}
        self._normal: dict[Ref, None] = {}
        self._running: dict[Ref, asyncio.Task[None]] = {}
        self._timers: dict[Ref, asyncio.TimerHandle] = {}
        self._delays: dict[Ref, float] = {}
        self._held: set[Ref] = set()
        self._open = False

    def wake(self, key: Ref, urgent: bool = False) -> None:
        """Something changed, so earlier failures no longer count."""
        self._delays.pop(key, None)
        if urgent:
            self._normal.pop(key, None)
            self._urgent[key] = None
        elif key not in self._urgent:
            self._normal[key] = None
        self._dispatch()

    def depth(self) -> int:
        return len(self._urgent) + len(self._normal)

    def start(self) -> None:
        self._open = True
        self._dispatch()

    async def stop(self) -> None:
        self._open = False
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _dispatch(self) -> None:
        # Repairs have slots of their own, so they start at once during a burst of installs.
        for waiting, limit in ((self._urgent, 2 * self._concurrency), (self._normal, self._concurrency)):
            while self._open and len(self._running) < limit:
                key = next((k for k in waiting if k not in self._running and k not in self._held), None)
                if key is None:
                    break
                del waiting[key]
                if timer := self._timers.pop(key, None):
                    timer.cancel()
                self._running[key] = asyncio.create_task(self._work(key))

    async def _work(self, key: Ref) -> None:
        retry: Retry | None = Retry()
        try:
            retry = await self._run_pass(key)
        finally:
            del self._running[key]
            if retry is None:
                self._delays.pop(key, None)
            else:
                self._schedule(key, retry)
            self._dispatch()

    def _schedule(self, key: Ref, retry: Retry) -> None:
        delay = self._delays.get(key, _FIRST_DELAY)
        self._delays[key] = min(delay * _DELAY_GROWTH, _LONGEST_DELAY)
        if retry.not_before:
            self._held.add(key)
        wait = retry.not_before or delay * random.uniform(0.9, 1.1)
        self._timers[key] = asyncio.get_running_loop().call_later(wait, self._retry, key)

    def _retry(self, key: Ref) -> None:
        del self._timers[key]
        self._held.discard(key)
        if key not in self._urgent:
            self._normal[key] = None
        self._dispatch()
