"""What tests do to an NginxInstaller, and ask of it."""

import base64
import contextlib
import http.client
import json
import ssl

import requests
import yaml

from tests.harness import ROOT
from tests.harness.wait import until

KIND = "NginxInstaller"
EXPOSED = {"type": "NodePort"}
LABEL = "nginxinstaller.dev/installer"
CANARY = "nginxinstaller.dev/canary"
TRIAL_OF = "nginxinstaller.dev/trial-of"


def site(name="shop", **spec):
    return {"apiVersion": "nginxinstaller.dev/v1", "kind": KIND, "metadata": {"name": name}, "spec": spec}


def config_map(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def secret(name, data, **fields):
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": encoded, **fields}


def service(name, **spec):
    spec = {"ports": [{"port": 80}], **spec}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def example(name):
    return list(yaml.safe_load_all((ROOT / "examples" / name).read_text()))


def conditions(resource):
    return {condition["type"]: condition for condition in resource["status"].get("conditions", [])}


def _reports(ns, name, reason, words):
    resource = ns.get(KIND, name)
    found = conditions(resource).get("Ready", {})
    assert found.get("observedGeneration") == resource["metadata"]["generation"], "not yet observed"
    assert found["reason"] == reason and words in found["message"], found
    return resource


def ready(ns, name="shop", timeout=150):
    """Waits until the current generation is Ready, and returns the resource."""
    return until(lambda: _reports(ns, name, "RolledOut", ""), timeout)


def not_ready(ns, reason, words="", name="shop"):
    """Waits for this cause, and returns the resource."""
    return until(lambda: _reports(ns, name, reason, words))


def degraded(ns, reason, words, name="shop"):
    def says_so():
        found = conditions(ns.get(KIND, name)).get("Degraded", {})
        assert found.get("reason") == reason and words in found["message"], found
        return found

    return until(says_so)


def history(ns, name="shop"):
    """Each kept revision's entry, by its id, the newest first."""
    return {entry["revision"]: entry for entry in ns.get(KIND, name)["status"].get("history", [])}


def serving(resource):
    return resource["status"]["revision"]["serving"]


def changed(ns, before):
    """Waits until the site is Ready with another revision than this one, and returns that."""
    return until(lambda: (now := serving(ready(ns))) != before and now)


def install(ns, name="shop", **spec):
    """Creates the resource or replaces its spec, and waits until it is Ready."""
    ns.apply(site(name, **spec))
    return ready(ns, name)


def expose(ns, name="shop", **spec):
    """Installs it behind a node port."""
    return install(ns, name, service=EXPOSED, **spec)


def page(text):
    return {"files": {"index.html": text}}


def gone(ns, kind=KIND, name="shop"):
    until(lambda: ns.get(kind, name) is None)


def uid(obj):
    return obj["metadata"]["uid"]


def replaced(ns, obj):
    """Waits for another object of this one's kind and name."""

    def successor():
        found = ns.get(obj["kind"], obj["metadata"]["name"])
        return found and uid(found) != uid(obj) and found

    return until(successor)


def children(ns, name="shop", kinds=("ConfigMap", "Deployment", "Secret", "Service")):
    return [obj for kind in kinds for obj in ns.list(kind, f"{LABEL}={name}")]


def pods(ns, selector=f"{LABEL}=shop"):
    """Those that are not on their way out."""
    return [pod for pod in ns.list("Pod", selector) if "deletionTimestamp" not in pod["metadata"]]


def trial_pods(ns):
    return pods(ns, f"{TRIAL_OF}=shop")


def canary_pods(ns):
    return pods(ns, CANARY)


def events(ns, reason):
    ours = [event for event in ns.list("Event") if event["involvedObject"]["kind"] == KIND]
    return [event["message"] for event in ours if event["reason"] == reason]


def address(ns, name="shop"):
    return f"http://{ns.cluster.node_ip}:{ns.get(KIND, name)['status']['nodePort']}"


def get(ns, path="/", name="shop", **options):
    return requests.get(address(ns, name) + path, timeout=10, allow_redirects=False, **options)


def serves(ns, text, path="/", name="shop"):
    """Waits for a page with this text. kube-proxy follows a new Service with a short delay."""

    def answers():
        try:
            response = get(ns, path, name)
        except requests.RequestException as error:
            raise AssertionError(error) from None
        assert text in response.text
        return True

    until(answers)


def raw_get(ns, target, **headers):
    """Sends the target exactly as given. requests would tidy it."""
    connection = http.client.HTTPConnection(address(ns).removeprefix("http://"), timeout=10)
    with contextlib.closing(connection):
        connection.request("GET", target, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
    return response


def run_in_pod(ns, script):
    return ns.kubectl("exec", pods(ns)[0]["metadata"]["name"], "-c", "nginx", "--", "sh", "-c", script).stdout


def credentials(ns):
    """The text of each file in the site's Secret of credentials, by its key."""
    data = (ns.get("Secret", "shop.credentials") or {}).get("data", {})
    return {key: base64.b64decode(value).decode() for key, value in data.items() if not key.startswith(".")}


def certificate(ns, name="shop"):
    """The one that a visitor gets, in PEM."""
    return ssl.get_server_certificate((ns.cluster.node_ip, ns.get(KIND, name)["status"]["httpsNodePort"]))


def lives(ns, name="shop"):
    """Changes when a pod is replaced, or a container starts again."""
    statuses = {uid(pod): pod["status"]["containerStatuses"] for pod in pods(ns, f"{LABEL}={name}")}
    return {pod: sum(each["restartCount"] for each in containers) for pod, containers in statuses.items()}


def delivered(ns):
    """Waits until every pod has confirmed the credentials in our Secret."""

    def is_delivered():
        index = json.loads(base64.b64decode(ns.get("Secret", "shop.credentials")["data"][".index"]))
        return index.get("is_delivered", True)

    until(is_delivered)
