"""The test that judges a canary: single cases, and seeded simulations of whole rollouts."""

import random
from collections import defaultdict
from dataclasses import dataclass

import pytest

from nginx_installer.reconcile.request_counts import Counts, total
from nginx_installer.reconcile.templated.stages.error_shares import SECONDS_AROUND, Side, worse

FIVE_ROUTES = ("/", "/api", "/cart", "/search", "/assets")


def side(routes=FIVE_ROUTES, **by_route):
    """Each argument has a route's counts for each second. `top` is the route `/`."""
    traffic = {
        "/" + name.removeprefix("top"): {second: Counts(*each) for second, each in enumerate(counts) if each}
        for name, counts in by_route.items()
    }
    return Side(traffic, set(routes))


def at_any_look(canary, old):
    """Looks after each second, at what the pods would have told by then."""
    last = max(second for by_second in canary.traffic.values() for second in by_second)
    return next(filter(None, (worse(canary, old, until) for until in range(last + 1))), None)


def test_it_names_the_route_the_kind_and_both_counts():
    canary = side(top=[(50, 1, 0)] * 4, api=[(10, 4, 0)] * 4)
    old = side(top=[(100, 2, 0)] * 4, api=[(20, 0, 0)] * 4)
    assert worse(canary, old, until=3) == ("/api", "/api", "404", (16, 40), (0, 80))


@pytest.mark.parametrize("errors", [1, 2])
def test_a_stray_error_is_no_failure_even_among_a_million_good_answers(errors):
    assert not at_any_look(side(["/"], top=[(errors, 0, errors)]), side(["/"], top=[(10**6, 0, 0)]))


def test_ten_failures_in_ten_requests_are_enough_beside_ten_good_answers():
    assert at_any_look(side(api=[(1, 0, 1)] * 10), side(api=[(1, 0, 0)] * 10))


def test_an_outage_that_all_pods_had_hides_no_fault_after_it():
    down = [(100, 0, 100)] * 60
    assert worse(side(api=down + [(100, 0, 10)] * 10), side(api=down + [(100, 0, 0)] * 10), until=69)


def test_counts_too_large_for_a_float_ratio():
    assert at_any_look(side(top=[(10**7, 0, 10**7)]), side(top=[(10**7, 0, 0)]))


def test_a_backend_that_is_down_for_both_is_no_failure():
    assert not at_any_look(side(api=[(100, 0, 100)] * 20), side(api=[(300, 0, 300)] * 20))


def test_nor_is_one_that_goes_down_just_as_the_canary_gets_its_traffic():
    canary = side(api=[(1, 0, 0)] * 30 + [(500, 0, 500)] * 10)
    assert not at_any_look(canary, side(api=[(1000, 0, 0)] * 30 + [(500, 0, 500)] * 10))


def test_nor_one_that_fails_a_little_sooner_and_recovers_a_little_later_for_the_canary():
    good, down = (1000, 0, 0), (1000, 0, 1000)
    canary = side(api=[good] * 5 + [(1000, 0, 900)] + [down] * 3 + [(1000, 0, 900)] + [good] * 5)
    assert not at_any_look(canary, side(api=[good] * 6 + [down] * 3 + [good] * 6))


def test_a_route_that_only_the_canary_was_asked_for_is_not_compared():
    assert not at_any_look(side(top=[(9, 0, 0)] * 9, api=[(9, 0, 9)] * 9), side(top=[(9, 0, 0)] * 9))


def test_mending_a_route_is_no_failure_for_the_404s_that_it_then_gives():
    assert not at_any_look(side(api=[(100, 20, 0)] * 9), side(api=[(100, 0, 100)] * 9))


def test_a_new_route_is_compared_with_what_answered_its_paths_before():
    old = side(["/"], top=[(100, 20, 0)] * 5)
    broken = side(["/", "/api"], top=[(40, 0, 0)] * 5, api=[(10, 0, 10)] * 5)
    assert worse(broken, old, until=4) == ("/api", "/", "5xx", (50, 250), (0, 500))
    assert not at_any_look(side(["/", "/api"], top=[(40, 0, 0)] * 5, api=[(10, 10, 0)] * 5), old)


def test_a_route_that_is_dropped_while_visitors_use_it_is_a_failure():
    old = side(["/", "/api"], top=[(40, 0, 0)] * 5, api=[(10, 0, 0)] * 5)
    assert worse(side(["/"], top=[(50, 10, 0)] * 5), old, until=4)[2:] == ("404", (50, 250), (0, 250))


@dataclass
class Simulation:
    """Requests come at random, go to a pod at random, and fail at random."""

    old_pods: int
    per_second: float
    seconds: int = 120
    server_errors: float = 0
    not_found: float = 0
    # Of the canary on /api alone.
    regression: float = 0
    # The canary gets its share gradually, and /api is down for all pods for a while.
    is_rough: bool = False

    def run(self, dice):
        """Returns how many requests to /api the canary had when it failed, or None. It looks each second."""
        canary, old = (Side(defaultdict(dict), set(FIVE_ROUTES)) for _ in range(2))
        start = dice.uniform(0, self.seconds) if self.is_rough else self.seconds
        outage, time, looked = (start, start + dice.uniform(1, 30)), 0, 0
        while (time := time + dice.expovariate(self.per_second)) < self.seconds:
            if int(time) > looked:
                looked = int(time)
                if worse(canary, old, until := looked - 1 - SECONDS_AROUND):
                    return total(
                        each for second, each in canary.traffic["/api"].items() if second <= until
                    ).requests
            share = min(1, time / 60 if self.is_rough else 1) / (self.old_pods + 1)
            pod, route = canary if dice.random() < share else old, dice.choice(FIVE_ROUTES)
            failing = self.server_errors + (
                self.regression if (pod is canary, route) == (True, "/api") else 0
            )
            is_error = dice.random() < failing or (route == "/api" and outage[0] <= time < outage[1])
            counts = Counts(1, not is_error and dice.random() < self.not_found, is_error)
            pod.traffic[route][looked] = total([pod.traffic[route].get(looked, Counts()), counts])
        return None


EQUALLY_GOOD = [
    Simulation(1, per_second=10, server_errors=0.02, not_found=0.1),
    Simulation(9, per_second=20, server_errors=0.01, not_found=0.02),
    Simulation(3, per_second=2, server_errors=0.3, not_found=0.3),
    Simulation(1, per_second=40, seconds=60, server_errors=0.4),
    Simulation(2, per_second=20, server_errors=0.005, not_found=0.05, is_rough=True),
]


@pytest.mark.parametrize("simulation", EQUALLY_GOOD, ids=str)
def test_an_equally_good_revision_fails_in_under_one_rollout_in_a_hundred(simulation, pytestconfig):
    dice, rollouts = random.Random(1), pytestconfig.getoption("--canary-rollouts")
    assert sum(simulation.run(dice) is not None for _ in range(rollouts)) < rollouts / 100


@pytest.mark.parametrize("old_pods", [1, 3, 10])
def test_a_tenth_of_errors_on_one_of_five_routes_is_caught_within_300_requests(old_pods, pytestconfig):
    dice, rollouts = random.Random(1), pytestconfig.getoption("--canary-rollouts")
    simulation = Simulation(old_pods, per_second=50 * (old_pods + 1), regression=0.1)
    needed = [simulation.run(dice) for _ in range(rollouts)]
    assert sum(each is not None and each <= 300 for each in needed) >= 0.99 * rollouts
