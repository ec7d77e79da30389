"""Exposure, scaling, placement and pod settings, as far as they show without a node."""

import itertools

import pytest

from tests import crds
from tests.api import kubelet
from tests.harness.wait import until
from tests.sites import (
    KIND,
    conditions,
    config_map,
    events,
    gone,
    install,
    not_ready,
    pods,
    ready,
    replaced,
    site,
)


def deployment(ns):
    return ns.get("Deployment", "shop")["spec"]


def scaled_to(ns, replicas):
    until(lambda: (found := ns.get("Deployment", "shop")) and found["spec"]["replicas"] == replicas)


def observed(ns, **spec):
    generation = ns.apply(site(**spec))["metadata"]["generation"]
    until(lambda: ns.get(KIND, "shop")["status"]["observedGeneration"] == generation)


def test_each_object_is_healed_and_pruned(ns, operator):
    parts = {"ingress": {}, "autoscaling": {}, "disruptionBudget": {}, "networkPolicy": {}}
    kinds = ["Ingress", "HorizontalPodAutoscaler", "PodDisruptionBudget", "NetworkPolicy"]
    observed(ns, **parts)
    for kind in kinds:
        before = ns.get(kind, "shop")
        ns.delete(kind, "shop")
        assert replaced(ns, before)["spec"] == before["spec"]
    install(ns, replicas=0)
    for kind in kinds:
        gone(ns, kind)


def test_the_service_changes_between_every_pair_of_types(ns, operator):
    def service(kind):
        policy = {} if kind == "ClusterIP" else {"externalTrafficPolicy": "Local"}
        status = install(ns, replicas=0, service={"type": kind, **policy})["status"]
        return ns.get("Service", "shop")["spec"]["clusterIP"], status.get("nodePort")

    for old, new in itertools.permutations(["ClusterIP", "NodePort", "LoadBalancer"], 2):
        (address, port), after = service(old), service(new)
        assert after[0] == address
        assert after[1] == port if "ClusterIP" not in (old, new) else bool(after[1]) != bool(port)


def test_the_url_is_the_most_public_address(ns, operator):
    balanced = {"replicas": 0, "service": {"type": "LoadBalancer", "port": 81}}
    install(ns, **balanced)
    assigned = {"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}}
    ns.patch("Service", "shop", assigned, subresource="status")
    until(lambda: ns.get(KIND, "shop")["status"]["url"] == "http://192.0.2.7:81")
    ingress = {"hosts": ["*.example", "shop.example"], "path": "/a", "tls": [{"hosts": ["*.example"]}]}
    assert install(ns, **balanced, ingress=ingress)["status"]["url"] == "https://shop.example/a"


@pytest.mark.exclusive
def test_crds_that_come_later_are_noticed(ns, operator):
    route = {"parentRefs": [{"name": "edge"}], "hostnames": ["shop.example"]}
    degraded = conditions(install(ns, replicas=0, httpRoute=route, metrics={"podMonitor": {}}))["Degraded"]
    assert "Gateway API" in degraded["message"] and "Prometheus Operator" in degraded["message"]
    with crds.installed(ns, crds.GATEWAY_API, "HTTPRoute"), crds.installed(ns, crds.PROMETHEUS, "PodMonitor"):
        until(lambda: "Degraded" not in conditions(ns.get(KIND, "shop")))
        assert ns.get(KIND, "shop")["status"]["url"] == "http://shop.example"
        for kind in ("HTTPRoute", "PodMonitor"):
            before = ns.get(kind, "shop")
            ns.delete(kind, "shop")
            replaced(ns, before)
        until(lambda: "is not picked up by Gateway" in str(conditions(ns.get(KIND, "shop")).get("Degraded")))
        refusal = {"type": "Accepted", "status": "False", "reason": "NotAllowedByListeners"}
        ns.patch(
            "HTTPRoute", "shop", {"status": {"parents": [{"conditions": [refusal]}]}}, subresource="status"
        )
        until(lambda: "NotAllowedByListeners" in str(conditions(ns.get(KIND, "shop")).get("Degraded")))
    until(lambda: "MissingCRD" in str(conditions(ns.get(KIND, "shop"))))


def test_the_real_autoscaler_is_never_fought(ns, operator):
    observed(ns, replicas=3)
    observed(ns, replicas=1, autoscaling={"minReplicas": 2})
    assert (deployment(ns)["replicas"], ns.get("Deployment", "shop")["metadata"]["generation"]) == (3, 1)
    # With no metrics, the HPA controller still enforces its bounds.
    observed(ns, autoscaling={"minReplicas": 5})
    scaled_to(ns, 5)
    observed(ns, autoscaling={"minReplicas": 2}, image="nginx:other")
    assert (deployment(ns)["replicas"], events(ns, "Repaired")) == (5, [])
    before = ns.get("Deployment", "shop")
    ns.delete("Deployment", "shop")
    assert replaced(ns, before)["spec"]["replicas"] == 5
    observed(ns, replicas=2, image="nginx:other")
    scaled_to(ns, 2)


def test_an_outside_autoscaler_works_through_the_scale_subresource(ns, operator):
    observed(ns)
    template = deployment(ns)["template"]
    target = {"apiVersion": "nginxinstaller.dev/v1", "kind": KIND, "name": "shop"}
    autoscaler = {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "mine"},
    }
    ns.apply({**autoscaler, "spec": {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 5}})
    scaled_to(ns, 3)
    assert deployment(ns)["template"] == template
    assert (
        ns.get(KIND, "shop", subresource="scale")["status"]["selector"] == "nginxinstaller.dev/installer=shop"
    )


