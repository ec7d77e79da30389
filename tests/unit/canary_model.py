"""The careful site with a canary, visitors who may stay away, and a backend that may be down for all pods."""

import dataclasses

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from nginx_installer.reconcile.migrations import stored_status
from nginx_installer.reconcile.request_counts import Counts
from nginx_installer.reconcile.templated.facts import CanaryState
from nginx_installer.reconcile.templated.store import state
from nginx_installer.reconcile.templated.store.state import CanaryResult
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.rollout import Canary
from tests.unit.careful_site_model import FEATURES, CarefulSite, edit_of
from tests.unit.deployment_model import SECONDS_TO_START, behaviour

REQUESTS_IN_A_TICK = 100


class CanarySite(CarefulSite):
    """A "wrong" revision answers half of its requests with 500."""

    @initialize(
        features=st.sets(st.sampled_from([*FEATURES, "waits"])),
        replicas=st.integers(0, 3),
        seconds=st.just(60),
    )
    def create(self, features, replicas, seconds=60):
        self.canaries, self.has_visitors, self.wants_a_canary = {}, True, True
        # The user's edits that a canary has shown to be wrong, and those that a person has let through.
        self.rejected, self.overruled = set(), set()
        super().create(features, replicas, seconds)

    @property
    def verdict(self):
        pending = stored_status.read_state({"status": self.status}, self.now).pending
        return next((each.canary for each in pending if each.revision == self.desired), None)

    @rule(has_visitors=st.booleans())
    def change_the_traffic(self, has_visitors):
        self.has_visitors = has_visitors

    @rule()
    def lose_the_canarys_node(self):
        """Its pod is replaced, and the counts go with it."""
        for name, pod in self.canaries.items():
            self.canaries[name] = self._new_pod(pod.revision)

    @rule()
    def promote(self):
        if self.verdict and self.verdict.was_approved:
            self.approved = ""
            self.one_pass()
        super().promote()

    @rule()
    def overrule(self):
        if self.verdict and self.verdict.result is CanaryResult.FAILED:
            self.promote()
            self.approved = self.desired
            self.overruled.add(edit_of(self.desired))

    @rule()
    def drop_the_canary_for_one_edit(self):
        self.wants_a_canary, unjudged = False, [pod.revision for pod in self.canaries.values()]
        self.edit("fine")
        for _ in range(6):
            self.wait(10)
            assert self.running not in unjudged
        self.wants_a_canary = True
        self.edit("fine")

    def _new_pod(self, revision):
        return CanaryState(revision, NotReady(Reason.PROGRESSING, "starts"), self.now)

    def _candidate(self, revision, good):
        return dataclasses.replace(super()._candidate(revision, good), counted_routes=frozenset("/"))

    def _observe(self):
        facts = super()._observe()
        settings = Canary("30s", when_unsure="Wait" if "waits" in self.features else "Promote")
        policy = dataclasses.replace(
            facts.policy, canary=settings if self.wants_a_canary else None, archives_pending=True
        )
        return dataclasses.replace(facts, policy=policy, canaries=dict(self.canaries))

    def _act(self, decision):
        for each in decision.state.pending:
            if each.canary and each.canary.result is CanaryResult.FAILED:
                assert behaviour(each.revision) == "wrong", "a good revision is blamed"
                self.rejected.add(edit_of(each.revision))
        wanted, held_back = decision.canary, self.rejected - self.overruled
        if wanted:
            edit = edit_of(wanted.revision)
            assert edit not in self.rejected, "a rejected revision is tried again"
            assert not self.pin, "a rollback waits for a canary"
            assert "checks" not in self.features or edit in self.passed
            assert "manual" not in self.features or edit in self.approvals
        assert edit_of(decision.runs or "") not in held_back
        if self.canaries.keys() - {decision.canary_id}:
            # As acting.py does, so that a successor knows the verdict.
            self.status |= state.as_status(decision.state)
        is_made = wanted and behaviour(wanted.revision) != "refused"
        pod = is_made and self.canaries.get(wanted.id, self._new_pod(wanted.revision))
        self.canaries = {wanted.id: pod} if pod else {}
        return super()._act(decision) or bool(wanted and not pod)

    def _tick(self, seconds):
        super()._tick(seconds)
        self.canaries = {name: self._after_a_tick(pod) for name, pod in self.canaries.items()}

    def _after_a_tick(self, pod):
        kind = behaviour(pod.revision)
        if pod.cause is None:
            for revision in (pod.revision, self.good) if self.has_visitors else ():
                self._visit(pod.traffic.setdefault(revision, {}), behaviour(revision))
            return dataclasses.replace(pod, complete_until=int(self.now.timestamp()) - 1)
        if self.obstacle or kind == "crashes":
            return dataclasses.replace(pod, cause=NotReady(self.obstacle or Reason.CONTAINER_FAILED, "no"))
        is_ready = (self.now - pod.since).total_seconds() >= SECONDS_TO_START[kind]
        return dataclasses.replace(pod, cause=None, since=self.now) if is_ready else pod

    def _visit(self, traffic, kind):
        share = 1 if self.backend_is_down else 0.5 if kind == "wrong" else 0
        counts = Counts(REQUESTS_IN_A_TICK, 0, int(share * REQUESTS_IN_A_TICK))
        traffic.setdefault("/", {})[int(self.now.timestamp())] = counts
