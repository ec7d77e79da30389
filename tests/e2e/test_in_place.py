"""Changes that reach the running pods."""

import contextlib
import itertools
import ssl

import pytest
from websockets.sync.client import connect

from tests.certificates import Authority
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.servers import websocket_echo
from tests.sites import (
    EXPOSED,
    LABEL,
    address,
    certificate,
    changed,
    config_map,
    delivered,
    events,
    expose,
    get,
    history,
    install,
    lives,
    not_ready,
    page,
    pods,
    ready,
    run_in_pod,
    secret,
    serves,
    serving,
    site,
    uid,
)

IN_PLACE = {"inPlace": True}


def from_each_pod(ns, path="/"):
    fetch = ("-c", "nginx", "--", "wget", "-qO-", f"http://127.0.0.1{path}")
    return [ns.kubectl("exec", pod["metadata"]["name"], *fetch).stdout for pod in pods(ns)]


def respond(path, body):
    return {"path": path, "respond": {"body": body}}


@pytest.mark.parametrize("shell", ["busybox", "dash"])
def test_every_kind_of_change_reaches_the_pods_and_restarts_none(ns, ngi, request, shell):
    authority, host = Authority(), ns.cluster.node_ip
    ns.apply(config_map("site", {"index.html": "one", "old.txt": "old"}))
    ns.apply(secret("cert", authority.issue(host)))
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    spec = {
        "replicas": 2,
        "rollout": IN_PLACE,
        "content": {"configMap": {"name": "site"}},
        "tls": {"certificates": [{"secretName": "cert"}]},
        **({"image": request.getfixturevalue("debian_nginx")} if shell == "dash" else {}),
    }
    first = expose(ns, **spec)
    status, before = first["status"], lives(ns)
    pod = pods(ns)[0]["spec"]
    assert len({each["image"] for each in pod["containers"]}) == 1
    assert (pod["automountServiceAccountToken"], "serviceAccountToken" in str(pod["volumes"])) == (
        False,
        False,
    )
    serves(ns, "one")
    with (
        no_request_lost(host, status["nodePort"]),
        no_request_lost(host, status["httpsNodePort"], ssl.create_default_context(cadata=authority.pem)),
    ):
        ns.apply(config_map("site", {"index.html": "two"}))
        changed(ns, serving(first))
        assert (from_each_pod(ns), get(ns, "/old.txt").status_code) == (["two", "two"], 404)

        routes = [respond("/new", "route"), {"path": "/admin", "basicAuth": {"secretName": "staff"}}]
        expose(ns, **spec, routes=routes, config={"server": "add_header X-New yes;"})
        assert (from_each_pod(ns, "/new"), get(ns).headers["X-New"]) == (["route", "route"], "yes")

        ns.apply(secret("cert", renewed := authority.issue(host)))
        ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
        until(lambda: get(ns, "/admin", auth=("ann", "new")).status_code == 404)
        delivered(ns)
        assert (certificate(ns), get(ns, "/admin", auth=("ann", "old")).status_code) == (
            renewed["tls.crt"],
            401,
        )

        ngi("rollback", "shop", serving(first), "--open")
        ready(ns)
        assert (from_each_pod(ns), get(ns, "/new").status_code) == (["one", "one"], 404)
        assert certificate(ns) == renewed["tls.crt"]
    assert lives(ns) == before


