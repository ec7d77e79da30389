"""The children follow the resource. With no node here, only a site of zero replicas is ever Ready."""

from nginx_installer.spec.names import child_name
from tests.harness.wait import until
from tests.sites import KIND, children, conditions, gone, install, not_ready, ready, service, site, uid

AWKWARD = ["www.example.com", "www-example-com", "404", "preview-" + "of-a-branch-" * 12 + "x"]


def test_every_field_reaches_the_children_and_leaves_them_again(ns, operator):
    install(ns, replicas=0)
    plain = [ns.get(kind, "shop") for kind in ("Deployment", "Service")]
    exposure = {
        "type": "LoadBalancer",
        "externalTrafficPolicy": "Local",
        "loadBalancerClass": "example.com/lb",
        "loadBalancerSourceRanges": ["192.0.2.0/24"],
        "ipFamilyPolicy": "PreferDualStack",
        "sessionAffinity": "ClientIP",
    }
    dns = {"name": "dns", "port": 53, "targetPort": 5353, "protocol": "UDP"}
    container = {"image": "nginx:1", "imagePullPolicy": "Never", "resources": {"limits": {"cpu": "1"}}}
    status = install(
        ns,
        replicas=0,
        **container,
        imagePullSecrets=[{"name": "login"}],
        strategy={"type": "Recreate"},
        service={**exposure, "port": 8080, "extraPorts": [dns], "labels": {"team": "a"}},
    )["status"]

    deployment, exposed = ns.get("Deployment", "shop")["spec"], ns.get("Service", "shop")
    assert container.items() <= deployment["template"]["spec"]["containers"][0].items()
    assert deployment["template"]["spec"]["imagePullSecrets"] == [{"name": "login"}]
    assert deployment["strategy"] == {"type": "Recreate"}
    assert exposure.items() <= exposed["spec"].items()
    assert dns.items() <= exposed["spec"]["ports"][1].items()
    assert exposed["metadata"]["labels"]["team"] == "a"
    assert status["url"] == f"http://shop.{ns.name}.svc:8080"
    assert status["nodePort"] == exposed["spec"]["ports"][0]["nodePort"]

    assert "nodePort" not in install(ns, replicas=0)["status"]
    for before in plain:
        after = ns.get(before["kind"], "shop")
        assert (after["spec"], after["metadata"]["labels"]) == (before["spec"], before["metadata"]["labels"])


def test_text_stays_text(ns, operator):
    annotations = {"a": "on", "b": "1.10", "c": "x: y # z", "d": "{{ 7 * 7 }}", "e": "two\nlines", "f": "🙂"}
    install(ns, "no", replicas=0, service={"annotations": annotations})
    assert ns.get("Service", "no")["metadata"]["annotations"] == annotations


def test_awkward_names_get_children_of_their_own(ns, operator):
    for name in AWKWARD:
        install(ns, name, replicas=0)
    ns.delete(KIND, AWKWARD[0])
    gone(ns, name=AWKWARD[0])
    assert [len(children(ns, child_name(name))) for name in AWKWARD] == [0, 3, 3, 3]


def test_a_taken_name_stalls_and_the_object_in_the_way_is_never_touched(ns, operator):
    legacy = ns.apply(service("shop", selector={"app": "legacy"}))
    ns.apply(site(replicas=0))
    assert conditions(not_ready(ns, "NameTaken", "Service shop")).keys() == {"Ready", "Stalled"}
    install(ns, "neighbour", replicas=0)
    ns.delete(KIND, "shop")
    gone(ns)
    assert ns.get("Service", "shop") == legacy

    ns.apply(site(replicas=0))
    not_ready(ns, "NameTaken")
    ns.delete("Service", "shop")
    assert conditions(ready(ns)).keys() == {"Ready"}


def test_a_taken_node_port_is_named_until_it_is_free(ns, operator):
    port = ns.apply(service("other", type="NodePort"))["spec"]["ports"][0]["nodePort"]
    ns.apply(site(replicas=0, service={"type": "NodePort", "nodePort": port}))
    not_ready(ns, "NodePortTaken", str(port))
    ns.delete("Service", "other")
    assert ready(ns)["status"]["nodePort"] == port


def test_a_quota_on_a_child_is_quoted_until_it_is_lifted(ns, operator):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}}
    ns.apply({**quota, "spec": {"hard": {"services": "0"}}})
    until(lambda: ns.get("ResourceQuota", "tight")["status"].get("used"))
    ns.apply(site(replicas=0))
    not_ready(ns, "QuotaExceeded", "exceeded quota: tight")
    ns.delete("ResourceQuota", "tight")
    ready(ns)


def test_suspend_stops_changes_and_healing_but_not_deletion(ns, operator):
    install(ns, replicas=0)
    assert "Suspended" in conditions(install(ns, replicas=0, suspend=True))
    before = ns.get("Deployment", "shop")
    ns.apply(site(replicas=3, suspend=True))
    not_ready(ns, "Suspended", "spec.replicas")
    ns.apply(site(replicas=0, suspend=True))
    ns.delete("Service", "shop")
    not_ready(ns, "Suspended", "Service shop is missing")
    assert ns.get("Deployment", "shop")["spec"] == before["spec"]

    install(ns, replicas=0)
    assert ns.get("Service", "shop")
    install(ns, replicas=0, suspend=True)
    ns.delete(KIND, "shop")
    gone(ns)
    assert children(ns) == []


def test_a_restart_changes_nothing_and_catches_up(ns, operator):
    install(ns, replicas=0)
    install(ns, "other", replicas=0)
    before = [ns.get(KIND, "shop"), *children(ns)]
    assert operator.stop() == 0
    lost = ns.get("Service", "other")
    ns.delete("Service", "other")
    operator.start()
    assert uid(until(lambda: ns.get("Service", "other"))) != uid(lost)
    install(ns, "third", replicas=0)
    assert [ns.get(KIND, "shop"), *children(ns)] == before


def test_the_child_of_a_predecessor_is_waited_for(ns, operator):
    install(ns, replicas=0)
    ns.patch("Service", "shop", {"metadata": {"finalizers": ["example.com/hold"]}})
    operator.kill()
    ns.patch(KIND, "shop", {"metadata": {"finalizers": None}})
    ns.delete(KIND, "shop")
    ns.apply(site(replicas=0))
    operator.start()
    assert "Stalled" not in conditions(not_ready(ns, "Progressing", "Service shop belongs to an earlier"))
    ns.patch("Service", "shop", {"metadata": {"finalizers": None}})
    ready(ns)
