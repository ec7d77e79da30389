"""An operator outside the cluster, which is killed after each write of a change."""

import re

import pytest

from tests.fault_proxy import LOSE_REPLY
from tests.harness.wait import until
from tests.load import no_request_lost, visitors
from tests.sites import (
    EXPOSED,
    KIND,
    address,
    canary_pods,
    conditions,
    expose,
    get,
    history,
    page,
    pods,
    serves,
    site,
    trial_pods,
    uid,
)

pytestmark = [pytest.mark.exclusive, pytest.mark.timeout(900)]

# Several times what the whole test needs.
MOST_DEATHS = 300

# What differs when a new process repeats a write.
_PASSING = re.compile(rb'\d{4}-\d\d-\d\dT[\d:.]+Z|"resourceVersion": ?"\d+"')


class Doomed:
    """Each write that no earlier process has made is this one's last, and its reply is lost."""

    def __init__(self, process, proxy):
        self.process, self.proxy, self.deaths = process, proxy, 0
        self._made, self._is_cut_off = set(), False

    def verdict(self, call):
        if self._is_cut_off:
            return 503
        write = (call.method, call.path, _PASSING.sub(b"", call.body))
        if not call.is_write or "/events" in call.path or write in self._made:
            return None
        self._made.add(write)
        self._is_cut_off = True
        return LOSE_REPLY

    def reach(self, reason):
        """Restart the operator after each death until Ready has this reason.

        The time limit is for each process. On a busy machine the operator gets to retry a failed
        trial more often, and each retry makes new writes and so more deaths.
        """

        def is_there():
            resource = self.process.ns.get(KIND, "shop")
            found = conditions(resource)["Ready"]
            assert (found["reason"], found["observedGeneration"]) == (
                reason,
                resource["metadata"]["generation"],
            )
            return True

        while True:
            until(lambda: self._is_cut_off or is_there())
            if not self._is_cut_off:
                return
            self.process.kill()
            self.deaths, self._is_cut_off = self.deaths + 1, False
            assert self.deaths < MOST_DEATHS, f"the operator keeps writing and does not reach {reason}"
            self.process.start(env=self.proxy.env, wait=False)


@pytest.fixture
def outside(operator_outside):
    return Doomed(*operator_outside)


def test_a_trial_a_promotion_and_a_change_in_place(ns, ngi, outside):
    def spec(text, **more):
        rollout = {"inPlace": True, "promotion": "Manual", "checks": [{"path": "/", "bodyContains": "fine"}]}
        return {"rollout": rollout, "content": page(text), **more}

    port = expose(ns, **spec("fine one"))["status"]["nodePort"]
    serves(ns, "fine one")
    (pod,) = pods(ns)
    outside.proxy.verdict = outside.verdict
    with no_request_lost(ns.cluster.node_ip, port, gently=True) as load:
        ns.apply(site(service=EXPOSED, **spec("broken")))
        outside.reach("CheckFailed")
        ns.apply(site(service=EXPOSED, **spec("fine two", config={"server": "add_header X-New yes;"})))
        outside.reach("AwaitingPromotion")
    assert load.bodies.keys() == {"fine one"}
    with no_request_lost(ns.cluster.node_ip, port):
        ngi("promote", "shop")
        outside.reach("RolledOut")
    assert (get(ns).text, get(ns).headers["X-New"], uid(pods(ns)[0])) == ("fine two", "yes", uid(pod))
    assert [entry["state"] for entry in history(ns).values()] == ["Serving", "Failed", "Superseded"]
    assert outside.deaths > 15

    # A pod that starts with no operator, and a broken change on trial.
    outside.proxy.calm()
    outside.process.kill()
    outside.process.start(env=outside.proxy.env)
    ns.apply(site(service=EXPOSED, **spec("fine three", config={"server": "gzipp on;"})))
    until(lambda: trial_pods(ns))
    outside.process.kill()
    ns.delete("Pod", pod["metadata"]["name"])
    until(lambda: ns.get("Pod", pod["metadata"]["name"]) is None)
    serves(ns, "fine two")


def test_a_canary_that_fails_and_one_that_passes(ns, outside):
    def spec(text, code, duration):
        routes = [{"path": "/api", "respond": {"code": code}}]
        rollout = {"canary": {"duration": duration, "minRequests": 5}}
        return {"rollout": rollout, "content": page(text), "routes": routes}

    port = expose(ns, **spec("one", 200, "10m"))["status"]["nodePort"]
    serves(ns, "one")
    outside.proxy.verdict = outside.verdict
    with no_request_lost(ns.cluster.node_ip, port, gently=True), visitors(address(ns) + "/api"):
        ns.apply(site(service=EXPOSED, **spec("two", 500, "10m")))
        outside.reach("CanaryFailed")
        until(lambda: not canary_pods(ns))
        ns.apply(site(service=EXPOSED, **spec("three", 200, "5s")))
        outside.reach("RolledOut")
    verdicts = [(each["state"], each.get("canary", {}).get("result", "")) for each in history(ns).values()]
    assert verdicts == [("Serving", "Passed"), ("Failed", "Failed"), ("Superseded", "")]
    assert outside.deaths > 10
