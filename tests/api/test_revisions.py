"""The life of a revision: whatever happens in between, the site returns to one that serves."""

import base64
import os
from datetime import timedelta

import pytest

from nginx_installer.waits import Waits
from tests.api.kubelet import (
    begin,
    crash,
    deployed,
    let_pods_wait_in_silence,
    revision_of,
    roll_out,
    run_until_ready,
    start_pods,
    status_of,
)
from tests.certificates import Authority
from tests.harness.wait import until
from tests.sites import (
    KIND,
    children,
    conditions,
    config_map,
    credentials,
    degraded,
    events,
    not_ready,
    page,
    pods,
    secret,
    service,
    site,
)

UNRENDERABLE = {"configMap": {"name": "absent"}}
TLS = {"certificates": [{"secretName": "cert"}]}


def allow_no_more(ns, kind):
    full = {f"{kind.lower()}s": str(len(ns.list(kind)))}
    ns.apply(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}, "spec": {"hard": full}}
    )
    # Its first count may be from a cache that is behind.
    until(lambda: ns.get("ResourceQuota", "tight")["status"].get("used") == full)


def test_a_revision_that_hangs_after_a_scale_up_is_given_up(ns, stopped_operator):
    stopped_operator.start(forked=True, waits=Waits(short_of_pods=timedelta(seconds=3)))
    good = roll_out(ns, content=page("good"))
    let_pods_wait_in_silence(ns)
    roll_out(ns, content=page("good"), replicas=0)
    assert roll_out(ns, content=page("hangs"), replicas=0) == good
    ns.patch(KIND, "shop", {"spec": {"replicas": 1}})
    not_ready(ns, "RolloutStuck", "the site lacked pods for 3 seconds")
    assert deployed(ns) == good


def test_a_revision_that_finished_while_the_operator_was_down_is_the_one_to_go_back_to(ns, operator):
    ns.apply(secret("staff", {"auth": "ann:one"}))
    routes = [{"path": "/", "basicAuth": {"secretName": "staff"}}]
    roll_out(ns, content=page("first"), routes=routes)
    second = begin(ns, content=page("second"), routes=routes)
    operator.kill()
    until(lambda: (start_pods(ns), [revision_of(pod) for pod in pods(ns)])[1] == [second])
    until(lambda: ns.get("Deployment", "shop")["status"].get("replicas") == 1)
    before = pods(ns)
    ns.apply(site(content=page("broken"), routes=routes))
    operator.start()
    crash(ns, status_of(ns)["revision"]["desired"])
    assert not_ready(ns, "ContainerFailed")["status"]["revision"]["serving"] == second
    until(lambda: pods(ns) == before)

    ns.apply(site(content=UNRENDERABLE))
    not_ready(ns, "MissingReference")
    operator.kill()
    for child in children(ns, kinds=["ConfigMap", "Deployment"]):
        ns.delete(child["kind"], child["metadata"]["name"])
    operator.start()
    until(lambda: deployed(ns) == second)
    assert ns.get("ConfigMap", f"shop-{second}.content")["data"] == {"file-0": "second"}
    ns.apply(secret("staff", {"auth": "ann:two"}))
    until(lambda: list(credentials(ns).values()) == ["ann:two"])


def test_a_second_broken_change_leaves_the_good_pod_that_is_still_starting(ns, operator):
    good = roll_out(ns, content=page("good"))
    let_pods_wait_in_silence(ns)
    roll_out(ns, content=page("good"), replicas=0)
    crash(ns, begin(ns, content=page("broken")))
    (starting,) = until(lambda: [pod for pod in pods(ns) if revision_of(pod) == good])
    ns.apply(site(content=page("broken again")))
    second = status_of(ns)["revision"]["desired"]
    assert deployed(ns) == good
    until(lambda: start_pods(ns, good))
    crash(ns, second)
    not_ready(ns, "ContainerFailed")
    assert ns.get("Pod", starting["metadata"]["name"])["status"]["phase"] == "Running"


def test_a_quota_on_one_part_leaves_the_stored_revision_whole(ns, operator):
    def apply_large(name):
        ns.apply(
            {
                **config_map(name, {}),
                "binaryData": {"index.html": base64.b64encode(os.urandom(950_000)).decode()},
            }
        )
        return {"configMap": {"name": name}}

    first = roll_out(ns, content=apply_large("first"))
    allow_no_more(ns, "Secret")
    begin(ns, content=apply_large("second"))
    until(lambda: (start_pods(ns), conditions(ns.get(KIND, "shop"))["Ready"]["reason"])[1] == "QuotaExceeded")
    operator.kill()
    ns.delete("Deployment", "shop")
    ns.apply(site(content=UNRENDERABLE))
    operator.start()
    until(lambda: deployed(ns) == first)


def test_a_refused_copy_is_asked_for_again_under_any_strategy(ns, operator):
    strategy = {"rollingUpdate": {"maxUnavailable": 1}}
    good = roll_out(ns, content=page("one"), strategy=strategy)
    let_pods_wait_in_silence(ns)
    allow_no_more(ns, "ConfigMap")
    ns.apply(site(content=page("two"), strategy=strategy, replicas=2))
    desired = not_ready(ns, "QuotaExceeded")["status"]["revision"]["desired"]
    assert (deployed(ns), ns.get("Deployment", "shop")["spec"]["replicas"]) == (good, 2)
    operator.kill()
    ns.delete("ResourceQuota", "tight")
    operator.start()
    run_until_ready(ns, serving=desired)


