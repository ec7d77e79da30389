"""Hooks and fixtures for every tier. docs/testing.md is the guide."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from click.testing import Result

from tests.commands import cli
from tests.harness import locks, tools, unavailable
from tests.harness.cluster import Cluster
from tests.harness.fixtures import LEFT_OUT, SLOT
from tests.harness.namespace import Namespace
from tests.harness.shell import tail
from tests.harness.slot import Slot

LESS_CPU_FOR_GO = {
    # With Go's default, the API server spends a quarter of its time collecting garbage.
    "GOGC": "400",
    "GOMEMLIMIT": "2GiB",
    # On two busy cores, one thread each saves the control plane about a tenth of its CPU time.
    "GOMAXPROCS": "1",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--walk-steps", type=int, default=40, help="length of the random walk over faults")
    parser.addoption("--walk-seed", type=int, default=1)
    parser.addoption("--decide-steps", type=int, default=4000, help="length of the walk over `decide`")
    parser.addoption("--canary-rollouts", type=int, default=200, help="rollouts in each simulation")
    parser.addoption("--sites", type=int, default=30, help="random sites in the test of who may see what")
    parser.addoption("--kubernetes", metavar="1.MINOR", help=f"for tests/api (default: {tools.KUBERNETES})")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "exclusive: no other test uses the cluster meanwhile")
    config.addinivalue_line("markers", "slow: one of the longest tests of its tier, so it starts first")
    if version := config.getoption("--kubernetes"):
        if not re.fullmatch(r"1\.\d+(\.\d+)?", version):
            raise pytest.UsageError(f"--kubernetes: {version!r} is not a version like {tools.KUBERNETES}")
        os.environ[tools.API_TIER_VARIABLE] = version
    config.pluginmanager.register(unavailable)
    if shared := getattr(config, "workerinput", None):
        slot = Slot(Path(shared["slot"]), shared["owner"], LESS_CPU_FOR_GO)
    else:
        slot = Slot(Path(tempfile.mkdtemp(prefix="nginx-installer-run-")), os.getpid(), LESS_CPU_FOR_GO)
        # Clean-ups run last to first.
        config.add_cleanup(lambda: shutil.rmtree(slot.folder))
        config.add_cleanup(slot.stop)
    config.stash[SLOT] = slot
    # Even a test that forgets to name a cluster can't reach the user's. Docker keeps its own settings.
    settings = tools.private_settings(slot.folder)
    del settings["DOCKER_CONFIG"]
    os.environ.update(settings)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Order each tier so that its workers are idle as little as possible."""
    ordered: list[pytest.Item] = []
    for folder in sorted({item.path.parent for item in items}):
        tier = [item for item in items if item.path.parent == folder]
        # An exclusive test waits for all others to pause, which costs least at the end.
        tier.sort(key=lambda item: bool(item.get_closest_marker("exclusive")))
        slow = [item for item in tier if item.get_closest_marker("slow")]
        tier = [item for item in tier if item not in slow]
        # xdist starts each worker with two tests in a row, so this gives each slow one its own worker.
        for number, item in enumerate(slow):
            tier.insert(2 * number, item)
        ordered += tier
    items[:] = ordered


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Give all xdist workers the same slot, and so the same cluster."""
    slot = node.config.stash[SLOT]
    node.workerinput.update(slot=str(slot.folder), owner=slot.owner)


@pytest.fixture
def cluster_turn(request: pytest.FixtureRequest, cluster: Cluster) -> Iterator[None]:
    with locks.turn(cluster.folder, exclusive=bool(request.node.get_closest_marker("exclusive"))):
        yield


@pytest.fixture
def ns(cluster: Cluster, cluster_turn: None) -> Iterator[Namespace]:
    namespace = Namespace(cluster)
    yield namespace
    namespace.remove()


@pytest.fixture
def ngi(ns: Namespace) -> Callable[..., Result]:
    """Runs a command of ours on the test's namespace."""
    return partial(cli, on=ns)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    fixtures = getattr(item, "funcargs", None) or {}
    if report.failed and report.when != "teardown" and (namespace := fixtures.get("ns")):
        try:
            if process := fixtures.get("stopped_operator"):
                report.sections.append(("operator log", tail(process.log(), 60)))
            elif namespace.cluster.variant != "api":
                lines = namespace.cluster.operator_log().splitlines()
                ours = [line for line in lines if namespace.name in line or "test-" not in line]
                report.sections.append(("operator log", "\n".join(ours[-60:])))
            report.sections.append((f"namespace {namespace.name}", namespace.describe()))
        except Exception as error:  # The test's own failure matters more.
            report.sections.append(("cluster state", f"could not be read: {error!r}"))
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])]
    if left_out := [reason.partition(LEFT_OUT)[2] for reason in reasons if LEFT_OUT in reason]:
        terminalreporter.section("left out", yellow=True)
        terminalreporter.line(f"{len(left_out)} end-to-end tests did not run: {left_out[0]}.")
