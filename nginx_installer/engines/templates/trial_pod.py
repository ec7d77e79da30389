"""The pod in which a revision is tried before it gets traffic, and the Service that shows it to people.

The pod has none of our standard labels, so no Service or budget that selects those takes it. It keeps the
user's labels, which policies may go by, and is never Ready. The checks run inside it, since the operator may
have no way to reach a pod.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nginx_installer.bundled import TEMPLATES
from nginx_installer.engines.jinja import render_child
from nginx_installer.engines.nginx.places import HEALTH_PORT
from nginx_installer.engines.templates import containers, resources, scripts, workload
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.model.rollout import Check
from nginx_installer.spec.site import Site

CONTAINER = "checks"
_FOLDER = "/etc/nginx-installer/checks"
_ANCHOR = ".checks"
_ID_LABEL = f"{names.GROUP}/trial"
_NO_ANSWER = "599"


class Manifests(NamedTuple):
    pod: Object
    # What it mounts, the anchor first.
    objects: list[Object]


def trial_manifests(
    site: Site, revision: Revision, trial_id: str, checks: Sequence[Check], required: Required | None
) -> Manifests:
    """`trial_id` is a hash that no other try has."""
    made = workload.build_workload(site, revision, required=required, trial=trial_id)
    pod = without_traffic(made.template, site, trial_id, "trial")
    spec, nginx = pod["spec"], pod["spec"]["containers"][0]
    scheme, port = _where_to_ask(site, nginx)
    anchor = revisions.config_map(
        site, f"{site.name}-{trial_id}{_ANCHOR}", _files(checks, scheme, port), immutable=True
    )
    spec["volumes"] += [
        {"name": "nginx-installer-checks", "configMap": {"name": anchor["metadata"]["name"]}},
        {"name": "nginx-installer-checks-tmp", "emptyDir": {}},
    ]
    mounts = [
        {"name": "nginx-installer-checks", "mountPath": _FOLDER, "readOnly": True},
        {"name": "nginx-installer-checks-tmp", "mountPath": "/tmp"},
    ]
    command = ["sh", f"{_FOLDER}/checks.sh", str(port)]
    size = resources.for_helper(site.spec, resources.CHECKER)
    checker = containers.beside(nginx, CONTAINER, command=command, volumeMounts=mounts, resources=size)
    spec["containers"].append(checker)
    return Manifests(pod, [anchor, *made.objects])


def without_traffic(template: Object, site: Site, trial_id: str, purpose: str) -> Object:
    """Turns a site's pod template into a bare pod that no Service sends visitors to."""
    metadata, spec = template["metadata"], template["spec"]
    standard = names.common_labels(site.name)
    labels = {key: value for key, value in metadata["labels"].items() if key not in standard}
    metadata["labels"] = labels | _selector(site, trial_id)
    # A pod on a lost node keeps its name until the node returns, so the next one needs another.
    metadata |= {"generateName": f"{site.name}-{trial_id}-{purpose}-", "namespace": site.namespace}
    for container in spec["containers"]:
        container.pop("lifecycle", None)
    spec |= {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "readinessGates": [{"conditionType": f"{names.GROUP}/promoted"}],
    }
    return {"apiVersion": "v1", "kind": "Pod", **template}


def id_of(pod: Object) -> str:
    trial_id: str = dig(pod, "metadata", "labels", _ID_LABEL, default="")
    return trial_id


def is_anchor(object_name: str) -> bool:
    """Whether a child is the ConfigMap that is made before a pod on trial, and deleted after it."""
    return object_name.endswith(_ANCHOR)


def preview_name(site: Site) -> str:
    return f"{site.name}-preview"


def preview_service(site: Site, trial_id: str) -> Object:
    return render_child(
        "preview-service.yaml.j2", site, preview_name(site), preview_selector=_selector(site, trial_id)
    )


def network_policy(site: Site) -> Object:
    """Returns the site's own policy, for its pods on trial."""
    policy = render_child("networkpolicy.yaml.j2", site, preview_name(site))
    policy["spec"]["podSelector"] = {"matchLabels": {names.TRIAL_OF_LABEL: site.name}}
    return policy


def explain(checks: Sequence[Check], termination_message: str, may_quote_the_body: bool) -> str | None:
    """Puts the failure that checks.sh reports into words. None if it ended in some other way."""
    number, status, body = [*termination_message.rstrip("\n").split(" ", 2), "", ""][:3]
    if not (number.isdecimal() and int(number) < len(checks)):
        return None
    check = checks[int(number)]
    subject = f"spec.rollout.checks[{int(number)}]: GET {check.path}" + (
        f" on {check.host}" if check.host else ""
    )
    expected = f"status {check.status}" + (
        f' and a body with "{check.body_contains}"' if check.body_contains else ""
    )
    came = "no answer" if status == _NO_ANSWER else f"status {status}"
    if status != _NO_ANSWER and may_quote_the_body:
        came += f' and a body that starts "{body.strip()}"' if body.strip() else " and an empty body"
    elif status == str(check.status):
        came += " and a body without it"
    return f"{subject} expected {expected}, and got {came}"


def _selector(site: Site, trial_id: str) -> dict[str, str]:
    return {names.TRIAL_OF_LABEL: site.name, _ID_LABEL: trial_id}


def _where_to_ask(site: Site, nginx: Object) -> tuple[str, int]:
    ports = {port["name"]: port["containerPort"] for port in nginx.get("ports", [])}
    for scheme in ("https", "http") if site.spec.tls else ("http", "https"):
        if scheme in ports:
            return scheme, ports[scheme]
    # A site with only a stream. Its readiness probe knows best where it listens.
    probed = dig(nginx, "readinessProbe", "tcpSocket", "port")
    return "http", probed if isinstance(probed, int) else HEALTH_PORT


def _files(checks: Sequence[Check], scheme: str, port: int) -> Data:
    relay = (TEMPLATES / "scripts/relay.conf").read_text().replace("UPSTREAM", f"{scheme}://127.0.0.1:{port}")
    files = {"relay.conf": relay}
    for number, check in enumerate(checks):
        headers = f"Host: {check.host or 'localhost'}\r\nAccept: */*\r\nUser-Agent: nginx-installer-check\r\n"
        files[f"{number:02}.request"] = f"GET {check.path} HTTP/1.0\r\n{headers}\r\n"
        files[f"{number:02}.status"] = str(check.status)
        files[f"{number:02}.text"] = check.body_contains
    return {"checks.sh": scripts.text_of("checks.sh"), **{key: text.encode() for key, text in files.items()}}
