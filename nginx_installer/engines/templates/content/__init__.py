"""The sources of a site's files, one module each."""

from posixpath import normpath

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.templates.content import archive, claim, config_map, git, image, in_the_pod
from nginx_installer.engines.templates.content.source import PREPARED_MOUNT, ContentSource, can_write
from nginx_installer.engines.templates.in_place import obstacles
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.spec.model import Pod
from nginx_installer.spec.site import Site


def of(site: Site, inputs: Inputs) -> ContentSource:
    source = _given(site, inputs)
    # Nothing can write to a ConfigMap's volume.
    source.is_filled_later = source.data is None and _has_writing_sidecar(site.spec.pod)
    if _replaces_web_root(site.spec.pod) or _mounts_index(site.spec.pod):
        source.paths = None
    if _replaces_web_root(site.spec.pod) or source.is_filled_later:
        source.preparation = Preparation.LINKS_ONLY
    if obstacles.can_swap_content(site.spec):
        source.preparation = Preparation.IN_PLACE
    if site.spec.config.from_image:
        return source
    source.volumes.append({"name": PREPARED_MOUNT["name"], "emptyDir": {}})
    source.mounts.append(PREPARED_MOUNT)
    if source.preparation in (Preparation.FOR_EACH_COMMIT, Preparation.IN_PLACE):
        for container in source.containers:
            container["volumeMounts"].append(PREPARED_MOUNT)
    return source


def _given(site: Site, inputs: Inputs) -> ContentSource:
    content = site.spec.content
    if content.files is not None:
        return config_map.of_inline_files(content.files)
    if content.config_map:
        return config_map.of_reference(content.config_map, inputs)
    if content.persistent_volume_claim:
        return claim.of(content.persistent_volume_claim)
    if content.image:
        return image.of(content.image, site.spec)
    if content.archive:
        return archive.of(content.archive, site.spec)
    if content.git:
        return git.of(content.git, site, inputs.commit)
    return in_the_pod.of(site.spec.pod)


def _replaces_web_root(pod: Pod) -> bool:
    return any(f"{WEB_ROOT}/".startswith(f"{normpath(mount['mountPath'])}/") for mount in pod.volume_mounts)


def _mounts_index(pod: Pod) -> bool:
    return any(normpath(mount["mountPath"]) == f"{WEB_ROOT}/index.html" for mount in pod.volume_mounts)


def _has_writing_sidecar(pod: Pod) -> bool:
    running = [
        *pod.sidecars,
        *(each for each in pod.init_containers if each.get("restartPolicy") == "Always"),
    ]
    return can_write([*running, {"volumeMounts": pod.volume_mounts}])
