"""The CPU time and memory of a local cluster's pods, from /proc. Each figure is for one pod of these UIDs."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bench.subject import cpu_seconds
from tests.harness.namespace import Namespace

IDLE_SECONDS, SETTLING_SECONDS = 30, 5


def idle_millicores(uids: list[str]) -> float:
    # Scripts that are still finishing their last work would be gone before the second reading.
    starting = set(_processes_of(uids))
    time.sleep(SETTLING_SECONDS)
    processes = starting & set(_processes_of(uids))
    before = sum(map(cpu_seconds, processes))
    time.sleep(IDLE_SECONDS)
    return (sum(map(cpu_seconds, processes)) - before) * 1000 / IDLE_SECONDS / len(uids)


def mebibytes(ns: Namespace, uids: list[str]) -> float:
    """Its processes' share of pages, and the files in our own volumes, which are in memory or its cache."""
    kib = 0.0
    for process in _processes_of(uids):
        with suppress(OSError):
            kib += sum(map(int, re.findall(r"\nPss:\s+(\d+)", (process / "smaps_rollup").read_text())))
    volumes = Path(ns.cluster.facts["netns"]).parents[1] / "root/var/lib/kubelet/pods"
    for folder in (
        f"{each}/volumes/*/{name}" for each in uids for name in ("nginx-installer-*", "nginx-tls")
    ):
        for file in volumes.glob(f"{folder}/**/*"):
            with suppress(OSError):
                kib += file.lstat().st_blocks / 2
    return kib / 1024 / len(uids)


def _processes_of(uids: list[str]) -> Iterator[Path]:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            mounts = (process / "mountinfo").read_text()
            if " /dev/termination-log " in mounts and any(each in mounts for each in uids):
                yield process
