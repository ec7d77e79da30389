"""The init container that looks for what `expectations.py` lists, in content that the operator can't see.

It leaves its findings as its termination message. It fails only while the revision's marker ConfigMap exists,
which lists what is required. The operator makes that while there is a better revision to keep serving.
"""

from collections.abc import Sequence
from posixpath import dirname

from nginx_installer.engines.nginx.places import FOLDER, WEB_ROOT
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.expectations import (
    Expectation,
    Need,
    Required,
    as_lines,
    to_hold_back_for,
)
from nginx_installer.engines.templates.content.source import PodParts
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME, MARKER
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data
from nginx_installer.spec.model import Spec

CONTAINER = "check-content"
SCRIPT = "check-content.sh"
# Keys of a revision's configuration: all expectations, and those that a followed git ref must go on meeting.
LISTS = LIST, _REQUIRED_LIST = "expected-content", "required-content"
VOLUME = "nginx-installer-trial"
_MARKER_MOUNT = {"name": VOLUME, "mountPath": "/nginx-installer-trial", "readOnly": True}


def is_needed(spec: Spec, parts: PodParts, expected: Sequence[Expectation]) -> bool:
    if parts.paths is not None or parts.is_filled_later or spec.config.from_image:
        return False
    # Looking only for what visitors would miss spares a site that only proxies the container.
    reported = [each for each in expected if each.is_reported]
    mounts = [*parts.mounts, *spec.pod.volume_mounts]
    if spec.image == Spec().image and not any(map(is_among_the_files, mounts)):
        # The default image's welcome page is that index.
        return any(each.need is not Need.INDEX or "index.html" not in each.paths for each in reported)
    return bool(reported)


def files_for_the_source(parts: PodParts, expected: Sequence[Expectation]) -> Data:
    if not parts.takes_changes_itself:
        return {}
    every_index = Required(tuple(each.host for each in expected))
    return {_REQUIRED_LIST: as_lines(to_hold_back_for(expected, every_index))}


def is_among_the_files(mount: Object) -> bool:
    return bool(mount["mountPath"].startswith(dirname(WEB_ROOT)))


def add_container(template: Object, spec: Spec) -> None:
    """Adds it last, with nginx's image, user and mounts, so that it sees what nginx will."""
    pod = template["spec"]
    nginx = pod["containers"][0]
    scripts = {"name": CONFIG_VOLUME, "mountPath": FOLDER, "readOnly": True}
    mounts = [scripts, *filter(is_among_the_files, nginx["volumeMounts"]), _MARKER_MOUNT]
    command = ["sh", f"{FOLDER}/{SCRIPT}", "at-start", WEB_ROOT]
    container = containers.beside(nginx, CONTAINER, command=command, volumeMounts=mounts)
    container["resources"] = resources.for_helper(spec)
    pod.setdefault("initContainers", []).append(container)
    pod["volumes"].append({"name": VOLUME, "configMap": {"name": MARKER, "optional": True}})


def is_in(template: Object) -> bool:
    return any(volume["name"] == VOLUME for volume in template["spec"].get("volumes", []))


def report_of(pod: Object) -> str:
    """Returns what a pod found when it started."""
    statuses = dig(pod, "status", "initContainerStatuses", default=[])
    ours = next((status for status in statuses if status["name"] == CONTAINER), None)
    return str(dig(ours, "state", "terminated", "message", default="")).strip()
