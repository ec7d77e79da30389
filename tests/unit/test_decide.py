"""Single paths through `decide`, on the model that the walk uses."""

from datetime import UTC, datetime, timedelta

import pytest

from nginx_installer.reconcile.migrations import stored_status
from nginx_installer.reconcile.templated.decision import Hold, Revert, Try
from nginx_installer.reconcile.templated.store import state
from nginx_installer.reconcile.templated.store.state import Origin
from nginx_installer.reconcile.turns import Turns
from nginx_installer.spec.causes import NotReady, Reason
from tests.unit.site_model import Site

START = datetime(2030, 1, 1, tzinfo=UTC)


def serving(replicas=1, stops_first=False):
    site = Site()
    site.create(stops_first=stops_first, replicas=replicas)
    assert site.is_ready
    return site


def available(site):
    return [pod.revision for pod in site.deployment.pods if pod.is_available]


def test_a_revision_that_hangs_is_given_up_when_the_site_is_short():
    site = serving()
    good = site.good
    site.scale(0)
    site.wait(10)
    site.edit("hangs")
    site.wait(60)
    assert (site.is_ready, site.serving) == (True, good)
    site.scale(1)
    site.wait(90)
    assert (available(site), site.decision.cause.reason) == ([good], Reason.ROLLOUT_STUCK)

    site.wait(60)
    assert site.step is Try
    site.scale(4)
    site.wait(120)
    assert available(site) == [good] * 4


def test_a_slow_revision_gets_its_time_while_the_site_is_whole():
    site = serving(replicas=3)
    site.edit("slow")
    for _ in range(40):
        site.wait(10)
        assert site.step is not Revert and len(available(site)) >= 3
    assert site.serving == site.desired


def test_a_second_broken_change_waits_for_the_good_pod():
    site = serving()
    site.edit("slow")
    site.wait(200)
    site.scale(0)
    site.wait(10)
    site.edit("crashes")
    site.scale(1)
    while site.step is not Revert:
        site.wait(1)
    site.wait(1)
    (good_pod,) = (pod for pod in site.deployment.pods if pod.revision == site.good)
    site.edit("crashes")
    for _ in range(30):
        site.wait(10)
        assert good_pod in site.deployment.pods
    assert site.decision.cause.reason is Reason.CONTAINER_FAILED


@pytest.mark.parametrize("stops_first", [False, True])
def test_an_update_waits_and_a_change_does_not(stops_first):
    site = serving(stops_first=stops_first)
    good = site.good
    site.upgrade_the_operator(has_turn=stops_first)
    site.wait(10)
    site.scale(2)
    site.wait(60)
    reason = Reason.AWAITING_CHANGE if stops_first else Reason.AWAITING_TURN
    assert (site.is_ready, available(site), site.decision.pending_update.reason) == (True, [good] * 2, reason)
    site.edit("fine")
    assert site.step is Try


def test_an_update_does_not_repeat_a_failure_that_stops_pods():
    site = serving(stops_first=True)
    site.edit("crashes")
    site.wait(60)
    site.upgrade_the_operator(has_turn=True)
    site.wait(700)
    assert (site.step, site.decision.state.pending[0].failure.count) == (Hold, 1)


def test_a_site_with_no_replicas_takes_no_turn():
    site = serving()
    site.scale(0)
    site.wait(10)
    site.upgrade_the_operator(has_turn=True)
    site.wait(60)
    assert (site.is_ready, site.decision.is_updating, site.decision.pending_update.reason) == (
        True,
        False,
        "AwaitingChange",
    )
    site.scale(1)
    site.wait(60)
    assert site.serving == site.desired


def test_an_update_that_would_stop_pods_waits_through_a_scale_a_lost_reference_and_a_renewal():
    site = serving(stops_first=True)
    site.scale(2)
    site.upgrade_the_operator(has_turn=True)
    site.wait(60)
    for site.behaviour in ("unrenderable", "fine"):
        site.wait(10)
    site.change_a_secret("valid")
    site.wait(60)
    assert (site.serving, site.decision.pending_update.reason) == ("fine/0/0", "AwaitingChange")


@pytest.mark.parametrize("stops_first", [False, True])
def test_new_credentials_retry_a_failed_revision_at_once_unless_that_stops_pods(stops_first):
    site = serving(stops_first=stops_first)
    site.edit("crashes")
    site.wait(700)
    while site.step is not Hold:
        site.wait(1)
    site.change_a_secret("password")
    site.wait(1)
    assert site.step is (Hold if stops_first else Try)


@pytest.mark.parametrize("replicas", [1, 3])
@pytest.mark.parametrize("which", ["old", "surge"])
def test_a_pod_on_a_lost_node_holds_up_no_change(replicas, which):
    site = serving(replicas)
    site.edit("fine")
    site.wait(1)
    site.lose_a_node(0 if which == "old" else -1)
    for _ in range(9):
        site.wait(10)
        assert site.step is not Revert
    assert (site.is_ready, available(site)) == (True, [site.desired] * replicas)


def test_a_pod_gets_ten_minutes_to_find_a_node():
    site = serving()
    site.change_what_refuses(quota=False, obstacle=Reason.WAITING_FOR_NODE)
    site.edit("fine")
    for _ in range(60):
        site.wait(10)
        assert site.step is Try and not (site.decision.cause and site.decision.cause.stalled)
    site.wait(10)
    assert (site.step, site.decision.cause.reason) == (Revert, Reason.UNSCHEDULABLE)


def test_a_stored_renewal_is_dropped_and_a_first_revision_is_still_checked():
    trials = [{"revision": "b", "origin": "Change"}, {"revision": "c", "origin": "Renewal"}]
    stored = {
        "trials": trials,
        "first": {"revision": "a", "origin": "Change"},
        "input": {"generation": 1, "secrets": "1"},
    }
    found = stored_status.read_state({"status": {"rollout": stored}}, START)
    assert [(each.revision, each.origin) for each in found.pending] == [
        ("b", Origin.CHANGE),
        ("a", Origin.FIRST),
    ]


def test_a_status_from_before_the_stored_state_keeps_its_failure():
    stalled = {"type": "Stalled", "reason": "ContainerFailed", "message": "gzipp"}
    status = {"observedGeneration": 3, "revision": {"desired": "b", "serving": "a"}, "conditions": [stalled]}
    found = stored_status.read_state({"status": status}, START)
    (trial,) = found.pending
    assert (found.input.generation, trial.revision, trial.origin, trial.failure.message) == (
        3,
        "b",
        Origin.CHANGE,
        "gzipp",
    )
    assert stored_status.read_state({"status": state.as_status(found)}, START + timedelta(days=1)) == found


def test_turns_go_round_and_start_once_every_site_was_heard():
    woken, waiting = [], NotReady(Reason.AWAITING_TURN, "")
    turns = Turns(2, woken.append)
    turns.expect("abcd")
    for key in "bcd":
        assert not turns.is_free_for(key)
        turns.note(key, pending=waiting)
        turns.heard_from(key)
    turns.note("a", is_updating=True)
    turns.heard_from("a")
    assert woken == ["b"]
    turns.note("b", is_updating=True)
    assert (woken, turns.is_free_for("c"), turns.is_free_for("a")) == (["b"], False, True)
    turns.note("a")
    turns.note("c")
    assert woken == ["b", "c", "d"]
