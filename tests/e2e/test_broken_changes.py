"""A broken change takes no traffic, and the last good revision goes on serving."""

import pytest

from tests.certificates import Authority
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    KIND,
    children,
    config_map,
    expose,
    get,
    not_ready,
    page,
    pods,
    ready,
    replaced,
    secret,
    serves,
    site,
    uid,
)

TYPO = {"server": "gzipp on;"}


def test_each_kind_of_break_is_told_and_loses_nothing(ns):
    authority = Authority()
    mismatched = {**authority.issue("a"), "tls.key": authority.issue("b")["tls.key"]}
    ns.apply(secret("cert", mismatched))
    good = expose(ns, content=page("good"))["status"]
    before = [uid(pod) for pod in pods(ns)]
    breaks = [
        (
            {"config": TYPO},
            "ContainerFailed",
            'unknown directive "gzipp" in /etc/nginx/installer/server.conf:1',
        ),
        ({"image": "localhost:1/absent"}, "ImagePullFailed", "localhost:1/absent"),
        (
            {"content": {"configMap": {"name": "absent"}}},
            "MissingReference",
            "ConfigMap absent does not exist",
        ),
        (
            {"tls": {"certificates": [{"secretName": "cert"}]}, "config": {"port": 0}},
            "InvalidReference",
            "key values mismatch",
        ),
    ]
    with no_request_lost(ns.cluster.node_ip, good["nodePort"], gently=True) as load:
        for change, reason, words in breaks:
            ns.apply(site(**{"service": EXPOSED, "content": page("bad"), **change}))
            status = not_ready(ns, reason, words)["status"]
            assert (
                status["revision"]["serving"]
                == good["revision"]["serving"]
                != status["revision"].get("desired")
            )
            assert status["configMapName"] == good["configMapName"]
        expose(ns, content=page("good"))
    assert (load.bodies.keys(), [uid(pod) for pod in pods(ns)]) == ({"good"}, before)
    key = mismatched["tls.key"].splitlines()[1]
    assert key not in str(ns.list("ConfigMap")) + str(ns.list("Event")) + ns.cluster.operator_log()


def serves_good(ns, replicas, other_than):
    def settled():
        running = [pod for pod in pods(ns) if pod["status"].get("containerStatuses", [{}])[0].get("ready")]
        return len(running) == replicas and not {uid(pod) for pod in running} & {
            uid(pod) for pod in other_than
        }

    until(settled)
    serves(ns, "good")
    not_ready(ns, "ContainerFailed", "gzipp")


def test_the_last_good_revision_survives_while_the_spec_is_broken(ns):
    expose(ns, content=page("good"))
    ns.apply(site(service=EXPOSED, content=page("bad"), config=TYPO))
    not_ready(ns, "ContainerFailed", "gzipp")

    before = pods(ns)
    ns.kubectl("delete", "pods", "--all", "--wait=false")
    serves_good(ns, 1, other_than=before)
    ns.kubectl("scale", "ngi/shop", "--replicas=4")
    serves_good(ns, 4, other_than=[])

    before = pods(ns)
    for child in children(ns, kinds=["Secret", "ConfigMap", "Deployment"]):
        ns.delete(child["kind"], child["metadata"]["name"])
    serves_good(ns, 4, other_than=before)
    expose(ns, content=page("fixed"))
    assert get(ns).text == "fixed"


@pytest.mark.exclusive
def test_it_survives_losing_its_objects_while_the_operator_restarts(ns):
    ns.apply(config_map("site", {"index.html": "good"}))
    expose(ns, content={"configMap": {"name": "site"}})
    # Suspended, so that it is the new operator, with nothing in memory, that has to bring it back.
    ns.patch(KIND, "shop", {"spec": {"suspend": True}})
    ready(ns)
    ns.delete("ConfigMap", "site")
    before, deployment = pods(ns), ns.get("Deployment", "shop")
    for child in children(ns, kinds=["ConfigMap", "Deployment"]):
        ns.delete(child["kind"], child["metadata"]["name"])
    ns.cluster.restart_operator()
    ns.patch(KIND, "shop", {"spec": {"suspend": False}})
    replaced(ns, deployment)
    until(lambda: not {uid(pod) for pod in ns.list("Pod")} & {uid(pod) for pod in before})
    serves(ns, "good")
    not_ready(ns, "MissingReference")


def test_a_failed_revision_is_tried_again_when_its_image_may_have_come(ns):
    expose(ns)
    image = f"localhost/{ns.name}:1"
    ns.apply(site(service=EXPOSED, image=image, imagePullPolicy="Never"))
    not_ready(ns, "ImagePullFailed")
    ns.cluster.load_variant(image, {"/usr/share/nginx/html/index.html": b"baked in"})
    ready(ns)
    assert get(ns).text == "baked in"


def test_a_revision_that_finds_no_node_does_not_hold_up_a_scale_up(ns):
    expose(ns)
    ns.apply(site(service=EXPOSED, resources={"requests": {"cpu": "1000"}}))
    not_ready(ns, "WaitingForNode", "Insufficient cpu")
    ns.kubectl("scale", "ngi/shop", "--replicas=4")
    until(lambda: ns.get(KIND, "shop")["status"]["availableReplicas"] == 4)


def test_listening_on_another_port_names_the_field(ns):
    ns.apply(config_map("own", {"a.conf": "server { listen 8080; return 200 here; }"}))
    ns.apply(site(config={"configMaps": [{"name": "own"}]}))
    not_ready(ns, "PodNotReady", "does not listen on spec.config.port (80)")
    expose(ns, config={"configMaps": [{"name": "own"}], "port": 8080})
    assert get(ns).text == "here"
