"""Status says why a site is not Ready, and recovers when the cause goes."""

import pytest

from tests.harness.wait import until
from tests.sites import conditions, events, install, not_ready, ready, site


def test_an_image_that_is_missing_and_then_arrives(ns):
    image = f"localhost/{ns.name}:1"
    ns.apply(site(image=image, imagePullPolicy="Never"))
    assert "Stalled" in conditions(not_ready(ns, "ImagePullFailed", image))
    assert until(lambda: events(ns, "ImagePullFailed"))
    ns.cluster.load_variant(image)
    ready(ns)


def test_a_pull_that_fails_and_a_spec_that_is_fixed(ns):
    ns.apply(site(image="localhost:1/absent:1"))
    not_ready(ns, "ImagePullFailed", "connection refused")
    install(ns, "neighbour")
    install(ns)


def test_a_quota_on_pods(ns):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}}
    ns.apply({**quota, "spec": {"hard": {"pods": "1"}}})
    until(lambda: ns.get("ResourceQuota", "tight")["status"].get("used"))
    ns.apply(site(replicas=2))
    not_ready(ns, "QuotaExceeded", "exceeded quota: tight")
    ns.delete("ResourceQuota", "tight")
    ready(ns)


@pytest.mark.exclusive
def test_a_cluster_with_no_free_worker(ns):
    taint = "node-role.kubernetes.io/control-plane"
    ns.kubectl("taint", "nodes", "--all", f"{taint}:NoSchedule")
    try:
        ns.cluster.restart_operator()
        ns.apply(site())
        not_ready(ns, "WaitingForNode", "untolerated taint")
    finally:
        ns.kubectl("taint", "nodes", "--all", f"{taint}-")
    ready(ns)
