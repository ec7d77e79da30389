"""One pass. Creating, updating, healing and resuming are the same path; deletion is the only other."""

import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from nginx_installer import metrics
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import INSTALLER, Ref
from nginx_installer.kube.objects import condition, dig, is_deleting
from nginx_installer.reconcile import applied, status
from nginx_installer.reconcile.environment import Environment
from nginx_installer.reconcile.executors import Crowded
from nginx_installer.reconcile.memory import Memory
from nginx_installer.reconcile.release import jobs
from nginx_installer.reconcile.requeue import Requeue
from nginx_installer.reconcile.resource import Gone, Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.causes import NotReady, Reason, internal_error

log = logging.getLogger(__name__)

# A hiccup of the API server says nothing about a site, so status hears of it only when it lasts.
_QUIET_API_ERRORS = 3


class Work(NamedTuple):
    """What differs between the kinds of resource."""

    converge: Callable[[Resource], Awaitable[Outcome]]
    # None where Kubernetes' garbage collector does all that a deletion needs.
    finalize: Callable[[Resource], Awaitable[Outcome | None]] | None = None
    # These set the resource's metrics from its status, and remove them by its namespace and name.
    publish: Callable[[Resource], None] = lambda resource: None
    unpublish: Callable[[str, str], None] = lambda namespace, name: None


class Reconciler:
    def __init__(self, env: Environment, work: Work, has_backlog: Callable[[], bool]) -> None:
        self._work = work
        self._has_backlog = has_backlog
        self._env = env
        self._memories: dict[Ref, Memory] = {}

    async def close(self) -> None:
        for key in list(self._memories):
            await self._forget(key)

    async def reconcile(self, key: Ref) -> Requeue:
        try:
            return await self._reconcile(key)
        finally:
            self._env.turns.heard_from(key)

    async def _reconcile(self, key: Ref) -> Requeue:
        body = self._env.cache.get(key)
        if key in self._memories and self._memories[key].uid != dig(body, "metadata", "uid"):
            await self._forget(key)
        if body is None:
            return Requeue()
        memory = self._memories.setdefault(key, Memory(body["metadata"]["uid"]))
        resource = Resource(self._env, body, memory)
        try:
            outcome = await self._attempt(resource)
            if (
                outcome
                and outcome.live is None
                and outcome.cause
                and outcome.cause.reason is not Reason.PROGRESSING
            ):
                # A pass that keeps ending early must not hold up the other sites' updates.
                self._env.turns.note(key)
            self._release_references(key, memory, keep=resource.references)
            if not resource.follows_git:
                memory.stop_following()
            memory.passes += 1
            if outcome is not None and not self._can_wait(resource, outcome):
                await self._report(resource, outcome)
        except (Gone, Crowded):
            return Requeue(with_back_off=True, at=resource.wake_at)
        except ApiError as error:
            # A lost race with another writer is ordinary.
            if error.code not in (404, 409):
                log.warning("Will try again: %s", error)
            return Requeue(with_back_off=True, not_before=error.retry_after, at=resource.wake_at)
        finally:
            await resource.send_events()
        # Pods, quotas and other people's objects are not watched, so a cause is looked at again.
        waiting = outcome and outcome.cause and outcome.cause.reason is not Reason.SUSPENDED
        lacks_crd = outcome and outcome.degradation and outcome.degradation.reason is Reason.MISSING_CRD
        is_polling = any(map(self._env.references.needs_polling, resource.references))
        resource.wake_by(outcome.wake_at if outcome else None)
        return Requeue(bool(waiting or lacks_crd or is_polling), at=resource.wake_at)

    def _can_wait(self, resource: Resource, outcome: Outcome) -> bool:
        """While installs queue up, a new resource's status is not written just to say that it has begun."""
        has_begun = outcome.cause is not None and outcome.cause.reason is Reason.PROGRESSING
        return has_begun and not condition(resource.body, "Ready") and self._has_backlog()

    async def _report(self, resource: Resource, outcome: Outcome) -> None:
        reason_before = condition(resource.body, "Ready").get("reason")
        computed = status.compute(resource.body, outcome)
        if children := resource.memory.applied.values():
            computed["applied"] = applied.as_status(children)
        if resource.ref.kind == INSTALLER and resource.refresh_request and resource.is_refreshed:
            computed["refreshed"] = resource.refresh_request
        await resource.write_status(computed)
        self._work.publish(resource)
        _announce(resource, outcome, reason_before)

    async def _forget(self, key: Ref) -> None:
        memory = self._memories.pop(key)
        self._release_references(key, memory, keep=set())
        self._env.turns.note(key)
        self._env.site_followers.forget(key)
        self._work.unpublish(key.namespace, key.name)
        memory.stop_following()
        await jobs.cancel(memory)

    def _release_references(self, key: Ref, memory: Memory, keep: set[Ref]) -> None:
        for ref in memory.references - keep:
            self._env.references.release(ref, key)
        memory.references &= keep

    async def _attempt(self, resource: Resource) -> Outcome | None:
        step = self._work.finalize if is_deleting(resource.body) else self._work.converge
        try:
            outcome = await step(resource) if step else None
        except NotReady as cause:
            outcome = Outcome(cause)
        except ApiError as error:
            metrics.ERRORS.labels("api").inc(error.code not in (404, 409))
            resource.memory.api_errors += 1
            if resource.memory.api_errors <= _QUIET_API_ERRORS or error.code in (409, 429):
                raise
            return Outcome(NotReady(Reason.API_ERROR, error.message))
        except (Gone, Crowded):
            raise
        except Exception as error:
            log.exception("The pass failed")
            metrics.ERRORS.labels("internal").inc()
            return Outcome(internal_error(error))
        resource.memory.api_errors = 0
        return outcome


def _announce(resource: Resource, outcome: Outcome, reason_before: str | None) -> None:
    cause, (reason, message) = outcome.cause, outcome.success
    if cause is None and reason_before != reason:
        resource.record(
            reason, f"Generation {resource.generation} is ready" if reason == "RolledOut" else message
        )
    elif cause and cause.stalled and reason_before != cause.reason:
        resource.record(cause.reason, cause.message, warning=True)
