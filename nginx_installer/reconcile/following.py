"""Follows git refs in the background, so that a slow repository holds no pass up."""

import asyncio
import logging
import weakref
from collections.abc import Callable, Sequence
from typing import NoReturn

from nginx_installer import metrics
from nginx_installer.clients.git import lookup
from nginx_installer.clients.git.lookup import Question
from nginx_installer.kube.kinds import Ref
from nginx_installer.spec.causes import NotReady, internal_error

log = logging.getLogger(__name__)

AT_ONCE = 16
# So that one tenant's silent servers can't take every place.
AT_ONCE_IN_A_NAMESPACE = 4
_FIRST_RETRY_SECONDS = 5


class Lookups:
    """What the lookups of all resources share."""

    def __init__(self, wake: Callable[[Ref], None], allowed_hosts: Sequence[str] = ()) -> None:
        self.wake = wake
        self.allowed_hosts = allowed_hosts
        self._places = asyncio.Semaphore(AT_ONCE)
        self._shares: weakref.WeakValueDictionary[str, asyncio.Semaphore] = weakref.WeakValueDictionary()

    async def commit_of(self, question: Question, namespace: str) -> str:
        share = self._shares.setdefault(namespace, asyncio.Semaphore(AT_ONCE_IN_A_NAMESPACE))
        async with share, self._places:
            return await lookup.commit_of(question, self.allowed_hosts)


class Follower:
    """What is known of one resource's ref in one repository. It outlasts a new login, and `stop`."""

    def __init__(self, lookups: Lookups, resource: Ref, source: str) -> None:
        self.source = source
        # Of the last lookup that worked.
        self.commit: str | None = None
        # Of the last lookup.
        self.failure: NotReady | None = None
        # The last request for a refresh that came before a finished lookup.
        self.refreshed = ""
        self._lookups = lookups
        self._resource = resource
        self._asking: tuple[Question, int, str] | None = None
        self._task: asyncio.Task[NoReturn] | None = None

    def keep_asking(self, question: Question, seconds: int, refresh_request: str = "") -> None:
        """Asks at once and then at this interval, unless it is already doing so."""
        if self._asking != (question, seconds, refresh_request):
            self.stop()
            self._asking = question, seconds, refresh_request
            self._task = asyncio.create_task(self._repeat(question, seconds, refresh_request))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._asking = self._task = None

    async def ask(self, question: Question) -> None:
        try:
            self.commit = await self._lookups.commit_of(question, self._resource.namespace)
            self.failure = None
        except NotReady as cause:
            self.failure = cause.without_traceback()
        except Exception as error:
            log.exception("The lookup of the git ref failed")
            metrics.ERRORS.labels("internal").inc()
            self.failure = internal_error(error)

    async def _repeat(self, question: Question, seconds: int, refresh_request: str) -> NoReturn:
        retry = _FIRST_RETRY_SECONDS
        while True:
            before = self._result()
            await self.ask(question)
            self.refreshed = refresh_request
            if self._result() != before:
                self._lookups.wake(self._resource)
            # A hiccup should not last for the whole of a long interval.
            await asyncio.sleep(min(retry, seconds) if self.failure else seconds)
            retry = min(retry * 2, seconds) if self.failure else _FIRST_RETRY_SECONDS

    def _result(self) -> tuple[str | None, str | None, str]:
        return self.commit, self.failure.message if self.failure else None, self.refreshed
