"""Faults between the operator and the API server. The cluster ends as an undisturbed run leaves it."""

import random
from datetime import timedelta

import pytest

from nginx_installer.waits import Waits
from tests.fault_proxy import EMPTY, HANG
from tests.harness.wait import until
from tests.sites import KIND, LABEL, children, config_map, install, ready, replaced, site
from tests.walks import walk
from tests.world import World

ENGINES = ("plain", "chart")
FATES = ("damaged", "changed", "deleted", "recreated")


def test_what_happens_during_a_gap_is_caught_up(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    world = World(ns, [f"{engine}-{fate}" for engine in ENGINES for fate in FATES])
    for turn, gap in enumerate(["down", "cut", "stalled", 410, 500]):
        print(f"The gap: {gap}")
        world.settle()
        proxy.flowing.clear()
        if gap == "down":
            stopped_operator.kill()
        for engine in ENGINES:
            world.damage(f"{engine}-damaged")
            world.edit(f"{engine}-changed")
            world.change(f"{engine}-changed", 2)
            world.change(f"{engine}-changed", 1 - turn % 2)
            world.delete(f"{engine}-deleted")
            world.recreate(f"{engine}-recreated", 1 - turn % 2)
        world.change_shared(str(gap))
        if gap != "stalled":
            proxy.end_watches(gap if isinstance(gap, int) else None)
        proxy.calm()
        if gap == "down":
            stopped_operator.start(env=proxy.env)
        world.compare()
        for engine in ENGINES:
            world.change(f"{engine}-deleted", 0)
    world.check()


def test_watches_that_go_silent_for_good_are_replaced(ns, stopped_operator, proxy):
    waits = Waits(silent_watch=timedelta(seconds=6), silent_site_watch=timedelta(seconds=5))
    stopped_operator.start(env=proxy.env, forked=True, waits=waits)
    world = World(ns, ["plain-a", "plain-b", "chart-a"])
    world.settle()
    proxy.end_watches(HANG)
    world.damage("plain-a")
    world.damage("chart-a")
    world.delete("plain-b")
    world.change_shared("unheard")
    # This watch waits longest.
    until(lambda: "unheard" in str([each.get("data") for each in children(ns, "plain-a")]), 150)
    world.check()


def test_retry_after_is_honoured(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    proxy.verdict = lambda call: 429 if call.is_write else None
    ns.apply(site(replicas=0))
    until(lambda: any(call.is_write for call in proxy.calls))
    # An event is no excuse to come back sooner.
    ns.patch(KIND, "shop", {"metadata": {"labels": {"a": "b"}}})
    proxy.calm()
    ready(ns)
    refused, following, *_ = [call.at for call in proxy.calls if call.is_write]
    assert following - refused >= 2


def test_a_request_that_is_never_answered_times_out_and_delays_nobody(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    once = iter([HANG])
    proxy.verdict = lambda call: next(once, None) if call.path.endswith("/deployments/shop") else None
    ns.apply(site(replicas=0))
    install(ns, "neighbour", replicas=0)
    assert ns.get("Deployment", "shop") is None
    ready(ns)


def test_an_error_in_any_request_at_start_is_survived(ns, stopped_operator, proxy):
    """Each path fails once before the operator says that it serves, and once after, when kopf asks."""
    failed = set()

    def verdict(call):
        request = (call.path, " serves " in stopped_operator.log())
        if request in failed or "/namespaces/" in call.path:
            return None
        failed.add(request)
        return 409

    proxy.verdict = verdict
    stopped_operator.start(env=proxy.env)
    install(ns, replicas=0)
    assert {("/apis/nginxinstaller.dev/v1", False), ("/apis/nginxinstaller.dev/v1", True)} <= failed


@pytest.mark.parametrize(("answer", "words"), [(500, "injected"), (EMPTY, "the watch ended at once")])
def test_a_watch_that_keeps_failing_is_logged_and_slowed_down(ns, stopped_operator, proxy, answer, words):
    def is_the_watch(call):
        return call.is_watch and call.path.endswith("/deployments")

    proxy.verdict = lambda call: answer if is_the_watch(call) else None
    stopped_operator.start(env=proxy.env)
    until(lambda: f"Can't watch deployments: {words}" in stopped_operator.log())
    first, _, third, *_ = [call.at for call in proxy.calls if is_the_watch(call)]
    assert third - first >= 1.5
    proxy.calm()
    install(ns, replicas=0)


def test_a_child_that_takes_six_megabytes_as_json_is_watched(ns, stopped_operator):
    stopped_operator.start()
    ns.create(config_map("page", {"index.html": "<" * 1_000_000}))
    install(ns, replicas=0, content={"configMap": {"name": "page"}})
    (copy,) = [each for each in children(ns, kinds=["ConfigMap"]) if "<<<" in str(each)]
    ns.delete("ConfigMap", copy["metadata"]["name"])
    replaced(ns, copy)
    assert stopped_operator.process.poll() is None


def test_the_token_rotates(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    install(ns, replicas=0)
    proxy.rotate_token()
    proxy.end_watches()
    before = ns.get("Service", "shop")
    ns.delete("Service", "shop")
    replaced(ns, before)
    install(ns, "chart", replicas=0, helm={})


def test_a_restart_writes_nothing_and_a_settled_operator_is_silent(ns, stopped_operator, proxy):
    stopped_operator.start(env=proxy.env)
    world = World(ns, ENGINES)
    world.settle()
    before = world.versions()
    stopped_operator.stop()
    proxy.calls.clear()
    stopped_operator.start(env=proxy.env)
    # Passes start in order, so these two mark the end of the first ones, and of a quiet time after them.
    install(ns, "marker", replicas=0, helm={})
    writes = [call.path for call in proxy.calls if call.method != "GET"]
    assert [path for path in writes if any(f"/{name}" in path for name in ENGINES)] == []
    proxy.calls.clear()
    install(ns, "marker", replicas=0, helm={"values": {"service": {"port": 81}}})
    assert [call.path for call in proxy.calls if any(f"/{name}" in call.path for name in ENGINES)] == []
    assert world.versions() == before


def test_damage_from_before_a_start_does_not_wait_for_the_other_sites(ns, stopped_operator, proxy):
    """The others come first by name, and their passes hang on a ConfigMap and fill every slot."""
    stopped_operator.start(env=proxy.env)
    ns.apply(config_map("shared", {"index.html": "hello"}))
    others = [f"other-{number}" for number in range(20)]
    for name in others:
        ns.apply(site(name, replicas=0, content={"configMap": {"name": "shared"}}))
    install(ns, "with-a-loss", replicas=0)
    install(ns, "with-an-edit", replicas=0)
    for name in others:
        ready(ns, name)
    stopped_operator.kill()
    lost = ns.get("Deployment", "with-a-loss")
    ns.delete("Deployment", "with-a-loss")
    ns.patch("Service", "with-an-edit", {"spec": {"selector": {LABEL: "elsewhere"}}})
    proxy.calls.clear()
    proxy.verdict = lambda call: HANG if call.path.endswith("/configmaps/shared") else None
    stopped_operator.start(env=proxy.env)
    replaced(ns, lost)
    until(lambda: ns.get("Service", "with-an-edit")["spec"]["selector"] == {LABEL: "with-an-edit"})
    assert sum(call.path.endswith("/configmaps/shared") for call in proxy.calls) < len(others)


@pytest.mark.exclusive
def test_a_random_walk(ns, stopped_operator, proxy, pytestconfig):
    """`--walk-steps` makes it longer, and `--walk-seed` takes another way."""
    dice, operator = random.Random(pytestconfig.getoption("walk_seed")), stopped_operator
    names = ["plain-a", "plain-b", "chart-a"]
    operator.start(env=proxy.env)
    world = World(ns, names)

    moves = {
        lambda: world.change(dice.choice(names), dice.randrange(6)): 8,
        lambda: world.damage(dice.choice(names), lambda found: dice.sample(found, min(2, len(found)))): 6,
        lambda: world.edit(dice.choice(names)): 3,
        lambda: world.delete(dice.choice(names)): 2,
        lambda: world.recreate(dice.choice(names), dice.randrange(6)): 2,
        lambda: world.change_shared(str(dice.random())): 2,
        ns.cluster.restart_api_server: 0.2,
    }
    walk(dice, operator, proxy, moves, pytestconfig.getoption("walk_steps"))
    world.check()
    assert "Traceback" not in operator.log()
