"""`content.image`: an init container copies the files out of their image.

With `copyWith`, an earlier one puts BusyBox into a volume, under the name that makes it act as `cp`.
"""

import copy
from posixpath import normpath
from typing import Self

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import (
    AT_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    Lent,
    PodParts,
    Slot,
    Source,
)
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site

CONTAINER = "content"
TOOL_SUFFIX = "-cp"
TOOL_CONTAINER = CONTAINER + TOOL_SUFFIX
TOOL_VOLUME = "nginx-installer-cp"
BUSYBOX = "/bin/busybox"
STATIC_BUSYBOX = "docker.io/library/busybox:musl"
LENT_CP = f"/{TOOL_VOLUME}/cp"
_TOOL_MOUNT: Object = {"name": TOOL_VOLUME, "mountPath": f"/{TOOL_VOLUME}"}
_TARGET = "/nginx-installer-content"


class Image(Source, frozen=True):
    CONTAINERS = (CONTAINER, TOOL_CONTAINER)
    VOLUMES = (TOOL_VOLUME,)

    reference: str
    path: str

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        image = spec.content.image
        return cls(image.reference, image.path) if image else None

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        if not normpath(self.path).strip("/"):
            raise NotReady(
                Reason.INVALID_SPEC,
                "spec.content.image.path: a container's top also has /proc and the pod's volumes. "
                "Build the image with the files in a folder, such as /site.",
            )
        spec = site.spec
        copy_with = spec.content.image.copy_with if spec.content.image else None
        copier = containers.helper(
            CONTAINER,
            self.reference,
            resources.for_helper(spec),
            # Links are followed here, where they can reach no certificate.
            command=[LENT_CP if copy_with else "cp", "-RLf", f"{containers.verbatim(self.path)}/.", _TARGET],
            volumeMounts=[{"name": VOLUME, "mountPath": _TARGET}],
        )
        if spec.image_pull_policy:
            copier["imagePullPolicy"] = spec.image_pull_policy
        fetchers, volumes = [copier], [EMPTY_VOLUME]
        if copy_with:
            copier["volumeMounts"].append(_TOOL_MOUNT | {"readOnly": True})
            volumes.append({"name": TOOL_VOLUME, "emptyDir": {}})
            fetchers.insert(0, _tool(copy_with, spec))
        stored = replace(self, fetchers=tuple(fetchers))
        return PodParts(stored, Preparation.AT_START, volumes, [AT_WEB_ROOT], fetchers)

    @property
    def identity(self) -> object:
        return [self.reference, self.path]

    def content_id(self, content: Data | None) -> str:
        """A tag says nothing certain of the files."""
        return self.reference.partition("@sha256:")[2][:HASH_DIGITS]

    def lend(self, slot: Slot) -> Lent:
        # Each container and each volume is named after the slot.
        tool = slot.name + TOOL_SUFFIX
        new_names = {CONTAINER: slot.name, VOLUME: slot.name, TOOL_CONTAINER: tool, TOOL_VOLUME: tool}
        fetchers = list(copy.deepcopy(self.fetchers))
        for fetcher in fetchers:
            for named in (fetcher, *fetcher["volumeMounts"]):
                named["name"] = new_names[named["name"]]
        return Lent([{"name": each["name"], "emptyDir": {}} for each in fetchers], fetchers)


def _tool(image: str, spec: Spec) -> Object:
    command = [BUSYBOX, "cp", "-Lf", BUSYBOX, LENT_CP]
    return containers.helper(
        TOOL_CONTAINER, image, resources.for_helper(spec), command=command, volumeMounts=[dict(_TOOL_MOUNT)]
    )
