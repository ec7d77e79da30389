"""The watches beside kopf's."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn

from nginx_installer.kube import discovery
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import POD, Kind, Object
from nginx_installer.kube.objects import dig
from nginx_installer.kube.watch import follow
from nginx_installer.reconcile.environment import Environment
from nginx_installer.spec.names import GROUP, TRIAL_OF_LABEL

log = logging.getLogger(__name__)

_SHORTEST_PAUSE = 2
_REFUSED_PAUSE = 30
_LONGEST_PAUSE = 600


async def watch_references(env: Environment, kind: Kind, namespace: str | None) -> NoReturn:
    """They carry no label of ours, so all are watched, but only their metadata."""
    while True:
        try:
            await follow(
                env.api, kind, namespace, env.references.changed, env.references.catch_up, metadata_only=True
            )
        except ApiError as error:
            # No Role grants the right to a kind that belongs to no namespace.
            is_expected = error.code == 403 and not kind.namespaced
            log.log(
                logging.DEBUG if is_expected else logging.WARNING, "Can't watch %s: %s", kind.plural, error
            )
            await asyncio.sleep(_LONGEST_PAUSE if is_expected else _SHORTEST_PAUSE)


async def watch_trial_pods(
    env: Environment, namespace: str | None, wake: Callable[[str, str], None]
) -> NoReturn:
    """A verdict then takes effect at once. After a gap, the passes find it by their back-off."""

    def changed(kind: Kind, deleted: bool, pod: Object) -> None:
        wake(pod["metadata"]["namespace"], dig(pod, "metadata", "labels", TRIAL_OF_LABEL, default=""))

    async def nothing_to_catch_up(kind: Kind, namespace: str | None) -> None:
        pass

    while True:
        try:
            await follow(
                env.api, POD, namespace, changed, nothing_to_catch_up, TRIAL_OF_LABEL, metadata_only=True
            )
        except ApiError as error:
            log.debug("Can't watch pods on trial: %s", error)
            await asyncio.sleep(_REFUSED_PAUSE)


async def watch_once_served(
    env: Environment,
    name: str,
    labels: str,
    namespaces: Sequence[str | None],
    observe: Callable[[Kind, bool, Object], None],
    wake_all: Callable[[], None],
    looked: asyncio.Event,
) -> NoReturn:
    """Watches a kind whose CRD may come and go while the operator runs."""

    async def catch_up(kind: Kind, namespace: str | None) -> None:
        await env.cache.sweep(kind, namespace, env.api.each(kind, namespace, labels))
        if env.watched.add(kind):
            wake_all()
        looked.set()

    async def follow_in(kind: Kind, namespace: str | None) -> NoReturn:
        while True:
            try:
                await follow(env.api, kind, namespace, observe, catch_up, labels)
            except ApiError as error:
                if not error.is_refusal_by_one_of(namespaces):
                    raise
                looked.set()
                await asyncio.sleep(_REFUSED_PAUSE)

    complaint = ""
    while True:
        try:
            kind = await discovery.by_name(env.api, name)
            if kind and not kind.namespaced:
                raise ApiError(400, "only namespaced kinds are healed")
            if kind:
                try:
                    await _first_failure([follow_in(kind, ns) for ns in namespaces])
                finally:
                    if env.watched.remove(kind):
                        env.cache.forget(kind)
                        wake_all()
        except ApiError as error:
            if error.message != complaint:
                log.warning("Can't watch %s: %s", name, complaint := error.message)
        looked.set()
        # No pass misses a kind of our own, so only looking tells that its CRD has come.
        is_due_soon = complaint or name.endswith(GROUP)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(env.watched.next_miss(), _REFUSED_PAUSE if is_due_soon else _LONGEST_PAUSE)
        await asyncio.sleep(_SHORTEST_PAUSE)


async def _first_failure(work: list[Awaitable[NoReturn]]) -> None:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
