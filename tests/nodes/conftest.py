"""A cluster with three nodes, which tests drain and cut off. The operator is a pod, as in tests/e2e."""

from collections.abc import Callable, Iterator

import pytest

from tests.e2e.conftest import git_image, old_nginx  # noqa: F401
from tests.harness import locks, several_nodes
from tests.harness.api import Object
from tests.harness.cluster import Cluster
from tests.harness.fixtures import LEFT_OUT, deployed_cluster
from tests.harness.node_layout import POD_RANGE
from tests.harness.slot import NoNode, node_variant


@pytest.fixture(scope="package")
def cluster(pytestconfig: pytest.Config) -> Iterator[Cluster]:
    try:
        variant = node_variant()
    except NoNode as reason:
        pytest.skip(f"{LEFT_OUT}{reason}")
    with (
        deployed_cluster(pytestconfig, variant, several_nodes.COUNT) as running,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", f"{running.facts['node_ip']},{POD_RANGE}", prepend=",")
        yield running


@pytest.fixture(autouse=True)
def cluster_turn(cluster: Cluster) -> Iterator[None]:
    """Any test may take a node away, so each has the cluster to itself, even with several workers."""
    with locks.turn(cluster.folder, exclusive=True):
        yield


@pytest.fixture
def pod_ip(cluster: Cluster) -> Callable[[Object], str]:
    """Gives a pod's address, for a test that sends requests straight to it."""
    if cluster.variant == "kind":
        pytest.skip(f"{LEFT_OUT}this machine has no route to kind's pods")
    return lambda pod: pod["status"]["podIP"]
