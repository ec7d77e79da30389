"""`make demo`: the operator's main job, told on a throwaway cluster.

To extend the story, write a function that takes a Stage and add it to CHAPTERS. Its docstring is its title.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from tests.backups import backup, restore
from tests.s3 import s3_server
from tests.sites import secret

from . import ROOT, standins
from .cluster import Cluster
from .kind import node_container
from .shell import run
from .slot import NoNode, Slot, node_variant
from .wait import until

EXAMPLE = "examples/two-replicas.yaml"
CLI = ".venv/bin/nginx-installer"
KEPT = """
The cluster is still up. Your own kubeconfig has not been touched.
  Use it:  .venv/bin/python -m tests.harness run kubectl apply -f {example}
  A shell: .venv/bin/python -m tests.harness run bash
  End it:  .venv/bin/python -m tests.harness down"""


class Stage:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.api = cluster.api.within("default")

    def say(self, text: str) -> None:
        print(f"\n# {text}")

    def show(self, command: str, env: dict[str, str] | None = None) -> None:
        """Print a shell command and run it. If it fails, so does the demo."""
        print(f"$ {command}")
        subprocess.run(command, shell=True, check=True, env=env or self.cluster.env(), cwd=ROOT, timeout=300)

    def patch(self, **spec: object) -> None:
        self.show(f"kubectl patch ngi/shop --type=merge -p '{json.dumps({'spec': spec})}'")

    def curl_command(self, *paths: str, options: str, port: int = 30080) -> tuple[str, dict[str, str]]:
        """The command that asks a node port for these paths, and its environment."""
        facts = self.cluster.facts
        urls = " ".join(f"http://{facts['node_ip']}:{port}{path}" for path in paths)
        command = f"curl {options} -m 5 {urls}"
        if self.cluster.shares_our_network:
            return command, self.cluster.env()
        # Docker Desktop is a context in the user's own settings, which the cluster's environment hides.
        return f"docker exec {node_container(facts['kind_name'])} {command}", dict(os.environ)

    def curl(self, port: int = 30080) -> None:
        command, env = self.curl_command("", options="-fsS", port=port)
        # kube-proxy opens the node port a moment after the pods are ready.
        until(lambda: run(*command.split(), env=env))
        self.show(f"{command} | grep -i '<h1'", env)

    def wait_until_ready(self) -> None:
        self.show("kubectl wait --for=condition=Ready ngi/shop --timeout=180s")

    def child(self, kind: str) -> str:
        """The name of the site's child of this kind."""
        owned = (each["metadata"] for each in self.api.list(kind) if "ownerReferences" in each["metadata"])
        return next(metadata["name"] for metadata in owned)


def install(stage: Stage) -> None:
    """One resource installs nginx"""
    stage.show(f"cat {EXAMPLE}")
    stage.show(f"kubectl apply -f {EXAMPLE}")
    stage.wait_until_ready()
    stage.show("kubectl get ngi,deployments,services,configmaps,pods")
    stage.curl()


def change(stage: Stage) -> None:
    """The children follow the resource"""
    deployment = stage.child("Deployment")
    stage.show("kubectl scale ngi/shop --replicas=3")
    stage.show(f"kubectl wait --for=jsonpath={{.status.readyReplicas}}=3 deploy/{deployment} --timeout=90s")
    stage.say("An edit does the same.")
    stage.show("""kubectl patch ngi/shop --type=merge -p '{"spec": {"replicas": 2}}'""")
    stage.show(f"kubectl wait --for=jsonpath={{.status.readyReplicas}}=2 deploy/{deployment} --timeout=90s")
    stage.show("kubectl get ngi,deployments")


def heal(stage: Stage) -> None:
    """Damage is repaired"""
    for kind in ("Service", "ConfigMap", "Deployment"):
        child = f"{kind.lower()}/{stage.child(kind)}"
        stage.say(f"A deleted {kind} comes back.")
        stage.show(f"kubectl delete {child} --wait=false")
        stage.show(f"kubectl wait --for=create {child}")
    service = f"service/{stage.child('Service')}"
    stage.say("An edit to one of the operator's fields is reverted. A label of your own stays.")
    stage.show(f"kubectl label {service} team=checkout")
    stage.show(f"""kubectl patch {service} -p '{{"spec": {{"type": "ClusterIP"}}}}'""")
    stage.show(f"kubectl wait --for=jsonpath={{.spec.type}}=NodePort {service}")
    stage.show(f"kubectl get {service} --label-columns=team")
    stage.show(f"kubectl rollout status deployment/{stage.child('Deployment')}")
    stage.wait_until_ready()
    stage.say("Events record each repair.")
    stage.show("kubectl events --for ngi/shop")
    stage.curl()


