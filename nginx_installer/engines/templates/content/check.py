"""Finds content that is certainly wrong: none at all, none that nginx can read, or an app with no index.html.

The operator sees a ConfigMap's files itself. For the other sources, an init container looks. It always leaves
its finding as its termination message, and it fails only while the revision's marker ConfigMap exists. The
operator makes that for as long as there is a better revision to keep serving.
"""

from posixpath import dirname

from nginx_installer.engines.nginx.configuration import Configuration
from nginx_installer.engines.nginx.places import FOLDER, WEB_ROOT
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import ContentSource
from nginx_installer.engines.templates.revision import MARKER
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec.model import Spec

CONTAINER = "check-content"
SCRIPT = "check-content.sh"
VOLUME = "nginx-installer-trial"
_MARKER_MOUNT = {"name": VOLUME, "mountPath": "/nginx-installer-trial", "readOnly": True}


def flaw_in(source: ContentSource, config: Configuration) -> str:
    """Says what is wrong with files that the operator can see. Empty if nothing, or if it can't see them."""
    if source.paths is None:
        return ""
    if not source.paths:
        return "spec.content has no files"
    if config.needs_index and "index.html" not in source.paths:
        return "spec.content.spa is set, and the content has no index.html at its top"
    for folder in config.app_folders:
        if f"{folder}/index.html" not in source.paths:
            return f"spec.hosts: spa is set, and the content has no index.html in {folder}"
    return ""


def is_needed_in_the_pod(spec: Spec, source: ContentSource, config: Configuration) -> bool:
    if source.paths is not None or source.is_filled_later or spec.config.from_image:
        return False
    content = spec.content
    has_an_app = config.needs_index or bool(config.app_folders)
    return has_an_app or any([content.image, content.archive, content.git, content.persistent_volume_claim])


def add_container(template: Object, spec: Spec, config: Configuration) -> None:
    """Adds it last, with nginx's image, user and mounts, so that it sees what nginx will."""
    pod = template["spec"]
    nginx = pod["containers"][0]
    mounts = [
        mount
        for mount in nginx["volumeMounts"]
        if mount["mountPath"] == FOLDER or mount["mountPath"].startswith(dirname(WEB_ROOT))
    ]
    command = ["sh", f"{FOLDER}/{SCRIPT}", "app" if config.needs_index else "files"]
    command += map(containers.verbatim, config.app_folders)
    container = containers.beside(nginx, CONTAINER, command=command, volumeMounts=[*mounts, _MARKER_MOUNT])
    container["resources"] = resources.for_helper(spec)
    pod.setdefault("initContainers", []).append(container)
    pod["volumes"].append({"name": VOLUME, "configMap": {"name": MARKER, "optional": True}})


def is_in(template: Object) -> bool:
    return any(volume["name"] == VOLUME for volume in template["spec"].get("volumes", []))


def finding_of(pod: Object) -> str:
    """Returns the flaw that a pod found when it started. Empty if it found none."""
    statuses = dig(pod, "status", "initContainerStatuses", default=[])
    ours = next((status for status in statuses if status["name"] == CONTAINER), None)
    words = dig(ours, "state", "terminated", "message", default="").strip()
    return words and f"When pod {pod['metadata']['name']} started, {words}"
