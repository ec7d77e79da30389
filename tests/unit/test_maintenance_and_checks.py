"""`rollout.checks` would all get 503 in maintenance, and must not hold back the change that turns it on."""

from types import SimpleNamespace

import pytest

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.reconcile.templated import candidates, planning
from nginx_installer.reconcile.templated.stages.stage import TrialPodSpec
from tests.unit.test_rendering import site

CHECKS = {"rollout": {"checks": [{"path": "/"}]}}


def requests_of_the_trial(**spec):
    shop = site(**spec)
    policy = candidates.policy_of(shop.spec)
    assert policy.checks, "without this, the revision gets no pod of its own"
    observed = SimpleNamespace(
        site=shop,
        revisions={"new": render.revision(shop, Inputs({}))},
    )
    anchor = planning.trial_manifests(
        observed, TrialPodSpec("new", "new", policy.checks, 0, required=None)
    ).objects[0]
    return [key for key in anchor["data"] if key.endswith(".request")]


@pytest.mark.parametrize("maintenance", [{}, {"body": "soon"}])
def test_a_revision_in_maintenance_only_has_to_start(maintenance):
    assert requests_of_the_trial(**CHECKS) == ["00.request"]
    assert requests_of_the_trial(**CHECKS, maintenance=maintenance) == []


def test_no_verdict_outlasts_the_start_or_end_of_maintenance():
    usual, closed = (candidates.policy_of(site(**CHECKS, **more).spec) for more in ({}, {"maintenance": {}}))
    assert usual.fingerprint != closed.fingerprint


def test_maintenance_alone_needs_no_pod_on_trial():
    assert candidates.policy_of(site(maintenance={}).spec).checks == ""
