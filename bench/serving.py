"""Requests a second from a default site, beside a hand-tuned nginx and Caddy. Each is one pod, one worker.

A second site of ours has every feature that takes a part in serving a file. A third counts its requests.
"""

import gzip
import http.client
import re
import shutil
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bench import content, pod_costs, startup
from bench.report import tell
from tests.harness import standins, tools
from tests.harness.cluster import Cluster
from tests.harness.namespace import Namespace
from tests.harness.shell import run
from tests.harness.wait import until
from tests.sites import EXPOSED, LABEL, pods, ready, service, site, uid

ROUNDS = 5
ROUND_SECONDS = 2
CONNECTIONS = 32
OURS, FEATURES, TUNED, CADDY = "ours", "all features", "hand-tuned nginx", "Caddy"
COUNTING = "counting requests"
SCRIPT = content.script(200_000)

BACKEND_CONFIG = """
worker_processes 1;
events { worker_connections 4096; }
http {
    access_log off;
    server { listen 80; return 200 "from the backend"; }
}
"""
# The peers log each request, since a default site does.
TUNED_CONFIG = """
worker_processes 1;
events { worker_connections 4096; }
http {
    include /etc/nginx/mime.types;
    access_log /dev/stdout combined buffer=4k flush=200ms;
    open_file_cache max=1000;
    sendfile on;
    tcp_nopush on;
    gzip on;
    gzip_types application/javascript;
    gzip_static on;
    upstream backend { server BACKEND; keepalive 64; }
    server {
        listen 80;
        root /site;
        location /api/ {
            proxy_pass http://backend;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
        }
    }
}
"""
CADDY_CONFIG = """
{
    admin off
}
:80 {
    log
    root * /site
    reverse_proxy /api/* BACKEND:80
    file_server {
        precompressed gzip
    }
}
"""


class Job(NamedTuple):
    title: str
    path: str
    body: bytes
    must_be_compressed: bool = False


JOBS = (
    Job("Small page", "/index.html", content.PAGE),
    Job("200 kB script", "/assets/app.js", SCRIPT, must_be_compressed=True),
    Job("Proxy route", "/api/items", b"from the backend"),
)


class WrongAnswer(Exception):
    """A server did not do the job, so its speed means nothing."""


def measure(cluster: Cluster) -> None:
    if not shutil.which("apt-get"):
        print("Serving is left out: wrk comes from Debian's packages, and there is no apt-get.")
        return
    wrk = tools.debian("wrk", "wrk") / "bin/wrk"
    # First, while no earlier pod is shutting down and no access log is being written out.
    startup.measure(cluster)
    _compare(cluster, wrk)


def _compare(cluster: Cluster, wrk: Path) -> None:
    ns = Namespace(cluster)
    addresses = {name: f"{cluster.node_ip}:{port}" for name, port in _start_servers(ns).items()}
    for address in addresses.values():
        until(lambda address=address: does_the_jobs(address, JOBS))
    for job in JOBS:
        rates: dict[str, list[float]] = {name: [] for name in addresses}
        # Taking turns spreads the machine's slow spells over all of them.
        for _ in range(ROUNDS):
            for name, address in addresses.items():
                rates[name].append(rate(wrk, address, job))
        medians = {name: statistics.median(samples) for name, samples in rates.items()}
        for name, median in medians.items():
            tell(f"{job.title}, requests a second, {name}", round(median))
        for subject, peer in ((OURS, TUNED), (OURS, CADDY), (FEATURES, TUNED), (COUNTING, OURS)):
            ratios = [ours / theirs for ours, theirs in zip(rates[subject], rates[peer], strict=True)]
            tell(f"= {job.title}, {subject} over {peer}", statistics.median(ratios))
    if cluster.variant == "local":
        _cost_of_counting(ns, wrk, addresses)


def _cost_of_counting(ns: Namespace, wrk: Path, addresses: dict[str, str]) -> None:
    """Tells what a pod that counts needs more than a default one, under full load and idle."""
    peak, idle = {}, {}
    for title, name in ((OURS, "default"), (COUNTING, "counting")):
        uids, readings = [uid(pod) for pod in pods(ns, f"{LABEL}={name}")], []
        with ThreadPoolExecutor(1) as thread:
            load = thread.submit(
                lambda title=title: [rate(wrk, addresses[title], JOBS[0]) for _ in range(ROUNDS)]
            )
            while not wait([load], timeout=0.2).done:
                readings.append(pod_costs.mebibytes(ns, uids))
            load.result()
        peak[title], idle[title] = max(readings), pod_costs.idle_millicores(uids)
    tell("= Counting requests, more MiB under load", peak[COUNTING] - peak[OURS])
    tell("= Counting requests, more millicores idle", idle[COUNTING] - idle[OURS])


