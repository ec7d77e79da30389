"""Helm runs in the background, so that a slow repository or hook holds no pass up."""

import asyncio
import logging
from collections.abc import Coroutine
from datetime import UTC, datetime
from typing import Any

from nginx_installer.clients.helm.chart_file import Chart
from nginx_installer.kube.api import ApiError
from nginx_installer.reconcile.memory import Failure, Job, Memory
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason, internal_error, refusal

log = logging.getLogger(__name__)

DOWNLOAD = "download"
DEPLOY = "deploy"
UNINSTALL = "uninstall"


def failure_of(words: str) -> NotReady:
    cause = refusal("Helm", words)
    return NotReady(Reason.HELM_FAILED, cause.message) if cause.reason is Reason.REFUSED else cause


def start(resource: Resource, action: str, attempt: str, work: Coroutine[Any, Any, Any]) -> None:
    task = asyncio.create_task(work)
    wake, key = resource.env.wake, resource.ref
    task.add_done_callback(lambda _: wake(key))
    resource.memory.job = Job(action, attempt, task)


def running(memory: Memory) -> Job | None:
    """The job that is still at work. One that has ended leaves its result in the memory."""
    job = memory.job
    if job is None or not job.task.done():
        return job
    memory.job = None
    try:
        result = job.task.result()
    except NotReady as cause:
        _fail(memory, job, cause.without_traceback())
    except ApiError as error:
        _fail(memory, job, failure_of(error.message))
    except Exception as error:
        log.exception("The %s failed", job.action)
        _fail(memory, job, internal_error(error))
    else:
        if isinstance(result, Chart):
            memory.downloaded = (job.attempt, result)
        else:
            memory.failure = None
    return None


def _fail(memory: Memory, job: Job, cause: NotReady) -> None:
    last = memory.failure
    times = last.times + 1 if last and last.attempt == job.attempt else 1
    memory.failure = Failure(job.attempt, cause, times, datetime.now(UTC).replace(microsecond=0))


def raise_recent_failure(resource: Resource, attempt: str) -> None:
    failure = resource.memory.failure
    if failure and failure.attempt == attempt and resource.now < failure.retry_at:
        raise failure.cause.without_traceback()


async def cancel(memory: Memory) -> None:
    if job := memory.job:
        memory.job = None
        job.task.cancel()
        await asyncio.gather(job.task, return_exceptions=True)


def which_try(failure: Failure | None, attempt: str) -> str:
    """Returns what to add to the news that a job runs. Events have how the earlier tries failed."""
    return f" again (attempt {failure.times + 1})" if failure and failure.attempt == attempt else ""
