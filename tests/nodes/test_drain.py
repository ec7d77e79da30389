"""A site keeps serving while a node is drained."""

from tests.harness.wait import until
from tests.load import no_request_lost
from tests.nodes.placement import is_ready, node_of, pod_on_a_worker
from tests.sites import expose, page, pods, ready, serves


def test_a_drain_loses_no_request(cluster, ns):
    # No disruption budget: the pods are spread over the nodes, so one drain leaves two serving.
    port = expose(ns, replicas=3, content=page("hello"))["status"]["nodePort"]
    serves(ns, "hello")
    drained = node_of(pod_on_a_worker(ns))
    try:
        with no_request_lost(cluster.node_ip, port) as load:
            cluster.kubectl("drain", drained, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=2m")
            until(lambda: sum(map(is_ready, pods(ns))) == 3)
            ready(ns)
        assert drained not in map(node_of, ns.list("Pod"))
    finally:
        cluster.kubectl("uncordon", drained)
    assert load.bodies.keys() == {"hello"}
    print(f"{load.bodies.total()} requests, none lost")