def test_the_service_and_the_ingress_follow_the_serving_revision(ns, operator):
    def exposed():
        ports = {port["name"]: port["targetPort"] for port in ns.get("Service", "shop")["spec"]["ports"]}
        path = ns.get("Ingress", "shop")["spec"]["rules"][0]["http"]["paths"][0]
        return ports, path["backend"]["service"]["port"]["name"]

    def extra(target, **more):
        return {"extraPorts": [{"name": "extra", "port": 9000, "targetPort": target}], **more}

    ns.apply(secret("cert", Authority().issue("a")))
    good = roll_out(ns, service=extra(9000), ingress={})
    before = ({"http": "http", "extra": 9000}, "http")
    assert exposed() == before
    ns.apply(site(content=UNRENDERABLE, ingress={}, tls=TLS, config={"port": 0}))
    not_ready(ns, "MissingReference")
    ns.delete("Service", "shop")
    until(lambda: ns.get("Service", "shop"))
    assert exposed() == before

    moved = {"service": extra(9001), "ingress": {}, "tls": TLS, "config": {"port": 0}}
    broken = begin(ns, **moved, content=page("broken"))
    assert exposed() == ({"http": "http", "extra": "ngi-tcp-9000"}, "http")
    crash(ns, broken)
    until(lambda: deployed(ns) == good and exposed() == before)
    roll_out(ns, **moved)
    assert exposed() == ({"https": "https", "extra": 9001}, "https")


def test_what_pods_do_not_use_rolls_none(ns, operator):
    ns.apply(service("api", ports=[{"name": "web", "port": 8080}]))
    ns.apply(config_map("mounted", {"used": "1", "other": "1"}))
    volume = {"name": "mounted", "configMap": {"name": "mounted", "items": [{"key": "used", "path": "a"}]}}
    good = roll_out(
        ns, routes=[{"path": "/a", "proxy": {"service": "api", "port": "web"}}], pod={"volumes": [volume]}
    )
    operator.kill()
    ns.delete("Service", "api")
    ns.apply(config_map("mounted", {"used": "1", "other": "2"}))
    operator.start()
    degraded(ns, "MissingBackend", "Service api does not exist")
    assert status_of(ns)["revision"] == {"desired": good, "serving": good}
    ns.apply(config_map("mounted", {"used": "2", "other": "2"}))
    until(lambda: deployed(ns) != good)


def test_copies_do_not_pile_up_while_edits_outpace_rollouts(ns, operator):
    good = roll_out(ns, content=page("good"))
    for number in range(8):
        last = begin(ns, content=page(str(number)))

    def with_copies():
        return {obj["metadata"]["name"].split(".")[0] for obj in children(ns, kinds=["ConfigMap"])}

    until(lambda: with_copies() == {f"shop-{good}", f"shop-{last}"})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"spa": True, "files": {"dist/index.html": "a"}}, "no index.html"),
        ({"files": {"dist/index.html": "a"}}, "There is an index.html in dist"),
        ({"configMap": {"name": "empty"}}, "no files"),
    ],
)
def test_content_that_is_certainly_wrong_replaces_no_good_revision(ns, operator, content, words):
    ns.apply(config_map("empty", {}))
    flawed = roll_out(ns, content=content)
    degraded(ns, "ContentUnusable", words)
    assert roll_out(ns, content=content, image="nginx:other") != flawed

    good = roll_out(ns, content=page("good"))
    assert "Degraded" not in conditions(ns.get(KIND, "shop"))
    ns.apply(site(content=content))
    assert not_ready(ns, "InvalidSpec", words)["status"]["revision"]["serving"] == deployed(ns) == good
    assert until(lambda: events(ns, "InvalidSpec"))


def test_a_route_to_a_missing_service_or_port_is_named(ns, operator):
    roll_out(ns, replicas=0, routes=[{"path": "/a", "proxy": {"service": "api", "port": 81}}])
    degraded(ns, "MissingBackend", "Service api does not exist")
    ns.apply(service("api"))
    degraded(ns, "MissingBackend", "Service api has no port 81")
    ns.apply(service("api", ports=[{"port": 81}]))
    until(lambda: conditions(ns.get(KIND, "shop")).keys() == {"Ready"})


def test_an_index_may_be_given_up_and_a_missing_error_page_holds_nothing_back(ns, operator):
    roll_out(ns, content=page("good"), errorPages=[{"codes": [404], "path": "/404.html"}])
    degraded(ns, "ContentUnusable", "spec.errorPages[0]: the content has no /404.html")
    content = {"files": {"a.txt": "a"}}
    ns.apply(site(content=content))
    not_ready(ns, "InvalidSpec", "spec.content.allowNoIndex")
    roll_out(ns, content=content | {"allowNoIndex": True})
    assert "Degraded" not in conditions(ns.get(KIND, "shop"))
