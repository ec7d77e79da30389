"""The same site with checks, promotion by hand, guards, rollbacks, assets and changes in place."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from nginx_installer.engines.templates import guards
from nginx_installer.engines.templates.kept_assets import Assets
from nginx_installer.reconcile.migrations import stored_status
from nginx_installer.reconcile.templated.facts import Policy, TrialPodState
from nginx_installer.reconcile.templated.stages.stage import TrialPodSpec
from nginx_installer.reconcile.templated.store import history, state
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import BasicAuth, Route
from tests.unit.deployment_model import SECONDS_TO_START, STABLE_TEMPLATE, behaviour
from tests.unit.site_model import STARTING, WORKING, Site

FEATURES = ("checks", "manual", "assets", "in place")
PATHS = ("/admin", "/staff")
HISTORY_LIMIT = 2


def edit_of(revision):
    """What a revision has from the user's spec."""
    return "/".join(revision.split("/")[:2])


def guarding(paths):
    return guards.guards_in(Spec(routes=tuple(Route(path, basic_auth=BasicAuth("staff")) for path in paths)))


@dataclass
class TrialPod:
    spec: TrialPodSpec
    since: datetime
    cause: NotReady | None = dataclasses.field(default_factory=lambda: NotReady(Reason.PROGRESSING, "starts"))


