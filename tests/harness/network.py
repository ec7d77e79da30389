"""Free ports, and moving in and out of a cluster's network namespace."""

import ctypes
import fcntl
import functools
import itertools
import os
import random
import socket
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

CLONE_NEWNET = 0x40000000
_left_behind: list[Path] = []

# Below the ephemeral range, so that no client takes a port while its server restarts.
_PORTS = range(20000, 30000)
_shuffled_ports = itertools.cycle(random.SystemRandom().sample(_PORTS, len(_PORTS)))


@functools.cache
def _claims() -> int:
    """A file shared by all of this user's test processes, in which byte N stands for port N."""
    path = Path(tempfile.gettempdir(), f"nginx-installer-ports-{os.getuid()}")
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def free_port() -> int:
    """A free loopback port. It is bound only later, so this process claims it until it ends."""
    claims = _claims()
    while True:
        port = next(_shuffled_ports)
        with socket.socket() as probe, suppress(OSError):
            fcntl.lockf(claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            return port


def is_own(address: str) -> bool:
    """Whether this machine has the address. Nothing is sent."""
    with socket.socket() as probe, suppress(OSError):
        probe.bind((address, 0))
        return True
    return False


def _setns(descriptor: int) -> None:
    # os.setns needs Python 3.12.
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextmanager
def inside(namespace: Path | None) -> Iterator[None]:
    """Move this thread, and the threads and processes that it starts, into `namespace`."""
    if namespace is None:
        yield
        return
    with Path("/proc/thread-self/ns/net").open() as previous, namespace.open() as target:
        _setns(target.fileno())
        _left_behind.append(Path(f"/proc/self/fd/{previous.fileno()}"))
        try:
            yield
        finally:
            _left_behind.pop()
            _setns(previous.fileno())


def outside() -> AbstractContextManager[None]:
    """Step back into the machine's own network, for a download: a local cluster has no route out."""
    return inside(_left_behind[0] if _left_behind else None)
