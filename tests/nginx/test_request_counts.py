"""The counts of `metrics.requests`, from a real nginx and the pod's own scripts."""

import contextlib
import json
import os
import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from nginx_installer.engines.nginx.places import REQUESTS, RUNTIME
from nginx_installer.reconcile.request_counts import batches_in, total
from tests import prometheus
from tests.harness import tools
from tests.harness.shell import run
from tests.harness.wait import until
from tests.nginx import visits
from tests.nginx.changing_pod import ChangingPod
from tests.nginx.pod import busybox_programs

COUNTED = {"metrics": {"connections": False}}
FILES = {"index.html": "home", "404.html": "gone", "docs.html": "docs", "app/index.html": "app"}
# Its lines fill a log file in a few thousand requests.
LONG = "/" + "\N{GRINNING FACE}" * 150
LONG_TARGET = "/" + "%F0%9F%98%80" * 150


def text_of(pod):
    answer = requests.get(f"http://127.0.0.1:{pod.requests_port}/metrics", timeout=10)
    assert answer.headers["Content-Type"] == "text/plain; version=0.0.4"
    return answer.content.decode()


def samples(pod, name, *labels):
    found = Counter()
    for family in text_string_to_metric_families(text_of(pod)):
        for sample in family.samples:
            if sample.name == f"nginx_installer_site_{name}":
                found[tuple(sample.labels[label] for label in labels)] += sample.value
    return dict(found)


def counts_reach(pod, expected, *labels):
    def are_equal():
        assert samples(pod, "requests_total", *labels) == expected
        return True

    until(are_equal)


def batches(pod):
    lines = pod.counter_log.read_bytes().splitlines(keepends=True)
    return list(batches_in(b"".join(b"2030-01-01T00:00:00.123456789Z " + line for line in lines)))


def printed(pod):
    return [row for batch in batches(pod) for row in batch.rows]


def visit(pod, target, times):
    with pod.connect() as connection:
        for _ in range(times):
            connection.request("GET", target)
            connection.getresponse().read()


def master_of(pod):
    return int(pod.path(f"{RUNTIME}/nginx.pid").read_text())


def log_files(pod):
    return sorted(each.name for each in pod.path(REQUESTS).glob("[0-9]*"))


@pytest.fixture(params=["dash and mawk", "BusyBox"])
def counted(start, request, tmp_path):
    """Starts a pod with its counter, in each of the shells that the official images have."""
    env = {}
    if request.param == "BusyBox":
        env = {"PATH": f"{tmp_path}/0/bin:{busybox_programs(tmp_path / 'busybox')}"}
    with contextlib.ExitStack() as stack:

        def start_pod(is_counting=True, workers=1, **spec):
            workers = {"NGINX_CPU_LIMIT": str(workers)}
            pod = start(web_root=FILES, env=env | workers, **COUNTED, **spec)
            if is_counting:
                stack.enter_context(pod.counting())
            return pod

        yield start_pod


def test_a_request_counts_under_the_route_that_it_asked_for(counted, backend):
    proxy = {"url": f"http://127.0.0.1:{backend.server_port}"}
    routes = [
        {"path": "/api", "proxy": proxy},
        {"path": "/api/v2/", "respond": {"code": 500}},
        {"path": "/API", "respond": {"code": 204}},
        {"path": "/app", "spa": True},
        {"path": "/docs"},
        {"path": "/only", "exact": True, "redirect": {"to": "/"}},
        {"path": "/staff", **visits.STAFF_ONLY},
        {"path": "/caf\u00e9"},
    ]
    pod = counted(
        routes=routes, errorPages=[{"codes": [404], "path": "/404.html"}], content={"cleanUrls": True}
    )
    expected = {
        "/": ("/", "200"),
        "/apis": ("/", "404"),
        "/only/more": ("/", "404"),
        "/api": ("/api", "200"),
        "/api/v22?x=/app": ("/api", "200"),
        "/api/v2": ("/api/v2/", "500"),
        "/%61pi//v2/x": ("/api/v2/", "500"),
        "/API/x": ("/API", "204"),
        "/app/deep/link": ("/app", "200"),
        "/docs": ("/docs", "200"),
        "/docs/nothing": ("/docs", "404"),
        "/only/": ("/only", "302"),
        "/staff/x": ("/staff", "401"),
        "/caf%C3%A9/x": ("/caf\u00e9", "404"),
        "/cafe%CC%81/x": ("/caf\u00e9", "404"),
    }
    sent = sum(len(pod.get(target).body) for target in expected)
    counts_reach(pod, Counter(expected.values()), "route", "code")
    assert samples(pod, "requests_total", "host", "revision") == {("", pod.revision.id): len(expected)}
    assert samples(pod, "response_bytes_total") == {(): sent}
    assert samples(pod, "request_duration_seconds_count") == {(): len(expected)}
    assert {row.route for row in printed(pod)} <= set(pod.revision.counted_routes)
    assert total(row.counts for row in printed(pod)) == (len(expected), 5, 2)
    run(tools.promtool(), "check", "metrics", stdin=text_of(pod))


