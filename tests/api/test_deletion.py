"""The finalizer removes this resource's children and nothing else."""

from tests.sites import KIND, LABEL, children, config_map, events, gone, install, not_ready, uid


def test_only_our_children_go(ns, operator):
    install(ns, replicas=0)
    install(ns, "other", replicas=0)
    lookalike = config_map("lookalike", {})
    lookalike["metadata"]["labels"] = {LABEL: "shop"}
    lookalike, others = ns.apply(lookalike), children(ns, "other")
    ns.kubectl("delete", "ngi", "shop")
    assert children(ns) == [lookalike]
    assert children(ns, "other") == others


def test_deletion_waits_for_a_child_and_recreates_none(ns, operator):
    install(ns, replicas=0)
    ns.patch("Service", "shop", {"metadata": {"finalizers": ["example.com/hold"]}})
    ns.delete(KIND, "shop")
    not_ready(ns, "Deleting", "Waiting for Service shop to go")
    assert [child["kind"] for child in children(ns)] == ["Service"]
    ns.patch("Service", "shop", {"metadata": {"finalizers": None}})
    gone(ns)
    assert children(ns) == []
    assert events(ns, "Repaired") == []


def test_orphans_stay_and_a_new_resource_adopts_them(ns, operator):
    names = [f"site-{number}" for number in range(8)]
    for name in names:
        install(ns, name, replicas=0)
    before = [uid(child) for name in names for child in children(ns, name)]
    ns.kubectl("delete", "ngi", "--all", "--cascade=orphan")
    orphans = [child for name in names for child in children(ns, name)]
    assert [uid(child) for child in orphans] == before
    assert not any(child["metadata"].get("ownerReferences") for child in orphans)

    heir = install(ns, names[0], replicas=0)
    adopted = children(ns, names[0])
    assert [uid(child) for child in adopted] == before[: len(adopted)]
    assert {child["metadata"]["ownerReferences"][0]["uid"] for child in adopted} == {uid(heir)}


def test_foreground_deletion_ends(ns, operator):
    install(ns, replicas=0)
    ns.kubectl("delete", "ngi", "shop", "--cascade=foreground")
    assert children(ns) == []
    assert events(ns, "Repaired") == []


def test_deleting_the_namespace_ends(ns, operator):
    install(ns, replicas=0)
    ns.remove()
    gone(ns, "Namespace", ns.name)
    assert "ERROR" not in operator.log()
