"""What all of our containers in a site's pod have in common."""

from nginx_installer.engines.templates.resources import SMALL
from nginx_installer.kube.kinds import Object

CONFINED: Object = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
# For prepare-files.sh. With no limit, this is what the node has.
STORAGE_LIMIT: Object = {
    "name": "STORAGE_LIMIT_MIB",
    "valueFrom": {
        "resourceFieldRef": {
            "containerName": "nginx",
            "resource": "limits.ephemeral-storage",
            "divisor": "1Mi",
        }
    },
}


def verbatim(text: str) -> str:
    """Escapes text for a command or a variable, in which the kubelet expands $(NAME)."""
    return text.replace("$", "$$")


def beside(nginx: Object, name: str, **fields: object) -> Object:
    """Returns a container with the image, the user and the resources of nginx."""
    shared = ("image", "imagePullPolicy", "resources", "securityContext", "terminationMessagePolicy")
    return {"name": name, **{field: nginx[field] for field in shared if field in nginx}, **fields}


def helper(name: str, image: str, resources: Object | None, **fields: object) -> Object:
    """Returns a container that fetches content. `fields` are named as in Kubernetes."""
    return {
        "name": name,
        "image": image,
        "resources": SMALL if resources is None else resources,
        "securityContext": CONFINED,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        **fields,
    }
