"""Tells whether a canary's share of errors is worse than that of the old pods, beyond chance.

If both are equally good, each error falls on the canary with the probability that a request does. A
sequential probability ratio test weighs that against the canary having 2, 5 or 20 times the errors of the
others, and takes the mean of the three ratios. By Ville's inequality, such a mean reaches 100 in under 1% of
equally good rollouts, however often it is looked at. Each route has a test for 5xx and one for 404, so the
threshold is multiplied by the number of tests (Bonferroni's correction).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from nginx_installer.reconcile.request_counts import Counts, Traffic, total
from nginx_installer.spec.model import covers

_TIMES_AS_MANY = (2, 5, 20)
_CHANCE_OF_A_FALSE_ALARM = 0.01
# A backend fails for each pod at a slightly different moment, and the nodes' clocks differ.
SECONDS_AROUND = 2
_LEAST_EXCESS = 1.5


class Share(NamedTuple):
    errors: int
    requests: int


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


def worse(canary: Side, old: Side, until: int) -> Difference | None:
    """Judges the seconds up to `until`. The old pods' counts should reach SECONDS_AROUND further."""
    if not (canary.traffic and old.traffic):
        return None
    shared = {"/", *(canary.routes & old.routes)}
    seconds = range(max(_first_second(canary.traffic), _first_second(old.traffic)), until + 1)
    threshold = len(_KINDS) * len(shared) / _CHANCE_OF_A_FALSE_ALARM
    of_old = _by_shared_route(old.traffic, shared)
    for route, of_canary in sorted(_by_shared_route(canary.traffic, shared).items()):
        for kind, share_of in _KINDS.items():
            ours = {second: share_of(counts) for second, counts in of_canary.items() if second in seconds}
            theirs = {second: share_of(counts) for second, counts in of_old[route].items()}
            in_all = _sum(ours.values()), _sum(share for second, share in theirs.items() if second in seconds)
            if _exceeds(threshold, *in_all) and not _is_a_common_outage(ours, theirs):
                members = [each for each in canary.traffic if _shared_route(each, shared) == route]
                worst = max(members, key=lambda each: share_of(total(canary.traffic[each].values())).errors)
                return Difference(worst, route, kind, *in_all)
    return None


def _exceeds(threshold: float, canary: Share, old: Share) -> bool:
    if not canary.errors:
        return False
    on_the_canary, errors = canary.requests / (canary.requests + old.requests), canary.errors + old.errors
    logarithms = [
        canary.errors * math.log(times) - errors * math.log1p(on_the_canary * (times - 1))
        for times in _TIMES_AS_MANY
    ]
    # A ratio can be too large for a float, and far less is enough.
    most = math.log(threshold * len(logarithms)) + 1
    return sum(math.exp(min(each, most)) for each in logarithms) / len(logarithms) >= threshold


def _is_a_common_outage(canary: dict[int, Share], old: dict[int, Share]) -> bool:
    """Whether the old pods did about as badly at the times when the canary had its requests.

    The totals hide that: a canary gets its traffic gradually, so a late outage hits more of its requests.
    """
    overall, expected = _sum(old.values()), 0.0
    for second, share in canary.items():
        before, after = range(second - SECONDS_AROUND, second + 1), range(second, second + SECONDS_AROUND + 1)
        nearby = [_sum(old[each] for each in seconds if each in old) for seconds in (before, after)]
        known = [each for each in nearby if each.requests] or [overall]
        expected += share.requests * max(each.errors / each.requests for each in known)
    return _sum(canary.values()).errors < _LEAST_EXCESS * expected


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
