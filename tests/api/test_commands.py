"""`diff` and `status`, and that `render` prints what the operator makes."""

import sys
from pathlib import Path

import pytest
import yaml

from tests.api.kubelet import begin, crash, roll_out
from tests.commands import cli
from tests.harness.shell import run
from tests.harness.wait import until
from tests.sites import KIND, children, install, page, ready, secret, site


def verdict(done):
    return done.exit_code, done.output.splitlines()[-1]


def test_diff_of_a_templated_site(ns, operator, ngi):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    spec = {
        "replicas": 0,
        "content": page("one"),
        "routes": [{"path": "/", "basicAuth": {"secretName": "staff"}}],
    }
    assert verdict(ngi("diff", "-", given=[site(**spec)])) == (1, "shop: pods will be created")
    install(ns, **spec, ingress={})
    before = children(ns)
    same = [site(**spec, ingress={}), secret("staff", {"auth": "ann:{PLAIN}old"})]
    assert ngi("diff", "-", given=same[:1]).output == "shop: no pod will roll\n"
    printed = {
        obj["metadata"]["name"]
        for obj in yaml.safe_load_all(cli("render", "-", "-n", ns.name, given=same).stdout)
    }
    assert printed == {obj["metadata"]["name"] for obj in before}

    scaled = ngi("diff", "-", given=[site(**{**spec, "replicas": 2})])
    assert verdict(scaled) == (1, "shop: no pod will roll")
    assert "+  replicas: 2" in scaled.output and "-kind: Ingress" in scaled.output
    changed = ngi(
        "diff",
        "-",
        given=[site(**{**spec, "content": page("two")}), secret("staff", {"auth": "ann:{PLAIN}new"})],
    )
    assert verdict(changed) == (1, "shop: pods will roll")
    assert changed.output.splitlines()[-2].startswith("shop: Install: revision ")
    assert (
        "+  file-0: two" in changed.output
        and "*** (after)" in changed.output
        and "YW5u" not in changed.output
    )

    refused = ngi("diff", "-", given=[site(service={"nodePort": 30000})])
    assert (refused.exit_code, "needs type NodePort" in refused.stderr) == (2, True)
    assert children(ns) == before


def test_diff_prints_what_the_operator_then_decides(ns, operator, ngi):
    good = roll_out(ns, content=page("good"))
    assert ngi("diff", "-", given=[site(content=page("good"))]).output == "shop: no pod will roll\n"
    held = ngi("diff", "-", given=[site(content={"spa": True, "files": {"a": "a"}})])
    assert verdict(held) == (1, "shop: no pod will roll")
    assert f"shop: Hold: the last good revision {good} serves. spec.content.spa is set" in held.output
    tried = ngi("diff", "-", given=[site(content=page("new"))])
    assert f"shop: Try: revision {begin(ns, content=page('new'))}, with {good} to go back to" in tried.output
    begin(ns)
    assert verdict(ngi("diff", "-", given=[site()])) == (0, "shop: no pod will roll")


def test_diff_and_status_of_a_release(ns, operator, ngi):
    def values(token):
        return secret("private", {"values.yaml": f"podAnnotations: {{token: {token}}}"})

    ns.apply(values("hunter2"))
    spec = {"replicas": 0, "helm": {"valuesFrom": [{"kind": "Secret", "name": "private"}]}}
    install(ns, **spec)
    assert ngi("diff", "-", given=[site(**spec)]).output == "shop: no pod will roll\n"
    changed = ngi("diff", "-", given=[site(**spec), values("hunter3")])
    assert (verdict(changed), "hunter" in changed.output) == ((1, "shop: pods will roll"), False)
    assert "hunter" not in ngi("diff", "-", given=[site(replicas=0, helm={})]).output
    assert "Release: shop, revision 1, nginx 1.1.0" in ngi("status", "shop").output


def test_a_user_with_the_edit_role(ns, operator):
    ns.kubectl("create", "serviceaccount", "ann")
    ns.kubectl("create", "rolebinding", "ann", "--clusterrole=edit", f"--serviceaccount={ns.name}:ann")
    flags = ["-n", ns.name, "--kubeconfig", ns.cluster.kubeconfig_for(ns.name, "ann")]
    install(ns, replicas=0, helm={})
    # The roles for our resources are aggregated a moment after the cluster starts.
    until(lambda: "You may not list: rolebindings, roles\n" in cli("status", "shop", *flags).stdout)
    done = cli("diff", "-", *flags, given=[site(replicas=2, helm={})])
    assert (verdict(done), "+  replicas: 2" in done.stdout) == ((1, "shop: no pod will roll"), True)
    assert done.stderr == "Warning: RoleBinding/shop.helm is left out, as you may not write it\n"


@pytest.mark.parametrize("how", ["--server-side=true", "--server-side=false"])
def test_diff_keeps_what_the_file_never_named(ns, operator, ngi, how):
    ns.kubectl("apply", how, "-f", "-", stdin=yaml.safe_dump(site(replicas=0, service={"port": 81})))
    ns.patch(KIND, "shop", {"spec": {"image": "nginx:patched"}})
    ready(ns)
    done = ngi("diff", "-", given=[site(replicas=0)])
    assert (verdict(done), "+    port: 80" in done.output) == ((1, "shop: no pod will roll"), True)


def test_status_follows_a_rollout(ns, operator, ngi):
    ns.apply(site(replicas=0))
    done = ngi("status", "shop", "--watch")
    assert (done.exit_code, f"Address: http://shop.{ns.name}.svc" in done.output) == (0, True)
    ns.apply(site(replicas=1))
    crash(ns)
    stalled = ngi("status", "shop", "--watch")
    assert stalled.exit_code == 1
    assert "Cause: ContainerFailed: Pod shop-" in stalled.output and "│   └── Pod shop-" in stalled.output
    assert verdict(ngi("status", "other")) == (
        2,
        f"Error: There is no NginxInstaller other in namespace {ns.name}",
    )
    assert ngi("status", "shop", "--context", "absent").exit_code == ngi("status", "").exit_code == 2

    environment = ns.cluster.env()
    environment["PATH"] += f":{Path(sys.executable).parent}"
    as_plugin = run("kubectl", "ngi", "-n", ns.name, "status", "shop", env=environment).stdout
    assert as_plugin.startswith("NginxInstaller shop  Stalled\n")
