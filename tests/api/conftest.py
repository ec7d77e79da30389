"""A real control plane with no node. The operator is a local process, and no pod ever starts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from tests import charts
from tests.api.scheduled_pods import keep_pods_scheduled
from tests.fault_proxy import FaultProxy
from tests.harness.api import ApiError
from tests.harness.cluster import Cluster
from tests.harness.fixtures import deployed_cluster
from tests.harness.namespace import Namespace
from tests.harness.operator_process import OperatorProcess


@pytest.fixture(scope="package")
def cluster(pytestconfig: pytest.Config) -> Iterator[Cluster]:
    with deployed_cluster(pytestconfig, "api") as running:
        keep_pods_scheduled(running)
        yield running


@pytest.fixture(autouse=True)
def _take_turns(cluster_turn: None) -> None:
    pass


@pytest.fixture
def stopped_operator(ns: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Iterator[OperatorProcess]:
    process = OperatorProcess(ns, tmp_path_factory.mktemp("operator") / "operator.log")
    yield process
    process.kill()
    # Nobody is left to run the finalizers, and a stuck namespace would keep the controllers busy.
    for site in ns.list("NginxInstaller"):
        with suppress(ApiError):
            ns.patch("NginxInstaller", site["metadata"]["name"], {"metadata": {"finalizers": None}})


@pytest.fixture
def operator(stopped_operator: OperatorProcess) -> OperatorProcess:
    stopped_operator.start(forked=True)
    return stopped_operator


@pytest.fixture
def repo() -> Iterator[charts.Repository]:
    with charts.repository() as running:
        yield running


@pytest.fixture
def proxy(ns: Namespace, stopped_operator: OperatorProcess, tmp_path: Path) -> Iterator[FaultProxy]:
    """Start the operator with `env=proxy.env` to put this between it and the API server."""
    with FaultProxy(ns.cluster, tmp_path) as running:
        yield running
        stopped_operator.kill()
