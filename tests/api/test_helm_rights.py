"""Creating a resource grants no more than `edit` in its namespace."""

import base64
import gzip
import json

import yaml

from tests import charts
from tests.charts import ECHO, annotated, history
from tests.harness import OPERATOR, ROOT
from tests.harness.wait import until
from tests.sites import KIND, LABEL, config_map, events, gone, install, not_ready, ready, site

RBAC = "rbac.authorization.k8s.io"


def cluster_role(name):
    rules = [{"apiGroups": ["networking.k8s.io"], "resources": ["ingresses"], "verbs": ["list"]}]
    return {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules}


def admin_binding(name):
    return {
        "apiVersion": f"{RBAC}/v1",
        "kind": "RoleBinding",
        "metadata": {"name": name},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "admin"},
        "subjects": [{"kind": "User", "name": "ann"}],
    }


def test_a_chart_stays_inside_its_namespace(ns, operator, repo):
    elsewhere = config_map(ns.name, {})
    elsewhere["metadata"]["namespace"] = "default"
    crd = yaml.safe_load((ROOT / "crd/nginxinstallers.yaml").read_text())
    attempts = {
        "template": (repo.add(cluster_role(ns.name), name="a"), ns.name),
        "binding": (repo.add(admin_binding("more"), name="b"), "more"),
        "elsewhere": (repo.add(elsewhere, name="c"), 'namespace "default"'),
        "hook": (repo.add(annotated(cluster_role(ns.name), hook="pre-install"), name="d"), ns.name),
        "crds": (repo.add(name="e", files={"crds/a.yaml": json.dumps(crd)}), "customresourcedefinitions"),
        "lookup": (repo.add('{{ lookup "v1" "Secret" "default" "" }}', name="f"), "secrets"),
    }
    for name, (helm, _) in attempts.items():
        ns.apply(site(name, helm=helm))
    for name, (_, subject) in attempts.items():
        not_ready(ns, "Forbidden", subject, name=name)
        not_ready(ns, "Forbidden", "spec.helm.serviceAccountName", name=name)
    assert ns.get("ClusterRole", ns.name) is ns.get("RoleBinding", "more") is None
    assert ns.within("default").get("ConfigMap", ns.name) is None
    ns.kubectl("delete", "ngi", "--all", "--timeout=90s")


def test_an_edited_record_is_healed_with_the_same_rights(ns, operator, repo):
    install(ns, helm=repo.add(ECHO))
    (stored,) = ns.list("Secret")
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(stored["data"]["release"]))))
    record["manifest"] += "\n---\n" + json.dumps(admin_binding("more"))
    edited = base64.b64encode(gzip.compress(json.dumps(record).encode())).decode()
    ns.patch("Secret", stored["metadata"]["name"], {"stringData": {"release": edited}})
    not_ready(ns, "Forbidden", "RoleBinding more")
    assert ns.get("RoleBinding", "more") is None


def test_a_values_schema_reaches_no_other_file_or_host(ns, operator, repo):
    schema = {"values.schema.json": json.dumps({"$ref": f"{repo.url}/schema.json"})}
    install(ns, helm=repo.add(files={"charts/inner.tgz": charts.pack(name="inner", files=schema)}))
    assert "/schema.json" not in repo.requests
    assert until(lambda: events(ns, "SchemaSkipped"))


def test_the_operators_own_namespace_takes_no_release(ns, stopped_operator):
    stopped_operator.start(env={"NGINX_INSTALLER_NAMESPACE": OPERATOR})
    home = ns.within(OPERATOR)
    home.apply(site(helm={}))
    not_ready(home, "Forbidden", "the operator's namespace")
    assert home.list("RoleBinding", "nginxinstaller.dev/installer") == []
    home.delete(KIND, "shop")
    gone(home)


def example(ns, name):
    text = (ROOT / "examples/cluster-wide-chart" / name).read_text()
    return list(
        yaml.safe_load_all(text.replace("ingress}", f"{ns.name}}}").replace("ingress-", f"{ns.name}-"))
    )


def test_the_example_grants_a_chart_its_cluster_wide_objects(ns, operator, repo):
    ingress_class = {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IngressClass",
        "metadata": {"name": ns.name},
    }
    (edge,) = example(ns, "site.yaml")
    objects = [ECHO, cluster_role(ns.name), {**ingress_class, "spec": {"controller": "example.com/edge"}}]
    edge["spec"]["helm"] |= repo.add(*objects)
    ns.apply(edge)
    not_ready(
        ns, "Forbidden", "grant the operator the verb impersonate on ServiceAccount deployer", name="edge"
    )
    for obj in example(ns, "grant.yaml"):
        ns.apply(obj)
    assert ready(ns, "edge")["status"]["helm"]["notHealed"] == [
        f"ClusterRole {ns.name}",
        f"IngressClass {ns.name}",
    ]
    assert ns.get("ClusterRole", ns.name)["metadata"]["labels"][LABEL] == "edge"
    ns.kubectl("delete", "ngi", "edge", "--timeout=60s")
    gone(ns, "ClusterRole", ns.name)

    ns.apply(edge)
    ready(ns, "edge")
    ns.kubectl(
        "delete", "serviceaccount/deployer", "rolebinding/deployer", "rolebinding/impersonate-deployer"
    )
    ns.kubectl("delete", "ngi", "edge", "--timeout=60s")
    assert (history(ns, "edge"), ns.get("ConfigMap", "echo")) == ([], None)
    assert events(ns, "UninstallIncomplete")
