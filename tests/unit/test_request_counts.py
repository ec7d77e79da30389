"""Reading the counters' logs, for the canary and for `traffic`."""

from datetime import UTC, datetime, timedelta

import msgspec

from nginx_installer.cli.traffic import in_words
from nginx_installer.cli.traffic_report import Report, pod_log, summed
from nginx_installer.reconcile.request_counts import Collector, batches_in

START = datetime(2030, 1, 1, tzinfo=UTC)


def at(second):
    return START + timedelta(seconds=second)


def line(second, number, *rows):
    """Each row is of the second before."""
    cells = [str(number), *(f"{at(second - 1).isoformat()} {row}" for row in rows)]
    return f"{at(second):%Y-%m-%dT%H:%M:%S}.500000000Z {chr(9).join(cells)}\n".encode()


def pod(made=-1000, restarts=0):
    status = {"containerStatuses": [{"name": "request-counter", "restartCount": restarts}]}
    return {"metadata": {"name": "shop-1", "creationTimestamp": at(made).isoformat()}, "status": status}


def test_a_batch_counts_once_however_the_parts_of_a_log_overlap_or_end():
    collector, zero = Collector(START), int(START.timestamp())
    first, second = line(1, 7, "aa 5 1 2 0.001:5 /api"), line(2, 8, "aa 3 0 0 0.001:3 /api")
    collector.add_log("one", first + second[:-9])
    assert collector.progress("one")[1:] == (7, zero - 1)
    collector.add_log("one", first + line(2, "sh: no space left") + second + line(5, "idle"))
    collector.add_log("one", second + line(5, "idle"))
    collector.add_log("two", first)
    assert collector.by_revision == {"aa": {"/api": {zero: (10, 2, 4), zero + 1: (3, 0, 0)}}}
    assert (collector.progress("one").complete_until, collector.progress("three")) == (
        zero + 3,
        (START, 0, 0),
    )


def read(log, of=None):
    return pod_log(of or pod(), list(batches_in(log)), 60, at(60))


def test_the_table_has_the_failing_route_first_and_each_pods_own_rate():
    old = line(1, 1, "aa 6000 3 0 0.001:5900,0.25:100 /", "aa 600 0 0 0.025:600 shop.example/api") + line(
        59, "idle"
    )
    canary = line(40, "idle") + line(59, 1, "bb 200 0 25 0.025:100,+Inf:100 shop.example/api", "bb 1 0 0  /")
    routes = summed([read(canary, pod(made=35)), read(old)], {"bb"})
    assert in_words("shop", Report(60, 2, routes, [])).replace("\x1b[31m", "").replace("\x1b[0m", "").split(
        "\n"
    ) == [
        "shop, the last 60s in 2 pods: 6,801 requests, 25 with 5xx",
        "ROUTE             REVISION     REQ/S  5XX         404        P50     P95     P99",
        "shop.example/api  aa           10     -           -          <=25ms  <=25ms  <=25ms",
        "shop.example/api  bb (canary)  10     12.5% (25)  -          <=25ms  >10s    >10s",
        "/                 aa           100    -           <0.1% (3)  <=1ms   <=1ms   <=250ms",
        "/                 bb (canary)  0.05   -           -          -       -       -",
    ]
    assert msgspec.json.decode(msgspec.json.encode(routes[1])) == {
        "host": "shop.example",
        "route": "/api",
        "revision": "bb",
        "isCanary": True,
        "requests": 200,
        "requestsPerSecond": 10,
        "serverErrors": 25,
        "notFound": 0,
        "p50Seconds": 0.025,
        "p95Seconds": None,
        "p99Seconds": None,
    }


def test_it_warns_of_a_silent_counter_and_of_a_log_that_has_lost_its_start():
    late = line(40, "idle") + line(59, "idle")
    assert read(b"").warning == "The counter of Pod shop-1 has reported nothing for 60s"
    assert read(line(1, "idle") + line(29, "idle")).warning.endswith("nothing for 30s")
    assert (
        read(late).warning
        == read(late, pod(20, restarts=1)).warning
        == "The log of Pod shop-1 has only the last 20s"
    )
    assert read(late, pod(made=20)).warning == read(b"", pod(made=58)).warning == ""
