"""Tells whether a canary's share of errors is worse than that of the old pods, beyond chance.

By Ville's inequality, a likelihood ratio reaches 200 in under 0.5% of equally good rollouts, however often it
is looked at. That holds nearly enough for likelihood.py's, as tests/unit/test_error_shares.py shows. Each
route has a test for 5xx and one for 404, so the threshold is multiplied by the number of tests.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from nginx_installer.reconcile.request_counts import Counts, Traffic, total
from nginx_installer.reconcile.templated.stages.likelihood import Share, likelihood_ratio
from nginx_installer.spec.model.routes import covers

_CHANCE_OF_A_FALSE_ALARM = 0.005
# A backend fails for each pod at a slightly different moment, and the nodes' clocks differ.
SECONDS_AROUND = 2
# How many times the errors a canary must have that the old pods' share would give it in the same seconds.
_LEAST_EXCESS = 1.5
# What the old pods must reach within SECONDS_AROUND to have an outage. If less were enough, leaving those
# seconds out would flatter pods that are merely unreliable.
_ERRORS_OF_AN_OUTAGE, _SHARE_OF_AN_OUTAGE = 10, 0.8


# A request that the old pods answer with 5xx might have been a 404 too, so those are left out for 404.
_KINDS: dict[str, Callable[[Counts], Share]] = {
    "5xx": lambda counts: Share(counts.server_errors, counts.requests),
    "404": lambda counts: Share(counts.not_found, counts.requests - counts.server_errors),
}


class Side(NamedTuple):
    traffic: Traffic
    routes: Set[str]  # that its revision has


class Difference(NamedTuple):
    route: str
    # The route whose counts these are. It is a shorter one if a revision lacks `route`.
    counted_under: str
    kind: str
    canary: Share
    old: Share


def common_seconds(canary: Side, old: Side, until: int) -> range:
    """Returns those up to `until` since both have had a request. Only these are judged."""
    if not (canary.traffic and old.traffic):
        return range(0)
    return range(max(_first_second(canary.traffic), _first_second(old.traffic)), until + 1)


def worse(canary: Side, old: Side, until: int) -> Difference | None:
    """The old pods' counts should reach SECONDS_AROUND further than `until`."""
    shared, seconds = {"/", *(canary.routes & old.routes)}, common_seconds(canary, old, until)
    threshold = len(_KINDS) * len(shared) / _CHANCE_OF_A_FALSE_ALARM
    of_old = _by_shared_route(old.traffic, shared)
    for route, canary_manifests in sorted(_by_shared_route(canary.traffic, shared).items()):
        for kind, share_of in _KINDS.items():
            ours = {
                second: share_of(counts) for second, counts in canary_manifests.items() if second in seconds
            }
            theirs = {second: share_of(counts) for second, counts in of_old[route].items()}
            if shares := _shares_if_worse(ours, theirs, seconds, threshold):
                members = [each for each in canary.traffic if _shared_route(each, shared) == route]
                worst = max(members, key=lambda each: share_of(total(canary.traffic[each].values())).errors)
                return Difference(worst, route, kind, *shares)
    return None


def _shares_if_worse(
    canary: dict[int, Share], old: dict[int, Share], seconds: range, threshold: float
) -> tuple[Share, Share] | None:
    if not any(share.errors for share in canary.values()):
        return None
    # The errors of an outage that all pods have would drown a fault that only the canary has.
    outage = _seconds_of_an_outage(old)
    canary = {second: share for second, share in canary.items() if second not in outage}
    ours = _sum(canary.values())
    theirs = _sum(share for second, share in old.items() if second in seconds and second not in outage)
    if ours.errors * theirs.requests <= theirs.errors * ours.requests:
        return None
    is_worse = likelihood_ratio(ours, theirs) >= threshold and ours.errors >= _LEAST_EXCESS * _expected(
        canary, old
    )
    return (ours, theirs) if is_worse else None


def _seconds_of_an_outage(old: dict[int, Share]) -> set[int]:
    found: set[int] = set()
    for second in (second for second, share in old.items() if share.errors):
        nearby = _within(old, range(second, second + SECONDS_AROUND + 1))
        if nearby.errors >= max(_ERRORS_OF_AN_OUTAGE, _SHARE_OF_AN_OUTAGE * nearby.requests):
            found.update(range(second - 1, second + SECONDS_AROUND + 2))
    return found


def _expected(canary: dict[int, Share], old: dict[int, Share]) -> float:
    """Returns the canary's errors if it had done as the old pods did just before or after each request.

    The totals can mislead: a canary gets its traffic gradually, so late errors hit more of its requests.
    """
    overall, expected = _sum(old.values()), 0.0
    for second, share in canary.items():
        before, after = range(second - SECONDS_AROUND, second + 1), range(second, second + SECONDS_AROUND + 1)
        known = [each for each in (_within(old, before), _within(old, after)) if each.requests] or [overall]
        expected += share.requests * max(each.errors / each.requests for each in known)
    return expected


def _within(shares: dict[int, Share], seconds: range) -> Share:
    return _sum(shares[each] for each in seconds if each in shares)


def _sum(shares: Iterable[Share]) -> Share:
    errors = requests = 0
    for share in shares:
        errors, requests = errors + share.errors, requests + share.requests
    return Share(errors, requests)


def _first_second(traffic: Traffic) -> int:
    return min(min(by_second) for by_second in traffic.values())


def _by_shared_route(traffic: Traffic, shared: Set[str]) -> Traffic:
    """A route that one revision lacks is compared as part of the route that has its paths there."""
    merged: Traffic = defaultdict(dict)
    for route, by_second in traffic.items():
        into = merged[_shared_route(route, shared)]
        for second, counts in by_second.items():
            into[second] = total([into[second], counts]) if second in into else counts
    return merged


def _shared_route(route: str, shared: Set[str]) -> str:
    if route in shared:
        return route
    return max((each for each in shared if covers(each, route)), key=len, default="/")
