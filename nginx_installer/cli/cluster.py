"""Reading a site from the cluster with a user's own rights."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Coroutine
from typing import Any, TypeVar

from nginx_installer.cli.common import Mistake
from nginx_installer.engines import child_kinds
from nginx_installer.kube import discovery, kinds
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.connection import Connection, NoCluster
from nginx_installer.kube.kinds import Kind, Object, Ref
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import INSTALLER_LABEL

T = TypeVar("T")


@contextlib.asynccontextmanager
async def connect(kubeconfig: str | None, context: str | None) -> AsyncIterator[Api]:
    connection = await Connection.open(kubeconfig, context)
    try:
        yield Api(connection)
    finally:
        await connection.close()


def perform(work: Coroutine[Any, Any, T]) -> T:
    try:
        return asyncio.run(work)
    except NotReady as cause:
        raise Mistake(in_users_words(cause)) from None
    except (ApiError, NoCluster, ssl.SSLError) as error:
        raise Mistake(str(error)) from None


def in_users_words(cause: NotReady) -> str:
    """Causes are worded for the operator, whose PATH is not the one that a command uses."""
    if cause.reason is Reason.HELM_MISSING:
        return "spec.helm needs Helm 4 on your PATH"
    return str(cause)


async def existing(api: Api, ref: Ref) -> Object:
    found = await api.get(ref)
    if found is None:
        raise Mistake(f"There is no {ref} in namespace {ref.namespace}")
    return found


class Lister:
    def __init__(self, api: Api, namespace: str | None) -> None:
        self._api = api
        self._namespace = namespace
        # The kinds that the user may not list, which count as empty.
        self.refused: set[str] = set()

    async def each(self, kind: Kind, labels: str = "") -> list[Object]:
        try:
            return [obj async for obj in self._api.each(kind, self._namespace, labels)]
        except ApiError as error:
            if error.code == 403:
                self.refused.add(kind.plural)
            elif error.code != 404:
                raise
            return []

    async def labelled(self, child_name: str, of_release: bool) -> list[Object]:
        optional = [await discovery.by_name(self._api, name) for name in child_kinds.FROM_CRDS]
        wanted = [*child_kinds.BUILT_IN, *filter(None, optional), *(kinds.RELEASE_ONLY if of_release else ())]
        labels = f"{INSTALLER_LABEL}={child_name},owner!=helm"
        return [obj for kind in wanted for obj in await self.each(kind, labels)]
