"""Single paths through the canary's stage, on the model that the walk uses."""

import dataclasses

import pytest

from nginx_installer.reconcile.templated.deciding import decide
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
    assert entry(site).canary.startswith(
        "Passed: It answered 3400 requests (0 with 5xx, 0 with 404), and the old"
    )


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
    assert (site.serving, entry(site).canary) == (site.desired, f"Failed: {counts}")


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
    assert (site.serving, entry(site).canary) == (
        site.desired,
        "Unsure: Too little traffic: it answered 0 of 50 requests",
    )


def test_with_no_replicas_no_canary_starts():
    site = serving("waits")
    site.scale(0)
    site.wait(10)
    site.edit("fine")
    assert (site.decision.cause.reason, site.canaries) == (Reason.AWAITING_PROMOTION, {})
    assert entry(site).canary == "Unsure: The site had no pod to compare with"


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


def test_logs_that_cannot_be_read_are_waited_for_and_then_make_it_unsure():
    site = with_a_canary("fine")
    site.wait(60, operator_is_up=False)
    assert decided(site, pod={"unreadable": "no answer"}).canary
    site.wait(120, operator_is_up=False)
    (pending,) = decided(site, pod={"unreadable": "no answer"}).state.pending
    assert (pending.canary.result, pending.canary.message) == ("Unsure", "no answer")


def test_it_needs_traffic_in_the_old_pods_too():
    site = with_a_canary("wrong")
    site.wait(60, operator_is_up=False)
    (pending,) = decided(site, pod={"old_traffic": {}}).state.pending
    assert pending.canary.message == "Too little traffic: the old pods answered 0 requests"


def test_old_pods_that_do_not_count_make_it_unsure_and_maintenance_skips_it():
    site = serving()
    site.edit("fine", is_seen=False)
    (pending,) = decided(site, good={"counted_routes": frozenset()}).state.pending
    assert (pending.stage, pending.canary.result) == ("Serve", "Unsure")
    for role in ("good", "desired"):
        (pending,) = decided(site, **{role: {"is_maintenance": True}}).state.pending
        assert (pending.stage, pending.canary) == ("Serve", None)
