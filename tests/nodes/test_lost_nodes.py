"""A lost node holds up no change and undoes none.

These kubelets refresh a mounted Secret by themselves once a minute, so waits for one are shorter.
"""

import pytest
import requests

from tests.harness.wait import until
from tests.load import visitors
from tests.nodes.placement import is_ready, node_of, pod_on_a_worker
from tests.sites import (
    EXPOSED,
    address,
    canary_pods,
    degraded,
    events,
    expose,
    history,
    lives,
    not_ready,
    page,
    pods,
    ready,
    secret,
    serves,
    serving,
    site,
    trial_pods,
    uid,
)

GUARDED = [{"path": "/", "basicAuth": {"secretName": "staff"}}]
BEFORE_A_KUBELET_LOOKS = 30


def answer(address, password):
    try:
        response = requests.get(f"http://{address}/", auth=("ann", password), timeout=2)
    except requests.RequestException as error:
        raise AssertionError(error) from None
    return response.text if response.ok else response.status_code


def preferring(node):
    terms = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    preferred = [{"weight": 100, "preference": terms}]
    return {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}}


@pytest.mark.parametrize("in_place", [False, True])
def test_a_revoked_password_stays_revoked_and_the_pod_that_returns_catches_up(cluster, ns, pod_ip, in_place):
    def reachable():
        return [pod_ip(pod) for pod in pods(ns) if node_of(pod) != lost]

    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    spec = {"replicas": 3, "routes": GUARDED, "rollout": {"inPlace": in_place}}
    expose(ns, **spec, content=page("one"))
    before, lost, text = lives(ns), node_of(pod_on_a_worker(ns)), "two" if in_place else "one"
    with cluster.cut_off(lost):
        # Kubernetes has not noticed yet.
        ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
        ns.apply(site(service=EXPOSED, **spec, content=page(text)))
        until(lambda: {answer(each, "new") for each in reachable()} == {text}, BEFORE_A_KUBELET_LOOKS)
        degraded(ns, "NodeLost", f"Node {lost} is lost")
        status = ready(ns)["status"]
        # With nothing pending, nothing can be given up later.
        assert (status["revision"]["serving"], "trials" in status["rollout"]) == (
            status["revision"]["desired"],
            False,
        )
        assert ({answer(each, "old") for each in reachable()}, lives(ns)) == ({401}, before)

    until(lambda: sum(map(is_ready, pods(ns))) == 3)
    until(
        lambda: {answer(pod_ip(pod), "new") for pod in pods(ns) if is_ready(pod)} == {text},
        BEFORE_A_KUBELET_LOOKS,
    )


def test_a_surge_pod_on_a_lost_node_is_replaced_and_not_blamed(cluster, ns):
    lost = cluster.nodes[1]
    first = serving(expose(ns, content=page("one"), pod=preferring(lost)))
    with cluster.cut_off(lost):
        ns.apply(site(service=EXPOSED, content=page("two"), pod=preferring(lost)))
        until(lambda: [pod["spec"].get("nodeName") for pod in pods(ns)] == [lost, lost])
        assert serving(ready(ns)) != first
        serves(ns, "two")
        assert f"node {lost} is lost" in events(ns, "PodReplaced")[0]
        assert [each["state"] for each in history(ns).values()] == ["Serving", "Superseded"]


def test_a_trial_pod_on_a_lost_node_holds_up_neither_checks_nor_promotion(cluster, ns, ngi):
    lost, rollout = cluster.nodes[2], {"checks": [{"path": "/"}], "promotion": "Manual"}
    expose(ns, content=page("one"), rollout=rollout, pod=preferring(cluster.nodes[0]))
    until(lambda: not trial_pods(ns))
    ns.apply(site(service=EXPOSED, content=page("two"), rollout=rollout, pod=preferring(lost)))
    not_ready(ns, "AwaitingPromotion")
    (pod,) = trial_pods(ns)
    assert node_of(pod) == lost
    with cluster.cut_off(lost):
        degraded(ns, "NodeLost", f"Node {lost} is lost, with pod {pod['metadata']['name']}")
        until(lambda: [each for each in trial_pods(ns) if uid(each) != uid(pod)])
        not_ready(ns, "AwaitingPromotion")
        assert ngi("promote", "shop").exit_code == 0
        ready(ns)
        serves(ns, "two")


def test_a_canary_on_a_lost_node_is_replaced_and_the_next_one_is_judged(cluster, ns):
    lost, spec = cluster.nodes[1], {"rollout": {"canary": {"duration": "10m"}}, "content": page("one")}
    expose(ns, **spec, pod=preferring(cluster.nodes[0]))
    broken = [{"path": "/api", "respond": {"code": 500}}]
    ns.apply(site(service=EXPOSED, **spec, pod=preferring(lost), routes=broken))
    not_ready(ns, "Progressing", "shares the traffic")
    (pod,) = canary_pods(ns)
    assert node_of(pod) == lost
    with cluster.cut_off(lost):
        until(lambda: [each for each in canary_pods(ns) if uid(each) != uid(pod)])
        with visitors(address(ns) + "/api"):
            not_ready(ns, "CanaryFailed", "On route /api")
        # The lost pod is still there, and keeps nothing else.
        until(lambda: not canary_pods(ns) and len(ns.list("Deployment")) == 1)
        serves(ns, "one")
