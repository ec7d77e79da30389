"""Reading a site from the cluster with a user's own rights."""

from nginx_installer.kube import discovery, kinds
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import Kind, Object
from nginx_installer.spec.names import INSTALLER_LABEL


async def listed(api: Api, kind: Kind, namespace: str, labels: str) -> list[Object]:
    """Empty for a kind that the user may not list."""
    try:
        return [obj async for obj in api.each(kind, namespace, labels)]
    except ApiError as error:
        if error.code not in (403, 404):
            raise
        return []


async def labelled(api: Api, namespace: str, child_name: str, of_release: bool) -> list[Object]:
    optional = [await discovery.by_name(api, name) for name in kinds.OPTIONAL]
    wanted = [*kinds.CHILDREN, *filter(None, optional), *(kinds.RELEASE_ONLY if of_release else ())]
    labels = f"{INSTALLER_LABEL}={child_name},owner!=helm"
    return [obj for kind in wanted for obj in await listed(api, kind, namespace, labels)]
