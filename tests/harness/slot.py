"""A place for one cluster at a time, which any process that knows the place can use or end."""

import os
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import ROOT, cache, debian, kind, locks, node
from .cluster import Cluster
from .shell import run, spawn, tail
from .wait import until


class NoNode(Exception):
    """This machine can't run a cluster with a node."""


def node_variant() -> str:
    if kind.docker_runs():
        return "kind"
    if os.geteuid() != 0:
        raise NoNode("a cluster with a node needs Docker or root, and this user has neither")
    # In CI a broken machine must not pass for a green run, so the boot goes ahead and fails.
    if os.environ.get("CI") != "true":
        if not debian.can_fetch():
            raise NoNode("without Docker, a cluster with a node needs Debian's packages")
        if (probe := run(*node.UNSHARE, "true", check=False)).returncode:
            raise NoNode(f"Docker doesn't run, and root may not make namespaces: {probe.stderr.strip()}")
    return "local"


class Slot:
    def __init__(self, folder: Path, owner: int = 0, settings: Mapping[str, str] | None = None) -> None:
        """With an `owner`, the cluster ends when that process does.

        `settings` are environment variables for the programs that the keeper starts.
        Pods and kind's node don't get them.
        """
        self.folder, self.owner = folder, owner
        self.settings = settings or {}
        self.link = folder / "cluster"

    @classmethod
    def kept(cls) -> "Slot":
        """The slot of `python -m tests.harness up`."""
        return cls(cache.folder("kept"))

    def current(self) -> Cluster | None:
        if locks.is_held(self.link / "keeper.lock") and (self.link / "cluster.json").exists():
            return Cluster(self.link.resolve())
        return None

    def start(self, variant: str, node_count: int = 1) -> Cluster:
        """The variant "api" has no node, whatever the count."""
        self.stop()
        # Not in the cache: the path of a socket in it must be short.
        home = Path(tempfile.gettempdir(), f"nginx-installer-{secrets.token_hex(4)}")
        home.mkdir(0o700)
        self.link.symlink_to(home)
        log = self.folder / "keeper.log"
        log.write_text("")
        arguments = (variant, str(node_count), home, str(self.owner))
        command = (sys.executable, "-m", "tests.harness.keeper", *arguments)
        # Its own session keeps Ctrl-C from hitting the parts of the cluster in no particular order.
        keeper = spawn(log, *command, cwd=ROOT, env={**os.environ, **self.settings}, start_new_session=True)
        try:
            until(lambda: keeper.poll() is not None or self.current(), timeout=1800)
        except BaseException:
            keeper.terminate()
            keeper.wait()
            shutil.rmtree(home, ignore_errors=True)
            raise
        if cluster := self.current():
            return cluster
        shutil.rmtree(home, ignore_errors=True)
        raise RuntimeError(f"the cluster did not start:\n{tail(log.read_text(), 80)}")

    def stop(self) -> None:
        if cluster := self.current():
            os.kill(cluster.facts["keeper"], signal.SIGTERM)
            until(lambda: not cluster.folder.exists())
        self.link.unlink(missing_ok=True)

    @contextmanager
    def use(self, variant: str, node_count: int = 1) -> Iterator[Cluster]:
        """Share a cluster of this variant and size. Any other goes once its users have left."""
        with ExitStack() as stack:
            with locks.hold(self.folder / "start.lock"):
                cluster = self.current()
                if cluster is None or not cluster.matches(variant, node_count):
                    with locks.hold(self.folder / "users.lock"):
                        cluster = self.start(variant, node_count)
                stack.enter_context(locks.hold(self.folder / "users.lock", shared=True))
            yield cluster
