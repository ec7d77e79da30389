"""The resources of the containers that we add, and where pods with a claim go."""

import pytest

from nginx_installer.engines.templates import render, trial_pod
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.kept_assets import PREVIOUS
from nginx_installer.engines.templates.workload import build_workload
from nginx_installer.spec.names import common_labels
from tests.unit.test_rendering import site

GIVEN = {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"cpu": "100m", "memory": "64Mi"}}
CLAIM = {"persistentVolumeClaim": {"claimName": "files"}}
SOURCES = [
    {"git": {"url": "https://git.example/a"}},
    {"archive": {"url": "https://a.example/a", "sha256": "a" * 64}},
    {"image": {"reference": "site", "path": "/site", "copyWith": "busybox"}},
    CLAIM,
]
every_kind_of_pod = pytest.mark.parametrize(
    "spec",
    [
        {
            "content": source,
            "rollout": {"inPlace": in_place},
            "tls": {"certificates": [{"secretName": "a"}]},
            "metrics": {},
        }
        for source in SOURCES
        for in_place in (False, True)
    ],
)


def trial_of(shop, inputs=None):
    revision = render.revision(shop, inputs or Inputs({}))
    return trial_pod.trial_manifests(shop, revision, "0" * 10, [], None).pod


def added(pod):
    """A trial pod has all that a serving one has, and one container more."""
    return {
        each["name"]: each["resources"] for each in [*pod.get("initContainers", []), *pod["containers"][1:]]
    }


@every_kind_of_pod
def test_helper_resources_are_those_of_every_added_container(spec):
    found = added(trial_of(site(**spec, pod={"helperResources": GIVEN}))["spec"])
    assert len(found) >= 4 and all(each == GIVEN for each in found.values()), found


@every_kind_of_pod
@pytest.mark.parametrize("requests", [{}, {"cpu": "1000m", "memory": "1024Mi"}])
def test_a_guaranteed_pod_stays_guaranteed(spec, requests):
    found = added(
        trial_of(site(**spec, resources={"requests": requests, "limits": {"cpu": "1", "memory": "1Gi"}}))[
            "spec"
        ]
    )
    for name, resources in found.items():
        assert resources["limits"].keys() == {"cpu", "memory"}, name
        assert resources["requests"] in (resources["limits"], requests), name


def test_a_containers_own_field_wins():
    own = {"requests": {"cpu": "1"}}
    shop = site(
        content={"git": {"url": "https://git.example/a", "resources": own}},
        metrics={"resources": own},
        pod={"helperResources": GIVEN},
    )
    found = added(trial_of(shop)["spec"])
    assert [name for name in found if found[name] == own] == ["git-clone", "git-follow", "metrics"]


def test_the_container_for_an_earlier_revisions_assets_gets_todays_helper_resources():
    def revision(reference, **spec):
        content = {
            "image": {"reference": reference, "path": "/site", "copyWith": "busybox"},
            "assets": ["/a"],
        }
        return render.revision(site(content=content, **spec), Inputs({}))

    made = build_workload(
        site(), revision("new", pod={"helperResources": GIVEN}), {PREVIOUS: revision("old")}
    )
    assert list(added(made.template["spec"]).values()) == [GIVEN] * 5


def test_a_trial_pod_asks_for_little_more_than_any_other():
    large = {"requests": {"cpu": "2"}, "limits": {"memory": "2Gi"}}
    small = {"requests": {"cpu": "5m", "memory": "16Mi"}, "limits": {"memory": "128Mi"}}
    assert [each["resources"] for each in trial_of(site(resources=large))["spec"]["containers"]] == [
        large,
        small,
    ]


def test_a_trial_pod_has_the_users_labels_and_none_of_the_standard_ones():
    labels = trial_of(site(pod={"labels": {"team": "web", "app.kubernetes.io/name": "shop"}}))["metadata"][
        "labels"
    ]
    assert (labels["team"], labels.keys() & common_labels("shop").keys()) == ("web", set())


@pytest.mark.parametrize("spec", [{"content": CLAIM}, {"pod": {"volumes": [{"name": "a", **CLAIM}]}}])
def test_pods_share_a_node_unless_their_claim_allows_several(spec):
    shop = site(**spec)
    one_node = trial_of(shop)["spec"]
    assert (list(one_node["affinity"]), one_node["topologySpreadConstraints"][0]["maxSkew"]) == (
        ["podAffinity"],
        10000,
    )
    spread = trial_of(shop, Inputs({}, shared_claims=frozenset({"files"})))["spec"]
    assert ("podAntiAffinity" in spread["affinity"], spread["topologySpreadConstraints"][0]["maxSkew"]) == (
        True,
        1,
    )


@pytest.mark.parametrize(
    ("switches", "ports"),
    [
        ({}, {"metrics": 9113, "requests": 9114}),
        ({"connections": False}, {"requests": 9114}),
        ({"requests": False}, {"metrics": 9113}),
    ],
)
def test_the_pod_monitor_and_the_network_policy_have_the_ports_for_metrics_that_are_on(switches, ports):
    spec = {"metrics": {"podMonitor": {}, **switches}, "networkPolicy": {}}
    parsed = site(**spec)
    made = {each["kind"]: each.get("spec") for each in render.everything(parsed, Inputs({}))}
    containers, endpoints = (
        made["Deployment"]["template"]["spec"]["containers"],
        made["PodMonitor"]["podMetricsEndpoints"],
    )
    declared = {port["name"]: port["containerPort"] for each in containers for port in each.get("ports", [])}
    admitted = [each["port"] for each in made["NetworkPolicy"]["ingress"][1]["ports"]]
    assert (declared, admitted, [each["port"] for each in endpoints]) == (
        {"http": 80} | ports,
        [*ports],
        [*ports],
    )
    if "requests" in ports:
        assert endpoints[-1]["relabelings"] == [
            {"action": "replace", "targetLabel": "site", "replacement": "shop"}
        ]


def test_the_pod_monitor_marks_a_site_in_maintenance():
    *_, monitor = render.everything(site(metrics={"podMonitor": {}}, maintenance={}), Inputs({}))
    assert monitor["spec"]["podMetricsEndpoints"][1]["relabelings"][1]["targetLabel"] == "maintenance"
