"""A cluster with a node. The operator is a pod, built from the Dockerfile and deployed by the manifest."""

from collections.abc import Iterator

import pytest

from tests.harness.cluster import Cluster
from tests.harness.fixtures import LEFT_OUT, deployed_cluster
from tests.harness.slot import NoNode, node_variant


@pytest.fixture(scope="package")
def cluster(pytestconfig: pytest.Config) -> Iterator[Cluster]:
    try:
        variant = node_variant()
    except NoNode as reason:
        pytest.skip(f"{LEFT_OUT}{reason}")
    with deployed_cluster(pytestconfig, variant) as running, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", running.node_ip, prepend=",")
        yield running


@pytest.fixture(autouse=True)
def _take_turns(cluster_turn: None) -> None:
    pass
