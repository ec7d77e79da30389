"""A real Prometheus, and the queries of the chart's dashboards."""

import contextlib
import json

import requests
import yaml

from tests import servers
from tests.harness import ROOT, tools
from tests.harness.network import free_port
from tests.harness.shell import run


def queries_of(dashboard):
    flags = ["--set=grafanaDashboard.enabled=true", "--show-only=templates/monitoring.yaml"]
    files = yaml.safe_load(run(tools.helm(), "template", ROOT / "deploy/chart", *flags).stdout)["data"]
    return [target["expr"] for panel in json.loads(files[dashboard])["panels"] for target in panel["targets"]]


@contextlib.contextmanager
def scraping(target, folder, **labels):
    """Yields a function that returns a query's results, and fails if there are none.

    The `labels` are the target's, and also the values of the dashboard's variables.
    """
    job = {"job_name": "test", "static_configs": [{"targets": [target], "labels": labels}]}
    settings = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    port = free_port()

    def answer(query):
        for name, value in {"__rate_interval": "1m", **labels}.items():
            query = query.replace(f"${name}", value)
        response = requests.get(f"http://127.0.0.1:{port}/api/v1/query", {"query": query}, timeout=10)
        assert response.ok and response.json()["data"]["result"], f"{query}: {response.text}"
        return response.json()["data"]["result"]

    command = [tools.prometheus(), f"--web.listen-address=127.0.0.1:{port}"]
    with servers.program(folder / "log", "127.0.0.1", port, *command, cwd=folder):
        yield answer
