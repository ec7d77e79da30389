"""More than one operator: a leader and one that stands by, or a fleet that is split."""

import os
import signal

import pytest
import yaml

from tests.charts import history
from tests.fault_proxy import SLOW
from tests.harness import OPERATOR
from tests.harness.operator_process import OperatorProcess
from tests.harness.wait import until
from tests.sites import install, ready, replaced, site
from tests.world import World


@pytest.fixture
def second(ns, tmp_path):
    process = OperatorProcess(ns, tmp_path / "second.log")
    yield process
    process.kill()


def holder(ns, name):
    return ns.within(OPERATOR).get("Lease", name)["spec"]["holderIdentity"]


def test_a_clean_stop_hands_the_lease_over(ns, stopped_operator, second):
    flags = ["--leader-elect", f"--lease-name={ns.name}"]
    stopped_operator.start(*flags)
    second.start(*flags)
    install(ns, replicas=0)
    assert "RolledOut" not in second.log()
    assert stopped_operator.stop() == 0
    install(ns, replicas=0, image="nginx:other")
    assert "Generation 2 is ready" in second.log()
    assert second.stop() == 0
    assert holder(ns, ns.name) == ""


def test_a_leader_outlasts_a_slow_api_server_and_the_loss_of_its_lease(ns, stopped_operator, proxy):
    stopped_operator.start("--leader-elect", f"--lease-name={ns.name}", env=proxy.env)
    proxy.verdict = lambda call: SLOW if "/leases" in call.path else None
    proxy.calls.clear()
    until(lambda: sum("/leases" in call.path for call in proxy.calls) >= 4)
    proxy.calm()
    leader = holder(ns, ns.name)
    ns.within(OPERATOR).delete("Lease", ns.name)
    until(lambda: ns.within(OPERATOR).get("Lease", ns.name))
    assert holder(ns, ns.name) == leader
    install(ns, replicas=0)


def test_a_leader_that_thaws_starts_no_write(ns, stopped_operator, second, proxy):
    flags = ["--leader-elect", f"--lease-name={ns.name}"]
    stopped_operator.start(*flags, env=proxy.env)
    second.start(*flags)
    install(ns, replicas=0)
    until(lambda: any("/events" in call.path for call in proxy.calls))
    os.kill(stopped_operator.pid, signal.SIGSTOP)
    # These events wait for the frozen one, which will want to act on them.
    before = ns.get("Service", "shop")
    ns.delete("Service", "shop")
    ns.apply(site("chart", replicas=0, helm={}))
    replaced(ns, before)
    ready(ns, "chart")
    proxy.calls.clear()
    os.kill(stopped_operator.pid, signal.SIGCONT)
    assert stopped_operator.process.wait(60) == 1
    assert [call.path for call in proxy.calls if call.is_write] == []


def test_operators_for_different_namespaces_do_not_wait_for_each_other(ns, stopped_operator, second):
    second.start("--leader-elect", f"--namespace={ns.name}-other")
    stopped_operator.start("--leader-elect")
    install(ns, replicas=0)
    assert "Leading" in second.log()


def test_relabelling_moves_a_resource_and_changes_no_child(ns, stopped_operator, second):
    for operator, shard in ((stopped_operator, "a"), (second, "b")):
        operator.start("--leader-elect", f"--selector={ns.name}={shard}")
    world = World(ns, ["plain-a", "chart-a"])
    ns.kubectl("label", "ngi", "--all", f"{ns.name}=a")
    world.settle()
    before = ns.list("Deployment")
    ns.kubectl("label", "ngi", "--all", "--overwrite", f"{ns.name}=b")
    for name in world.wanted:
        service = ns.get("Service", name)
        until(
            lambda name=name: (
                f'name="{name}"' in second.metrics() and f'name="{name}"' not in stopped_operator.metrics()
            )
        )
        ns.delete("Service", name)
        replaced(ns, service)
    until(lambda: second.log().count("Recreated Service") == 2)
    assert (ns.list("Deployment"), history(ns, "chart-a")) == (before, ["deployed"])


def test_a_namespace_that_refuses_the_operator_stops_no_other(ns, stopped_operator, proxy):
    proxy.verdict = lambda call: 403 if "/namespaces/lost/" in call.path else None
    stopped_operator.start("-n", "lost", "-n", ns.name, env=proxy.env)
    assert install(ns, replicas=0)["status"]["url"] == f"http://shop.{ns.name}.svc"


def test_a_bad_selector_is_told(ns, stopped_operator):
    stopped_operator.start("--selector=a=(", wait=False)
    assert stopped_operator.process.wait(60) == 1
    assert "Error: --selector" in stopped_operator.log()


def test_the_chart_installs_it_under_roles_alone(ns, stopped_operator):
    home = f"{ns.name}-operator"
    ns.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": home}})
    values = f"namespaces={{{ns.name}}},installDefinitions=false,instance=team,replicas=0"
    ns.cluster.helm("install", "team", "deploy/chart", "--namespace", home, "--set", values)
    manifest = ns.cluster.helm("get", "manifest", "team", "--namespace", home).stdout
    objects = {obj["kind"]: obj for obj in yaml.safe_load_all(manifest) if obj}
    assert objects.keys() == {"ServiceAccount", "Role", "RoleBinding", "Deployment"}

    flags = objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["args"]
    account = {
        "KUBECONFIG": str(ns.cluster.kubeconfig_for(home, "nginx-installer-team")),
        "NGINX_INSTALLER_NAMESPACE": "",
    }
    stopped_operator.start(*(flag for flag in flags[1:] if not flag.startswith("--listen")), env=account)
    World(ns, ["plain-a", "chart-a"]).check()
    assert "forbidden" not in stopped_operator.log()
    ns.delete("Namespace", home)
