"""Single paths through checks, promotion and assets, on the model that the walk uses."""

import itertools

import pytest

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.spec.causes import Reason
from tests.unit.careful_site_model import CarefulSite


def serving(*features):
    site = CarefulSite()
    site.create(features=set(features), replicas=3)
    assert site.is_ready
    return site


def every_pod_has_the_assets_of_every_page(site):
    lineups = [Lineup(*pod.revision.split("+")) for pod in site.deployment.pods if pod.is_available]
    return all(page.revision in files for page, files in itertools.product(lineups, repeat=2))


@pytest.mark.parametrize("seconds_between_edits", [3, 12, 25, 33, 200])
def test_no_page_is_out_without_its_assets_however_quickly_edits_follow(seconds_between_edits):
    site = serving("assets")
    for _ in range(3):
        site.edit("fine")
        for _ in range(seconds_between_edits):
            site.wait(1)
            assert every_pod_has_the_assets_of_every_page(site)
    while not site.is_ready:
        site.wait(1)
        assert every_pod_has_the_assets_of_every_page(site)
    assert site.serving == site.desired


def test_a_revision_that_is_refused_after_its_assets_have_gone_ahead_leaves_the_pods_alone():
    site = serving("assets")
    site.edit("refused")
    site.wait(300)
    for _ in range(30):
        site.wait(10)
        assert (site.deployment.as_seen().incoming, stage(site)) == (site.desired, "Serve")


def test_a_change_that_failed_for_its_backend_goes_out_when_that_is_back():
    site = serving("checks")
    site.change_the_backend(is_down=True)
    site.edit("fine")
    site.wait(700)
    assert (site.decision.cause.reason, site.serving != site.desired) == (Reason.CHECK_FAILED, True)
    site.change_the_backend(is_down=False)
    site.wait(1500)
    assert site.serving == site.desired


def stage(site):
    return site.decision.state.pending[0].stage


def test_a_change_passes_its_stages_in_order():
    site, seen = serving("checks", "manual", "assets"), []
    site.edit("fine")
    while not site.is_ready:
        seen.append(stage(site))
        site.promote()
        site.wait(1)
    assert list(dict.fromkeys(seen)) == ["Check", "Approve", "LeadAssets", "Serve"]


def test_new_credentials_cost_no_approval():
    site = serving("manual")
    site.edit("fine")
    site.wait(60)
    site.promote()
    site.change_a_secret("valid")
    site.change_a_secret("password")
    site.wait(120)
    assert (site.serving, site.is_ready) == (site.desired, True)


@pytest.mark.parametrize("features", [("in place",), ("in place", "assets")])
def test_quick_edits_of_the_content_do_not_outrun_the_trial_of_a_new_configuration(features):
    site = serving(*features)
    for _ in range(10):
        site.edit("wrong")
        site.wait(1)
        site.wait(1)
    assert int(site.running.split("/")[1]) >= site.edits - 1


@pytest.mark.parametrize("why", ["lost", "no room"])
def test_a_missing_pod_undoes_no_change_in_place(why):
    site = serving("in place")
    if why == "lost":
        site.lose_a_node(0)
    else:
        site.change_what_refuses(quota=False, obstacle=Reason.WAITING_FOR_NODE)
        site.lose(everything=False)
    site.wait(10)
    site.edit("fine")
    for _ in range(80):
        site.wait(10)
        assert site.running == site.desired
    assert site.serving == site.desired


def test_a_pin_that_would_open_a_route_waits_to_be_told_so():
    site = serving()
    site.guard(frozenset({"/admin"}))
    site.wait(120)
    guarded = site.good
    site.roll_back()
    site.wait(700)
    assert (site.running, site.decision.cause.reason) == (guarded, Reason.PIN_WOULD_OPEN)
    assert "lacks basicAuth on /admin" in site.decision.cause.message
    site.pin_may_open = site.pin
    site.wait(120)
    assert site.serving == site.pin


def test_a_first_checks_pod_gets_ten_minutes_to_find_a_node():
    site = CarefulSite()
    site.create(features={"checks"}, replicas=1, seconds=1)
    while not site.on_trial:
        site.wait(1)
    (pod,) = site.on_trial.values()
    site.change_what_refuses(quota=False, obstacle=Reason.WAITING_FOR_NODE)
    site.wait(590)
    assert (list(site.on_trial.values()), site.decision.cause.reason) == ([pod], Reason.WAITING_FOR_NODE)
    site.wait(10)
    assert (site.is_ready, site.decision.state.pending[0].failure.reason) == (True, Reason.UNSCHEDULABLE)
