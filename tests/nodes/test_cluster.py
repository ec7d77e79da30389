"""What the other tests of this tier rely on."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import requests

from tests.harness.wait import until
from tests.nodes.placement import is_ready, node_of, pod_on_a_worker
from tests.sites import install, page, pods


@pytest.fixture
def host_url(cluster, tmp_path):
    """A page that says "host", served by the test."""
    (tmp_path / "index.html").write_text("host")
    with HTTPServer((cluster.host_ip, 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://{cluster.host_ip}:{server.server_port}/"
        server.shutdown()


def test_a_pod_is_not_ready_while_its_node_is_cut_off(cluster, ns):
    install(ns, replicas=3)
    pod = pod_on_a_worker(ns)
    name = pod["metadata"]["name"]
    with cluster.cut_off(node_of(pod)):
        cluster.wait_until_lost(node_of(pod))
        until(lambda: not is_ready(ns.get("Pod", name)))
    until(lambda: is_ready(ns.get("Pod", name)))


def test_the_first_node_has_the_operator_and_is_never_cut_off(cluster):
    assert {node_of(pod) for pod in cluster.operator_pods()} == {cluster.nodes[0]}
    with pytest.raises(ValueError, match="only a worker"), cluster.cut_off(cluster.nodes[0]):
        pass


def test_pods_on_every_node_reach_and_are_reached(cluster, ns, pod_ip, host_url):
    cluster.load_variant(image := f"localhost/{ns.name}:1")
    install(ns, replicas=3, image=image, content=page("hello"))
    everyone = pods(ns)
    assert sorted(map(node_of, everyone)) == sorted(cluster.nodes)
    addresses = [f"http://{pod_ip(pod)}/" for pod in everyone]
    service = f"http://shop.{ns.name}.svc.cluster.local/"
    for pod in everyone:
        name = pod["metadata"]["name"]
        assert requests.get(f"http://{pod_ip(pod)}/from-the-test", timeout=10).status_code == 404
        until(lambda name=name: "/from-the-test" in ns.kubectl("logs", name, "-c", "nginx").stdout)
        fetch = ("exec", name, "-c", "nginx", "--", "timeout", "10", "wget", "-qO-")
        # Ready does not wait for each node's kube-proxy, and that of a node that was cut off catches up late.
        until(lambda fetch=fetch: ns.kubectl(*fetch, service, check=False).returncode == 0)
        assert ns.kubectl(*fetch, *addresses, service, host_url).stdout == "hello" * 4 + "host"


def test_secrets_reach_pods_at_the_default_pace(cluster):
    for node in cluster.nodes:
        answer = cluster.kubectl("get", "--raw", f"/api/v1/nodes/{node}/proxy/configz").stdout
        kubelet = json.loads(answer)["kubeletconfig"]
        assert kubelet["configMapAndSecretChangeDetectionStrategy"] == "Watch"
        assert kubelet["syncFrequency"] == "1m0s"