def test_hosts_guards_a_cache_and_maintenance_come_and_go_in_the_same_pod(ns):
    def change(**spec):
        files = {"index.html": "top", "about.html": "about", "404.html": "gone", "docs/index.html": "docs"}
        return expose(ns, rollout=IN_PLACE, content={"files": files, "cleanUrls": True}, **spec)

    install(ns, "api", config={"server": 'location / { return 200 "answer $request_id"; }'})
    change()
    serves(ns, "about", "/about")
    before = lives(ns)

    spec = {
        "accessLog": {"format": "JSON"},
        "errorPages": [{"codes": [404], "path": "/404.html"}],
        "hosts": [{"names": ["docs.example.com"], "folder": "docs"}],
        "routes": [
            {"path": "/api", "proxy": {"service": "api", "cache": {"ttl": "10m"}}},
            {"path": "/office", "allowFrom": ["192.0.2.0/24"]},
            {"path": "/staff", "forwardAuth": {"url": "http://absent:4180/auth"}},
            {"path": "/about", "rateLimit": {"perSecond": 1}, "cors": {"origins": ["https://app.example"]}},
        ],
    }
    revision = serving(change(**spec))
    serves(ns, "answer", "/api")
    assert get(ns, "/api").headers["X-Cache-Status"] == "HIT"
    assert (get(ns, headers={"Host": "docs.example.com"}).text, get(ns, "/docs/").text) == ("docs", "gone")
    assert [get(ns, path).status_code for path in ("/office", "/staff")] == [403, 500]
    from_the_app = get(ns, "/about", headers={"Origin": "https://app.example"})
    assert from_the_app.headers["Access-Control-Allow-Origin"] == "https://app.example"
    until(lambda: get(ns, "/about").status_code == 429)
    log = ("logs", pods(ns)[0]["metadata"]["name"], "--container=nginx")
    until(lambda: f'"revision":"{revision}"' in ns.kubectl(*log).stdout)

    change(**spec, maintenance={"body": "Back soon"})
    assert {(each.status_code, each.text) for each in (get(ns), get(ns, "/api"))} == {(503, "Back soon")}
    change(**spec)
    assert (get(ns).text, get(ns, "/api").headers["X-Cache-Status"]) == ("top", "HIT")
    assert lives(ns) == before


