"""What a stage is given, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.kube.objects import digest
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.reconcile.templated.store.state import PendingRevision, State
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.names import HASH_DIGITS


@dataclass(frozen=True)
class Rollout:
    """One revision on its way out."""

    facts: Facts
    state: State
    pending: PendingRevision
    now: datetime

    @property
    def revision(self) -> Candidate:
        return self.facts.known[self.pending.revision]

    @property
    def failures(self) -> int:
        return self.pending.failure.count if self.pending.failure else 0

    @property
    def last_failure(self) -> NotReady | None:
        """While a revision is tried again, how it failed is still the news."""
        failure = self.pending.failure
        return NotReady(failure.reason, f"Trying again. The last try: {failure.message}") if failure else None


class TrialPodSpec(NamedTuple):
    """One try of a revision in a pod that gets no traffic."""

    revision: str
    # What its verdict holds for: the revision, or every revision with this `Candidate.startup`.
    subject: str
    checks: str  # Empty if it only has to start.
    failures: int
    required: Required | None

    @property
    def id(self) -> str:
        return digest([self.subject, self.checks, self.failures, self.required])[:HASH_DIGITS]


class CanarySpec(NamedTuple):
    """The one pod of a revision that shares the traffic."""

    revision: str
    asset_donor: str  # the revision whose assets it has too
    required: Required | None

    @property
    def id(self) -> str:
        return digest(["canary", *self])[:HASH_DIGITS]


class Passed(NamedTuple):
    trial_pod: TrialPodSpec | None = None


class Failed(NamedTuple):
    cause: NotReady
    in_trial_pod: bool = False


class Waiting(NamedTuple):
    # None where the Deployment's own progress says why.
    cause: NotReady | None
    # What must exist meanwhile. With no lineup, the Deployment runs the good revision.
    lineup: Lineup | None = None
    required: Required | None = None
    trial_pod: TrialPodSpec | None = None
    canary: CanarySpec | None = None
    # What the history lists it as, if at all.
    standing: Standing | None = Standing.TRYING
    # Whether the site is Ready all the same.
    leaves_ready: bool = False
    # When time alone may change the answer.
    wake_at: tuple[datetime, ...] = ()


# A stage that has something to remember returns the pending revision with it, and is then asked again.
Verdict = Passed | Failed | Waiting | PendingRevision


class Stage(Protocol):
    """Status and `diff` show a stage by the name of its class."""

    def assess(self, rollout: Rollout) -> Verdict: ...
