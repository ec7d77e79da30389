"""Real traffic judges a change, and `traffic` shows it."""

import json
import re

from tests.e2e.test_assets import from_a_config_map, quick_loads
from tests.harness.wait import until
from tests.load import no_request_lost, visitors
from tests.sites import (
    EXPOSED,
    KIND,
    address,
    canary_pods,
    events,
    expose,
    get,
    history,
    install,
    lives,
    not_ready,
    page,
    pods,
    ready,
    secret,
    serves,
    serving,
    site,
    uid,
)


def api(code):
    return [{"path": "/api", "respond": {"code": code}}]


def traffic(ngi):
    return json.loads(ngi("traffic", "shop", "-o", "json", "--since", "10m").stdout)["routes"]


def test_a_route_that_fails_is_taken_out_and_an_approval_overrules_that(ns, ngi):
    spec = {"replicas": 2, "rollout": {"canary": {"duration": "10m"}}, "disruptionBudget": {}}
    resource = expose(ns, **spec, content=page("one"), routes=api(200))
    serves(ns, "one")
    first, before, port = serving(resource), lives(ns), resource["status"]["nodePort"]
    with no_request_lost(ns.cluster.node_ip, port, gently=True) as load:
        ns.apply(site(service=EXPOSED, **spec, content=page("two"), routes=api(500)))
        until(lambda: load.bodies["two"])
        until(lambda: "(canary)" in ngi("traffic", "shop").stdout)
        status = not_ready(ns, "Progressing", "shares the traffic until")["status"]
        assert (len(canary_pods(ns)), len(pods(ns)), status["replicas"]) == (1, 3, 2)
        # A node can be drained meanwhile.
        until(lambda: ns.get("PodDisruptionBudget", "shop")["status"]["expectedPods"] == 3)
        until(lambda: ns.get("PodDisruptionBudget", "shop")["status"]["disruptionsAllowed"] == 1)

        with visitors(address(ns) + "/api/items"):
            failed = not_ready(ns, "CanaryFailed", "On route /api it answered")["status"]
        until(lambda: len(ns.list("Pod")) == 2)
    second = failed["revision"]["desired"]
    assert re.search(
        r"(\d+) of \1 requests with 5xx, and the old pods 0 of \d+", history(ns)[second]["canary"]["message"]
    )
    assert (lives(ns), history(ns)[second]["state"], get(ns, "/api").status_code) == (before, "Failed", 200)
    assert [each["metadata"]["name"] for each in ns.list("Deployment")] == ["shop"]
    assert ngi("wait", "shop").exit_code == 1

    assert ngi("promote", "shop").exit_code == 0
    assert serving(ready(ns)) == second
    assert "Canary Failed: On route /api" in ngi("history", "shop").stdout
    assert ngi("rollback", "shop").exit_code == 0
    assert serving(ready(ns)) == first


def test_a_backend_that_is_down_for_both_is_no_failure_with_changes_in_place_and_an_autoscaler(ns, ngi):
    rollout = {"inPlace": True, "canary": {"duration": "15s", "minRequests": 20, "whenUnsure": "Wait"}}
    spec = {"rollout": rollout, "routes": [{"path": "/api", "proxy": {"url": "http://127.0.0.1:9"}}]}
    spec |= {"autoscaling": {"minReplicas": 1, "maxReplicas": 3}, "metrics": {"connections": False}}
    expose(ns, **spec, content=page("one"))
    serves(ns, "one")
    (pod,) = pods(ns)
    with visitors(address(ns) + "/api") as answers:
        ns.apply(site(service=EXPOSED, **spec, content=page("two")))
        (canary,) = until(lambda: canary_pods(ns))
        # As the autoscaler would.
        ns.kubectl("scale", "deployment/shop", "--replicas=2")
        until(lambda: len(pods(ns)) == 3)
        assert uid(canary) in map(uid, canary_pods(ns))
        second = serving(ready(ns))
    assert history(ns)[second]["canary"]["result"] == "Passed" and answers.keys() == {502}
    until(lambda: len(ns.list("Pod")) == 2)
    assert (uid(pod) in map(uid, pods(ns)), get(ns).text) == (True, "two")

    # With no visitors, it waits.
    ns.apply(site(service=EXPOSED, **spec, content=page("three")))
    third = not_ready(ns, "AwaitingPromotion", "Too little traffic for minRequests 20")["status"]["revision"]
    until(lambda: not canary_pods(ns))
    assert ngi("promote", "shop").exit_code == 0
    assert serving(ready(ns)) == third["desired"]
    assert (
        history(ns)[third["desired"]]["canary"]["result"] == "Unsure" and len(events(ns, "CanaryUnsure")) == 1
    )


def test_every_page_finds_its_assets_while_a_canary_serves(ns, request):
    with from_a_config_map(ns, request, rollout={"canary": {"duration": "10s", "minRequests": 5}}) as deploy:
        deploy("v1")
        ready(ns)
        serves(ns, "Shop v1")
        with quick_loads(address(ns)) as loads:
            deploy("v2")
            second = serving(ready(ns, timeout=300))
    assert history(ns)[second]["canary"]["result"] == "Passed" and loads and not any(loads)


