"""Stands in for a node, by writing pods' status. The API server and its controllers are real."""

from contextlib import suppress

from tests.harness.api import ApiError
from tests.harness.wait import until
from tests.sites import KIND, LABEL, TRIAL_OF, conditions, site

REVISION = "nginxinstaller.dev/revision"
# Past any minReadySeconds.
LONG_AGO = "2020-01-01T00:00:00Z"
RUNNING = {
    "phase": "Running",
    "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": LONG_AGO}],
}


def exited(message, container="nginx", code=1):
    state = {"terminated": {"exitCode": code, "message": message}}
    entry = {
        "name": container,
        "ready": False,
        "restartCount": 0,
        "image": "a",
        "imageID": "",
        "state": state,
    }
    return {"containerStatuses": [entry], "conditions": [{"type": "PodScheduled", "status": "True"}]}


def revision_of(obj):
    template = obj["spec"].get("template", obj)
    return template["metadata"].get("annotations", {}).get(REVISION)


def set_status(ns, pod, status):
    with suppress(ApiError):
        ns.patch("Pod", pod["metadata"]["name"], {"status": status}, "strategic", "status")


def start_pods(ns, revision=None, status=RUNNING, name=None):
    """Gives the pods that have not started this status, and returns them."""
    pods = ns.list("Pod", f"{LABEL}={name}") if name else ns.list("Pod")
    chosen = [
        pod for pod in pods if pod["status"]["phase"] != "Running" and revision in (None, revision_of(pod))
    ]
    for pod in chosen:
        set_status(ns, pod, status)
    return chosen


def judge(ns, failure=None):
    """Ends the checks of the pods on trial that have no verdict. `failure` is what checks.sh would say."""
    verdict = {"phase": "Running", **exited(failure or "", "checks", code=1 if failure else 0)}
    undecided = [pod for pod in ns.list("Pod", TRIAL_OF) if "containerStatuses" not in pod["status"]]
    for pod in undecided:
        set_status(ns, pod, verdict)
    return undecided


def status_of(ns, name="shop"):
    """Waits until it describes the present generation."""

    def current():
        resource = ns.get(KIND, name)
        assert resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
        return resource["status"]

    return until(current)


def run_until_ready(ns, name="shop", **expected):
    """Starts every pod until the site is Ready, and returns its status."""

    def is_ready():
        start_pods(ns, name=name)
        judge(ns)
        status = status_of(ns, name)
        assert conditions({"status": status})["Ready"]["status"] == "True", status["conditions"]
        assert expected.items() <= status.get("revision", {}).items()
        return status

    return until(is_ready)


def roll_out(ns, name="shop", **spec):
    """Returns the revision that then serves."""
    ns.apply(site(name, **spec))
    return run_until_ready(ns, name)["revision"]["serving"]


def let_pods_wait_in_silence(ns):
    """Keeps the scheduler, which finds no node, from saying so."""
    ns.patch("Deployment", "shop", {"spec": {"template": {"spec": {"schedulerName": "none"}}}})

    def has_rolled():
        start_pods(ns)
        return {pod["spec"]["schedulerName"] for pod in ns.list("Pod")} == {"none"}

    until(has_rolled)


def deployed(ns, name="shop"):
    deployment = ns.get("Deployment", name)
    return deployment and revision_of(deployment)


def begin(ns, name="shop", **spec):
    """Applies a change, and returns its revision once the Deployment has it."""
    ns.apply(site(name, **spec))
    desired = status_of(ns, name)["revision"]["desired"]
    until(lambda: deployed(ns, name) == desired)
    return desired


def crash(ns, revision=None, message="[emerg] 1#1: unknown directive"):
    """Makes pods exit, as they appear, until the operator has seen it."""

    def is_seen():
        start_pods(ns, revision, exited(message))
        return conditions(ns.get(KIND, "shop")).get("Ready", {}).get("reason") == "ContainerFailed"

    until(is_seen)
