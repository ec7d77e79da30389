"""Whether the operator still gets work done."""

import time
from collections.abc import Callable

from nginx_installer.kube.kinds import Ref

# Well over the time limit of a request, and over an API server's restart.
PATIENCE_SECONDS = 120


class Progress:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started: dict[Ref, float] = {}
        self._unanswered_since: float | None = None

    def begin(self, key: Ref) -> None:
        self._started[key] = self._clock()

    def end(self, key: Ref, answered: bool) -> None:
        started = self._started.pop(key)
        self._unanswered_since = None if answered else self._unanswered_since or started

    @property
    def is_stuck(self) -> bool:
        """A pass hangs, or none gets an answer from the API server. Having no work is healthy."""
        moments = [*self._started.values(), *filter(None, [self._unanswered_since])]
        return any(self._clock() - moment > PATIENCE_SECONDS for moment in moments)
