"""What the operator is compared with, measured in the same run."""

import asyncio
import json
import statistics
import time

import aiohttp
import yaml

from bench.client import Births, Client, in_parallel
from bench.report import tell
from bench.subject import control_plane_seconds
from tests.commands import cli
from tests.harness.namespace import Namespace
from tests.sites import site

HEALS = 30
_RENDERED_NAME = "rendered-site"


async def median_heal(client: Client, plural: str, births: Births, prefix: str = "site") -> float:
    samples = []
    for name in [name for name in births.times if name.startswith(prefix)][:HEALS]:
        samples.append(await client.time_to_return(plural, name, births))
        await asyncio.sleep(0.3)
    return statistics.median(samples)


async def bare_client(session: aiohttp.ClientSession, ns: Namespace, count: int) -> tuple[float, float]:
    """Seconds for the six writes that each install needs, and Kubernetes' own heal in milliseconds.

    The objects are those that the operator would make.
    """
    client = Client(session, ns.name)

    # In a thread, as the command runs an event loop of its own.
    rendered = (await asyncio.to_thread(cli, "render", "-", given=[site(_RENDERED_NAME, replicas=0)])).stdout
    by_kind = json.dumps({obj["kind"]: obj for obj in yaml.safe_load_all(rendered)})

    async def install(name: str) -> None:
        objects = json.loads(by_kind.replace(_RENDERED_NAME, name))
        # A ConfigMap stands in for the resource, with a patch each for its finalizer and its status.
        stand_in = f"{name}.resource"
        await client.create("configmaps", {"metadata": {"name": stand_in}})
        await client.patch("merge", "configmaps", stand_in, {"metadata": {"labels": {"site": name}}})
        for kind in ("ConfigMap", "Deployment", "Service"):
            body = objects[kind] | {"metadata": {"name": name}}
            await client.patch("apply", f"{kind.lower()}s", name, body)
        await client.patch("merge", "configmaps", stand_in, {"data": {"status": "done"}})

    async with client.births("replicasets") as births:
        start, cpu = time.perf_counter(), control_plane_seconds(ns.cluster)
        await in_parallel(install, (f"site-{number}" for number in range(count)))
        seconds = time.perf_counter() - start
        cpu = control_plane_seconds(ns.cluster) - cpu
        tell("Control plane's CPU per bare install, ms", cpu * 1000 / count)
        await births.wait(lambda times: len(times) >= count)
        # For the controllers to finish writing statuses.
        await asyncio.sleep(3 + count / 100)
        return seconds, await median_heal(client, "replicasets", births)


async def bare_helm(ns: Namespace, count: int) -> float:
    """Seconds for `helm install` of the bundled chart, two at a time."""

    async def install(name: str) -> None:
        await asyncio.to_thread(ns.helm, "install", name, "templates/chart", "--set=replicaCount=0")

    start = time.perf_counter()
    await in_parallel(install, (f"chart-{number}" for number in range(count)), width=2)
    return time.perf_counter() - start
