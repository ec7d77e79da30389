"""Whether the operator still gets work done."""

import contextlib
import time
from collections.abc import Callable, Iterator

# Well over the time limit of a request, and over an API server's restart.
PATIENCE_SECONDS = 120


class Progress:
    def __init__(
        self, unanswered_since: Callable[[], float | None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._unanswered_since = unanswered_since
        self._clock = clock
        self._started: dict[object, float] = {}

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        self._started[token := object()] = self._clock()
        try:
            yield
        finally:
            del self._started[token]

    @property
    def is_stuck(self) -> bool:
        """Some work hangs, or the API server does not answer. Having no work is healthy."""
        moments = [*self._started.values(), *filter(None, [self._unanswered_since()])]
        return any(self._clock() - moment > PATIENCE_SECONDS for moment in moments)
