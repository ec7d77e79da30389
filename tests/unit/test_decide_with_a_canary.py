"""Single paths through the canary's stage, on the model that the walk uses."""

import dataclasses

import pytest

from nginx_installer.reconcile.request_counts import Counts
from nginx_installer.reconcile.templated.deciding import decide
from nginx_installer.reconcile.templated.store.state import CanaryVerdict
from nginx_installer.spec.causes import NotReady, Reason
from tests.unit.canary_model import CanarySite
from tests.unit.test_decide_with_care import stage


def serving(*features, replicas=3):
    site = CanarySite()
    site.create(features=set(features), replicas=replicas)
    assert site.is_ready
    return site


def with_a_canary(behaviour, *features):
    site = serving(*features)
    site.edit(behaviour)
    while not any(pod.cause is None for pod in site.canaries.values()):
        site.promote()
        site.wait(1)
    return site


def entry(site):
    return next(each for each in site.entries if each.revision == site.desired)


def test_it_comes_after_the_approval_and_the_assets():
    site, seen = serving("checks", "manual", "assets"), []
    site.edit("fine")
    while not site.is_ready:
        seen.append(stage(site))
        site.promote()
        site.wait(1)
    assert list(dict.fromkeys(seen)) == ["Check", "Approve", "LeadAssets", "Canary", "Serve"]
    assert entry(site).canary.result == "Passed" and "(0 with 5xx, 0 with 404)" in entry(site).canary.message


@pytest.mark.parametrize("features", [(), ("manual",), ("assets",), ("in place", "manual", "assets")])
def test_a_worse_one_is_taken_out_and_stays_out_until_a_person_overrules_that(features):
    site = with_a_canary("wrong", *features)
    good = site.good
    site.wait(10)
    site.wait(10)
    counts = "On route / it answered 50 of 100 requests with 5xx, and the old pods 0 of 100"
    assert (site.decision.cause.reason, site.canaries) == (Reason.CANARY_FAILED, {})
    assert counts in site.decision.cause.message
    site.change_a_secret("password")
    site.upgrade_the_operator(has_turn=True)
    site.wait(3000)
    assert (site.decision.cause.reason, site.running, entry(site).state) == (
        Reason.CANARY_FAILED,
        good,
        "Failed",
    )
    site.overrule()
    site.approvals |= site.overruled
    site.wait(700)
    assert (site.serving, entry(site).canary) == (site.desired, CanaryVerdict("Failed", counts))


def test_the_approval_that_let_it_begin_does_not_overrule_its_verdict():
    site = with_a_canary("wrong", "manual")
    site.wait(700)
    assert (site.approved, site.decision.cause.reason) == (site.desired, Reason.CANARY_FAILED)
    assert "remove spec.rollout.approve, and then set it" in site.decision.cause.message


def test_with_automatic_promotion_an_approval_ends_it_early():
    site = with_a_canary("fine")
    site.approved = site.desired
    site.one_pass()
    assert (stage(site), site.canaries) == ("Serve", {})


@pytest.mark.parametrize("waits", [False, True])
def test_too_little_traffic_is_a_verdict_of_its_own(waits):
    site = with_a_canary("fine", *["waits"] * waits)
    site.change_the_traffic(has_visitors=False)
    site.wait(700)
    assert (site.is_ready, site.canaries) == (not waits, {})
    site.promote()
    site.wait(700)
    assert (site.serving, entry(site).canary.result) == (site.desired, "Unsure")
    assert entry(site).canary.message.startswith("Too little traffic for minRequests 50")


def test_with_no_replicas_no_canary_starts():
    site = serving("waits")
    site.scale(0)
    site.wait(10)
    site.edit("fine")
    assert (site.decision.cause.reason, site.canaries) == (Reason.AWAITING_PROMOTION, {})
    assert entry(site).canary == CanaryVerdict("Unsure", "The site had no pod to compare with")


@pytest.mark.parametrize("features", [(), ("assets",), ("checks",)])
def test_scaling_does_not_start_it_over(features):
    site = with_a_canary("fine", *features)
    (before,) = site.canaries.values()
    for replicas in (4, 2, 4):
        site.scale(replicas)
        for _ in range(8):
            site.one_pass()
            site.wait(1)
            assert [pod.since for pod in site.canaries.values()] == [before.since]


def test_a_rollback_ends_it_and_has_none():
    site = with_a_canary("fine")
    site.wait(700)
    site.edit("fine")
    site.wait(10)
    assert site.canaries
    site.roll_back()
    site.one_pass()
    site.roll_back()
    site.one_pass()
    assert (site.canaries, stage(site)) == ({}, "Serve")


