"""The operator's own chart and manifest."""

import shutil

import pytest

from tests.harness import OPERATOR, ROOT
from tests.harness.wait import until
from tests.sites import KIND, site

CRD = "nginxinstallers.nginxinstaller.dev"


@pytest.mark.parametrize(("role", "may_write"), [("view", False), ("edit", True), ("admin", True)])
def test_the_usual_roles_cover_the_resource(ns, role, may_write):
    ns.kubectl("create", "rolebinding", "ann", "--clusterrole", role, "--user", "ann")

    def may(*action):
        return ns.kubectl("auth", "can-i", "--as", "ann", *action, check=False).returncode == 0

    until(lambda: may("list", "ngi"))
    assert may("create", "ngi") == may("patch", "ngi", "--subresource", "scale") == may_write
    assert not may("patch", "ngi", "--subresource", "status")


def test_kustomize_installs_what_the_manifest_does(cluster):
    assert cluster.kubectl("diff", "--server-side", "--kustomize", "deploy").stdout == ""


def test_a_mistyped_value_is_refused(cluster):
    done = cluster.helm("template", "deploy/chart", "--set", "image.repo=x", check=False)
    assert done.returncode != 0
    assert "'repo' not allowed" in done.stderr


@pytest.mark.exclusive
def test_helm_upgrades_the_crd_and_uninstall_keeps_sites(ns, cluster, tmp_path):
    chart = shutil.copytree(ROOT / "deploy/chart", tmp_path / "chart")
    release = ["upgrade", "--install", OPERATOR, chart, "--namespace", OPERATOR]
    shop = ns.apply(site())
    try:
        cluster.helm(*release, "--take-ownership", "--force-conflicts")
        crd = chart / "files/crd.yaml"
        crd.write_text(crd.read_text().replace("Installs nginx,", "Installs a newer nginx,"))
        cluster.helm(*release, "--force-conflicts")
        assert "a newer nginx" in str(ns.get("CustomResourceDefinition", CRD)["spec"])
        cluster.helm("uninstall", OPERATOR, "--namespace", OPERATOR)
        assert cluster.api.within(OPERATOR).get("Deployment", OPERATOR) is None
        assert "deletionTimestamp" not in ns.get("CustomResourceDefinition", CRD)["metadata"]
        assert ns.get(KIND, "shop") == shop
    finally:
        cluster.install()
