"""The folder that keeps tools and images between runs."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from . import locks, network

# Read once, since a test may change HOME.
_FOLDER = Path(
    os.environ.get("NGINX_INSTALLER_TEST_CACHE") or Path.home() / ".cache/nginx-installer"
).resolve()


def folder(name: str = "") -> Path:
    path = _FOLDER / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def entry(name: str, inputs: object, fill: Callable[[Path], object]) -> Path:
    """A folder that `fill` makes once for these inputs, however many workers ask at the same time."""
    path = folder() / f"{name}-{digest(inputs)}"
    complete = path / ".complete"
    if not complete.exists():
        with locks.hold(folder("locks") / name), network.outside():
            if not complete.exists():
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir()
                fill(path)
                complete.touch()
    return path
