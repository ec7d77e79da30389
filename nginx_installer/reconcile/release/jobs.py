"""Helm runs in the background, so that a slow repository or hook holds no pass up."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from nginx_installer.engines.helm.archive import Chart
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
    resource.memory.job = Job(action, attempt, resource.generation, task)


def running(memory: Memory) -> Job | None:
    """The job that is still at work. One that has ended leaves its result in the memory."""
    job = memory.job
    if job is None or not job.task.done():
        return job
    memory.job = None
    try:
        result = job.task.result()
    except NotReady as cause:
        memory.failure = Failure.after(memory.failure, job.attempt, cause)
    except ApiError as error:
        memory.failure = Failure.after(memory.failure, job.attempt, failure_of(error.message))
    except Exception as error:
        log.exception("The %s failed", job.action)
        memory.failure = Failure.after(memory.failure, job.attempt, internal_error(error))
    else:
        if isinstance(result, Chart):
            memory.downloaded = (job.attempt, result)
        else:
            memory.failure = None
    return None


def raise_recent_failure(memory: Memory, attempt: str) -> None:
    if memory.failure and memory.failure.attempt == attempt and memory.failure.is_recent:
        raise NotReady(memory.failure.cause.reason, memory.failure.cause.message)


async def cancel(memory: Memory) -> None:
    if job := memory.job:
        memory.job = None
        job.task.cancel()
        await asyncio.gather(job.task, return_exceptions=True)


def busy(resource: Resource, progress: NotReady) -> NotReady:
    """What to report while a job runs. If it repeats one that failed, that failure is still the news."""
    failure, job = resource.memory.failure, resource.memory.job
    if failure and job and (failure.attempt, resource.generation) == (job.attempt, job.generation):
        return NotReady(failure.cause.reason, failure.cause.message)
    return progress
