"""A client that is fast enough not to be what is measured."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import msgspec

from tests.harness.cluster import Cluster

Object = dict[str, Any]
_SILENT_SECONDS = 120
GROUPS = {
    "deployments": "apis/apps/v1",
    "replicasets": "apis/apps/v1",
    "nginxinstallers": "apis/nginxinstaller.dev/v1",
}
CONTENT_TYPES = {"apply": "application/apply-patch+yaml", "merge": "application/merge-patch+json"}


async def in_parallel(
    work: Callable[[str], Awaitable[object]], names: Iterable[str], width: int = 16
) -> None:
    queue = iter(names)

    async def lane() -> None:
        for name in queue:
            await work(name)

    async with asyncio.TaskGroup() as lanes:
        for _ in range(width):
            lanes.create_task(lane())


class Births:
    """When each object of a kind was last created."""

    def __init__(self) -> None:
        self.times: dict[str, float] = {}
        self._news = asyncio.Event()

    def note(self, name: str) -> None:
        self.times[name] = time.perf_counter()
        self._news.set()

    async def wait(self, condition: Callable[[dict[str, float]], object]) -> None:
        while not condition(self.times):
            self._news.clear()
            await asyncio.wait_for(self._news.wait(), _SILENT_SECONDS)


class Client:
    def __init__(self, session: aiohttp.ClientSession, namespace: str) -> None:
        self._session = session
        self._namespace = namespace

    @staticmethod
    def session(cluster: Cluster) -> aiohttp.ClientSession:
        admin = cluster.api.connection
        return aiohttp.ClientSession(
            admin.server,
            headers={"Authorization": admin.session.headers["Authorization"]},
            connector=aiohttp.TCPConnector(ssl=admin.tls),
            timeout=aiohttp.ClientTimeout(),
            raise_for_status=True,
        )

    def _path(self, plural: str) -> str:
        return f"/{GROUPS.get(plural, 'api/v1')}/namespaces/{self._namespace}/{plural}"

    async def _send(self, method: str, path: str, body: Object, content: str = "application/json") -> None:
        options = {"data": msgspec.json.encode(body), "headers": {"Content-Type": content}}
        async with self._session.request(method, path, params={"fieldManager": "bench"}, **options) as reply:
            await reply.read()

    async def create(self, plural: str, body: Object) -> None:
        await self._send("POST", self._path(plural), body)

    async def patch(self, how: str, plural: str, name: str, body: Object) -> None:
        await self._send("PATCH", f"{self._path(plural)}/{name}", body, CONTENT_TYPES[how])

    async def delete(self, plural: str, name: str) -> None:
        await self._send("DELETE", f"{self._path(plural)}/{name}", {})

    @asynccontextmanager
    async def births(self, plural: str) -> AsyncIterator[Births]:
        births = Births()
        query = {"watch": 1, "resourceVersion": 0, "timeoutSeconds": 24 * 3600}
        only_metadata = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}

        async def read(stream: aiohttp.StreamReader) -> None:
            async for line in stream:
                if b'"ADDED"' in line[:20]:
                    births.note(msgspec.json.decode(line)["object"]["metadata"]["name"])

        async with self._session.get(self._path(plural), params=query, headers=only_metadata) as reply:
            reader = asyncio.create_task(read(reply.content))
            try:
                yield births
            finally:
                reader.cancel()

    async def time_to_return(self, plural: str, name: str, births: Births) -> float:
        """Milliseconds from sending the delete to seeing the successor."""
        start = time.perf_counter()
        await self.delete(plural, name)
        await births.wait(lambda times: times[name] > start)
        return (births.times[name] - start) * 1000
