"""Charts that reach outside their namespace: the grant that they need, their CRDs, and their restoring."""

import json
import sys

import yaml

from tests import charts, crds, ingress_chart
from tests.commands import cli
from tests.harness.wait import until
from tests.sites import KIND, conditions, degraded, events, gone, install, not_ready, ready, replaced, site

WEBHOOK = "ValidatingWebhookConfiguration"
SWEEPING_EACH_SECOND = """
from datetime import timedelta
from nginx_installer.reconcile.release import acting
acting.SWEEP_INTERVAL = acting._SWEEP_AFTER_A_FINDING = timedelta(seconds=1)
from nginx_installer.cli import main
main()
"""


def printed_grant(ns, resource):
    done = cli("rbac", "-", "-n", ns.name, given=[resource])
    assert (done.exit_code, done.stderr) == (0, "")
    return list(yaml.safe_load_all(done.stdout))


def grant(ns, resource):
    for obj in printed_grant(ns, resource):
        ns.apply(obj)


def ready_after_hooks(ns):
    def is_ready():
        charts.finish_hooks(ns)
        resource = ns.get(KIND, "shop")
        found = conditions(resource).get("Ready", {})
        assert (found.get("status"), found.get("observedGeneration")) == (
            "True",
            resource["metadata"]["generation"],
        ), found
        return resource

    return until(is_ready)


def test_one_refusal_lists_all_and_the_printed_grant_does_for_a_releases_whole_life(ns, operator, repo):
    helm = {**ingress_chart.publish(repo, ns.name), "serviceAccountName": "deployer"}
    objects = printed_grant(ns, site(helm=helm))
    rules = [rule for obj in objects for rule in obj.get("rules", [])]
    assert not {"*", "escalate"} & {value for rule in rules for values in rule.values() for value in values}
    for obj in objects:
        if obj["metadata"]["name"].endswith(("deployer", ":impersonate")):
            ns.apply(obj)
    ns.apply(site(helm=helm))
    message = conditions(not_ready(ns, "Forbidden", "lacks these rights"))["Ready"]["message"]
    for part in (
        "secrets",
        "jobs",
        "ingressclasses",
        f"{ns.name}-admission",
        "ingresses/status",
        "/metrics",
        "bind clusterroles (view)",
        "customresourcedefinitions",
    ):
        assert part in message.partition("lacks these rights")[2]

    ns.delete(KIND, "shop")
    gone(ns)
    grant(ns, site(helm=helm))
    for value in ("first", "second"):
        ns.apply(site(helm={**helm, "values": {"a": value}}))
        assert "Degraded" not in conditions(ready_after_hooks(ns))
        assert ns.get("ConfigMap", "settings")["data"] == {"a": value}
    assert charts.history(ns) == ["superseded", "deployed"]
    as_deployer = f"--as=system:serviceaccount:{ns.name}:deployer"
    for question in ("delete clusterrole/view", "get secrets --namespace=default", "create deployments"):
        assert ns.kubectl("auth", "can-i", *question.split(), as_deployer, check=False).stdout == "no\n"

    ns.kubectl("delete", "ngi", "shop", "--timeout=90s")
    assert [
        ns.get(kind, ns.name) for kind in ("ClusterRole", "ClusterRoleBinding", "IngressClass", WEBHOOK)
    ] == [None] * 4
    assert (bool(ns.get("ConfigMap", "pre-delete")), events(ns, "UninstallIncomplete")) == (True, [])