def test_a_superseded_revision_whose_assets_have_gone_ahead_does_not_slip_past_it():
    site = with_a_canary("wrong", "assets", "manual")
    good = site.good
    site.edit("fine")
    for _ in range(30):
        site.wait(10)
        assert site.running == good


def decided(site, pod=None, good=None, desired=None):
    """Decides with some fields of the canary, the good revision or the desired one changed."""
    facts = site._observe()
    changed = {
        "canaries": {name: dataclasses.replace(each, **pod or {}) for name, each in facts.canaries.items()},
        "good": dataclasses.replace(facts.good, **good or {}),
        "desired": dataclasses.replace(facts.desired, **desired or {}),
    }
    return decide(dataclasses.replace(facts, **changed), site.now)


def test_one_that_crashes_among_visitors_has_failed():
    site = with_a_canary("fine")
    site.wait(10)
    decision = decided(site, pod={"cause": NotReady(Reason.CONTAINER_FAILED, "OOMKilled")})
    assert (decision.cause.reason, decision.canary) == (Reason.CANARY_FAILED, None)
    assert "OOMKilled" in decision.cause.message


@pytest.mark.parametrize(("error", "words"), [("no answer", "no answer"), ("", "stopped reporting")])
def test_counts_that_do_not_come_are_waited_for_and_are_not_taken_for_no_traffic(error, words):
    site, silent = with_a_canary("fine"), {"complete_until": 0, "traffic": {}, "log_error": error}
    site.wait(60, operator_is_up=False)
    assert decided(site, pod=silent).canary
    site.wait(120, operator_is_up=False)
    (pending,) = decided(site, pod=silent).state.pending
    assert pending.canary.result == "Unsure" and pending.canary.message.endswith(words)


def test_only_the_requests_that_were_compared_count_towards_a_verdict_of_good():
    site = with_a_canary("wrong")
    start = int(site.now.timestamp())
    site.wait(60, operator_is_up=False)
    early, late = {"/": {start: Counts(60, 0, 60)}}, {"/": {start + 59: Counts(60, 0, 60)}}
    old = {"/": {start + 20: Counts(60)}}
    for canary, old_pods in [(early, {}), (early, old), (late, old)]:
        (pending,) = decided(site, pod={"traffic": {site.desired: canary, site.good: old_pods}}).state.pending
        assert pending.canary.result == "Unsure"


@pytest.mark.parametrize("features", [(), ("assets",)])
def test_one_that_does_not_start_is_tried_again_ever_more_seldom(features):
    site = serving(*features)
    site.edit("crashes")
    site.wait(3600)
    assert 6 <= site.decision.state.pending[0].failure.count <= 12


@pytest.mark.parametrize("features", [(), ("manual",)])
def test_a_failure_outlasts_a_detour_of_the_spec_even_through_maintenance(features):
    site = with_a_canary("wrong", *features)
    site.wait(60)
    spec = site.behaviour, site.edits
    site.edit("hangs")
    site.behaviour, site.edits, site.generation = *spec, site.generation + 1
    decision = decided(site, good={"is_maintenance": True})
    assert (decision.cause.reason, decision.canary, decision.runs) == (Reason.CANARY_FAILED, None, site.good)


def test_withdrawing_the_approval_ends_it():
    site = with_a_canary("fine", "manual")
    site.approved = ""
    site.one_pass()
    assert (site.canaries, site.decision.cause.reason) == ({}, Reason.AWAITING_PROMOTION)


@pytest.mark.parametrize("features", [("assets",), ("assets", "in place")])
def test_undoing_a_change_together_with_its_canary_does_not_send_it_out(features):
    site = with_a_canary("wrong", *features)
    site.wants_a_canary, site.behaviour, site.edits = False, "fine", 0
    site.generation += 1
    for _ in range(60):
        site.wait(1)
        assert site.running == site.good == site.desired


def test_old_pods_that_do_not_count_make_it_unsure_and_maintenance_skips_it():
    site = serving()
    site.edit("fine", is_seen=False)
    (pending,) = decided(site, good={"counted_routes": frozenset()}).state.pending
    assert (pending.stage, pending.canary.result) == ("Serve", "Unsure")
    for role in ("good", "desired"):
        (pending,) = decided(site, **{role: {"is_maintenance": True}}).state.pending
        assert (pending.stage, pending.canary) == ("Serve", None)


def test_the_history_gets_a_verdict_from_an_operator_that_died_before_writing_it():
    site = with_a_canary("fine")
    site.wait(60, operator_is_up=False)
    site.one_pass(dies_before_reporting=True)
    site.wait(700, operator_is_up=False)
    site.one_pass()
    assert (entry(site).state, entry(site).canary.result) == ("Serving", "Passed")