def test_pods_that_start_in_maintenance_get_ready(ns):
    expose(ns, content=page("one"), maintenance={"body": "Back soon", "retryAfterSeconds": 60})
    serves(ns, "Back soon")
    assert (get(ns).status_code, get(ns).headers["Retry-After"]) == (503, "60")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_fifty_changes_lose_no_request_and_leave_few_old_workers(ns):
    def change(number, **spec):
        routes = [{"path": "/ws", "proxy": {"url": backend}}, respond("/number", str(number // 3))]
        return expose(ns, replicas=2, rollout=IN_PLACE, content=page(str(number)), routes=routes, **spec)

    def open_socket():
        url = address(ns).replace("http", "ws") + "/ws"
        return stack.enter_context(connect(url, proxy=None, ping_interval=None))

    def echoes(opened):
        opened.send("hello")
        return opened.recv(20) == "hello"

    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(websocket_echo(ns.cluster.host_ip))
        # One worker, so that their number is that of the configurations.
        one_worker = {"resources": {"limits": {"cpu": "1"}, "requests": {"cpu": "10m"}}}
        port = change(0, **one_worker)["status"]["nodePort"]
        serves(ns, "0")
        before, sockets = lives(ns), []
        with no_request_lost(ns.cluster.node_ip, port) as load:
            for number in range(1, 51):
                # Enough for each pod to have one, which keeps its worker alive.
                sockets.append([open_socket() for _ in range(8)])
                change(number, **one_worker)
                assert all(map(echoes, itertools.chain(*sockets[-20:])))
        assert from_each_pod(ns) == ["50", "50"]
        assert len(load.bodies) > 40
        until(lambda: run_in_pod(ns, "cat /proc/[0-9]*/cmdline 2>&1 || true").count("is shutting down") <= 10)
    assert lives(ns) == before


def test_a_download_outlasts_new_content_and_a_reload(ns):
    body = "x" * 180_000
    expose(ns, rollout=IN_PLACE, content=page(body), config={"server": "limit_rate 10k;"})
    before = lives(ns)
    download = get(ns, stream=True, headers={"Accept-Encoding": "identity"})
    expose(ns, rollout=IN_PLACE, content=page("new"))
    assert (get(ns).text, download.text == body, lives(ns)) == ("new", True, before)


def test_running_pods_never_get_a_configuration_that_does_not_start(ns):
    port = expose(ns, rollout=IN_PLACE, content=page("good"))["status"]["nodePort"]
    serves(ns, "good")
    before = lives(ns)
    with no_request_lost(ns.cluster.node_ip, port) as load:
        ns.apply(site(service=EXPOSED, rollout=IN_PLACE, content=page("bad"), config={"server": "gzipp on;"}))
        not_ready(ns, "ContainerFailed", "gzipp")
        ns.kubectl("scale", "ngi/shop", "--replicas=2")
        until(lambda: ns.get("Deployment", "shop")["status"].get("availableReplicas") == 2)
    assert (load.bodies.keys(), from_each_pod(ns)) == ({"good"}, ["good", "good"])
    assert lives(ns).items() > before.items()


def test_a_pod_that_does_not_confirm_is_replaced(ns):
    expose(ns, replicas=2, rollout=IN_PLACE, content=page("one"))
    stuck, sound = pods(ns)
    # What watches for changes is a child of the container's own process.
    run_in_pod(
        ns, "for p in /proc/[0-9]*; do grep -qs 'watch[.]sh' $p/cmdline && kill -STOP ${p##*/}; done; :"
    )
    ns.apply(site(service=EXPOSED, replicas=2, rollout=IN_PLACE, content=page("two")))
    not_ready(ns, "Progressing", "1 of 2 pods have confirmed")
    ready(ns)
    assert from_each_pod(ns) == ["two", "two"]
    assert (uid(stuck) in lives(ns), uid(sound) in lives(ns)) == (False, True)
    assert stuck["metadata"]["name"] in until(lambda: events(ns, "PodReplaced"))[0]


def test_an_old_nginx_takes_content_and_rolls_for_configuration(ns, old_nginx):
    spec = {"image": old_nginx, "rollout": IN_PLACE}
    port = expose(ns, **spec, content=page("one"))["status"]["nodePort"]
    serves(ns, "one")
    before = lives(ns)
    with no_request_lost(ns.cluster.node_ip, port):
        expose(ns, **spec, content=page("two"))
        assert (get(ns).text, lives(ns)) == ("two", before)
        revision = serving(expose(ns, **spec, content=page("two"), routes=[respond("/new", "route")]))
        until(lambda: len(ns.list("Pod", f"{LABEL}=shop")) == 1)
    assert (get(ns, "/new").text, lives(ns).keys() & before.keys()) == ("route", set())
    assert "new pods, as an nginx before 1.27.4" in history(ns)[revision]["message"]


def test_a_change_of_the_pod_rolls_and_says_why(ns):
    port = expose(ns, content=page("plain"))["status"]["nodePort"]
    serves(ns, "plain")
    with no_request_lost(ns.cluster.node_ip, port):
        expose(ns, rollout=IN_PLACE, content=page("one"))
        before = lives(ns)
        resource = expose(ns, rollout=IN_PLACE, content=page("two"), pod={"env": [{"name": "A"}]})
        until(lambda: len(ns.list("Pod", f"{LABEL}=shop")) == 1)
    assert (get(ns).text, lives(ns).keys() & before.keys()) == ("two", set())
    assert "It goes out in new pods, as" in history(ns)[serving(resource)]["message"]


def test_diff_says_which_way_a_change_goes_out(ns, ngi):
    def diff(text, rollout=IN_PLACE, **spec):
        output = ngi("diff", "-", given=[site(content=page(text), rollout=rollout, **spec)]).output
        return " ".join(output.splitlines()[-2:])

    install(ns, content=page("one"), rollout=IN_PLACE)
    assert diff("one") == "shop: no pod will roll"
    assert diff("two").endswith("to go back to shop: pods will change in place")
    reloaded = diff("one", config={"server": "gzip off;"})
    assert "first started in a pod that gets no traffic" in reloaded and reloaded.endswith("in place")
    assert "new pods, as the pod itself changes" in diff("one", image="other")
    assert "as config.fromImage runs" in diff("one", config={"fromImage": True})
    gated = diff("two", {"checks": [{"path": "/"}], "promotion": "Manual"})
    assert "first checked in a pod" in gated and 'then waits for spec.rollout.approve: "' in gated


def test_quick_edits_of_the_content_do_not_outrun_the_trial_of_a_new_configuration(ns):
    expose(ns, rollout=IN_PLACE, content=page("start"))
    serves(ns, "start")
    numbers, config = itertools.count(), {"server": "add_header X-New yes;"}

    def edit_until_one_shows():
        ns.apply(site(service=EXPOSED, rollout=IN_PLACE, content=page(str(next(numbers))), config=config))
        return "X-New" in get(ns).headers

    until(edit_until_one_shows, timeout=60)
    assert next(numbers) > 2, "no edit came while the trial pod started"
