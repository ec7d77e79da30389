"""Values, upgrades and their failures."""

import base64
import json

import pytest

from tests import charts
from tests.charts import ECHO, history
from tests.harness.wait import until
from tests.sites import (
    KIND,
    conditions,
    config_map,
    events,
    gone,
    install,
    not_ready,
    ready,
    secret,
    service,
    site,
)

FROM_SECRET = [{"kind": "Secret", "name": "private"}]


def echoed(ns):
    return json.loads(base64.b64decode(ns.get("ConfigMap", "echo")["data"]["values"]))


def test_values_merge_in_helms_order_and_follow_their_sources(ns, operator, repo):
    chart = repo.add(ECHO, files={"values.yaml": "{a: chart, b: chart, c: chart, d: chart, dropped: chart}"})
    ns.apply(config_map("public", {"mine": "b: map\nc: map\nd: map\ndropped: null\ndeep: {x: 1}"}))
    sources = [
        {"kind": "ConfigMap", "name": "public", "key": "mine"},
        *FROM_SECRET,
        {"kind": "ConfigMap", "name": "absent", "optional": True},
    ]
    helm = {**chart, "valuesFrom": sources, "values": {"d": "--set=$(x) 🙂"}, "replicasPath": "deep.count"}
    ns.apply(site(replicas=3, helm=helm))
    not_ready(ns, "MissingReference", "valuesFrom[1]: Secret private does not exist")
    ns.apply(secret("private", {"values.yaml": "\ufeffc: secret\r\nd: secret\r\n"}))
    ready(ns)
    assert echoed(ns) == {
        "a": "chart",
        "b": "map",
        "c": "secret",
        "d": "--set=$(x) 🙂",
        "deep": {"x": 1, "count": 3},
    }

    ns.apply(secret("private", {"values.yaml": "c: rotated"}))
    until(lambda: echoed(ns)["c"] == "rotated")
    ns.apply(config_map("absent", {"values.yaml": "a: appeared"}))
    until(lambda: echoed(ns)["a"] == "appeared")
    until(lambda: history(ns)[-1] == "deployed")
    ns.kubectl("scale", "ngi/shop", "--replicas=4")
    ready(ns)
    assert echoed(ns)["deep"]["count"] == 4
    assert len(history(ns)) == 4


def test_a_value_that_replicas_would_override_is_reported(ns, operator):
    ns.apply(site(helm={"values": {"replicaCount": 3}}))
    not_ready(ns, "InvalidSpec", "spec.helm.values.replicaCount is set from spec.replicas")


def test_secret_values_are_told_nowhere(ns, operator, repo):
    ns.apply(secret("private", {"values.yaml": "token: hunter2-is-secret"}))
    leaky = repo.add('{{ fail (printf "bad %s %s" .Values.token (b64enc .Values.token)) }}')
    ns.apply(site(helm={**leaky, "valuesFrom": FROM_SECRET}))
    told = str(not_ready(ns, "HelmFailed", "bad *** ***"))
    ns.apply(secret("private", {"values.yaml": "token: *hunter2-is-secret"}))
    told += str(not_ready(ns, "InvalidReference", "Secret private, key values.yaml: line 1"))
    assert "hunter2" not in told + operator.log() + str(ns.list("Event"))


def test_a_failed_upgrade_leaves_the_old_release_and_a_fix_recovers(ns, operator, repo):
    extra = "{{ if .Values.extra }}\n" + json.dumps(config_map("extra", {})) + "\n{{ end }}"
    chart = repo.add(ECHO, extra, service("web", type="{{ .Values.type }}"))
    install(ns, helm={**chart, "values": {"type": "ClusterIP"}})
    ns.apply(site(helm={**chart, "values": {"type": "Bogus", "extra": True}}))
    stalled = not_ready(ns, "HelmFailed", 'Unsupported value: "Bogus"')
    assert (stalled["status"]["helm"]["revision"], "Stalled" in conditions(stalled)) == (1, True)
    assert echoed(ns) == {"type": "ClusterIP"}
    assert ns.get("ConfigMap", "extra") is None
    install(ns, helm={**chart, "values": {"type": "NodePort"}})
    assert ns.get("Service", "web")["spec"]["type"] == "NodePort"


def test_a_failed_first_install_is_followed_by_an_install(ns, operator, repo):
    stray = "{{ if .Values.stray }}\n" + json.dumps(config_map("stray", {})) + "\n{{ end }}"
    chart = repo.add(stray, charts.hook("post-install"), service("web", type="{{ .Values.type }}"))
    ns.apply(site(helm={**chart, "values": {"type": "Bogus", "stray": True}}))
    not_ready(ns, "HelmFailed", "Bogus")
    install(ns, helm={**chart, "values": {"type": "ClusterIP"}})
    assert ns.get("ConfigMap", "post-install")
    assert ns.get("ConfigMap", "stray") is None


def test_a_slow_hook_has_a_time_limit(ns, operator, repo):
    ns.apply(site(helm={**repo.add(charts.slow_hook("pre-install")), "timeout": "2s"}))
    install(ns, "neighbour", replicas=0, helm={})
    not_ready(ns, "HelmFailed", "pre-install")


