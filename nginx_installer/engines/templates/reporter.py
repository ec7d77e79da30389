"""The container in whose log a pod tells the operator what it has taken while running.

A log reaches the operator on every cluster, and needs no token in the pod.
"""

from nginx_installer.engines.nginx.places import FOLDER, ROOT
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec

NAMES = IN_PLACE, CREDENTIALS = "in-place", "credentials"

HOME = "/etc/nginx-installer"
# In a pod that takes changes in place: its scripts, and the volume in place of the image's /etc/nginx.
SCRIPTS_MOUNT: Object = {"name": CONFIG_VOLUME, "mountPath": f"{HOME}/scripts", "readOnly": True}
ETC_MOUNT: Object = {"name": "nginx-installer-etc", "mountPath": ROOT}
WORK_VOLUME = "nginx-installer-work"
_WORK_MOUNT: Object = {"name": WORK_VOLUME, "mountPath": f"{HOME}/work"}


def add(template: Object, spec: Spec, is_in_place: bool) -> None:
    pod = template["spec"]
    nginx, size = pod["containers"][0], resources.for_helper(spec, resources.REPORTER)
    container = for_changes_in_place(nginx, size) if is_in_place else _for_credentials(pod, size)
    if "lifecycle" in nginx:
        # If it ended while nginx drains, the pod would stop counting as one that still serves.
        container["lifecycle"] = nginx["lifecycle"]
    pod["containers"].append(container)


def for_changes_in_place(nginx: Object, size: Object) -> Object:
    """in_place/pod.py has the volume that it shares with nginx."""
    return containers.beside(
        nginx,
        IN_PLACE,
        command=["sh", f"{SCRIPTS_MOUNT['mountPath']}/in-place-reports.sh"],
        resources=size,
        volumeMounts=[SCRIPTS_MOUNT, ETC_MOUNT | {"mountPath": f"{HOME}/etc"}],
    )


def _for_credentials(pod: Object, size: Object) -> Object:
    nginx = pod["containers"][0]
    pod["volumes"].append({"name": WORK_VOLUME, "emptyDir": {}})
    nginx["volumeMounts"].append(_WORK_MOUNT)
    return containers.beside(
        nginx,
        CREDENTIALS,
        command=["sh", f"{FOLDER}/reports.sh", _WORK_MOUNT["mountPath"]],
        resources=size,
        volumeMounts=[SCRIPTS_MOUNT | {"mountPath": FOLDER}, _WORK_MOUNT],
    )
