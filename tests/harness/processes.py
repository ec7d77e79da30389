"""The long-running programs of a cluster, each with a log of its own."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from .shell import spawn, tail
from .wait import until


class Processes:
    """Programs that run in `folder`, and log there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def launch(self, program: Path, flags: str) -> None:
        self.launch_as(program.name, program, *flags.split())

    def launch_as(self, name: str, *command: str | Path, cwd: Path | None = None) -> None:
        self.processes[name] = spawn(self.folder / f"{name}.log", *command, cwd=cwd or self.folder)

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Like `until`, but give up as soon as a part of the cluster has died."""

        def cluster_start() -> object:
            for name, process in self.processes.items():
                if process.poll() is not None:
                    raise RuntimeError(f"{name} ended:\n{tail((self.folder / f'{name}.log').read_text())}")
            return condition()

        until(cluster_start, timeout=120)

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        process.kill()
        process.wait()
