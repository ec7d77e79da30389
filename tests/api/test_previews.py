"""NginxPreview on a real API server."""

from datetime import UTC, datetime, timedelta

import pytest

from nginx_installer.bundled import CRDS
from tests.api.kubelet import roll_out, run_until_ready
from tests.harness.wait import until
from tests.sites import KIND, conditions, gone, page, secret, site, uid

PREVIEW, NAME = "NginxPreview", "shop-pr-1"
PREVIEWS = {"domain": "preview.test"}


def preview(name=NAME, **spec):
    return site(name, **{"site": "shop", "label": "pr-1", "content": page("new"), **spec}) | {"kind": PREVIEW}


def reports(ns, reason, words="", name=NAME):
    def says_so():
        resource = ns.get(PREVIEW, name)
        ready = conditions(resource).get("Ready", {})
        assert ready.get("reason") == reason and words in ready["message"], ready
        return resource

    return until(says_so)


def run_preview(ns, **spec):
    ns.apply(preview(**spec))
    until(lambda: ns.get(KIND, NAME))
    run_until_ready(ns, NAME)
    return reports(ns, "RolledOut")


def test_it_follows_its_site_and_ends_with_it(ns, operator, ngi):
    ns.apply(preview())
    reports(ns, "MissingReference", "spec.site: NginxInstaller shop does not exist")
    settings = {"previews": PREVIEWS | {"tlsSecretName": "wildcard"}, "ingress": {"hosts": ["shop.test"]}}
    roll_out(ns, replicas=2, service={"type": "NodePort"}, **settings)
    assert run_preview(ns)["status"]["url"] == "https://pr-1.preview.test"
    assert (ns.get("Service", NAME)["spec"]["type"], ns.get("Deployment", NAME)["spec"]["replicas"]) == (
        "ClusterIP",
        1,
    )
    rows = [line.split()[:2] for line in ngi("list").output.splitlines()[1:]]
    assert rows == [["shop", "Ready"], [f"ngp/{NAME}", "Ready"]]
    assert ngi("wait", NAME).exit_code == 0 and "Deployment shop-pr-1" in ngi("status", f"ngp/{NAME}").output

    ns.apply(secret("staff", {"auth": "ann:{PLAIN}x\n"}))
    guarded = [{"path": "/staff", "basicAuth": {"secretName": "staff"}}]
    ns.apply(site(routes=guarded, **settings))
    until(lambda: ns.get(KIND, NAME)["spec"].get("routes") == ns.get(KIND, "shop")["spec"]["routes"])
    ns.patch(KIND, NAME, {"spec": {"routes": None, "rollout": {"pin": "a" * 10}}})
    until(lambda: "routes" in (spec := ns.get(KIND, NAME)["spec"]) and "rollout" not in spec)
    before = uid(ns.delete(KIND, NAME))
    until(lambda: (again := ns.get(KIND, NAME)) and uid(again) != before)

    ns.delete(KIND, "shop")
    for kind in (PREVIEW, KIND, "Deployment"):
        gone(ns, kind, NAME)


def test_it_ends_when_it_expires(ns, operator):
    roll_out(ns)
    run_preview(ns, expires="2999-01-01T00:00:00Z")
    ns.apply(preview(expires=(datetime.now(UTC) + timedelta(seconds=2)).isoformat()))
    for kind in (PREVIEW, KIND, "Service"):
        gone(ns, kind, NAME)
    assert ns.get(KIND, "shop")


def test_it_takes_no_name_that_is_anothers(ns, operator):
    roll_out(ns, previews=PREVIEWS, ingress={"hosts": ["www.preview.test"]})
    version = ns.get(KIND, "shop")["metadata"]["generation"]
    run_preview(ns)
    for name, label, words in (
        ("shop", "x", "NginxInstaller shop already exists"),
        ("second", "pr-1", f"pr-1.preview.test is a name of NginxInstaller {NAME}"),
        ("third", "www", "www.preview.test is a name of NginxInstaller shop"),
    ):
        ns.apply(preview(name, label=label))
        reports(ns, "NameTaken", words, name)
    assert ns.get(KIND, "shop")["metadata"]["generation"] == version


def test_it_stops_serving_when_it_cannot_have_a_new_guard(ns, operator):
    roll_out(ns, previews=PREVIEWS)
    run_preview(ns)
    ns.apply(
        site(
            previews=PREVIEWS, service={"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.0/24"]}
        )
    )
    assert "url" not in reports(ns, "InvalidSpec", "loadBalancerSourceRanges")["status"]
    gone(ns, "Ingress", NAME)


def test_it_keeps_no_earlier_revision_that_would_lack_a_new_guard(ns, operator):
    roll_out(ns, content=page("live") | {"rules": True})
    run_preview(ns)
    ns.apply(preview(content={"files": {"index.html": "new", "_redirects": "/oops"}}))
    gone(ns, "Deployment", NAME)
    reports(ns, "InvalidRules", "_redirects:1")
    assert run_preview(ns)


def test_it_stays_with_an_operator_that_selects_by_label(ns, stopped_operator):
    stopped_operator.start("--selector=team=a")
    labels = {"team": "a", "app.kubernetes.io/instance": "tracked"}
    for resource in (site(), preview()):
        ns.apply(resource | {"metadata": resource["metadata"] | {"labels": labels}})
    until(lambda: ns.get("Deployment", NAME))
    assert ns.get(KIND, NAME)["metadata"]["labels"] == {"team": "a"}


@pytest.mark.exclusive
def test_an_operator_that_lacks_the_crd_runs_sites(ns, stopped_operator, ngi, tmp_path):
    ns.cluster.kubectl("delete", "--filename", CRDS[PREVIEW])
    try:
        stopped_operator.start()
        roll_out(ns)
        assert "shop" in ngi("list").stdout and ngi("wait", "shop").exit_code == 0
        assert "lacks the CRD nginxpreviews" in ngi("publish", tmp_path, "shop", "--preview", "a").stderr
    finally:
        ns.cluster.install()
        ns.cluster.kubectl("wait", "--for=condition=Established", "--filename", CRDS[PREVIEW])
