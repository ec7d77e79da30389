"""Waiting for a condition instead of a number of seconds."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(condition: Callable[[], T | None], timeout: float = 150) -> T:
    """Poll until `condition` returns something true without an AssertionError, and return that."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        cause = None
        try:
            if value := condition():
                return value
            last = f"it last returned {value!r}"
        except AssertionError as error:
            cause, last = error, str(error)
        if time.monotonic() > deadline:
            name = getattr(condition, "__name__", "the condition")
            raise AssertionError(f"waited {timeout:g} s for {name}: {last}") from cause
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
