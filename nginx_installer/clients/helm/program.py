"""Runs the helm program: in an empty folder, with none of our environment, and within limits."""

import asyncio
import contextlib
import ctypes
import os
import re
import resource
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

from nginx_installer.spec.causes import NotReady, Reason

MAX_MEMORY = 768 * 2**20
_MAX_RUNNING = 24
_MAX_STARTING = 3
# Helm computes for a moment and then waits on the network. A run that waits must not hold up others.
_START_SECONDS = 1.5
_PASSED_ON = re.compile(r"PATH|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)")
_PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
_PR_SET_PDEATHSIG = 1


class HelmError(Exception):
    """Helm's own words."""


class OutOfMemory(NotReady):
    def __init__(self) -> None:
        super().__init__(Reason.CHART_TOO_LARGE, f"Helm ran out of its {MAX_MEMORY >> 20} MiB of memory")


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    """A private folder. Credentials and values reach Helm as files in it, never as arguments."""
    with tempfile.TemporaryDirectory(prefix="nginx-installer-helm-") as folder:
        yield Path(folder)


class Program:
    def __init__(self, may_start: Callable[[], bool] = lambda: True) -> None:
        self._may_start = may_start
        # The cluster's API schemas, which are the same for every identity.
        self._discovery = tempfile.TemporaryDirectory(prefix="nginx-installer-discovery-")
        self._running = asyncio.Semaphore(_MAX_RUNNING)
        self._starting = asyncio.Semaphore(_MAX_STARTING)

    async def run(self, folder: Path, *arguments: str, seconds: float, memory: int = MAX_MEMORY) -> str:
        program = shutil.which("helm")
        if program is None:
            advice = "Install Helm 4, or run the operator's image, which has it."
            raise NotReady(Reason.HELM_MISSING, f"There is no helm program on the operator's PATH. {advice}")
        async with self._turn():
            if not self._may_start():
                raise HelmError("this operator does not hold the Lease")
            process = await asyncio.create_subprocess_exec(
                program,
                *arguments,
                cwd=folder,
                env=_environment(folder, self._discovery.name, memory),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                preexec_fn=lambda: _confine(memory),
            )
            try:
                output, errors = await asyncio.wait_for(process.communicate(), seconds)
            except TimeoutError:
                raise HelmError("no result within spec.helm.timeout") from None
            finally:
                if process.returncode is None:
                    process.kill()
                    await process.wait()
        if process.returncode:
            raise _error(errors.decode(errors="replace"), output.decode(errors="replace"))
        return output.decode(errors="replace")

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._running, contextlib.AsyncExitStack() as stack:
            starting = stack.enter_context(contextlib.ExitStack())
            await self._starting.acquire()
            starting.callback(self._starting.release)
            stack.callback(asyncio.get_running_loop().call_later(_START_SECONDS, starting.close).cancel)
            yield


def _environment(folder: Path, discovery: str, memory: int) -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)},
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "KUBECACHEDIR": discovery,
        "HELM_REPOSITORY_CONFIG": str(folder / "repositories.yaml"),
        "HELM_REGISTRY_CONFIG": str(folder / "registries.json"),
        # Fewer threads, as each one's stack counts against the memory limit.
        "GOMAXPROCS": "2",
        # A run is short, so it collects garbage late, unless memory gets tight.
        "GOGC": "400",
        "GOMEMLIMIT": str(memory // 2),
    }


def _confine(memory: int) -> None:
    if _PRCTL:
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        # A Helm that outlived a killed operator would race with its successor.
        _PRCTL(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _error(errors: str, output: str) -> Exception:
    if re.search(r"^fatal error: .*(out of memory|cannot allocate memory)", errors, re.MULTILINE):
        return OutOfMemory()
    if errors.startswith("Error: unknown flag"):
        return NotReady(Reason.HELM_MISSING, "The helm program on the operator's PATH is not Helm 4")
    # `helm repo update` prints the cause among its progress.
    cause = re.search(r"Unable to get an update.*\n\t(.*)", output)
    _, _, words = ("\n" + errors).partition("\nError: ")
    return HelmError(" ".join((cause[1] if cause else words or errors or "helm was killed").split()))
