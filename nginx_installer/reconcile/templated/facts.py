"""What `decide` goes by. These are plain values, so a test needs no cluster for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from nginx_installer.engines.templates.certificates import Validity
from nginx_installer.engines.templates.content.expectations import NOTHING_FOUND, Expectation, Findings
from nginx_installer.engines.templates.kept_assets import Assets
from nginx_installer.reconcile.request_counts import Traffic
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import Input, State
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.model.rollout import Canary
from nginx_installer.waits import Waits


@dataclass(frozen=True)
class Candidate:
    """A revision that the Deployment could run."""

    id: str
    findings: Findings | None = NOTHING_FOUND  # of its content. None if only its pods can tell.
    certificates: Mapping[str, Validity] = field(default_factory=dict)  # by their Secret's name
    credentials: int = 0  # Changes when a Secret does that could mend its failure.
    changed: tuple[str, ...] = ()  # against the good revision
    expected: tuple[Expectation, ...] = ()
    commit: str = ""
    content: str = ""  # a hash that is alike for the same files in any site
    is_maintenance: bool = False
    size: int = 0  # in the archive
    assets: Assets = field(default_factory=Assets)
    # Empty unless its pods take changes in place. They can take any revision with the same hash here.
    stable_template: str = ""
    startup: str = ""  # a hash of all that decides whether such a pod starts, which inline content does not
    rolls_because: str = ""  # although the site has `inPlace`
    always_reloads: bool = False  # nginx reloads even if only the content is new
    counted_routes: frozenset[str] = frozenset()  # Empty unless its pods count requests.


@dataclass(frozen=True)
class DeploymentState:
    revision: str | None
    wanted: int
    updated: int  # pods of this revision
    available: int
    has_other_pods: bool  # of earlier templates
    is_observed: bool  # Its status describes its present spec.
    cause: NotReady | None  # None once it is complete, but for pods on lost nodes
    lost: int = 0  # pods on lost nodes
    is_blocked: bool = False  # A user has paused it, or all its newest pods are on lost nodes.
    deadline_seconds: int = 600
    findings: Findings | None = None  # of its pods, about their content
    # The revisions whose assets it has too.
    asset_donor: str = ""
    incoming: str = ""
    lacks_donated_assets: bool = False  # Its pods can't get those assets.
    has_leaving_pods: bool = False
    # Of pods that take changes in place.
    stable_template: str = ""
    is_confirmed: bool = False  # Each that has a working node is Ready with the revision.
    reload_obstacle: str | None = None  # None while no pod has said

    @property
    def is_short(self) -> bool:
        """Whether it lacks pods that a revision could be to blame for."""
        return self.available + self.lost < self.wanted


@dataclass(frozen=True)
class Policy:
    """What `spec.rollout` asks."""

    checks: str = ""  # their digest
    is_manual: bool = False
    canary: Canary | None = None
    approved: str = ""
    pin: str = ""
    pin_may_open: str = ""
    history_limit: int = 5
    # Whether a revision that is going out must be found again when the spec moves on.
    archives_pending: bool = False

    @property
    def fingerprint(self) -> str:
        """A failure in a trial pod holds only while this stays."""
        return self.checks or "none"


class TrialPodState(NamedTuple):
    since: datetime
    cause: NotReady | None  # None once it has passed


@dataclass(frozen=True)
class CanaryState:
    revision: str
    cause: NotReady | None  # None while its pod is Ready
    since: datetime  # when the pod became Ready, or while it is not, when it was made
    # Of this pod and of the old ones, by revision, and the last second for which both have told all.
    traffic: Mapping[str, Traffic] = field(default_factory=dict)
    complete_until: int = 0
    log_error: str = ""


@dataclass(frozen=True)
class Facts:
    # What the spec asks for, or why it can't be rendered.
    desired: Candidate | NotReady
    # The last revision that was fully rolled out.
    good: Candidate | None
    deployment: DeploymentState | None
    stored: State
    input: Input
    keeps_every_pod: bool = True
    is_suspended: bool = False
    has_turn: bool = True  # among the sites that an update of the operator rolls
    policy: Policy = Policy()
    waits: Waits = field(default_factory=Waits)
    recreates_pods: bool = False
    trial_pods: Mapping[str, TrialPodState] = field(default_factory=dict)  # by their spec's id
    canaries: Mapping[str, CanaryState] = field(default_factory=dict)  # likewise
    history: tuple[Entry, ...] = ()
    name: str = "NAME"  # the resource's, for the commands that a message suggests
    note: str = ""  # for the desired revision's entry there
    # The guards that the site has, and that the pinned revision lacks.
    pin_would_open: tuple[str, ...] = ()
    # One that the Deployment has, and that the spec no longer asks for.
    superseded: Candidate | None = None
    # The one whose assets the good revision keeps.
    asset_donor: Candidate | None = None
    # `decide` sets this when it promotes another.
    replaced_good: Candidate | None = None

    @property
    def known(self) -> dict[str, Candidate]:
        everything = (self.replaced_good, self.asset_donor, self.superseded, self.desired, self.good)
        return {each.id: each for each in everything if isinstance(each, Candidate)}

    @property
    def desired_id(self) -> str | None:
        return self.desired.id if isinstance(self.desired, Candidate) else None

    def is_going_out(self, revision: str) -> bool:
        """Whether the Deployment has this revision, or its assets, in place of the good one."""
        live, is_good = self.deployment, self.good is not None and self.good.id == revision
        return live is not None and revision in (live.revision, live.incoming) and not is_good

    def has_canary(self, revision: str) -> bool:
        return any(each.revision == revision for each in self.canaries.values())

    def keeps_the_pods(self, stable_template: str) -> bool:
        """Whether the good revision's pods take a revision with this stable template while they run."""
        return bool(stable_template and self.good and stable_template == self.good.stable_template)

    @property
    def is_rolled_out(self) -> bool:
        """Whether what the Deployment has is shown to serve. With no replicas, nothing is."""
        live = self.deployment
        if live is None or not live.wanted:
            return False
        # A pod that is missing says nothing against a change that needs no new pod.
        return live.cause is None or (live.is_confirmed and self.keeps_the_pods(live.stable_template))
