"""What is remembered between passes. The operator can lose it at any time."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nginx_installer.engines.helm.archive import Chart
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady

_FIRST_PAUSE = 5
_LONGEST_PAUSE = 600


class Applied(NamedTuple):
    """A child as the last apply left it."""

    uid: str
    desired: str
    live: str
    only_verified: bool


@dataclass
class Streak:
    """Repairs of one child that were each undone at once."""

    fields: str  # empty if the child was deleted
    length: int
    repaired_at: float
    undone: bool = False


class Failure(NamedTuple):
    """A costly attempt that failed. It is repeated when its inputs change, or after a pause."""

    attempt: str
    cause: NotReady
    times: int
    at: float

    @classmethod
    def after(cls, last: "Failure | None", attempt: str, cause: NotReady) -> "Failure":
        return cls(
            attempt, cause, last.times + 1 if last and last.attempt == attempt else 1, time.monotonic()
        )

    @property
    def is_recent(self) -> bool:
        return bool(time.monotonic() - self.at < min(_FIRST_PAUSE * 2**self.times, _LONGEST_PAUSE))


class Saved(NamedTuple):
    """The last good revision of a templated site."""

    id: str
    packed: bytes


class Job(NamedTuple):
    """A run of Helm, which goes on between passes."""

    action: str
    attempt: str
    generation: int
    task: asyncio.Task[Any]


class Deployed(NamedTuple):
    """The last deployed revision of a release."""

    secret_version: str
    summary: Object
    objects: bytes  # as JSON, which takes less memory


@dataclass
class Memory:
    uid: str
    passes: int = 0
    api_errors: int = 0
    applied: dict[Ref, Applied] = field(default_factory=dict)
    streaks: dict[Ref, Streak] = field(default_factory=dict)
    references: set[Ref] = field(default_factory=set)
    failure: Failure | None = None
    scales: dict[str, int] = field(default_factory=dict)  # the last seen of autoscaled workloads
    rendered: tuple[str, bytes] | None = None  # a digest of its inputs, and the packed revision
    saved: Saved | None = None
    known_ports: dict[str, Data | None] = field(default_factory=dict)
    job: Job | None = None
    downloaded: tuple[str, Chart] | None = None
    deployed: Deployed | None = None