class CarefulSite(Site):
    @initialize(features=st.sets(st.sampled_from(FEATURES)), replicas=st.integers(0, 3), seconds=st.just(60))
    def create(self, features, replicas, seconds=60):
        self.features, self.approved, self.pin, self.backend_is_down = features, "", "", False
        self.on_trial, self.pin_may_open = {}, ""
        # The paths that the spec guards, and those that each edit did.
        self.guarded, self.guarded_by_edit = frozenset(), {}
        # The user's edits, by what has been seen of them.
        self.passed, self.approvals, self.served = set(), set(), set()
        super().create(stops_first=False, replicas=replicas, seconds=seconds)

    @property
    def desired(self):
        return self.pin or super().desired

    @property
    def entries(self):
        return history.read({"status": self.status})

    @rule(is_down=st.booleans())
    def change_the_backend(self, is_down):
        self.backend_is_down = is_down

    @rule(paths=st.frozensets(st.sampled_from(PATHS)))
    def guard(self, paths):
        self.guarded = paths
        self.edit("fine")

    @rule()
    def lose_the_trial_pods(self):
        """One on a lost node counts as absent too."""
        self.on_trial = {}

    @rule()
    def promote(self):
        if waiting := next((each for each in self.entries if each.state is Standing.WAITING), None):
            self.approved = waiting.revision
            self.approvals.add(edit_of(waiting.revision))

    @precondition(lambda self: history.to_go_back_to(self.entries, self.pin, self.desired))
    @rule(may_open=st.booleans())
    def roll_back(self, may_open=False):
        self.pin = history.to_go_back_to(self.entries, self.pin, self.desired)[0].revision
        self.pin_may_open = self.pin if may_open else ""
        self.generation, self.edits = self.generation + 1, self.edits + 1

    @rule()
    def resume(self):
        self.pin, self.generation, self.edits = "", self.generation + 1, self.edits + 1

    @precondition(lambda self: self.pin)
    @rule()
    def a_pinned_revision_is_reached_whatever_the_checks_say(self):
        self._calm_down()
        self.replicas, self.pin_may_open = max(self.replicas, 1), self.pin
        self._wait_until(lambda: self.is_ready and self.serving == self.pin, 3000)

    @rule(new=st.sampled_from(WORKING))
    def a_fixed_spec_is_reached_and_kept(self, new):
        def is_reached():
            self.promote()
            return self.is_ready and self.serving == self.desired

        self.resume()
        self._calm_down()
        self.backend_is_down, self.replicas = False, max(self.replicas, 1)
        self.edit(new)
        self._wait_until(is_reached, 3000)
        self._assert_it_is_kept()
        assert not self.on_trial

    @invariant()
    def the_history_is_bounded_and_can_be_gone_back_to(self):
        states = [each.state for each in self.entries]
        assert states.count(Standing.SERVING) <= 1 and states.count(Standing.WAITING) <= 1
        assert states.count(Standing.SUPERSEDED) <= HISTORY_LIMIT + bool(self.pin) and len(states) <= 10
        archived = stored_status.read_state({"status": self.status}, self.now).archived
        assert {each.revision for each in self.entries if each.state is Standing.SUPERSEDED} <= set(archived)
        assert len(archived) <= HISTORY_LIMIT + 4

    def _renderable(self):
        return self.pin or super()._renderable()

    def _can_be_found(self, revision, live):
        is_archived = revision in stored_status.read_state({"status": self.status}, self.now).archived
        return is_archived or super()._can_be_found(revision, live)

    def _guarded_by(self, revision):
        return self.guarded_by_edit[revision.split("/")[1]]

    def _observe(self):
        """As observing.py does."""
        self.guarded_by_edit.setdefault(str(self.edits), self.guarded)
        plain, good = super()._observe(), self.good
        live, stored = plain.deployment, plain.stored
        donor = live.asset_donor if live and live.revision == good else stored.asset_donor
        would_open = []
        if self.pin:
            others = [each.id for each in (plain.good, plain.superseded) if each and each.id != self.pin]
            compared = [self._guarded_by(self.pin), self.guarded, *map(self._guarded_by, others[:1])]
            would_open = guards.lacking(*map(guarding, compared))
        return dataclasses.replace(
            plain,
            asset_donor=self._candidate(donor, good) if donor in (*stored.archived, *plain.known) else None,
            history=self.entries,
            trial_pods={name: TrialPodState(pod.since, pod.cause) for name, pod in self.on_trial.items()},
            pin_would_open=tuple(would_open),
            policy=Policy(
                checks="some" if "checks" in self.features else "",
                is_manual="manual" in self.features,
                approved=self.approved,
                pin=self.pin,
                pin_may_open=self.pin_may_open,
                history_limit=HISTORY_LIMIT,
                archives_pending=bool(self.features),
            ),
        )

    def _candidate(self, revision, good):
        """How its pods behave stands for its configuration, and the edit for its content."""
        parts = zip(("configuration", "content", "pod"), revision.split("/"), strict=True)
        before = (good or revision).split("/")
        return dataclasses.replace(
            super()._candidate(revision, good),
            changed=tuple(name for (name, part), old in zip(parts, before, strict=True) if part != old),
            size=1,
            assets=Assets(edit_of(revision), ("/assets",)) if "assets" in self.features else Assets(),
            stable_template=STABLE_TEMPLATE if "in place" in self.features else "",
            startup=behaviour(revision),
        )

    def _act(self, decision):
        runs = decision.runs
        if self.good and runs and edit_of(runs) not in self.served:
            assert "checks" not in self.features or edit_of(runs) in self.passed
            assert "manual" not in self.features or edit_of(runs) in self.approvals
            assert "in place" not in self.features or behaviour(runs) in STARTING
        if self.good and runs not in (decision.good, self.running):
            # No guard is lifted unasked: by a spec that lacks it, or by `pinMayOpen`.
            lifted = self._guarded_by(decision.good) - self._guarded_by(runs)
            assert not lifted or runs != self.pin or runs == self.pin_may_open
            assert runs == self.desired or runs == self.deployment.as_seen().incoming
        if runs and not self.good:
            self.served.add(edit_of(runs))
        archived = stored_status.read_state({"status": self.status}, self.now).archived
        if decision.state.archived.keys() - archived.keys():
            # As acting.py does, so that a successor looks for it in the archive.
            self.status |= state.as_status(decision.state)
        is_refused = super()._act(decision)
        self.served |= {edit_of(decision.good)} if decision.good else set()
        if self.deployment:
            self.deployment.changes_in_place = "in place" in self.features
        wanted = [each for each in decision.trial_pods if behaviour(each.revision) != "refused"]
        self.on_trial = {each.id: self.on_trial.get(each.id, TrialPod(each, self.now)) for each in wanted}
        return is_refused or len(wanted) < len(decision.trial_pods)

    def _tick(self, seconds):
        super()._tick(seconds)
        for pod in self.on_trial.values():
            if pod.cause and pod.cause.reconciling:
                self._run(pod)

    def _run(self, pod):
        kind = behaviour(pod.spec.revision)
        if self.obstacle:
            pod.cause = NotReady(self.obstacle, "it does not start")
        elif kind == "crashes":
            pod.cause = NotReady(Reason.CONTAINER_FAILED, "exited")
        elif (self.now - pod.since).total_seconds() < SECONDS_TO_START[kind]:
            pod.cause = NotReady(Reason.PROGRESSING, "starts")
        elif pod.spec.checks and (kind == "wrong" or self.backend_is_down):
            pod.cause = NotReady(Reason.CHECK_FAILED, "status 500")
        else:
            pod.cause = None
            self.passed |= {edit_of(pod.spec.revision)} if pod.spec.checks else set()