def break_it(stage: Stage) -> None:
    """A broken change takes no traffic"""
    stage.show("""kubectl patch ngi/shop --type=merge -p '{"spec": {"config": {"server": "gzipp on;"}}}'""")
    stage.show("kubectl wait --for=condition=Stalled ngi/shop --timeout=90s")
    stage.show(
        """kubectl get ngi/shop -o jsonpath='{.status.conditions[0].message} {.status.revision}{"\\n"}'"""
    )
    stage.curl()
    stage.say("The last good revision even comes back if its Deployment is deleted.")
    stage.show("kubectl delete deployment shop --cascade=foreground")
    stage.show("kubectl wait --for=create deployment/shop")
    stage.show("kubectl wait --for=condition=Available deployment/shop --timeout=90s")
    stage.curl()
    stage.show("""kubectl patch ngi/shop --type=merge -p '{"spec": {"config": null}}'""")
    stage.wait_until_ready()


def check_and_roll_back(stage: Stage) -> None:
    """A change that answers wrongly fails its check, and a published folder can be undone"""
    stage.patch(rollout={"checks": [{"path": "/", "bodyContains": "<h1"}]})
    stage.say("nginx accepts this route, and the pod would be Ready.")
    stage.patch(routes=[{"path": "/", "respond": {"code": 500, "body": "oops"}}])
    stage.show("kubectl wait --for=condition=Stalled ngi/shop --timeout=90s")
    stage.show("""kubectl get ngi/shop -o jsonpath='{.status.conditions[0].message}{"\\n"}'""")
    stage.curl()
    stage.say("A folder is published in one command. It passes, and is then regretted.")
    stage.patch(routes=None)
    with tempfile.TemporaryDirectory() as folder:
        stage.show(f"echo '<h1>Everything is free</h1>' > {folder}/index.html")
        stage.show(f"{CLI} publish {folder} shop --message 'The big sale'")
    stage.curl()
    stage.show(f"{CLI} history shop")
    stage.show(f"{CLI} rollback shop")
    stage.wait_until_ready()
    stage.curl()


def canary(stage: Stage) -> None:
    """Visitors judge a change that no check asks about"""
    stage.show(f"{CLI} resume shop")
    stage.patch(rollout={"canary": {"duration": "1m"}})
    stage.wait_until_ready()
    stage.say("The check of / passes. One pod then shares the traffic, and its /cart fails.")
    stage.patch(routes=[{"path": "/cart", "respond": {"code": 500}}])
    until(lambda: "shares the traffic" in str(stage.api.get("NginxInstaller", "shop")))

    def visit_until(path: str, is_done: Callable[[], object]) -> None:
        command, env = stage.curl_command(*[path] * 20, options="-s -H Connection:close")
        until(lambda: run(*command.split(), env=env, check=False) and is_done())

    visit_until(
        "/", lambda: "(canary)" in run(CLI, "traffic", "shop", env=stage.cluster.env(), cwd=ROOT).stdout
    )
    stage.show(f"{CLI} traffic shop")
    visit_until("/cart", lambda: "CanaryFailed" in str(stage.api.get("NginxInstaller", "shop")))
    stage.show("""kubectl get ngi/shop -o jsonpath='{.status.conditions[0].message}{"\\n"}'""")
    stage.show(f"{CLI} history shop")
    stage.curl()


