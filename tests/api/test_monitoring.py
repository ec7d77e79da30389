"""The operator's metrics and logs, and the dashboard against a real Prometheus."""

import json
import time

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests import prometheus
from tests.certificates import Authority
from tests.harness.wait import until
from tests.sites import KIND, gone, install, not_ready, replaced, secret, site


def samples(operator, name):
    families = text_string_to_metric_families(operator.metrics())
    found = [
        sample for family in families for sample in family.samples if sample.name == f"nginx_installer_{name}"
    ]
    return {
        tuple(value for key, value in sorted(s.labels.items()) if key != "namespace"): s.value for s in found
    }


def a_little_of_everything(ns):
    ns.apply(secret("cert", Authority().issue("shop.example")))
    install(ns, replicas=0, tls={"certificates": [{"secretName": "cert"}]})
    ns.apply(site("stuck"))
    not_ready(ns, "WaitingForNode", name="stuck")
    service = ns.get("Service", "shop")
    ns.delete("Service", "shop")
    replaced(ns, service)


def test_metrics_and_json_logs(ns, stopped_operator):
    operator = stopped_operator
    operator.start("--log-format=json")
    a_little_of_everything(ns)
    until(lambda: samples(operator, "repairs_total")["Service",] == 1)
    assert samples(operator, "resource_ready") == {("shop",): 1, ("stuck",): 0}
    days_left = (
        samples(operator, "certificate_expiry_timestamp_seconds")["shop", "cert"] - time.time()
    ) / 86400
    assert round(days_left) == 30
    assert samples(operator, "passes_total")[()] >= 3
    assert samples(operator, "pass_errors_total") == {("api",): 0, ("internal",): 0}
    assert requests.get(f"{operator.url}/healthz", timeout=10).ok

    ns.delete(KIND, "shop")
    gone(ns)
    until(lambda: samples(operator, "resource_ready") == {("stuck",): 0})
    assert samples(operator, "certificate_expiry_timestamp_seconds") == {}
    lines = [json.loads(line) for line in operator.log().splitlines()]
    told = [line["message"].partition(":")[0] for line in lines if line["resource"] == f"{ns.name}/shop"]
    assert told == ["RolledOut", "Repaired", "Cleaned up"]
    assert {frozenset(line) for line in lines} == {frozenset(["time", "level", "resource", "message"])}


def test_every_query_of_the_dashboard_has_data(ns, operator, tmp_path):
    queries = prometheus.queries_of("nginx-installer.json")
    assert len(queries) == 10
    with prometheus.scraping(operator.url.removeprefix("http://"), tmp_path) as answer:
        a_little_of_everything(ns)
        until(lambda: all(map(answer, queries)))
