"""The container that counts a pod's requests, from the log of nginx/features/request_counts.py.

It has a container of its own so that its work never uses up nginx's CPU limit, and so that its log has only
the counts. That log reaches the operator and `traffic` on every cluster, with no route to the pod.
"""

from nginx_installer.engines.nginx.places import FOLDER, REQUESTS
from nginx_installer.engines.templates import containers, resources, stopping
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec

CONTAINER = "request-counter"
SCRIPTS = ("count-requests.sh", "count-requests.awk", "rotate-requests.sh")
_MOUNT: Object = {"name": "nginx-installer-requests", "mountPath": REQUESTS}


def add(template: Object, spec: Spec) -> None:
    pod = template["spec"]
    nginx = pod["containers"][0]
    pod["volumes"].append({"name": _MOUNT["name"], "emptyDir": {}})
    nginx["volumeMounts"].append(_MOUNT)
    container = containers.beside(
        nginx,
        CONTAINER,
        command=["sh", f"{FOLDER}/count-requests.sh"],
        resources=resources.for_helper(spec, resources.COUNTER),
        volumeMounts=[{"name": CONFIG_VOLUME, "mountPath": FOLDER, "readOnly": True}, _MOUNT],
    )
    # It goes on counting while nginx drains.
    stop = f"touch {REQUESTS}/stopping; sleep {stopping.drain_seconds(spec)}"
    container["lifecycle"] = {"preStop": {"exec": {"command": ["sh", "-c", stop]}}}
    pod["containers"].append(container)
