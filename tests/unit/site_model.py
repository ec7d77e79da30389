"""A site that `decide` runs, with edits, scaling, failing pods, lost nodes, refusals, restarts and time."""

from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from nginx_installer.engines.templates.content.expectations import Findings
from nginx_installer.kube.kinds import SECRET
from nginx_installer.reconcile.migrations import stored_status
from nginx_installer.reconcile.templated.deciding import decide
from nginx_installer.reconcile.templated.decision import Keep, Revert, Try
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.reporting import serving_of
from nginx_installer.reconcile.templated.store import history, state
from nginx_installer.spec.causes import NotReady, Reason
from tests.unit.credentials_model import CERTIFICATE, Secrets, start_of_time
from tests.unit.deployment_model import SECONDS_TO_START, Deployment, behaviour

WORKING = ("fine", "slow")
STARTING = (*WORKING, "empty", "wrong")
# The registry is down, the content's source is down, or the nodes are full.
OBSTACLES = (Reason.IMAGE_PULL_FAILED, Reason.CONTAINER_FAILED, Reason.WAITING_FOR_NODE)
TICK = 10


class Site(RuleBasedStateMachine):
    """A revision's id is BEHAVIOUR/EDIT/RELEASE."""

    steps = 0

    @initialize(stops_first=st.booleans(), replicas=st.integers(0, 3), seconds=st.sampled_from([60, 60, 1]))
    def create(self, stops_first, replicas, seconds=60):
        self.now, self.stops_first, self.replicas = start_of_time(), stops_first, replicas
        self.behaviour, self.edits, self.release, self.generation = "fine", 0, 0, 1
        self.quota_is_full, self.obstacle, self.secrets = False, None, Secrets()
        self.has_turn, self.reported_ready = True, None
        self.deployment = self.good = self.serving = self.decision = None
        self.status, self.is_ready = {}, False
        self.wait(seconds)

    @property
    def desired(self):
        return f"{self.behaviour}/{self.edits}/{self.release}"

    @property
    def running(self):
        return self.deployment and self.deployment.as_seen().revision

    @property
    def step(self):
        return type(self.decision.step)

    @rule(new=st.sampled_from([*SECONDS_TO_START, "unrenderable", "refused"]), is_seen=st.booleans())
    def edit(self, new, is_seen=True):
        self.behaviour, self.edits, self.generation = new, self.edits + 1, self.generation + 1
        if is_seen:
            self.one_pass()

    @rule(replicas=st.integers(0, 4))
    def scale(self, replicas):
        self.replicas, self.generation = replicas, self.generation + 1

    @rule(what=st.sampled_from(["password", "valid", "expired", "staff", "tls"]))
    def change_a_secret(self, what):
        if what == "password":
            self.secrets.change_the_password()
        elif what in ("valid", "expired"):
            self.secrets.renew_the_certificate(what == "valid")
        else:
            self.secrets.delete(what)

    @rule(has_turn=st.booleans())
    def upgrade_the_operator(self, has_turn):
        self.release, self.has_turn = self.release + 1, has_turn

    @rule(quota=st.booleans(), obstacle=st.sampled_from([None, None, *OBSTACLES]))
    def change_what_refuses(self, quota, obstacle):
        self.quota_is_full, self.obstacle = quota, obstacle

    @rule(everything=st.booleans())
    def lose(self, everything):
        if everything:
            self.deployment = None
        elif self.deployment and self.deployment.pods:
            self.deployment.pods[0].age = 0

    @rule(index=st.sampled_from([0, -1]))
    def lose_a_node(self, index):
        if self.deployment and self.deployment.pods:
            self.deployment.pods[index].lost_for = 0

    @rule()
    def mend_the_nodes(self):
        for pod in self.deployment.pods if self.deployment else ():
            pod.lost_for = None

    @rule(seconds=st.sampled_from([1, 10, 60, 700]), operator_is_up=st.booleans())
    def wait(self, seconds, operator_is_up=True):
        for _ in range(max(seconds // TICK, 1)):
            self._tick(min(seconds, TICK))
            if operator_is_up:
                self.one_pass()

    @rule(dies_before_reporting=st.booleans())
    def one_pass(self, dies_before_reporting=False):
        """Only the status, our Secret and the good revision are kept, so each pass follows a restart."""
        self._deliver_credentials()
        facts = self._observe()
        self.decision = decision = decide(facts, self.now)
        is_refused = self._act(decision)
        if dies_before_reporting and self.step is not Revert:
            return
        self.status = state.as_status(decision.state) | history.as_status(decision.history)
        progress = self.deployment.as_seen().cause if self.deployment else NotReady(Reason.PROGRESSING, "")
        self.is_ready = not (is_refused or decision.cause or progress)
        self.serving = serving_of(decision, is_settled=progress is None and self.running == decision.runs)
        if self.is_ready and self.replicas and not decision.pending_update:
            assert self.serving == self.desired
        if self.is_ready and self.good == self.desired:
            self.reported_ready = self.edits
        if decision.pending_update:
            assert self.good.split("/")[:2] == self.desired.split("/")[:2], "a user's change waits"
        if decision.is_updating:
            assert not facts.deployment or facts.deployment.wanted, "a site with no pods holds a turn"
        for each in decision.state.pending:
            assert not each.failure or "lost" not in each.failure.message, (
                "a lost node is blamed on a revision"
            )

    @rule()
    def a_site_that_has_had_a_good_revision_returns_to_one(self):
        self._calm_down()
        if self.good is not None:
            # A revision that hangs may have ten minutes.
            self._wait_until(
                lambda: self._is_whole() and (self.running == self.good or not self.replicas), 1500
            )

    @rule(new=st.sampled_from(WORKING))
    def a_fixed_spec_is_reached_and_kept(self, new):
        self._calm_down()
        self.replicas = max(self.replicas, 1)
        self.edit(new)
        self._wait_until(lambda: self.is_ready and self.serving == self.desired, 3000)
        self._assert_it_is_kept()

    @invariant()
    def status_names_only_a_revision_that_can_serve(self):
        Site.steps += 1
        if self.good:
            assert behaviour(self.good) in STARTING
        # A site that has never had a pod names the only revision that there is.
        if self.serving and self.decision.good:
            assert behaviour(self.serving) in STARTING

    def _assert_it_is_kept(self):
        self.mend_the_nodes()
        self._wait_until(lambda: self._is_whole() and self.is_ready, 200)
        pods = list(self.deployment.pods)
        self.secrets.change_the_password()
        self.secrets.renew_the_certificate(is_valid=True)
        self.wait(100)
        assert (self.step, self.is_ready, self.deployment.pods) == (Keep, True, pods)

    def _deliver_credentials(self):
        """No revoked password is ever delivered, and no valid certificate is lost."""
        before = self.secrets.ours and self.secrets.mounted_passwords
        was_valid = bool(before) and not self._certificates()["tls"].fault(self.now)
        self.credentials = self.secrets.refresh(self.now)
        is_there = self.secrets.of_the_user[SECRET, "staff"] is not None
        assert self.secrets.mounted_passwords == (self.secrets.last_password if is_there else before)
        assert not (was_valid and self._certificates()["tls"].fault(self.now))

    def _certificates(self):
        return self.credentials.certificates([CERTIFICATE])

    def _candidate(self, revision, good):
        # As candidates.py does: where a retry is an outage, only a Secret of its own could start one.
        version = 0 if self.stops_first else self.credentials.version
        findings = Findings("no files" if behaviour(revision) == "empty" else "")
        return Candidate(revision, findings, self._certificates(), version)

    def _observe(self):
        live = self.deployment and self.deployment.as_seen()
        desired = self._renderable()

        def described(revision):
            return self._candidate(revision, self.good) if revision else None

        newest = live and (live.incoming or live.revision)
        is_superseded = newest not in (None, self.good, desired) and self._can_be_found(newest, live)
        return Facts(
            described(desired) or NotReady(Reason.INVALID_SPEC, "no"),
            described(self.good),
            live,
            stored_status.read_state({"status": self.status}, self.now),
            state.Input(self.generation, spec=str(self.edits), references="same"),
            keeps_every_pod=not self.stops_first,
            has_turn=self.has_turn,
            superseded=described(newest if is_superseded else None),
        )

    def _renderable(self):
        return self.desired if self.behaviour != "unrenderable" else None

    def _can_be_found(self, revision, live):
        """As `last_good.from_the_cluster` does."""
        is_complete = live.cause is None and live.wanted and not live.lost
        return is_complete and not (live.asset_donor or live.incoming or live.stable_template)

    def _act(self, decision):
        before, self.good, step = self.good, decision.good, decision.step
        assert self.good or not before
        if isinstance(step, Try) and self.stops_first:
            assert self.reported_ready != self.edits, "an update stops pods"
        is_new = decision.runs not in (decision.good, self.running)
        is_refused = is_new and (self.quota_is_full or behaviour(decision.runs or "") == "refused")
        lineup = step.lineup
        if is_refused:
            lineup = step.fallback if isinstance(step, Try) else None
        template = "+".join(lineup or ()).rstrip("+")
        if self.deployment and (
            isinstance(step, Try) or not self.good or self.deployment.as_seen().has_other_pods
        ):
            self.deployment.replace(self.deployment.blocking)
        if template and self.deployment:
            self.deployment.apply(template, self.replicas, self.stops_first)
        elif template:
            self.deployment = Deployment(template, self.replicas, self.stops_first)
        return is_refused

    def _tick(self, seconds):
        self.now += timedelta(seconds=seconds)
        if self.deployment:
            self.deployment.obstacle = self.obstacle
            self.deployment.work(seconds)

    def _calm_down(self):
        """The nodes that are lost stay so."""
        self.quota_is_full, self.obstacle, self.has_turn = False, None, True
        self.one_pass()

    def _is_whole(self):
        live = self.deployment
        return live and live.is_observed and sum(pod.is_available for pod in live.pods) >= self.replicas

    def _wait_until(self, holds, seconds):
        for _ in range(seconds // TICK):
            self.wait(TICK)
            if holds():
                return
        raise AssertionError(self.decision)
