"""How long `publish` takes until it returns, and what 5,000 rules cost a request for a file that exists."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench import content, serving
from bench.report import tell
from nginx_installer.engines.templates.content.image import STATIC_BUSYBOX
from tests.folders import folder_with, large_site
from tests.harness import tools
from tests.harness.cluster import Cluster
from tests.harness.namespace import Namespace
from tests.harness.shell import run
from tests.harness.wait import until
from tests.servers import registry
from tests.sites import KIND, ready

ROUNDS = 3
RULE_ROUNDS = 15
RULES = 5000
# Half are forced, and so have to be ruled out for each file.
KINDS_OF_RULE = (
    "/blog/post-{0} /articles/{0} 301",
    "/docs/v1/page-{0}.html /docs/{0} 301!",
    "/shop-{0}/* /shop/:splat 302",
    "/:lang/old-{0}/:page /:lang/:page 301!",
)


def measure(cluster: Cluster) -> None:
    if cluster.variant != "local":
        print("Publishing is left out: kind's node can't reach a registry on this machine's loopback.")
        return
    cluster.load_variant(STATIC_BUSYBOX, {"/bin/busybox": tools.static_busybox()}, base="scratch")
    with tempfile.TemporaryDirectory() as name, registry(Path(name), "127.0.0.1") as address:
        to_the_registry = ("--registry", f"{address}/shop", "--plain-http")
        small = {"index.html": content.PAGE, "app.js": content.script(200_000)}
        for title, files, spec in (
            ("A page of 50 MB", large_site(50), {}),
            ("The same with rules", large_site(50) | {"_redirects": "/old /new"}, {}),
            ("A small site in place", small, {"rollout": {"inPlace": True}}),
        ):
            folder = folder_with(Path(name, title), files)
            seconds = _seconds_for_changes(cluster, folder, spec, *to_the_registry)
            tell(f"{title}, seconds", f"{statistics.median(seconds):.1f}, at worst {max(seconds):.1f}")
    _compare_with_and_without_rules(cluster)


def _seconds_for_changes(
    cluster: Cluster, folder: Path, spec: dict[str, object], *options: str
) -> list[float]:
    ns = Namespace(cluster)

    def publish() -> float:
        command = (sys.executable, "-m", "nginx_installer", "publish", folder, "shop", "-n", ns.name)
        start = time.perf_counter()
        run(*command, *options, env=cluster.env())
        return time.perf_counter() - start

    publish()
    ns.patch(KIND, "shop", {"spec": spec})
    seconds = []
    for number in range(ROUNDS):
        until(lambda: ready(ns) and len(ns.list("Pod")) == 1)
        # Pages lie in different layers, and a higher layer is unpacked sooner.
        folder_with(folder, {f"docs/{number}/page-{number}.html": f"changed {folder.name}"})
        seconds.append(publish())
    ns.delete(KIND, "shop")
    until(lambda: not ns.list("Pod"))
    return seconds


def _compare_with_and_without_rules(cluster: Cluster) -> None:
    ns, wrk = Namespace(cluster), tools.debian("wrk", "wrk") / "bin/wrk"
    page = "docs/v1/index.html"
    files = {"index.html": "home", page: content.PAGE.decode()}
    rules = "\n".join(KINDS_OF_RULE[number % len(KINDS_OF_RULE)].format(number) for number in range(RULES))
    ports = [
        serving.start_site(ns, "plain", content={"files": files}),
        serving.start_site(ns, "rules", content={"files": files | {"_redirects": rules}, "rules": True}),
    ]
    addresses = [f"{cluster.node_ip}:{port}" for port in ports]
    for job in (
        serving.Job("A file", f"/{page}", content.PAGE),
        serving.Job("An index", "/docs/v1/", content.PAGE),
    ):
        until(lambda job=job: all(serving.does_the_jobs(each, [job]) for each in addresses))
        rates = [[serving.rate(wrk, each, job) for each in addresses] for _ in range(RULE_ROUNDS)]
        ratios = [with_rules / plain for plain, with_rules in rates]
        tell(f"= {job.title}, with {RULES:,} rules over none", statistics.median(ratios))