def test_the_labels_are_the_specs_text_and_no_visitor_adds_a_series(counted, backend):
    odd = ["/$uri ${x} $1", "/\"'\\", "/; } { (", "/a b|c.", "/%41", "/a TYPE b", "/a seen b"]
    proxy = {"path": "/echo", "proxy": {"url": f"http://127.0.0.1:{backend.server_port}"}}
    hosts = [
        {"names": ["shop.example", "*.shop.example"], "routes": [{"path": path} for path in odd]},
        {"names": ["include"]},
    ]
    pod = counted(hosts=hosts, routes=[proxy])
    for number, path in enumerate(odd):
        pod.get(requests.utils.quote(f"{path}/x"), Host=f"visitor-{number}.shop.example")
    pod.get("/x", Host="include")
    for number in range(20):
        pod.get(f"/{number}%0a%09%22", Host=f"other-{number}.example")
        pod.get("/echo", X_Status=str(570 + number))
    with socket.create_connection(("127.0.0.1", pod.port)) as raw:
        raw.sendall(b"\x16\x03\t\n not HTTP\r\n\r\n")
        raw.recv(100)
    expected = {("shop.example", path, "404"): 1 for path in odd} | {("include", "/", "404"): 1}
    expected |= {("", "/", "404"): 20, ("", "/", "400"): 1, ("", "/echo", "5xx"): 20}
    counts_reach(pod, expected, "host", "route", "code")
    assert {row.route for row in printed(pod)} == {host + route for host, route, _ in expected}
    # The counter reads them back for its next batch.
    pod.get("/")
    counts_reach(pod, expected | {("", "/", "200"): 1}, "host", "route", "code")
    assert samples(pod, "response_bytes_total", "host", "route").keys() == {each[:2] for each in expected}


def test_a_site_with_as_many_long_routes_as_it_may_have(start):
    paths = [f"/{number:03}{LONG[1:]}" for number in range(128)]
    pod = start(routes=[{"path": path} for path in paths], **COUNTED)
    with pod.counting():
        for number in range(128):
            pod.get(f"/{number:03}{LONG_TARGET[1:]}/x")
        counts_reach(pod, {(path,): 1 for path in paths}, "route")


def test_a_slow_request_falls_into_its_bucket(counted):
    pod = counted()
    with socket.create_connection(("127.0.0.1", pod.port)) as raw:
        raw.sendall(b"GET / HTTP/1.0\r\n")
        raw.settimeout(0.3)
        with pytest.raises(TimeoutError):
            raw.recv(1)
        raw.settimeout(20)
        raw.sendall(b"\r\n")
        raw.recv(100)
    counts_reach(pod, {(): 1})
    took = samples(pod, "request_duration_seconds_sum")[()]
    buckets = samples(pod, "request_duration_seconds_bucket", "le")
    assert took > 0.1 and buckets == {bound: took <= float(bound[0]) for bound in buckets}
    assert printed(pod)[0].durations == {min(float(le) for (le,), count in buckets.items() if count): 1}


def test_counts_are_exact_across_workers_reloads_new_files_and_a_killed_counter(counted):
    pod, each = counted(is_counting=False, workers=3, routes=[{"path": LONG, "respond": {}}]), 3000
    with ThreadPoolExecutor(4) as threads:
        visitors = [threads.submit(visit, pod, LONG_TARGET, each) for _ in range(4)]
        while not all(visitor.done() for visitor in visitors):
            os.kill(master_of(pod), signal.SIGHUP)
            size = pod.counter_log.stat().st_size if pod.counter_log.exists() else 0
            with pod.counting():
                # It is killed just after it has printed a batch, and so before or after it has stored that.
                until(
                    lambda size=size: pod.counter_log.stat().st_size > size or all(v.done() for v in visitors)
                )
    assert [visitor.result() for visitor in visitors] == [None] * 4
    with pod.counting():
        counts_reach(pod, {(LONG,): 4 * each}, "route")
        until(lambda: len(log_files(pod)) == 1 and log_files(pod) != ["1000000001.open"])
        assert samples(pod, "requests_total") == {(): 4 * each}


def test_a_line_that_is_half_written_counts_once_it_is_whole(counted):
    pod = counted()
    line = f"512\t2030-01-01T00:00:00+00:00 0.002 200 {pod.revision.id} /?\n"
    with pod.path(f"{REQUESTS}/log").open("a", buffering=1) as log:
        for number, cut in enumerate([2, 20, len(line) - 1]):
            log.write(line + line[:cut])
            counts_reach(pod, {(): 2 * number + 1})
            log.write(line[cut:])
    counts_reach(pod, {(): 6})
    assert samples(pod, "response_bytes_total") == {(): 6 * 512}


def test_with_no_counter_requests_are_answered_and_the_disk_does_not_fill(start):
    pod = start(routes=[{"path": LONG, "respond": {}}], **COUNTED)
    for number in range(32):
        pod.path(f"{REQUESTS}/0{number:09}.closed").touch()
    # That is many times what a pipe holds.
    visit(pod, LONG_TARGET, 4000)
    until(lambda: "some requests are not counted" in pod.log.read_text())
    until(lambda: "0000000000.closed" not in log_files(pod))
    with pod.counting():
        counts_reach(pod, {(): 4000})