@pytest.mark.parametrize(
    ("event", "stuck", "outcome"),
    [
        ("pre-install", "pending-install", ["failed", "deployed"]),
        ("pre-upgrade", "pending-upgrade", ["superseded", "failed", "deployed"]),
        ("post-delete", "uninstalling", []),
    ],
)
def test_a_kill_in_the_middle_of_helm_is_recovered(ns, operator, repo, event, stuck, outcome):
    chart = repo.add(ECHO, charts.slow_hook(event))
    if event != "pre-install":
        install(ns, helm=chart)
    if event == "post-delete":
        ns.delete(KIND, "shop")
    else:
        ns.apply(site(helm={**chart, "values": {"a": "new"}}))
    until(lambda: ns.get("Pod", event))
    operator.kill()
    assert history(ns)[-1] == stuck
    operator.start()
    until(lambda: charts.finish_hooks(ns) or history(ns) == outcome)
    if outcome:
        ready(ns)
        assert echoed(ns) == {"a": "new"}
    else:
        gone(ns)


def test_a_new_resource_does_not_wait_for_the_uninstall_that_its_predecessor_left(ns, operator, repo):
    install(ns, helm=repo.add(ECHO, charts.slow_hook("post-delete")))
    ns.delete(KIND, "shop")
    until(lambda: ns.get("Pod", "post-delete"))
    ns.patch(KIND, "shop", {"metadata": {"finalizers": None}})
    gone(ns)
    assert history(ns) == ["uninstalling"]
    ns.apply(site(replicas=0, helm={}))
    ready(ns, timeout=60)
    assert history(ns) == ["deployed"]


def test_a_release_that_someone_changes_or_removes_is_put_back(ns, operator):
    install(ns, replicas=0, helm={})
    ns.helm("upgrade", "shop", "templates/chart", "--reuse-values", "--set", "service.port=81")
    until(lambda: history(ns) == ["superseded", "superseded", "deployed"])
    assert ns.get("Service", "shop")["spec"]["ports"][0]["port"] == 80
    ready(ns)
    ns.helm("uninstall", "shop")
    until(lambda: history(ns) == ["deployed"] and ns.get("Service", "shop"))


def test_suspend_holds_upgrades_and_healing(ns, operator):
    install(ns, replicas=0, helm={})
    install(ns, replicas=0, helm={}, suspend=True)
    ns.delete("Service", "shop")
    not_ready(ns, "Suspended", "Service shop is missing")
    helm = {"values": {"service": {"port": 81}}}
    ns.apply(site(replicas=0, helm=helm, suspend=True))
    not_ready(ns, "Suspended", "The release differs")
    assert history(ns) == ["deployed"]
    assert install(ns, replicas=0, helm=helm)["status"]["url"].endswith(":81")


def test_a_release_whose_newest_record_is_deleted_recovers(ns, operator, repo):
    chart = repo.add(ECHO)
    install(ns, helm=chart)
    install(ns, helm={**chart, "values": {"a": 1}})
    ns.delete("Secret", "sh.helm.release.v1.shop.v2")
    until(lambda: history(ns) == ["superseded", "deployed"])
    ready(ns)


def test_a_long_error_keeps_its_cause_and_a_retry_is_told_as_one(ns, operator, repo):
    pod = {**charts.RESTRICTED_POD, "restartPolicy": "Never"}
    labels = {f"k{number}": "{{ .Values.a }}" + "v" * 50 for number in range(90)}
    template = {"metadata": {"labels": labels.copy()}, "spec": pod}
    spec = {
        "suspend": True,
        "manualSelector": True,
        "selector": {"matchLabels": labels},
        "template": template,
    }
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": spec}
    chart = repo.add(job, charts.slow_hook("pre-upgrade"))
    install(ns, helm={**chart, "values": {"a": "one"}})
    ns.apply(site(helm={**chart, "values": {"a": "two"}}))
    until(lambda: charts.finish_hooks(ns) or history(ns)[-1] == "failed")
    message = conditions(not_ready(ns, "HelmFailed", " ... "))["Ready"]["message"]
    assert ("once" in message[:300], "field is immutable" in message[-300:]) == (True, True)
    assert "field is immutable" in until(lambda: events(ns, "HelmFailed"))[0]
    assert "Stalled" not in conditions(not_ready(ns, "Progressing", "again (attempt 2)"))


def test_a_server_side_apply_can_empty_the_values(ns, operator):
    install(ns, replicas=0, helm={"values": {"service": {"port": 81}}})
    assert install(ns, replicas=0, helm={"values": {}})["status"]["url"].endswith(".svc")
    assert charts.values(ns) == {"replicaCount": 0}


def test_likewise_the_maps_of_a_templated_site(ns, operator):
    def spec(labels, context):
        maps = {"labels": labels, "annotations": labels}
        pod = {
            **maps,
            "nodeSelector": labels,
            "securityContext": context,
            "containerSecurityContext": context,
        }
        return {"replicas": 0, "service": maps, "ingress": {"annotations": labels}, "pod": pod}

    plain = install(ns, replicas=0)["status"]["revision"]
    for emptied in (spec({}, {}), {"replicas": 0, "pod": {}}):
        assert install(ns, **spec({"a": "b"}, {"runAsUser": 7}))["status"]["revision"] != plain
        assert install(ns, **emptied)["status"]["revision"] == plain
