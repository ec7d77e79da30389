"""Keeping container tools from writing to the machine. Only for use in a private mount namespace.

`python -m tests.harness.mounts PREFIX COMMAND...` runs a command from a Debian prefix that way.
"""

import os
import sys
from pathlib import Path

from .shell import run


def scratch(path: str | Path) -> None:
    Path(path).mkdir(parents=True, exist_ok=True)
    run("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", path)


def shield_machine() -> None:
    """Send writes to the paths that these tools have compiled in to memory."""
    scratch("/run")
    scratch("/var/log")
    # Overlays, since these must stay readable: the checkout may be under /var/lib.
    for path in ("/etc", "/var/lib"):
        upper, work = Path(f"/run/shield{path}/upper"), Path(f"/run/shield{path}/work")
        upper.mkdir(parents=True)
        work.mkdir()
        run(
            "mount",
            "-t",
            "overlay",
            "-o",
            f"lowerdir={path},upperdir={upper},workdir={work}",
            "overlay",
            path,
        )


def lend_libraries(prefix: Path) -> None:
    """Show a prefix's libraries in the usual place, for a program that drops LD_LIBRARY_PATH."""
    if folders := list(prefix.glob("root/**/lib/*-linux-gnu")):
        usual = Path("/usr/lib", folders[0].name)
        layers = ":".join(map(str, [usual, *folders]))
        run("mount", "-t", "overlay", "-o", f"lowerdir={layers}", "overlay", usual)


if __name__ == "__main__":
    shield_machine()
    lend_libraries(Path(sys.argv[1]))
    os.execv(Path(sys.argv[1], "bin", sys.argv[2]), sys.argv[2:])
