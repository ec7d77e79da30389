"""The operator dies after its k-th write, for every k, and ends where an undisturbed run does.

Site k is cut off after its k-th write, whose reply is lost. The operator is killed once all are, so one
restart covers every k.
"""

from collections import Counter

import pytest

from tests.api.kubelet import judge, start_pods
from tests.charts import history
from tests.fault_proxy import LOSE_REPLY
from tests.harness.wait import until
from tests.sites import KIND, LABEL, conditions, config_map, page, site
from tests.snapshots import EVERY_KIND, anonymous

SPECS = {
    "templates": [
        {"content": page("one"), "disruptionBudget": {}},
        {"content": page("two"), "ingress": {}, "service": {"port": 81}},
    ],
    "checked and promoted": [
        {
            "content": {**page(text), "assets": ["/a"]},
            "rollout": {"checks": [{"path": "/"}], "promotion": "Manual"},
        }
        for text in ("one", "two")
    ],
    "helm": [
        {"replicas": 0, "helm": {"values": {"ingress": {"enabled": True}}}},
        {"replicas": 0, "helm": {"values": {"service": {"port": 81}}}},
    ],
}


def promoted(ns, resource):
    if conditions(resource).get("Ready", {}).get("reason") != "AwaitingPromotion":
        return resource
    approval = {"spec": {"rollout": {"approve": resource["status"]["revision"]["desired"]}}}
    return ns.patch(KIND, resource["metadata"]["name"], approval)


def finished(ns, names, spec):
    """Those of these sites that are as the step wants them."""
    start_pods(ns)
    judge(ns)
    found = {resource["metadata"]["name"]: promoted(ns, resource) for resource in ns.list(KIND)}
    if spec is None:
        return {name for name in names if name not in found}
    ready = {name: conditions(found[name]).get("Ready", {}) for name in names}
    return {
        name
        for name in names
        if (ready[name].get("status"), ready[name].get("observedGeneration"))
        == ("True", found[name]["metadata"]["generation"])
    }


def take_step(ns, names, spec):
    for name in names:
        if spec is None:
            ns.delete(KIND, name)
        else:
            # With one host, a site's status would name another, whose write `counts` would take it for.
            own_host = {"ingress": {"hosts": [f"{name}.example"]}} if "ingress" in spec else {}
            ns.apply(site(name, **spec | own_host))


def counts(call, name):
    return call.is_write and call.mentions(name) and "/events" not in call.path


@pytest.mark.parametrize("engine", SPECS)
def test_create_update_and_delete(ns, stopped_operator, proxy, engine):
    operator, steps = stopped_operator, [*SPECS[engine], None]
    bystander = ns.apply(config_map("site-01-bystander", {}))
    operator.start(env=proxy.env)
    outcomes, writes = [], []
    for spec in steps:
        proxy.calls.clear()
        take_step(ns, ["site-00"], spec)
        until(lambda spec=spec: finished(ns, ["site-00"], spec))
        outcomes.append(anonymous(ns, "site-00"))
        writes.append(sum(counts(call, "site-00") for call in proxy.calls))
    assert (min(writes) >= 5, outcomes[-1]) == (True, [])

    allowed = {f"site-{k:02}": k for k in range(1, max(writes) + 1)}
    for spec, outcome in zip(steps, outcomes, strict=True):
        made = Counter()

        def verdict(call, made=made):
            name = next((name for name in allowed if counts(call, name)), None)
            made[name] += 1
            if name is None or made[name] < allowed[name]:
                return None
            return LOSE_REPLY if made[name] == allowed[name] else 503

        def all_stopped(spec=spec, made=made):
            return finished(ns, allowed, spec) >= {name for name in allowed if made[name] < allowed[name]}

        proxy.verdict = verdict
        take_step(ns, allowed, spec)
        until(all_stopped, 120)
        operator.kill()
        proxy.calm()
        operator.start(env=proxy.env)
        until(lambda spec=spec: finished(ns, allowed, spec) == allowed.keys(), 120)
        for name in allowed:
            until(lambda name=name, outcome=outcome: anonymous(ns, name) == outcome, 20)
            if engine == "helm" and spec:
                assert history(ns, name)[-1] == "deployed"
    assert [obj for kind in EVERY_KIND for obj in ns.list(kind, LABEL)] == []
    assert ns.get("ConfigMap", "site-01-bystander") == bystander
