"""Measures the operator on a control plane with no node, where every site has zero replicas.

The parts `serving`, `changes` and `publishing` then measure a site's pods, on a cluster with a node.
`backups` needs no cluster.
"""

import argparse
import asyncio
import base64
import os
import signal
import statistics
import tempfile
import time
from pathlib import Path

from bench import backups, changes, publishing, references, serving, takeover, tenants
from bench.client import Births, Client, in_parallel
from bench.report import tell
from bench.subject import Subject, control_plane_seconds
from tests.harness.cluster import Cluster
from tests.harness.namespace import Namespace
from tests.harness.slot import NoNode, Slot, node_variant
from tests.harness.wait import until
from tests.sites import site

HELM_INSTALLS = 40
IDLE_SECONDS = 20
PARTS = (
    "references",
    "helm",
    "burst",
    "unrelated",
    "takeover",
    "tenants",
    "serving",
    "changes",
    "publishing",
    "backups",
)
ON_A_NODE = {"changes": changes.measure, "serving": serving.measure, "publishing": publishing.measure}


async def install(client: Client, births: Births, prefix: str, count: int, **spec: object) -> float:
    """Seconds until every Deployment and Service exists."""
    start, before = time.perf_counter(), len(births.times)
    names = (f"{prefix}-{number}" for number in range(count))
    async with client.births("services") as services:
        await in_parallel(
            lambda name: client.create("nginxinstallers", site(name, replicas=0, **spec)), names
        )
        for kind in (births, services):
            await kind.wait(lambda times: len(times) >= before + count)
    return time.perf_counter() - start


async def templates(client: Client, operator: Subject, births: Births, count: int) -> tuple[float, float]:
    await install(client, births, "first", 1)
    await operator.settle()
    cpu, cluster_cpu = operator.cpu_seconds(), control_plane_seconds(operator.ns.cluster)
    seconds = await install(client, births, "site", count)
    cluster_cpu = control_plane_seconds(operator.ns.cluster) - cluster_cpu
    requests = await operator.settle()
    tell(f"{count} installs, seconds", seconds)
    tell("CPU per install, ms", (operator.cpu_seconds() - cpu) * 1000 / count)
    tell("Control plane's CPU per install, ms", cluster_cpu * 1000 / count)
    tell("Requests per install", requests.total() / count)
    heal = await references.median_heal(client, "deployments", births)
    tell("Median heal, ms", heal)
    await operator.settle()
    await asyncio.sleep(IDLE_SECONDS)
    tell(f"Requests in {IDLE_SECONDS} settled seconds", operator.new_requests().total())
    tell("Peak memory, MiB", operator.peak_mib())
    return seconds, heal


async def helm(client: Client, operator: Subject, births: Births) -> tuple[float, float]:
    installing, peak = asyncio.create_task(install(client, births, "chart", HELM_INSTALLS, helm={})), 0
    while not (await asyncio.wait([installing], timeout=0.5))[0]:
        peak = max(peak, operator.mib_with_children())
    await operator.settle()
    tell(f"{HELM_INSTALLS} Helm installs, seconds", installing.result())
    tell("Memory with Helm running, MiB", peak)
    heal = await references.median_heal(client, "deployments", births, prefix="chart")
    tell("Median heal of a release, ms", heal)
    return installing.result(), heal


async def burst(client: Client, operator: Subject, births: Births, count: int) -> None:
    await operator.settle()
    installing, samples = asyncio.create_task(install(client, births, "burst", count)), []
    while not (await asyncio.wait([installing], timeout=1))[0]:
        samples.append(await client.time_to_return("deployments", f"site-{len(samples) % count}", births))
    tell(f"A burst of {count} more installs, seconds", installing.result())
    tell("Heal during it, median and slowest, ms", f"{statistics.median(samples):.0f}, {max(samples):.0f}")


