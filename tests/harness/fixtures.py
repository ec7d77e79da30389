"""What the conftest files of tests/api, tests/e2e and tests/nodes share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import pytest

from . import tools
from .cluster import Cluster
from .slot import Slot

SLOT = pytest.StashKey[Slot]()
LEFT_OUT = "left out: "


@contextmanager
def deployed_cluster(config: pytest.Config, variant: str, node_count: int = 1) -> Iterator[Cluster]:
    """This run's cluster, or the one from `python -m tests.harness up` when asked to attach."""
    kept = Slot.kept().current() if os.environ.get("NGINX_INSTALLER_TEST_ATTACH") == "1" else None
    if kept and kept.variant == variant == "api" and kept.facts["kubernetes"] != tools.api_tier_kubernetes():
        running, wanted = kept.facts["kubernetes"], tools.api_tier_kubernetes()
        pytest.fail(f"the kept cluster is Kubernetes {running}, and this run is for {wanted}", pytrace=False)
    fits = kept and kept.matches(variant, node_count)
    source = nullcontext(kept) if fits else config.stash[SLOT].use(variant, node_count)
    with source as cluster, cluster.entered():
        cluster.deploy()
        yield cluster