@pytest.mark.exclusive
@pytest.mark.parametrize("zones", [["a", "a", "a", "b"], [None, None]], ids=["zones", "no zones"])
def test_pods_spread(ns, operator, zones):
    nodes = {f"{ns.name}-{number}": zone for number, zone in enumerate(zones)}
    for name, zone in nodes.items():
        labels = {"kubernetes.io/hostname": name, **({"topology.kubernetes.io/zone": zone} if zone else {})}
        room = {"allocatable": {"cpu": "64", "memory": "64Gi", "pods": "99"}}
        reserved = {"taints": [{"key": ns.name, "effect": "NoSchedule"}]}
        metadata = {"name": name, "labels": labels}
        ns.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": reserved, "status": room}
        )
    try:
        ns.apply(
            site(
                replicas=2, pod={"tolerations": [{"operator": "Exists"}], "terminationGracePeriodSeconds": 0}
            )
        )
        until(lambda: sum("nodeName" in pod["spec"] for pod in pods(ns)) == 2)
        assert len({nodes[pod["spec"]["nodeName"]] or pod["spec"]["nodeName"] for pod in pods(ns)}) == 2
    finally:
        for name in nodes:
            ns.delete("Node", name)


def test_a_typo_in_a_pod_setting_is_told_with_its_path(ns, operator):
    typos = {
        "spec.pod.tolerations[0].efect": {"tolerations": [{"efect": "NoSchedule"}]},
        "spec.pod.readinessProbe.httpGt": {"readinessProbe": {"httpGt": {}}},
        "spec.pod.containerSecurityContext.runAs": {"containerSecurityContext": {"runAs": 1}},
        'spec.pod.sidecars[name="app"].imag': {"sidecars": [{"name": "app", "imag": "a"}]},
    }
    for path, pod in typos.items():
        ns.apply(site(replicas=0, pod=pod))
        not_ready(ns, "InvalidSpec", path)


def test_a_mount_whose_volume_was_removed_is_refused_whole(ns, operator):
    mounts = [{"name": "data", "mountPath": "/data"}]
    install(ns, replicas=0, pod={"volumes": [{"name": "data", "emptyDir": {}}], "volumeMounts": mounts})
    before = deployment(ns)
    ns.apply(site(replicas=0, pod={"volumeMounts": mounts, "env": [{"name": "NEW"}]}))
    not_ready(ns, "Refused", 'Not found: "data"')
    assert deployment(ns) == before


def test_a_change_to_what_the_pod_reads_makes_a_revision(ns, operator):
    ns.apply(site(replicas=0, pod={"envFrom": [{"configMapRef": {"name": "settings"}}]}))
    not_ready(ns, "MissingReference", "ConfigMap settings")
    ns.apply(config_map("settings", {"A": "1"}))
    before = ready(ns)["status"]["revision"]
    ns.apply(config_map("settings", {"A": "2"}))
    until(lambda: ns.get(KIND, "shop")["status"]["revision"] != before)


@pytest.mark.exclusive
def test_no_user_id_is_fixed_where_the_cluster_assigns_them(ns, stopped_operator):
    with crds.installed(ns, "security.openshift.io", "SecurityContextConstraints"):
        stopped_operator.start()
        install(ns, replicas=0, content={"git": {"url": "https://example.com/site.git", "pinCommits": False}})
        install(ns, "chart", replicas=0, helm={})
    for each in ns.list("Deployment"):
        text = str(each["spec"])
        assert ("runAsNonRoot" in text, "runAsUser" in text, "runAsGroup" in text) == (True, False, False)


def test_the_service_follows_what_the_pods_need(ns, operator):
    def service():
        found = ns.get("Service", "shop")["spec"]
        return found["externalTrafficPolicy"], found["ports"][0].get("appProtocol")

    exposed = {"service": {"type": "NodePort"}}
    routes = [{"path": "/a.B", "proxy": {"url": "http://a", "grpc": True}, "config": "deny 192.0.2.1;"}]
    kubelet.roll_out(ns, **exposed)
    assert service() == ("Cluster", None)
    kubelet.let_pods_wait_in_silence(ns)
    kubelet.begin(ns, **exposed, routes=routes)
    assert service() == ("Local", None)
    kubelet.run_until_ready(ns)
    assert service() == ("Local", "kubernetes.io/h2c")
    kubelet.begin(ns, **exposed)
    assert service() == ("Local", None)
    kubelet.run_until_ready(ns)
    assert service() == ("Cluster", None)
