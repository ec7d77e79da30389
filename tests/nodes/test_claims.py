"""Where the pods of a site with a claim run. These volumes need no attaching, so only the placement shows."""

import secrets

import pytest

from tests.backups import claim
from tests.harness.wait import until
from tests.nodes.placement import node_of
from tests.sites import install, pods


@pytest.mark.parametrize(("mode", "nodes"), [("ReadWriteOnce", 1), ("ReadWriteMany", 2)])
def test_pods_stay_on_one_node_through_a_change_unless_the_claim_allows_several(cluster, ns, mode, nodes):
    name = f"volume-{secrets.token_hex(4)}"
    on_each_node = {"path": f"/run/{name}", "type": "DirectoryOrCreate"}
    spec = {
        "accessModes": [mode],
        "storageClassName": name,
        "capacity": {"storage": "10Gi"},
        "hostPath": on_each_node,
    }
    cluster.api.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
    )
    ns.apply(claim("files", storageClassName=name, accessModes=[mode]))
    site = {"replicas": 2, "content": {"persistentVolumeClaim": {"claimName": "files"}}}
    install(ns, **site)
    before = set(map(node_of, pods(ns)))
    install(ns, **site, config={"server": "gzip off;"}, rollout={"checks": [{"path": "/", "status": 404}]})
    until(lambda: len(ns.list("Pod")) == 2)
    assert len(before) == len(set(map(node_of, pods(ns)))) == nodes
    assert nodes > 1 or set(map(node_of, pods(ns))) == before
