"""The sources of a site's files. A new one takes a field of `spec.content`, a module, and its name below."""

from posixpath import normpath
from typing import get_args

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import PREPARED, WEB_ROOT
from nginx_installer.engines.templates.content.archive import Archive
from nginx_installer.engines.templates.content.claim import Claim
from nginx_installer.engines.templates.content.files import Files
from nginx_installer.engines.templates.content.git import Git
from nginx_installer.engines.templates.content.image import Image
from nginx_installer.engines.templates.content.in_the_pod import InThePod, hides_the_web_root
from nginx_installer.engines.templates.content.source import PodParts, Source, can_write
from nginx_installer.engines.templates.in_place import obstacles
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.pods import Pod
from nginx_installer.spec.model.routes import covers
from nginx_installer.spec.site import Site

# The last one is for a spec that names no other.
AnySource = Files | Claim | Image | Archive | Git | InThePod

_SOURCES: tuple[type[Source], ...] = get_args(AnySource)
CONTAINERS = tuple(name for source in _SOURCES for name in source.CONTAINERS)
VOLUMES = tuple(name for source in _SOURCES for name in source.VOLUMES)
LOGINS = {login.purpose: login for source in _SOURCES for login in source.LOGINS}

_PREPARED_MOUNT: Object = {"name": "nginx-installer-files", "mountPath": PREPARED}


def source_of(spec: Spec) -> Source:
    return next(filter(None, (source.from_spec(spec) for source in _SOURCES)))


def pod_parts(site: Site, inputs: Inputs) -> PodParts:
    pod = site.spec.pod
    parts = source_of(site.spec).pod_parts(site, inputs, obstacles.may_swap_content(site.spec))
    # Nothing can write to a ConfigMap's volume.
    parts.is_filled_later = parts.data is None and has_writing_sidecar(pod)
    if hides_the_web_root(pod.volume_mounts) or _mounts_into_the_web_root(pod):
        parts.paths = None
    if hides_the_web_root(pod.volume_mounts) or parts.is_filled_later:
        parts.preparation = Preparation.LINKS_ONLY
    if site.spec.config.from_image:
        return parts
    parts.volumes.append({"name": _PREPARED_MOUNT["name"], "emptyDir": {}})
    parts.mounts.append(_PREPARED_MOUNT)
    if parts.preparation in (Preparation.FOR_EACH_COMMIT, Preparation.IN_PLACE):
        parts.containers = [
            each | {"volumeMounts": [*each["volumeMounts"], _PREPARED_MOUNT]} for each in parts.containers
        ]
    return parts


def _mounts_into_the_web_root(pod: Pod) -> bool:
    return any(covers(WEB_ROOT, normpath(mount["mountPath"])) for mount in pod.volume_mounts)


def has_writing_sidecar(pod: Pod) -> bool:
    running = [
        *pod.sidecars,
        *(each for each in pod.init_containers if each.get("restartPolicy") == "Always"),
    ]
    return can_write([*running, {"volumeMounts": pod.volume_mounts}])