OWN_LOGS = {
    "none": {"accessLog": {"format": "None"}},
    "JSON": {"accessLog": {"format": "JSON"}},
    "off in http": {"config": {"http": "access_log off;"}},
    "a format alone": {"config": {"http": "log_format main $request;"}},
    "own in the server": {"config": {"server": "access_log /var/log/nginx/a.log; access_log /dev/stdout;"}},
    "off in a location": {"config": {"server": "location /docs { access_log /dev/stdout; access_log off; }"}},
    "off in a condition": {"config": {"server": "location /docs { if ($uri) { access_log off; } }"}},
    "off in a route": {
        "routes": [{"path": "/docs.html", "config": "access_log off; location /docs.html/x {}"}]
    },
    "off in a copy": {
        "routes": [{"path": "/docs.html", "responseHeaders": {"X-A": "1"}}],
        "config": {"server": r"location ~ \.html$ { access_log off; }"},
    },
    "own servers": visits.own("a.conf", "server { listen @PORT@; access_log off; return 200; }"),
    "guards in http": {"config": {"http": "auth_basic x; auth_basic_user_file /dev/null; deny all;"}},
}


@pytest.mark.parametrize("case", OWN_LOGS)
def test_each_request_counts_once_whatever_the_user_logs(start, case):
    pod = start(web_root=FILES, **COUNTED, **OWN_LOGS[case])
    with pod.counting():
        visit(pod, "/docs.html", 3)
        counts_reach(pod, {(): 3})
        os.kill(master_of(pod), signal.SIGUSR1)
        if case.startswith(("none", "off", "own servers")):
            assert "GET /docs.html" not in pod.log.read_text()
        else:
            until(lambda: "/docs.html" in pod.log.read_text())


def test_a_request_in_maintenance_counts_under_its_route(serve):
    pod = serve(routes=[{"path": "/api"}], maintenance={"body": "soon"}, **COUNTED)
    with pod.counting():
        pod.get("/api/x")
        counts_reach(pod, {("/api", "503"): 1}, "route", "code")


def test_a_change_in_place_keeps_the_counts_and_names_each_revision(tmp_path):
    pod = ChangingPod(tmp_path, {"content": {"files": {"index.html": "one"}}, **COUNTED})
    with pod.running(), pod.counting():
        first = pod.revision.id
        visit(pod, "/", 2)
        assert pod.change(content={"files": {"index.html": "two"}}, **COUNTED) == "serving"
        bodies = Counter(pod.get("/").text for _ in range(3))
        expected = Counter({(first,): 2 + bodies["one"], (pod.revision.id,): bodies["two"]})
        counts_reach(pod, +expected, "revision")


def test_the_series_of_a_revision_go_an_hour_after_its_last_request(counted):
    pod = counted(is_counting=False)
    log = pod.path(f"{REQUESTS}/log")
    log.write_text("5\t2030-01-01T00:00:00+00:00 0.002 200 0123456789 /?\n")
    os.utime(log, (1, 1))
    with pod.counting():
        counts_reach(pod, {("0123456789",): 1}, "revision")
        pod.get("/")
        counts_reach(pod, {(pod.revision.id,): 1}, "revision")
    assert samples(pod, "request_duration_seconds_count") == {(): 2}


def test_a_site_with_no_metrics_and_no_canary_has_nothing_of_it(start):
    plain, exporting = start().revision, start(metrics={"requests": False}).revision
    for revision in (plain, exporting):
        assert "request" not in json.dumps([revision.template, list(revision.config)]).replace(
            '"requests": {', ""
        )
        assert b"ngi_requests" not in revision.config["nginx.conf"]


def test_every_query_of_the_dashboard_for_sites_has_data(start, tmp_path):
    pod = start(routes=[{"path": "/api", "respond": {"code": 500}}], **COUNTED)
    queries = prometheus.queries_of("nginx-installer-sites.json")
    assert len(queries) == 8
    target = f"127.0.0.1:{pod.requests_port}"
    with pod.counting(), prometheus.scraping(target, tmp_path, namespace="sites", site="shop") as answer:

        def all_are_above_zero():
            pod.statuses(["/api", "/nothing"])
            return all(any(float(each["value"][1]) > 0 for each in answer(query)) for query in queries)

        until(all_are_above_zero)


def test_an_idle_counter_says_so_and_ends_only_after_its_pre_stop_hook(counted):
    pod = counted(is_counting=False)
    with pod.counting() as counter:
        until(lambda: batches(pod))
        counter.terminate()
        pod.get("/")
        counts_reach(pod, {(): 1})
        until(lambda: [batch.number for batch in batches(pod)][-2:] == [1, 0])
        pod.path(f"{REQUESTS}/stopping").touch()
        counter.terminate()
        assert counter.wait(20) == 0