async def unrelated(client: Client, operator: Subject) -> None:
    async def create(number: str) -> None:
        body = {
            "metadata": {"name": f"other-{number}"},
            "data": {"a": base64.b64encode(os.urandom(37_500)).decode()},
        }
        await client.create("secrets" if int(number) % 2 else "configmaps", body)

    await operator.settle()
    before = operator.peak_mib()
    await in_parallel(create, map(str, range(5000)))
    await operator.settle()
    tell("5,000 unrelated objects of 50 kB add, MiB", operator.peak_mib() - before)


def takeover_with_no_fleet(cluster: Cluster) -> None:
    """Seconds from the signal until the other operator has installed a resource."""
    ns = Namespace(cluster)
    leader, standby = Subject(ns), Subject(ns)
    try:
        leader.start("--leader-elect")
        for way in (signal.SIGTERM, signal.SIGKILL):
            standby.start("--leader-elect")
            start = time.perf_counter()
            os.kill(leader.pid, way)
            # So that the old leader can't be the one that installs it.
            until(lambda leader=leader: not leader.is_listening())
            ns.apply(site(name := way.name.lower(), replicas=0))
            until(lambda name=name: ns.get("Service", name))
            tell(f"Takeover after {way.name}, seconds", time.perf_counter() - start)
            leader.kill()
            leader, standby = standby, leader
    finally:
        leader.kill()
        standby.kill()


async def measure(cluster: Cluster, count: int, parts: list[str]) -> None:
    async with Client.session(cluster) as session:
        if "references" in parts:
            floor, built_in_heal = await references.bare_client(session, Namespace(cluster), count)
            tell("Bare client, seconds", floor)
            tell("Kubernetes' own heal of a ReplicaSet, ms", built_in_heal)
        ns = Namespace(cluster)
        client, operator = Client(session, ns.name), Subject(ns)
        operator.start()
        try:
            async with client.births("deployments") as births:
                seconds, heal = await templates(client, operator, births, count)
                if "references" in parts:
                    tell("= Install time over the bare client's", seconds / floor)
                    tell("= Heal over Kubernetes' own", heal / built_in_heal)
                if "helm" in parts:
                    bare = await references.bare_helm(Namespace(cluster), HELM_INSTALLS)
                    seconds, heal = await helm(client, operator, births)
                    tell("= Helm installs over bare `helm install`", seconds / bare)
                    if "references" in parts:
                        tell("= Heal of a release over Kubernetes' own", heal / built_in_heal)
                if "takeover" in parts:
                    operator.kill()
                    await takeover.measure(ns, client, births)
                    operator.start()
                if "unrelated" in parts:
                    await unrelated(client, operator)
                if "burst" in parts:
                    await burst(client, operator, births, count)
        finally:
            operator.kill()


def measure_on_a_node(slot: Slot, parts: list[str]) -> None:
    try:
        variant = node_variant()
    except NoNode as reason:
        print(f"Left out: {', '.join(parts)}, as {reason}.")
        return
    # A slot holds one cluster at a time, so this ends the first.
    cluster = slot.start(variant)
    with cluster.entered():
        cluster.deploy()
        for name in parts:
            ON_A_NODE[name](cluster)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="resources to install")
    parser.add_argument(
        "--parts", nargs="*", choices=PARTS, default=PARTS, help="beside the installs themselves"
    )
    parser.add_argument(
        "--only", choices=["tenants", "backups", *ON_A_NODE], help="this part alone, without the installs"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        slot = Slot(Path(folder), os.getpid())
        try:
            parts = [options.only] if options.only else options.parts
            if "backups" in parts:
                backups.measure()
            if options.only in (None, "tenants"):
                cluster = slot.start("api")
                cluster.deploy()
                if "takeover" in parts:
                    takeover_with_no_fleet(cluster)
                if "tenants" in parts:
                    asyncio.run(tenants.measure(cluster))
                if not options.only:
                    asyncio.run(measure(cluster, options.count, parts))
            if wanted := [name for name in ON_A_NODE if name in parts]:
                measure_on_a_node(slot, wanted)
        finally:
            slot.stop()


main()
