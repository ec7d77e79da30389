"""Keeping container tools from writing to the machine. Only for use in a private mount namespace.

`python -m tests.harness.mounts PREFIX COMMAND...` runs a command from a Debian prefix that way.
"""

import os
import sys
from pathlib import Path

from .shell import run


def scratch(path: str | Path) -> None:
    Path(path).mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "tmpfs", path)


def shield_machine() -> None:
    """Send writes to the paths that these tools have compiled in to memory."""
    scratch("/run")
    scratch("/var/log")
    # An overlay, since the checkout or the cache may be under /var/lib.
    for part in ("upper", "work"):
        Path("/run/lib", part).mkdir(parents=True)
    layers = "lowerdir=/var/lib,upperdir=/run/lib/upper,workdir=/run/lib/work"
    run("mount", "-t", "overlay", "-o", layers, "overlay", "/var/lib")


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
