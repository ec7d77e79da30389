"""Seeded walks over `decide`. The models have the steps, and what must hold after each."""

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.unit.canary_model import CanarySite
from tests.unit.careful_site_model import CarefulSite
from tests.unit.site_model import Site

STEPS_IN_A_RUN = 50


@pytest.mark.parametrize("model", [Site, CarefulSite, CanarySite])
def test_the_invariants_hold(pytestconfig, model):
    wanted, Site.steps = pytestconfig.getoption("--decide-steps"), 0
    limits = settings(
        max_examples=40,
        stateful_step_count=STEPS_IN_A_RUN,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    next_seed = pytestconfig.getoption("--walk-seed")
    while Site.steps < wanted:
        run_state_machine_as_test(seed(next_seed)(lambda: model()), settings=limits)
        next_seed += 1000