def _start_servers(ns: Namespace) -> dict[str, int]:
    """Returns each server's node port."""
    # The peers run as root, as their images do.
    ns.patch("Namespace", ns.name, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": None}}})
    nginx = ["nginx", "-c", "/server.conf", "-g", "daemon off;"]
    _start_peer(ns, "backend", standins.NGINX, nginx, BACKEND_CONFIG)
    backend = ns.get("Service", "backend")["spec"]["clusterIP"]
    config = TUNED_CONFIG.replace("BACKEND", backend)
    tuned = _start_peer(ns, "tuned", standins.NGINX, nginx, config)

    image, program = _caddy(ns.cluster)
    command = [program, "run", "--adapter=caddyfile", "--config=/server.conf"]
    caddy = _start_peer(ns, "caddy", image, command, CADDY_CONFIG.replace("BACKEND", backend))

    files = {"index.html": content.PAGE.decode(), "assets/app.js": SCRIPT.decode()}
    # No client here accepts it, so only its presence counts.
    shipped = {"assets/app.js.br": "brotli"}
    features = {"files": files | shipped, "spa": True, "assets": ["/assets"], "cleanUrls": True}
    return {
        OURS: start_site(ns, "default", content={"files": files}),
        FEATURES: start_site(ns, "features", content=features, rollout={"inPlace": True}),
        COUNTING: start_site(ns, "counting", content={"files": files}, metrics={"connections": False}),
        TUNED: tuned,
        CADDY: caddy,
    }


def start_site(ns: Namespace, name: str, **spec: object) -> int:
    routes = [{"path": "/api", "proxy": {"service": "backend"}}]
    # A site has as many workers as its CPU limit has cores.
    resources = {"limits": {"cpu": "1"}, "requests": {"cpu": "10m"}}
    ns.apply(site(name, service=EXPOSED, routes=routes, resources=resources, **spec))
    return ready(ns, name)["status"]["nodePort"]


def _caddy(cluster: Cluster) -> tuple[str | Path, str]:
    """An image with Caddy, and the program's name in it."""
    if cluster.variant == "kind":
        return "caddy:2-alpine", "caddy"
    program = tools.conda("caddy", "caddy=2") / "bin/caddy"
    return standins.of_program("localhost/caddy:2", program), "/usr/bin/program"


def _start_peer(ns: Namespace, name: str, base: str | Path, command: list[str], config: str) -> int:
    """Runs a server with the site's files baked in, and returns its node port."""
    files = {
        "/server.conf": config.encode(),
        "/site/index.html": content.PAGE,
        "/site/assets/app.js": SCRIPT,
        # Whoever tunes a server by hand compresses ahead of time.
        "/site/assets/app.js.gz": gzip.compress(SCRIPT, mtime=0),
    }
    ns.cluster.load_variant(image := f"localhost/bench-{name}:1", files, base)
    container = {
        "name": "server",
        "image": image,
        "command": command,
        "env": [{"name": "GOMAXPROCS", "value": "1"}],  # The nearest that Caddy has to one worker.
        "readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1},
    }
    metadata = {"name": name, "labels": {"peer": name}}
    ns.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}})
    exposed = ns.apply(service(name, type="NodePort", selector=metadata["labels"]))
    ns.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=120s")
    return exposed["spec"]["ports"][0]["nodePort"]


def does_the_jobs(address: str, jobs: Sequence[Job]) -> bool:
    """False while kube-proxy has yet to follow a new Service. A wrong answer is an error."""
    try:
        for job in jobs:
            _check_answer(address, job)
    except ConnectionError:
        return False
    return True


def _check_answer(address: str, job: Job) -> None:
    with closing(http.client.HTTPConnection(address, timeout=10)) as connection:
        connection.request("GET", job.path, headers={"Accept-Encoding": "gzip"})
        response = connection.getresponse()
        body = response.read()
    is_compressed = response.headers["Content-Encoding"] == "gzip"
    if response.status // 100 != 2:
        raise WrongAnswer(f"{address}{job.path} answered {response.status}")
    if job.must_be_compressed and not is_compressed:
        raise WrongAnswer(f"{address}{job.path} is not compressed")
    if (gzip.decompress(body) if is_compressed else body) != job.body:
        raise WrongAnswer(f"{address}{job.path} has the wrong body")


def rate(wrk: Path, address: str, job: Job) -> float:
    """Requests a second in one round."""
    load = ("--threads=1", f"--connections={CONNECTIONS}", f"--duration={ROUND_SECONDS}s")
    report = run(wrk, *load, "--header", "Accept-Encoding: gzip", f"http://{address}{job.path}").stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise WrongAnswer(f"requests to {address}{job.path} failed:\n{report}")
    # wrk lets a redirect pass, and looks at neither headers nor bodies.
    _check_answer(address, job)
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])
