"""Pods that have no node yet, a LimitRange, and a volume that another node has."""

from datetime import UTC, datetime, timedelta

from tests.api.kubelet import begin, deployed, let_pods_wait_in_silence, roll_out, run_until_ready
from tests.harness.wait import until
from tests.sites import conditions, not_ready, page, pods, secret, site, uid

SIZE = {"cpu": "100m", "memory": "64Mi"}
GUARANTEED = {"requests": SIZE, "limits": SIZE}
WITH_HELPERS = {
    "content": {"git": {"url": "https://git.example/a", "pinCommits": False}},
    "routes": [{"path": "/a", "basicAuth": {"secretName": "staff"}}],
    "metrics": {},
    "rollout": {"checks": [{"path": "/"}]},
}


def test_a_pod_that_waits_for_a_node_does_not_stall_the_site(ns, operator):
    roll_out(ns, content=page("one"))
    new = begin(ns, content=page("two"))
    found = conditions(not_ready(ns, "WaitingForNode", "no nodes available"))
    assert (found.keys(), deployed(ns)) == ({"Ready", "Reconciling"}, new)


def test_helper_resources_get_a_site_past_a_limit_range(ns, operator):
    limits = [{"type": "Container", "min": SIZE}]
    ns.apply(
        {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "least"}, "spec": {"limits": limits}}
    )
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}a"}))
    ns.apply(site(**WITH_HELPERS, resources=GUARANTEED))
    not_ready(ns, "Refused", "minimum cpu usage per Container")
    ns.apply(site(**WITH_HELPERS, resources=GUARANTEED, pod={"helperResources": GUARANTEED}))
    run_until_ready(ns)


def test_a_guaranteed_pod_stays_guaranteed(ns, operator):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}a"}))
    roll_out(ns, **WITH_HELPERS, resources={"limits": SIZE})
    assert [pod["status"]["qosClass"] for pod in pods(ns)] == ["Guaranteed"]


def test_a_volume_that_stays_attached_to_another_node_is_named(ns, operator):
    roll_out(ns, content=page("one"))
    let_pods_wait_in_silence(ns)
    begin(ns, content=page("two"))
    (pod,) = until(lambda: [each for each in pods(ns) if each["status"]["phase"] == "Pending"])
    earlier = f"{datetime.now(UTC) - timedelta(minutes=1):%Y-%m-%dT%H:%M:%SZ}"
    event = {
        "metadata": {"name": "multi-attach"},
        "involvedObject": {
            "kind": "Pod",
            "namespace": ns.name,
            "name": pod["metadata"]["name"],
            "uid": uid(pod),
        },
        "source": {"component": "attachdetach-controller"},
        "type": "Warning",
        "reason": "FailedAttachVolume",
        "message": 'Multi-Attach error for volume "files"',
        "firstTimestamp": earlier,
        "lastTimestamp": earlier,
    }
    ns.create({"apiVersion": "v1", "kind": "Event", **event})
    not_ready(ns, "PodNotReady", "Multi-Attach error")
