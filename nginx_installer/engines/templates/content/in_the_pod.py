"""No source: the nginx image's own files, or what the user's containers put into the volume `content`."""

from collections.abc import Iterable
from posixpath import normpath
from typing import Self

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.templates import containers
from nginx_installer.engines.templates.content.source import (
    AT_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    Lent,
    PodParts,
    Slot,
    Source,
    mounts_of_content,
    slot_volume,
)
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.pods import Pod
from nginx_installer.spec.model.routes import covers
from nginx_installer.spec.site import Site

_TARGET = "/nginx-installer-content"


class InThePod(Source, frozen=True):
    # The nginx image, unless a volume hides its files.
    image: str = ""

    @classmethod
    def from_spec(cls, spec: Spec) -> Self:
        return cls()

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        pod = site.spec.pod
        if any(volume["name"] == VOLUME for volume in pod.volumes):
            return PodParts(self, Preparation.LINKS_ONLY, [], [AT_WEB_ROOT])
        if mounts_of_content([*pod.init_containers, *pod.sidecars]):
            return PodParts(self, Preparation.AT_START, [EMPTY_VOLUME], [AT_WEB_ROOT])
        image = "" if hides_the_web_root(pod.volume_mounts) else site.spec.image
        return PodParts(replace(self, image=image), Preparation.AT_START)

    @property
    def identity(self) -> object:
        return self.image or None

    def lend(self, slot: Slot) -> Lent:
        # The image need not have that folder.
        command = ["sh", "-c", f"cp -RLf {WEB_ROOT}/. {_TARGET} || true"]
        mounts = [{"name": slot.name, "mountPath": _TARGET}]
        return Lent(
            [slot_volume(slot)],
            [containers.beside(slot.nginx, slot.name, command=command, volumeMounts=mounts)],
        )


def hides_the_web_root(mounts: Iterable[Object]) -> bool:
    return any(covers(normpath(mount["mountPath"]), WEB_ROOT) for mount in mounts)


def has_a_volume_as_web_root(pod: Pod) -> bool:
    return hides_the_web_root(pod.volume_mounts) or any(each["name"] == VOLUME for each in pod.volumes)
