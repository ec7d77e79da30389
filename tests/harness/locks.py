"""File locks: they work across pytest workers, and the kernel frees them when a holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def hold(path: Path, *, shared: bool = False) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def is_held(path: Path) -> bool:
    """Whether someone holds `path` exclusively."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def turn(folder: Path, *, exclusive: bool) -> Iterator[None]:
    """Share `folder`'s cluster, or have it alone."""
    with ExitStack() as stack:
        # Whoever waits also blocks the gate. Without that, overlapping sharers would starve them.
        with hold(folder / "gate.lock"):
            stack.enter_context(hold(folder / "turn.lock", shared=not exclusive))
        yield
