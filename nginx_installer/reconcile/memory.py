"""What is remembered between passes. Losing it costs some work, and at worst repeats a repair."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from nginx_installer.clients.helm.chart_file import Chart
from nginx_installer.engines.helm.values import Values
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.kube.kinds import Object, Ref
from nginx_installer.reconcile.applied import Applied
from nginx_installer.reconcile.following import Follower
from nginx_installer.reconcile.request_counts import Collector
from nginx_installer.reconcile.steps import pause_after
from nginx_installer.spec.causes import Caution, NotReady


@dataclass
class Streak:
    """Repairs of one child that were each undone at once."""

    fields: str  # empty if the child was deleted
    length: int
    repaired_at: float
    undone: bool = False


class Failure(NamedTuple):
    """A run of Helm that failed. It is repeated when its inputs change, or after a pause."""

    attempt: str
    cause: NotReady
    times: int
    at: datetime

    @property
    def retry_at(self) -> datetime:
        return self.at + pause_after(self.times)


class Saved(NamedTuple):
    """A revision of a templated site, or the rules of its content, packed to take less memory."""

    id: str
    packed: bytes


class Rendered(NamedTuple):
    key: str  # a digest of the input
    result: Saved | NotReady
    warnings: tuple[Caution, ...] = ()


class Job(NamedTuple):
    """A run of Helm, which goes on between passes."""

    action: str
    attempt: str
    task: asyncio.Task[Any]


class Deployed(NamedTuple):
    """The last deployed revision of a release."""

    secret_version: str
    summary: Object
    objects: bytes  # as JSON, which takes less memory
    crds: dict[str, str]  # the fingerprints of its crds/


class Sweep(NamedTuple):
    """The last look at what no watch covers of a release."""

    secret_version: str  # of the revision that was deployed
    next_at: datetime
    findings: list[NotReady]


@dataclass(slots=True)
class Memory:
    uid: str
    passes: int = 0
    api_errors: int = 0
    applied: dict[Ref, Applied] = field(default_factory=dict)
    streaks: dict[Ref, Streak] = field(default_factory=dict)
    references: set[Ref] = field(default_factory=set)
    failure: Failure | None = None
    scales: dict[str, int] = field(default_factory=dict)  # the last seen of autoscaled workloads
    rendered: Rendered | None = None
    saved: Saved | None = None  # the last good revision
    rule_files: Saved | None = None  # as a pod has printed them, with a hash of their content as the id
    archived: dict[str, Saved] = field(default_factory=dict)  # only those that are in use
    credentials: Credentials | None = None  # as our Secret has them
    reports: dict[str, str] = field(default_factory=dict)  # the pods' last, by UID
    # The Deployment's version, and what each of its pods had found in its content by then.
    content_reports: tuple[str, dict[str, str]] | None = None
    canary_traffic: Collector | None = None
    values: tuple[str, Values | NotReady] | None = None  # of a release, after a digest of their input
    has_unbound: bool = False  # the RoleBinding of a predecessor's uninstall, if there was one
    job: Job | None = None
    downloaded: tuple[str, Chart] | None = None
    deployed: Deployed | None = None
    sweep: Sweep | None = None
    restored_fields: dict[Ref, str] = field(default_factory=dict)  # by the last sweep
    follower: Follower | None = None  # of the git ref

    def stop_following(self, forget: bool = False) -> None:
        if self.follower:
            self.follower.stop()
        if forget:
            self.follower = None
