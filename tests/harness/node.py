"""A cluster from real binaries, in its own network, mount and PID namespaces. Needs root.

This is the view from outside those namespaces. node_boot.py runs inside.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from . import ROOT, node_layout, standins, tools
from .node_layout import Node
from .shell import run
from .wait import until

UNSHARE = ("unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")


def fetch() -> None:
    tools.runtime(), tools.node(), standins.pause(), standins.nginx(), tools.control_plane()


@contextmanager
def running(folder: Path, node_count: int) -> Iterator[int]:
    """Boot the cluster, and yield the id of a process in its first node's network namespace."""
    # Downloads come first: there is no route out from inside.
    fetch()
    command = [*UNSHARE, sys.executable, "-m", "tests.harness.node_boot", str(folder), str(node_count), "0"]
    init = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT)
    try:
        until(lambda: init.poll() is not None or (folder / "booted").exists(), timeout=300)
        if init.poll() is not None:
            raise RuntimeError("the node did not boot")
        yield init.pid
    finally:
        init.communicate()  # Closes its stdin, which is the sign to end.
        _remove_cgroups(node_layout.nodes(folder, node_count))


def load(folder: Path, node_count: int, archive: Path) -> None:
    """Give every node an image, even one that is cut off."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda node: import_image(node, archive), node_layout.nodes(folder, node_count)))


def import_image(node: Node, archive: Path) -> None:
    ctr = tools.runtime() / "bin/ctr"
    run(ctr, "--address", node.folder / "containerd.sock", "--namespace=k8s.io", "images", "import", archive)


def _remove_cgroups(nodes: list[Node]) -> None:
    """runc names a cgroup after each container, and no namespace takes those with it."""
    tasks = "containerd/io.containerd.runtime.v2.task/k8s.io/*"
    containers = {path.name for node in nodes for path in node.folder.glob(tasks)}
    for parent, _, _ in os.walk("/sys/fs/cgroup", topdown=False):
        if Path(parent).name in containers:
            Path(parent).rmdir()
