"""What Kubernetes does with a Deployment, in as much detail as `decide` can tell apart.

A revision's id starts with how its pods behave. One that is "wrong" starts, and fails its checks. Where a pod
has others' assets too, their ids follow, as in REVISION+PREVIOUS+INCOMING.
"""

import math
from dataclasses import dataclass, field

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.facts import DeploymentState
from nginx_installer.spec.causes import NotReady, Reason

SECONDS_TO_START = {"fine": 5, "slow": 100, "empty": 5, "wrong": 5, "crashes": math.inf, "hangs": math.inf}
STABLE_TEMPLATE = "the only one"
SECONDS_TO_EVICTION = 300


def behaviour(revision):
    return revision.partition("/")[0]


@dataclass(eq=False)
class Pod:
    revision: str
    age: int = 0
    # For how long its node has been lost, or None.
    lost_for: int | None = None

    @property
    def is_lost(self):
        return self.lost_for is not None

    @property
    def is_available(self):
        return not self.is_lost and self.age >= SECONDS_TO_START[behaviour(self.revision)]


@dataclass(eq=False)
class Deployment:
    revision: str
    wanted: int
    stops_first: bool
    is_observed: bool = False
    pods: list = field(default_factory=list)
    replica_sets: list = field(default_factory=list)  # oldest first
    scaled_for: int = 0
    # Why no new pod starts: its image or content can't be had, or there is no room for it.
    obstacle: Reason | None = None
    changes_in_place: bool = False

    def apply(self, revision, wanted, stops_first):
        if (revision, wanted, stops_first) != (self.revision, self.wanted, self.stops_first):
            self.revision, self.wanted, self.stops_first = revision, wanted, stops_first
            self.is_observed = False

    def work(self, seconds):
        """Returns the pods that it removed to make room, before they had become available."""
        self.is_observed = True
        for pod in self.pods:
            pod.revision = self.revision if self.changes_in_place else pod.revision
            if pod.is_lost:
                pod.lost_for += seconds
            elif pod.age or not self.obstacle:
                pod.age += seconds
        self.replace([pod for pod in self.pods if pod.is_lost and pod.lost_for >= SECONDS_TO_EVICTION])
        if self.revision not in self.replica_sets:
            self.replica_sets.append(self.revision)
        if self.scaled_for != self.wanted:
            self._scale()
        if not self.stops_first:
            return self._roll()
        self.pods = self._new()
        self.pods += [Pod(self.revision) for _ in range(self.wanted - len(self.pods))]
        return []

    def replace(self, deleted):
        self.pods = [Pod(pod.revision) if pod in deleted else pod for pod in self.pods]

    @property
    def blocking(self):
        """The pods that live.py has replaced while a change goes out."""
        is_held_up = len(self.pods) > len(self._new()) or all(pod.is_lost for pod in self._new())
        return [pod for pod in self._new() if pod.is_lost] if is_held_up and self.is_observed else []

    def as_seen(self):
        new, available = self._new(), sum(pod.is_available for pod in self.pods)
        reachable, lost = [pod for pod in new if not pod.is_lost], sum(pod.is_lost for pod in self.pods)
        cause = NotReady(Reason.PROGRESSING, "rolling out")
        if self.is_observed and lost and self.wanted and not reachable:
            cause = NotReady(Reason.WAITING_FOR_NODE, "lost")
        elif self.is_observed and len(self.pods) == len(new) == available + lost == self.wanted:
            cause = None
        elif self.is_observed and self.obstacle and any(pod.age == 0 for pod in reachable):
            cause = NotReady(self.obstacle, "no pod starts")
        elif self.is_observed and behaviour(self.revision) == "crashes" and any(pod.age for pod in reachable):
            cause = NotReady(Reason.CONTAINER_FAILED, "exited")
        placed = [pod for pod in reachable if pod.age or self.obstacle is not Reason.WAITING_FOR_NODE]
        lineup = Lineup(*self.revision.split("+"))
        return DeploymentState(
            lineup.revision,
            self.wanted,
            len(new),
            available,
            has_other_pods=len(self.pods) > len(new),
            is_observed=self.is_observed,
            cause=cause,
            lost=lost,
            is_blocked=bool(lost and not reachable),
            asset_donor=lineup.asset_donor,
            incoming=lineup.incoming,
            stable_template=STABLE_TEMPLATE if self.changes_in_place else "",
            is_confirmed=self.is_observed and bool(placed) and all(pod.is_available for pod in placed),
        )

    def _new(self):
        return [pod for pod in self.pods if pod.revision == self.revision]

    def _scale(self):
        """In proportion, so that a broken revision gets its share."""
        active = [pod.revision for pod in self.pods] or [self.revision]
        total = self.wanted + (len(set(active)) > 1) if self.wanted else 0
        self.pods += [Pod(active[-1 - n % len(active)]) for n in range(total - len(self.pods))]
        self.pods = self.pods[:total]
        self.scaled_for = self.wanted

    def _roll(self):
        """With a surge of one and none unavailable."""
        while len(self._new()) > self.wanted:
            self.pods.remove(min(self._new(), key=lambda pod: pod.age))
        while len(self.pods) <= self.wanted and len(self._new()) < self.wanted:
            self.pods.append(Pod(self.revision))
        room = len(self.pods) - self.wanted - sum(not pod.is_available for pod in self._new())
        old = [pod for pod in self.pods if pod.revision != self.revision]
        old.sort(key=lambda pod: self.replica_sets.index(pod.revision))
        unavailable = [pod for pod in old if not pod.is_available][: max(room, 0)]
        spare = sum(pod.is_available for pod in self.pods) - self.wanted
        replaced = [pod for pod in old if pod.is_available][: max(spare, 0)]
        for pod in unavailable + replaced:
            self.pods.remove(pod)
        return unavailable
