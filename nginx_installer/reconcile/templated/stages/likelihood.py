"""How much likelier the errors of a canary and of the old pods are if the canary is worse than if not.

Only how the errors are divided between the two counts, as in Fisher's exact test. So the usual rate of errors
need not be known. "Worse" is 2, 5 or 20 times the odds of an error, and the three ratios are averaged.
"""

import math
from typing import NamedTuple

_ODDS_RATIOS = (2, 5, 20)
# With more, the exact ratio takes long to work out, and a lower bound does as well.
_MOST_ERRORS_FOR_THE_EXACT_RATIO = 100
# A ratio can be too large for a float, and no threshold comes near this.
_LARGEST_LOGARITHM = 100


class Share(NamedTuple):
    errors: int
    requests: int


def likelihood_ratio(canary: Share, old: Share) -> float:
    if canary.errors + old.errors <= _MOST_ERRORS_FOR_THE_EXACT_RATIO:
        ratios = _exact(canary, old)
    else:
        ratios = [_lower_bound(canary, old, odds) for odds in _ODDS_RATIOS]
    return sum(ratios) / len(ratios)


def _exact(canary: Share, old: Share) -> list[float]:
    """For each odds ratio, the noncentral hypergeometric probability of the errors over the central one."""
    errors = canary.errors + old.errors
    ways = [
        math.comb(canary.requests, each) * math.comb(old.requests, errors - each)
        for each in range(errors + 1)
    ]
    return [
        odds**canary.errors * sum(ways) / sum(count * odds**each for each, count in enumerate(ways))
        for odds in _ODDS_RATIOS
    ]


def _lower_bound(canary: Share, old: Share, odds: int) -> float:
    """As if each error fell on the canary by a toss of its own, with the canary's share of the requests."""
    on_the_canary, errors = canary.requests / (canary.requests + old.requests), canary.errors + old.errors
    logarithm = canary.errors * math.log(odds) - errors * math.log1p(on_the_canary * (odds - 1))
    return math.exp(min(logarithm, _LARGEST_LOGARITHM))
