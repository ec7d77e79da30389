"""The operator, forked from a process that has already imported it.

Importing takes over a second, which is most of what the operator computes in a typical test.
What a module reads while it is imported, such as a PYTHON* variable, comes from pytest's environment.
"""

import io
import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from nginx_installer.waits import Waits

from . import OPERATOR, network

_SLOW_IMPORT = "nginx_installer.runtime.process"
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "nginx_installer.cli", _SLOW_IMPORT])


class ForkedOperator:
    """`nginx-installer run`, with the part of `subprocess.Popen` that tests use."""

    def __init__(
        self, log: Path, flags: Sequence[str], env: Mapping[str, str], cwd: Path, waits: Waits | None
    ) -> None:
        our_network = Path(f"/proc/{os.getpid()}/task/{threading.get_native_id()}/ns/net")
        self._process = _CONTEXT.Process(
            target=_run, args=(log, flags, env, cwd, waits, our_network), daemon=True
        )
        self._process.start()
        assert self._process.pid
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired(OPERATOR, timeout or 0)
        return self._process.exitcode

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()


def _run(
    log: Path,
    flags: Sequence[str],
    env: Mapping[str, str],
    cwd: Path,
    waits: Waits | None,
    tests_network: Path,
) -> None:
    from nginx_installer.cli import main

    with log.open("ab") as output:
        for stdout_or_stderr in (1, 2):
            os.dup2(output.fileno(), stdout_or_stderr)
    # A test may search the log for a secret, so no stray print may wait in a buffer.
    sys.stdout = io.TextIOWrapper(io.FileIO(1, "w", closefd=False), write_through=True)
    assert _SLOW_IMPORT in sys.modules, "the fork server could not import the operator"
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    # The fork server stays in the first test's network. Moving needs root, so it is done only if needed.
    is_there = tests_network.samefile("/proc/thread-self/ns/net")
    with network.inside(None if is_there else tests_network):
        main(["run", *flags], prog_name="nginx-installer", obj=waits)
