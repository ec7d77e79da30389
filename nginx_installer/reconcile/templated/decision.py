"""What `decide` answers."""

from dataclasses import dataclass
from datetime import datetime

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.stages.stage import CanarySpec, TrialPodSpec
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec.causes import NotReady


@dataclass(frozen=True)
class Install:
    """Run the desired revision, as there is no good one to protect."""

    lineup: Lineup


@dataclass(frozen=True)
class Keep:
    """It has the desired revision and no better one, so only heal and scale."""

    lineup: Lineup


@dataclass(frozen=True)
class Hold:
    """Stay on the good revision, if there is one, although the spec asks for something else."""

    lineup: Lineup | None


@dataclass(frozen=True)
class Revert:
    """Go back to the good revision."""

    lineup: Lineup


@dataclass(frozen=True)
class Try:
    """Run what a stage asks for. If the API server refuses that, run the good revision's `fallback`."""

    lineup: Lineup
    fallback: Lineup
    # What the pods are to demand of the content. With None, they take any.
    required: Required | None


# What the Deployment is to do.
Step = Install | Keep | Hold | Revert | Try


@dataclass(frozen=True)
class Decision:
    step: Step
    # The revision to keep as the last good one. The Service has its ports.
    good: str | None
    state: State
    history: tuple[Entry, ...]
    # Why the site is not Ready, apart from what the Deployment says.
    cause: NotReady | None
    # Why an update of the operator is not going out. The site is Ready meanwhile.
    pending_update: NotReady | None
    is_updating: bool
    # When time alone changes the decision.
    wake_at: datetime | None
    # The trial pods that are to run, and the one of them that waits to be promoted.
    trial_pods: tuple[TrialPodSpec, ...]
    preview: TrialPodSpec | None
    canary: CanarySpec | None

    @property
    def runs(self) -> str | None:
        """The revision whose pages the Deployment is to serve."""
        return self.step.lineup.revision if self.step.lineup else None

    @property
    def newest_with_traffic(self) -> str | None:
        return self.canary.revision if self.canary else self.runs

    @property
    def canary_id(self) -> str:
        return self.canary.id if self.canary else ""