def back_up_and_restore(stage: Stage) -> None:
    """A backup proves that it can be restored, and the site comes back from the bucket alone"""
    cluster = stage.cluster
    if not cluster.shares_our_network:
        stage.say("Left out: this cluster's pods can't reach an S3 server on this machine.")
        return
    if cluster.variant != "kind":
        cluster.load_variant(standins.RESTIC, base=standins.restic())
    with tempfile.TemporaryDirectory() as folder, s3_server(Path(folder), cluster.host_ip) as server:
        repository = server.repository()

        def apply(namespace: str, resource: dict[str, object]) -> None:
            cluster.api.within(namespace).apply(secret("backup-login", repository.login))
            (file := Path(folder, "resource.yaml")).write_text(yaml.safe_dump(resource, sort_keys=False))
            stage.show(f"cat {file}")
            stage.show(f"kubectl apply --namespace {namespace} -f {file}")

        stage.say("A backup saves the spec, so the failed change is first taken back.")
        stage.patch(content=None, rollout=None, routes=None)
        stage.wait_until_ready()
        apply("default", backup(repository.spec, schedule="0 3 * * *"))
        stage.show(f"{CLI} backup shop")
        stage.show("kubectl get ngb")
        stage.say("The site is lost, and is restored into an empty namespace.")
        stage.show("kubectl delete ngb/shop ngi/shop")
        stage.show("kubectl create namespace rescue")
        apply("rescue", restore(repository.spec))
        stage.show("kubectl wait --namespace rescue --for=condition=Ready ngr/shop --timeout=180s")
        stage.show("kubectl get --namespace rescue ngr,ngi")
        stage.curl()


def uninstall(stage: Stage) -> None:
    """Deleting the resource removes its children, and nothing else"""
    (namespace,) = (each["metadata"]["namespace"] for each in stage.cluster.api.list("NginxInstaller"))
    stage.show(f"kubectl create --namespace {namespace} configmap bystander")
    stage.show(f"kubectl delete --namespace {namespace} ngi shop")
    stage.show(f"kubectl get --namespace {namespace} ngi,deployments,services,configmaps")


def helm(stage: Stage) -> None:
    """The same from a Helm chart"""
    stage.show("cat examples/helm.yaml")
    stage.show("kubectl apply -f examples/helm.yaml")
    stage.show("kubectl wait --for=condition=Ready ngi/blog --timeout=180s")
    stage.show("helm list")
    stage.say("A deleted object comes back from the stored manifest, and the release gains no revision.")
    stage.show("kubectl delete service blog --wait=false")
    stage.show("kubectl wait --for=create service/blog")
    stage.show("helm history blog")
    stage.curl(30081)
    stage.show("kubectl delete ngi blog")
    stage.show("helm list")


CHAPTERS: list[Callable[[Stage], None]] = [
    install,
    change,
    heal,
    break_it,
    check_and_roll_back,
    canary,
    back_up_and_restore,
    uninstall,
    helm,
]


@contextmanager
def step(title: str) -> Iterator[None]:
    print(f"\n== {title}")
    start = time.monotonic()
    yield
    print(f"   ({time.monotonic() - start:.0f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description="Tell the operator's story on a throwaway cluster.")
    parser.add_argument("--keep", action="store_true", help="leave the cluster up afterwards")
    keep = parser.parse_args().keep
    sys.stdout.reconfigure(line_buffering=True)  # Keeps our lines in order with the commands' own.
    variant = node_variant()
    with ExitStack() as stack:
        if keep:
            slot = Slot.kept()
            if slot.current():
                sys.exit("A kept cluster is up. End it with: .venv/bin/python -m tests.harness down")
        else:
            slot = Slot(Path(stack.enter_context(tempfile.TemporaryDirectory())), os.getpid())
        with step(f"Starting a {variant} cluster (the first run also downloads its tools)"):
            cluster = slot.start(variant)
        if keep:
            stack.callback(print, KEPT.format(example=EXAMPLE))
        else:
            stack.callback(print, "\nThe cluster is removed. `make demo KEEP=1` would keep it.")
            stack.callback(slot.stop)
        stack.enter_context(cluster.entered())
        stage = Stage(cluster)
        with step("Building the Dockerfile and applying deploy/install.yaml"):
            cluster.deploy()
            stage.show("kubectl get pods --namespace nginx-installer")
        for number, chapter in enumerate(CHAPTERS, 1):
            with step(f"{number}. {chapter.__doc__}"):
                chapter(stage)


if __name__ == "__main__":
    try:
        main()
    except NoNode as reason:
        sys.exit(f"The demo can't run here: {reason}.")
    except subprocess.SubprocessError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
