"""What in a spec keeps its pods, or only their content, from being changed in place."""

import re
from posixpath import dirname, normpath

from nginx_installer.engines.nginx.places import ROOT, WEB_ROOT
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import covers

_DELIVERED_VOLUMES = {"nginx-config", "nginx-conf-d", "nginx-tls", "nginx-auth", "git-login"}
_DELIVERED_NAMES = {"nginx.conf", "conf.d", "installer", "tls", "auth"}


def in_spec(spec: Spec) -> str:
    """Says why every change to this site needs new pods. Empty if there is no such reason."""
    if spec.config.from_image:
        return "config.fromImage runs the image's own command"
    for mount in _mounts_of_the_user(spec):
        if mount["name"] in _DELIVERED_VOLUMES:
            return f"spec.pod mounts the volume {mount['name']}"
    for path in _paths_in_nginx(spec):
        name = path.removeprefix(f"{ROOT}/")
        is_out_of_the_way = re.fullmatch(r"[-.\w]+", name, re.ASCII) and name not in _DELIVERED_NAMES
        if _overlap(path, ROOT) and not is_out_of_the_way:
            return f"spec.pod.volumeMounts has {path}, among the files that would change"
    return ""


def may_swap_content(spec: Spec) -> bool:
    """Whether the pods change in place, and nothing of the user's depends on where the content is."""
    is_shared = any(mount["name"] == "content" for mount in _mounts_of_the_user(spec))
    is_mounted_into = any(_overlap(path, dirname(WEB_ROOT)) for path in _paths_in_nginx(spec))
    return bool(spec.rollout.in_place and not (is_shared or is_mounted_into or in_spec(spec)))


def _mounts_of_the_user(spec: Spec) -> list[Object]:
    containers = [*spec.pod.init_containers, *spec.pod.sidecars]
    return [
        *spec.pod.volume_mounts,
        *(mount for each in containers for mount in each.get("volumeMounts", ())),
    ]


def _paths_in_nginx(spec: Spec) -> list[str]:
    return [normpath(mount["mountPath"]) for mount in spec.pod.volume_mounts]


def _overlap(one: str, other: str) -> bool:
    return covers(one, other) or covers(other, one)
