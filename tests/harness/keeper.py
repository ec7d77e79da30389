"""The process that owns a cluster: `python -m tests.harness.keeper VARIANT NODE_COUNT FOLDER OWNER_PID`.

It removes the cluster on SIGTERM, or once the owner is gone, so even a killed pytest leaves nothing.
"""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import control_plane, kind, locks, node, node_layout, tools
from .node_layout import NODE_IP


def _start(
    variant: str, node_count: int, folder: Path, stack: ExitStack
) -> tuple[dict[str, Any], Callable[[], None]]:
    """Return what clients need to know, and a chore to repeat."""
    if variant == "api":
        version = tools.api_tier_kubernetes()
        plane = stack.enter_context(control_plane.running(folder, version))
        return {"host_ip": control_plane.LOOPBACK, "kubernetes": version}, plane.follow_outage_request
    if variant == "local":
        pid = stack.enter_context(node.running(folder, node_count))
        names = [each.name for each in node_layout.nodes(folder, node_count)]
        facts = {"nodes": names, "node_ip": NODE_IP, "host_ip": NODE_IP, "netns": f"/proc/{pid}/ns/net"}
        return facts, lambda: None
    return stack.enter_context(kind.running(folder, node_count)), lambda: None


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def main(variant: str, node_count: int, folder: Path, owner: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        stack.enter_context(locks.hold(folder / "keeper.lock"))
        stack.callback(shutil.rmtree, folder)
        try:
            facts, chore = _start(variant, node_count, folder, stack)
            (folder / "starting.json").write_text(
                json.dumps({"variant": variant, "keeper": os.getpid(), **facts})
            )
            (folder / "starting.json").rename(folder / "cluster.json")
            while not owner or _exists(owner):
                chore()
                time.sleep(0.1)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Nothing may cut the clean-up short.


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
