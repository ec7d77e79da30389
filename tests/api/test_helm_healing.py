"""A release is healed from its stored manifest, with no Helm and no download."""

import yaml

from tests import crds
from tests.charts import RESTRICTED_POD as POD
from tests.charts import history
from tests.harness import OPERATOR
from tests.harness.wait import until
from tests.sites import KIND, LABEL, config_map, events, gone, install, ready, replaced, secret, service

TEMPLATE = {"metadata": {"labels": {"app": "a"}}, "spec": POD}
SELECTOR = {"matchLabels": {"app": "a"}}
JOB = {"suspend": True, "template": {"spec": {**POD, "restartPolicy": "Never"}}}


def thing(api_version, kind, name="it", **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


DEPLOYMENT = thing("apps/v1", "Deployment", replicas=0, selector=SELECTOR, template=TEMPLATE)
SCALE_TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "it"}
OLD_STYLE_HPA = thing("autoscaling/v1", "HorizontalPodAutoscaler", scaleTargetRef=SCALE_TARGET, maxReplicas=5)
BUILT_IN = [
    config_map("it", {"random": "{{ randAlphaNum 12 }}"}),
    {**secret("it", {}), "stringData": {"random": "{{ randAlphaNum 12 }}"}},
    service("it"),
    {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "it"}},
    thing(
        "v1",
        "PersistentVolumeClaim",
        accessModes=["ReadWriteOnce"],
        resources={"requests": {"storage": "1Mi"}},
    ),
    thing("v1", "Pod", **POD),
    DEPLOYMENT,
    thing("apps/v1", "StatefulSet", replicas=0, selector=SELECTOR, template=TEMPLATE),
    thing("apps/v1", "DaemonSet", selector=SELECTOR, template=TEMPLATE),
    thing("batch/v1", "Job", **JOB),
    thing("batch/v1", "CronJob", schedule="0 0 1 1 *", jobTemplate={"spec": JOB}),
    thing(
        "networking.k8s.io/v1", "Ingress", defaultBackend={"service": {"name": "it", "port": {"number": 80}}}
    ),
    thing("networking.k8s.io/v1", "NetworkPolicy", podSelector={}),
    thing("policy/v1", "PodDisruptionBudget", maxUnavailable=1, selector=SELECTOR),
    OLD_STYLE_HPA,
]


def test_every_built_in_kind_is_healed_without_helm(ns, operator, repo, tmp_path):
    assert "notHealed" not in install(ns, helm=repo.add(*BUILT_IN))["status"]["helm"]
    operator.stop()
    operator.start(env={"PATH": str(tmp_path)})
    downloads = len(repo.requests)
    for kind in (obj["kind"] for obj in BUILT_IN):
        before = ns.get(kind, "it")
        ns.delete(kind, "it")
        after = replaced(ns, before)
        assert (after.get("data"), after["metadata"]["labels"][LABEL]) == (before.get("data"), "shop")
    ready(ns)
    until(lambda: sorted(events(ns, "Repaired")) == sorted(f"Recreated {obj['kind']} it" for obj in BUILT_IN))
    assert (history(ns), len(repo.requests)) == (["deployed"], downloads)


def test_an_upgrade_after_a_heal_works_and_removes_a_value(ns, operator):
    install(ns, replicas=0, helm={"values": {"service": {"annotations": {"old": "1", "kept": "1"}}}})
    before = ns.get("Service", "shop")
    ns.delete("Service", "shop")
    replaced(ns, before)
    ns.patch(
        "Service", "shop", {"metadata": {"annotations": {"old": "edited", "theirs": "1"}, "labels": None}}
    )
    until(lambda: ns.get("Service", "shop")["metadata"]["annotations"]["old"] == "1")
    install(ns, replicas=0, helm={"values": {"service": {"annotations": {"kept": "2"}}}})
    metadata = ns.get("Service", "shop")["metadata"]
    assert {k: v for k, v in metadata["annotations"].items() if "helm" not in k} == {
        "kept": "2",
        "theirs": "1",
    }
    assert metadata["labels"][LABEL] == "shop"
    assert history(ns) == ["superseded", "deployed"]


def test_the_charts_own_autoscaler_is_not_fought(ns, operator, repo):
    install(ns, helm=repo.add(DEPLOYMENT, OLD_STYLE_HPA))
    ns.patch("Deployment", "it", {"spec": {"replicas": 3}}, subresource="scale")
    image = {"op": "add", "path": "/spec/template/spec/containers/0/image", "value": "other"}
    ns.patch("Deployment", "it", [image], type="json")
    assert until(lambda: events(ns, "Repaired")) == [
        "Restored spec.template.spec.containers[0].image of Deployment it"
    ]
    assert ns.get("Deployment", "it")["spec"]["replicas"] == 3


def test_another_kind_is_named_until_the_admin_adds_it(ns, operator, repo):
    group = f"{ns.name}.example.com"
    flag = f"widgets.{group}"
    ns.apply(crds.definition(group, "Widget"))
    ns.kubectl("wait", "--for=condition=Established", "crd", flag)
    ns.kubectl("create", "role", "widgets", "--verb=get,list,watch,create,patch,delete", "--resource", flag)
    ns.kubectl(
        "create",
        "rolebinding",
        "widgets",
        "--role=widgets",
        f"--serviceaccount={ns.name}:nginx-installer-helm",
    )
    assert install(ns, helm=repo.add(thing(f"{group}/v1", "Widget")))["status"]["helm"]["notHealed"] == [
        "Widget it"
    ]

    chart = ns.cluster.helm("template", "deploy/chart", "--set", f"extraKinds={{{flag}}}").stdout
    rendered = {(obj["kind"], obj["metadata"]["name"]): obj for obj in yaml.safe_load_all(chart) if obj}
    grant = [rule for rule in rendered["ClusterRole", OPERATOR]["rules"] if rule["apiGroups"] == [group]]
    ns.apply(
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {"name": "watch"},
            "rules": grant,
        }
    )
    ns.kubectl("create", "rolebinding", "watch", "--role=watch", f"--serviceaccount={OPERATOR}:{OPERATOR}")
    operator.stop()
    operator.start(rendered["Deployment", OPERATOR]["spec"]["template"]["spec"]["containers"][0]["args"][-1])
    until(lambda: "notHealed" not in ns.get(KIND, "shop")["status"]["helm"])
    ns.kubectl("delete", flag, "it", "--wait=false")
    until(lambda: "Recreated Widget it" in events(ns, "Repaired"))
    ns.delete(KIND, "shop")
    gone(ns)
    assert ns.kubectl("get", flag, "--output=name").stdout == ""
    ns.delete("CustomResourceDefinition", flag)
