"""What is deleted comes back, what is ours is restored, and what is others' is left alone."""

from contextlib import suppress

import pytest

from tests.harness.api import ApiError
from tests.harness.wait import until
from tests.sites import (
    KIND,
    LABEL,
    children,
    conditions,
    events,
    install,
    not_ready,
    ready,
    replaced,
    service,
)

CONTAINER = "/spec/template/spec/containers/0"
ESCAPED_LABEL = LABEL.replace("/", "~1")


def put(path, value):
    return {"op": "add", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


DAMAGE = [
    ("Deployment", [put("/spec/replicas", 3)], "spec.replicas"),
    ("Deployment", [put(f"{CONTAINER}/image", "other")], "containers[0].image"),
    ("Deployment", [put(f"{CONTAINER}/ports/0/containerPort", 81)], "containerPort"),
    ("Deployment", [put(f"{CONTAINER}/readinessProbe", {"tcpSocket": {"port": 1}})], "readinessProbe"),
    ("Deployment", [put("/spec/strategy", {"type": "Recreate"})], "spec.strategy"),
    ("Deployment", [remove(f"/metadata/labels/{ESCAPED_LABEL}")], LABEL),
    ("Deployment", [remove("/metadata/ownerReferences")], "ownerReferences"),
    ("Service", [put("/spec/selector/extra", "key")], "spec.selector.extra"),
    ("Service", [put("/spec/ports/0/port", 81)], "spec.ports[0].port"),
    ("Service", [put("/spec/ports/-", {"name": "second", "port": 81})], "spec.ports"),
    ("Service", [put("/spec/type", "NodePort")], "spec.type"),
    ("Service", [put(f"/metadata/labels/{ESCAPED_LABEL}", "other")], LABEL),
    ("Service", [remove("/metadata/labels"), remove("/metadata/ownerReferences")], "metadata.labels"),
]


def our_part(obj):
    return obj["spec"], obj["metadata"].get("labels"), obj["metadata"].get("ownerReferences")


def repairs(ns):
    return events(ns, "Repaired")


def test_deleted_children_come_back_with_an_event(ns, operator):
    install(ns, replicas=0)
    expected = []
    for child in children(ns):
        ns.delete(child["kind"], child["metadata"]["name"])
        assert replaced(ns, child).get("data") == child.get("data")
        expected.append(f"Recreated {child['kind']} {child['metadata']['name']}")
    until(lambda: repairs(ns) == expected)
    ready(ns)


def test_edits_to_our_fields_are_reverted_and_named(ns, operator, subtests):
    install(ns, replicas=0)
    for kind, steps, field in DAMAGE:
        with subtests.test(field):
            before, told = our_part(ns.get(kind, "shop")), len(repairs(ns))
            ns.patch(kind, "shop", steps, type="json")
            assert field in until(lambda told=told: repairs(ns)[told:], 20)[0]
            assert our_part(ns.get(kind, "shop")) == before


def test_a_field_can_still_be_removed_after_a_clash_was_repaired(ns, operator):
    install(ns, replicas=0, resources={"limits": {"cpu": "1"}})
    clash = [put(f"{CONTAINER}/ports/0/containerPort", 81), put(f"{CONTAINER}/resources", {})]
    ns.patch("Deployment", "shop", clash, type="json")
    until(lambda: repairs(ns))
    install(ns, replicas=0)
    assert (
        "limits" not in ns.get("Deployment", "shop")["spec"]["template"]["spec"]["containers"][0]["resources"]
    )


def test_fields_of_others_survive_a_change_and_a_repair(ns, operator):
    node_port = install(ns, replicas=0, service={"type": "NodePort"})["status"]["nodePort"]
    ns.kubectl("rollout", "restart", "deployment/shop")
    ns.patch("Service", "shop", {"metadata": {"annotations": {"cloud": "id"}, "labels": {"team": "a"}}})
    install(ns, replicas=0, image="nginx:1", service={"type": "NodePort", "port": 81})
    assert repairs(ns) == []
    ns.patch("Service", "shop", [put("/spec/ports/0/port", 82)], type="json")
    until(lambda: repairs(ns))

    service = ns.get("Service", "shop")
    assert service["metadata"]["annotations"] == {"cloud": "id"}
    assert service["metadata"]["labels"]["team"] == "a"
    assert service["spec"]["ports"][0]["nodePort"] == node_port
    stamps = ns.get("Deployment", "shop")["spec"]["template"]["metadata"]["annotations"]
    assert "kubectl.kubernetes.io/restartedAt" in stamps


def test_a_clash_is_repaired_around_what_others_added(ns, operator):
    install(ns, replicas=0)
    ns.kubectl("set", "env", "deployment/shop", "THEIRS=1")
    sidecar = put("/spec/template/spec/containers/-", {"name": "theirs", "image": "other"})
    ns.patch("Deployment", "shop", [sidecar, put(f"{CONTAINER}/ports/0/containerPort", 81)], type="json")
    until(lambda: repairs(ns))
    nginx, theirs = ns.get("Deployment", "shop")["spec"]["template"]["spec"]["containers"]
    assert (nginx["ports"][0]["containerPort"], theirs["name"]) == (80, "theirs")
    assert {"name": "THEIRS", "value": "1"} in nginx["env"]


def test_what_changed_during_a_suspension_is_repaired_after_it(ns, operator):
    install(ns, replicas=0)
    install(ns, replicas=0, suspend=True)
    ns.patch("Service", "shop", [put("/spec/ports/-", {"name": "second", "port": 81})], type="json")
    install(ns, replicas=0, suspend=True, service={"port": 80})
    install(ns, replicas=0)
    assert len(ns.get("Service", "shop")["spec"]["ports"]) == 1


def test_a_fight_with_another_controller_is_slowed_down_and_told(ns, operator):
    install(ns, replicas=0, service={"annotations": {"owner": "us"}})

    def rival_round():
        ns.patch("Service", "shop", {"metadata": {"annotations": {"owner": "them"}}})
        return "Stalled" in conditions(ns.get(KIND, "shop"))

    until(rival_round)
    not_ready(ns, "Contested", "Field manager test keeps changing metadata.annotations.owner of Service shop")
    assert len(repairs(ns)) == 10
    ready(ns)
    assert ns.get("Service", "shop")["metadata"]["annotations"] == {"owner": "us"}


def test_a_forged_config_map_is_replaced(ns, operator):
    install(ns, replicas=0)
    (real,) = children(ns, kinds=["ConfigMap"])
    operator.stop()
    ns.delete("ConfigMap", real["metadata"]["name"])
    metadata = {key: real["metadata"][key] for key in ("name", "labels")}
    forged = ns.create({**real, "metadata": metadata, "data": {"nginx.conf": "forged"}})
    operator.start()
    assert replaced(ns, forged)["data"] == real["data"]


def test_an_erased_status_is_written_again(ns, operator):
    install(ns, replicas=0)
    ns.patch(KIND, "shop", {"status": {"conditions": None}}, subresource="status")
    ready(ns)


@pytest.mark.exclusive
def test_healing_goes_on_after_the_api_server_restarts(ns, operator):
    install(ns, replicas=0)
    before = ns.get("Service", "shop")
    ns.cluster.restart_api_server()
    ns.delete("Service", "shop")
    replaced(ns, before)


def test_a_service_waits_for_its_own_node_port_to_be_freed(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    port = install(ns, replicas=0, service={"type": "NodePort"})["status"]["nodePort"]
    install(ns, replicas=0, service={"type": "NodePort", "nodePort": port})
    before = ns.get("Service", "shop")

    def take_the_port():
        with suppress(ApiError):
            return ns.apply(service("holder", type="NodePort", ports=[{"port": 80, "nodePort": port}]))

    def hold_it_for_the_first_try(call):
        """As the API server may, for a moment."""
        if call.is_write and call.path.endswith("/services/shop"):
            if ns.get("Service", "holder"):
                ns.delete("Service", "holder")
            else:
                until(take_the_port)

    proxy.verdict = hold_it_for_the_first_try
    ns.delete("Service", "shop")
    assert replaced(ns, before)["spec"]["ports"][0]["nodePort"] == port
    until(lambda: events(ns, "Repaired"))
    assert events(ns, "NodePortTaken") == []