def test_what_is_not_watched_is_restored_by_the_sweep(ns, stopped_operator, repo):
    stopped_operator.start(command=[sys.executable, "-c", SWEEPING_EACH_SECOND, "run"])
    ingress_class = ingress_chart.thing(
        "networking.k8s.io/v1", "IngressClass", ns.name, spec={"controller": "example.com/a"}
    )
    helm = {**repo.add(ingress_class, ingress_chart.webhook(ns.name)), "serviceAccountName": "deployer"}
    grant(ns, site(helm=helm))
    install(ns, helm=helm)
    flags = ["-n", ns.name, "--kubeconfig", ns.cluster.kubeconfig]
    assert (
        f"(notHealed): IngressClass {ns.name}, {WEBHOOK} {ns.name}\n" in cli("status", "shop", *flags).stdout
    )

    edits = {"/webhooks/0/clientConfig/caBundle": "cmVhbA==", "/webhooks/0/sideEffects": "NoneOnDryRun"}
    ns.patch(
        WEBHOOK,
        ns.name,
        [{"op": "add", "path": path, "value": value} for path, value in edits.items()],
        "json",
    )
    before = ns.get("IngressClass", ns.name)
    ns.delete("IngressClass", ns.name)
    replaced(ns, before)
    until(lambda: len(events(ns, "Repaired")) == 2)
    (entry,) = ns.get(WEBHOOK, ns.name)["webhooks"]
    assert (entry["sideEffects"], entry["clientConfig"]["caBundle"]) == ("None", "cmVhbA==")

    ns.delete("ClusterRoleBinding", f"nginx-installer:{ns.name}:shop")
    degraded(ns, "NotRestored", "serviceaccount:" + f"{ns.name}:deployer")
    ns.delete("IngressClass", ns.name)
    strangers = ns.apply({**ingress_class, "spec": {"controller": "example.com/theirs"}})
    grant(ns, site(helm=helm))
    degraded(ns, "NotRestored", "an object of this name is not ours")
    assert ns.get("IngressClass", ns.name) == strangers


def test_the_sweep_leaves_what_a_controller_fills_in_or_insists_on(ns, stopped_operator, repo):
    stopped_operator.start(command=[sys.executable, "-c", SWEEPING_EACH_SECOND, "run"])
    aggregated = ingress_chart.thing(f"{ingress_chart.RBAC}/v1", "ClusterRole", ns.name, rules=[])
    aggregated["aggregationRule"] = {
        "clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]
    }
    job = {
        "ttlSecondsAfterFinished": 0,
        "suspend": True,
        "template": {"spec": {**charts.RESTRICTED_POD, "restartPolicy": "Never"}},
    }
    marker = ingress_chart.thing(
        "networking.k8s.io/v1", "IngressClass", ns.name, spec={"controller": "example.com/a"}
    )
    objects = [
        aggregated,
        ingress_chart.webhook(ns.name),
        ingress_chart.thing("batch/v1", "Job", "once", spec=job),
        marker,
    ]
    resource = site(helm={**repo.add(*objects), "serviceAccountName": "deployer"})
    printed = cli("rbac", "-", "-n", ns.name, given=[resource])
    assert "as good as cluster-admin" in printed.stderr
    ns.kubectl("apply", "-f", "-", stdin=printed.stdout)
    ns.apply(resource)
    ready(ns)
    ns.delete("Job", "once")

    def insist():
        ns.patch(
            WEBHOOK,
            ns.name,
            [{"op": "add", "path": "/webhooks/0/sideEffects", "value": "NoneOnDryRun"}],
            "json",
        )

    def side_effects():
        return ns.get(WEBHOOK, ns.name)["webhooks"][0]["sideEffects"]

    def wait_for_a_whole_sweep(or_for=lambda: False):
        """The marker is restored part way through a sweep, which is over once it is restored again."""
        for _ in range(2):
            ns.delete("IngressClass", ns.name)
            until(lambda: or_for() or ns.get("IngressClass", ns.name))

    def is_undone():
        return side_effects() != "NoneOnDryRun"

    def stays():
        """As a controller does, it makes its change again as soon as that is gone."""
        insist()
        wait_for_a_whole_sweep(or_for=is_undone)
        return not is_undone()

    until(stays)
    wait_for_a_whole_sweep()
    assert (side_effects(), ns.get("Job", "once")) == ("NoneOnDryRun", None)
    assert [message for message in events(ns, "Repaired") if WEBHOOK in message]
    assert ns.get("ClusterRole", ns.name)["rules"]
    assert not [message for message in events(ns, "Repaired") if "ClusterRole" in message]