def test_under_manual_promotion_it_takes_a_second_approval_and_gets_new_passwords(ns, ngi):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    rollout = {"promotion": "Manual", "canary": {"duration": "10m"}}
    guarded = [{"path": "/", "basicAuth": {"secretName": "staff"}}]
    expose(ns, rollout=rollout, routes=guarded, content=page("one"))
    ns.apply(site(service=EXPOSED, rollout=rollout, routes=guarded + api(500), content=page("two")))
    not_ready(ns, "AwaitingPromotion")
    assert not canary_pods(ns) and ngi("promote", "shop").exit_code == 0
    until(lambda: get(ns, auth=("ann", "old")).text == "two")
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
    # The kubelet would look by itself after a minute.
    until(lambda: get(ns, auth=("ann", "new")).text == "two", timeout=30)

    with visitors(address(ns) + "/api", auth=("ann", "new")):
        not_ready(ns, "CanaryFailed", "On route /api, counted with the rest of /, it answered")
    assert ngi("promote", "shop").exit_code == 0
    ready(ns)
    assert get(ns, "/api", auth=("ann", "new")).status_code == 500


def test_traffic_and_the_pods_metrics_have_each_request(ns, ngi, debian_nginx):
    install(ns, "plain", replicas=0)
    refusal = ngi("traffic", "plain")
    assert refusal.exit_code == 2 and "Set spec.metrics" in refusal.output
    spec = {"replicas": 2, "image": debian_nginx, "metrics": {"connections": False}, "networkPolicy": {}}
    revision = serving(expose(ns, **spec, content=page("one"), routes=api(503)))
    assert ngi("traffic", "shop").stdout.endswith("in 2 pods: no requests\n")
    serves(ns, "one")
    for path in ["/api"] * 7 + ["/nothing"] * 2 + ["/"] * 29:
        get(ns, path)

    def counts():
        return [
            (each["route"], each["requests"], each["serverErrors"], each["notFound"]) for each in traffic(ngi)
        ]

    until(lambda: counts() == [("/api", 7, 7, 0), ("/", 32, 0, 2)])
    title, heads, failing, _ = ngi("traffic", "shop", "--since", "10m").stdout.splitlines()
    assert title.endswith("39 requests, 7 with 5xx")
    assert heads.split() == ["ROUTE", "REVISION", "REQ/S", "5XX", "404", "P50", "P95", "P99"]
    assert re.fullmatch(rf"/api +{revision} +[.\d]+ +100.0% \(7\) +- +<=\d+ms .*", failing)

    def scraped(pod):
        path = f"/api/v1/namespaces/{ns.name}/pods/{pod['metadata']['name']}:9114/proxy/metrics"
        return ns.kubectl("get", "--raw", path).stdout

    series = rf'requests_total{{host="",route="/api",code="503",revision="{revision}"}} (\d+)'
    until(lambda: sum(map(int, re.findall(series, "".join(map(scraped, pods(ns)))))) == 7)
    assert {each["image"] for each in pods(ns)[0]["spec"]["containers"]} == {debian_nginx}

    assert ngi("traffic", "shop").stderr == ""

    # Neither a signal nor the loss of all its other processes ends the counter's container.
    before, name = lives(ns), pods(ns)[0]["metadata"]["name"]
    ns.kubectl("exec", name, "-c", "request-counter", "--", "sh", "-c", "kill 1; kill -9 -1; true")
    for _ in range(20):
        get(ns, "/api")
    until(lambda: counts()[0] == ("/api", 27, 27, 0))
    assert lives(ns) == before


def test_a_restart_fails_it_suspend_keeps_no_failed_one_and_promote_ends_one_early(ns, ngi):
    def start_a_canary(text, code=200):
        ns.apply(site(service=EXPOSED, **spec, content=page(text), routes=api(code)))
        until(lambda: get(ns).text == text)
        revision = ns.get(KIND, "shop")["status"]["revision"]["desired"]
        until(lambda: revision in [each["revision"] for each in traffic(ngi)])
        return revision

    spec = {"rollout": {"canary": {"duration": "10m"}}}
    expose(ns, **spec, content=page("one"), routes=api(200))
    serves(ns, "one")
    start_a_canary("two", 500)
    ns.patch(KIND, "shop", {"spec": {"suspend": True}})
    with visitors(address(ns) + "/api"):
        not_ready(ns, "CanaryFailed", "On route /api")
    until(lambda: not canary_pods(ns))
    ns.patch(KIND, "shop", {"spec": {"suspend": False}})

    start_a_canary("three")
    assert ngi("status", "shop").stdout.count(canary_pods(ns)[0]["metadata"]["name"]) == 1
    ns.kubectl("exec", canary_pods(ns)[0]["metadata"]["name"], "-c", "nginx", "--", "kill", "1", check=False)
    not_ready(ns, "CanaryFailed", "container nginx")

    until(lambda: len(ns.list("Pod")) == 1)
    fourth = start_a_canary("four")
    assert ngi("promote", "shop").exit_code == 0
    assert serving(ready(ns)) == fourth
