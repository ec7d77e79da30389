"""`content.image`: an init container copies the files out of their image.

With `copyWith`, an earlier one puts BusyBox into a volume, under the name that makes it act as `cp`.
"""

from posixpath import normpath

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import AT_WEB_ROOT, EMPTY_VOLUME, VOLUME, ContentSource
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import ContentImage, Spec

CONTAINER = "content"
TOOL_SUFFIX = "-cp"
TOOL_CONTAINER = CONTAINER + TOOL_SUFFIX
TOOL_VOLUME = "nginx-installer-cp"
BUSYBOX = "/bin/busybox"
LENT_CP = f"/{TOOL_VOLUME}/cp"
_TOOL_MOUNT: Object = {"name": TOOL_VOLUME, "mountPath": f"/{TOOL_VOLUME}"}
_TARGET = "/nginx-installer-content"


def of(image: ContentImage, spec: Spec) -> ContentSource:
    if not normpath(image.path).strip("/"):
        raise NotReady(
            Reason.INVALID_SPEC,
            "spec.content.image.path: a container's top also has /proc and the pod's volumes. "
            "Build the image with the files in a folder, such as /site.",
        )
    program = LENT_CP if image.copy_with else "cp"
    copier = containers.helper(
        CONTAINER,
        image.reference,
        resources.for_helper(spec),
        # Links are followed here, where they can reach no certificate.
        command=[program, "-RLf", f"{containers.verbatim(image.path)}/.", _TARGET],
        volumeMounts=[{"name": VOLUME, "mountPath": _TARGET}],
    )
    if spec.image_pull_policy:
        copier["imagePullPolicy"] = spec.image_pull_policy
    source = ContentSource(Preparation.AT_START, [EMPTY_VOLUME], [AT_WEB_ROOT], [copier])
    if image.copy_with:
        copier["volumeMounts"].append(_TOOL_MOUNT | {"readOnly": True})
        source.volumes.append({"name": TOOL_VOLUME, "emptyDir": {}})
        source.containers.insert(0, _tool(image.copy_with, spec))
    return source


def _tool(image: str, spec: Spec) -> Object:
    command = [BUSYBOX, "cp", "-Lf", BUSYBOX, LENT_CP]
    return containers.helper(
        TOOL_CONTAINER, image, resources.for_helper(spec), command=command, volumeMounts=[dict(_TOOL_MOUNT)]
    )
