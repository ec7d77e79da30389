"""Walks the CRD: every field does something, and a site keeps no trace of the specs that it had before."""

import copy

import pytest
import yaml

from nginx_installer.bundled import CRD
from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.credentials import names
from nginx_installer.engines.templates.credentials.volumes import VERSION_ANNOTATION
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET
from nginx_installer.kube.references import data_of
from nginx_installer.spec.site import parse
from tests import crds
from tests.charts import ECHO
from tests.every_field import PAIRS, referred_to
from tests.harness.wait import until
from tests.sites import KIND, config_map, gone, install, secret, site
from tests.snapshots import snapshot

SPEC = yaml.safe_load(CRD.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][
    "spec"
]
KINDS = ["ConfigMap", "Secret", "Deployment", "Service", "Ingress", "HTTPRoute", "PodMonitor"]
KINDS += ["HorizontalPodAutoscaler", "PodDisruptionBudget", "NetworkPolicy"]
# These steer how the operator works, not what it makes. Each has tests of its own.
STEERING = {"suspend", *(f"helm.{name}" for name in ("plainHTTP", "releaseName", "serviceAccountName"))}
STEERING |= {f"rollout.{name}" for name in ("promotion", "approve", "pin", "pinMayOpen", "historyLimit")}
STEERING |= {f"rollout.checks.{name}" for name in ("path", "host", "status", "bodyContains")}
STEERING |= {f"rollout.canary.{name}" for name in ("duration", "minRequests", "whenUnsure")}
STEERING |= {f"previews.{name}" for name in ("domain", "tlsSecretName", "basicAuth.secretName")}


def fields(schema, path=()):
    schema = schema.get("items", schema)
    if "properties" not in schema:
        yield ".".join(path)
    for name, inner in schema.get("properties", {}).items():
        yield from fields(inner, (*path, name))


def places(value, schema, place=()):
    """Where a spec sets a field of the CRD, as keys and indexes."""
    if "properties" in schema:
        for name in value.keys() & schema["properties"].keys():
            yield from places(value[name], schema["properties"][name], (*place, name))
    elif "properties" in schema.get("items", {}):
        for index, item in enumerate(value):
            yield from places(item, schema["items"], (*place, index))
    else:
        yield place


def helm_pair(url):
    def spec(name, kind, version, **more):
        source = {"kind": kind, "name": name, "key": name, "optional": name == "b"}
        chart = {"repository": f"{url}/"[: len(url) + (name == "b")], "chart": name, "version": version}
        return {
            "helm": {**chart, "values": {name: 1}, "valuesFrom": [source], "replicasPath": name + "s", **more}
        }

    return spec("a", "ConfigMap", "1.0.0", secretName="b", timeout="1m", adopt=True, crds="Update"), spec(
        "b", "Secret", "2.0.0"
    )


def test_the_pairs_cover_the_crd():
    specs = [spec for pair in (*PAIRS.values(), helm_pair("")) for spec in pair]
    covered = {
        ".".join(step for step in place if isinstance(step, str)) for s in specs for place in places(s, SPEC)
    }
    assert set(fields(SPEC)) - covered == STEERING


def test_every_field_changes_what_is_made():
    kinds = {"ConfigMap": CONFIG_MAP, "Secret": SECRET}
    inputs = Inputs({(kinds[obj["kind"]], obj["metadata"]["name"]): data_of(obj) for obj in referred_to()})

    def made(spec):
        parsed = parse({"metadata": {"name": "shop", "namespace": "ns"}, "spec": spec})
        return render.everything(parsed, inputs)

    def with_the_others_value(spec, other, place):
        changed = holder = copy.deepcopy(spec)
        for step in place[:-1]:
            holder, other = holder[step], other[step] if isinstance(step, int) else other.get(step, {})
        if place[-1] in other:
            holder[place[-1]] = other[place[-1]]
        else:
            del holder[place[-1]]
        return changed

    tried, effective = set(), set()
    for first, second in PAIRS.values():
        for spec, other in ((first, second), (second, first)):
            before = made(spec)
            for place in places(spec, SPEC):
                tried.add(field := tuple(step for step in place if isinstance(step, str)))
                if field not in effective and made(with_the_others_value(spec, other, place)) != before:
                    effective.add(field)
    # That one decides whether the operator looks a commit up, which is an input here.
    assert tried - effective == {("content", "git", "pinCommits")}


def settled(ns, spec):
    """With no node here, a site with pods gets as far as waiting for one."""
    generation = ns.apply(site(**{"replicas": 0, **spec}))["metadata"]["generation"]

    def has_no_more_to_do():
        status = ns.get(KIND, "shop")["status"]
        assert status["observedGeneration"] == generation
        assert status["conditions"][0]["reason"] in ("RolledOut", "WaitingForNode")
        if fewest := spec.get("autoscaling", {}).get("minReplicas"):
            assert ns.get("Deployment", "shop")["spec"]["replicas"] == fewest
        assert "MissingCRD" not in str(status)
        return True

    until(has_no_more_to_do)
    found = snapshot(ns, kinds=KINDS)
    # The versions of credentials are times. Their entries stay for as long as an old pod may need them.
    found["Deployment shop"]["spec"]["template"]["metadata"]["annotations"].pop(VERSION_ANNOTATION, None)
    if ours := found.get("Secret shop.credentials"):
        keys = tuple(each.key("") for each in names.in_spec(parse(ns.get(KIND, "shop")).spec))
        ours["data"] = {key: value for key, value in ours["data"].items() if key.startswith(keys)}
    return found


def remove(ns):
    ns.delete(KIND, "shop")
    gone(ns)


@pytest.mark.exclusive
def test_set_changed_and_removed_ends_like_fresh(ns, stopped_operator, subtests):
    for obj in referred_to():
        ns.apply(obj)
    with crds.installed(ns, crds.GATEWAY_API, "HTTPRoute"), crds.installed(ns, crds.PROMETHEUS, "PodMonitor"):
        stopped_operator.start()
        bare = settled(ns, {})
        for name, (first, second) in PAIRS.items():
            with subtests.test(name):
                assert settled(ns, first) != bare
                changed = settled(ns, second)
                assert settled(ns, {}) == bare
                remove(ns)
                assert changed == settled(ns, second)
                settled(ns, {})
        remove(ns)


def test_likewise_for_helm(ns, operator, repo):
    repo.add(ECHO, config_map("only-in-a", {}), name="a")
    repo.add(ECHO, name="b", version="2.0.0")
    ns.apply(config_map("a", {"a": "from: a"}))
    ns.apply(secret("b", {"b": "from: b", "password": "b"}))
    first, second = helm_pair(repo.url)
    install(ns, **first)
    install(ns, **second)
    changed = snapshot(ns, kinds=["ConfigMap"])
    remove(ns)
    install(ns, **second)
    assert changed == snapshot(ns, kinds=["ConfigMap"])