def test_crds_that_differ_are_told_and_then_updated(ns, operator, repo):
    def definition(kind, **properties):
        found = crds.definition(f"{ns.name}.example.com", kind)
        schema = {
            "type": "object",
            "required": [],
            "properties": {"spec": {"type": "object", "properties": properties}},
        }
        found["spec"]["versions"] = [{**found["spec"]["versions"][0], "schema": {"openAPIV3Schema": schema}}]
        return {"crds/a.yaml": f"---\n# Source: other/templates/a.yaml\n{json.dumps(found)}"}

    def publish(version, **properties):
        inner = {f"charts/inner/{path}": text for path, text in definition("Inner", **properties).items()}
        inner["charts/inner/Chart.yaml"] = "{apiVersion: v2, name: inner, version: 1.0.0}"
        chart = repo.add(charts.ECHO, version=version, files=definition("Outer", **properties) | inner)
        return {**chart, "version": version, "serviceAccountName": "deployer"}

    def have_the_new_field():
        found = [
            ns.get("CustomResourceDefinition", f"{plural}.{ns.name}.example.com")
            for plural in ("inners", "outers")
        ]
        return ["newField" in str(each["spec"]) for each in found]

    first, second = (
        publish("1.0.0", a={"type": "number", "minimum": 0.0}),
        publish("2.0.0", newField={"type": "string"}),
    )
    grant(ns, site(helm=first))
    assert "Degraded" not in conditions(install(ns, helm=first))
    install(ns, helm=second)
    degraded(ns, "CRDsDiffer", f"inners.{ns.name}.example.com")
    assert have_the_new_field() == [False, False]
    outer = f"outers.{ns.name}.example.com"
    ns.patch(
        "CustomResourceDefinition",
        outer,
        {"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}},
    )
    install(ns, helm={**second, "crds": "Update"})
    assert have_the_new_field() == [True, False]
    ns.patch(
        "CustomResourceDefinition", outer, {"metadata": {"annotations": {"meta.helm.sh/release-name": None}}}
    )
    ns.apply(site(helm={**second, "crds": "Update", "values": {"a": 1}}))
    assert ("Degraded" in conditions(ready(ns)), have_the_new_field()) == (False, [True, True])


def test_diff_leaves_out_what_waits_for_its_crd(ns, operator, repo):
    group = f"{ns.name}.example.com"
    files = {"crds/a.yaml": json.dumps(crds.definition(group, "Gadget"))}
    install(ns, helm={**repo.add(charts.ECHO), "version": "1.0.0"})
    newer = repo.add(
        charts.ECHO, ingress_chart.thing(f"{group}/v1", "Gadget", "it"), version="2.0.0", files=files
    )
    resource = site(helm={**newer, "version": "2.0.0", "crds": "Update", "values": {"a": 1}})
    done = cli("diff", "-", "-n", ns.name, "--kubeconfig", ns.cluster.kubeconfig, given=[resource])
    assert (done.exit_code, "Gadget/it is left out" in done.stderr, "+  values:" in done.stdout) == (
        1,
        True,
        True,
    )


def test_without_its_record_a_release_is_removed_with_its_own_rights(ns, operator, repo):
    role, _ = ingress_chart.bound_role("Role", "reader", ingress_chart.rule("", "pods", "get"))
    helm = {**repo.add(role), "serviceAccountName": "deployer"}
    grant(ns, site(helm=helm))
    install(ns, helm=helm)
    operator.stop()
    ns.delete("Secret", "sh.helm.release.v1.shop.v1")
    ns.delete(KIND, "shop")
    operator.start()
    gone(ns)
    assert (ns.get("Role", "reader"), events(ns, "UninstallIncomplete")) == (None, [])
