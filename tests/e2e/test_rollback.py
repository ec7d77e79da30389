"""Going back, as a visitor sees it."""

import pytest

from tests.git_server import Repository
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    changed,
    conditions,
    config_map,
    expose,
    get,
    history,
    lives,
    not_ready,
    pods,
    ready,
    secret,
    serves,
    serving,
    site,
    uid,
)


def test_a_rollback_loses_no_request_and_revives_no_password(ns, ngi):
    def status_with(password):
        return get(ns, "/admin", auth=("ann", password)).status_code

    ns.apply(secret("staff", {"auth": "ann:{PLAIN}revoked"}))
    ns.apply(config_map("site", {"index.html": "one"}))
    spec = {"content": {"configMap": {"name": "site"}}}
    spec["routes"] = [{"path": "/admin", "basicAuth": {"secretName": "staff"}}]
    first = expose(ns, **spec)
    ns.apply(config_map("site", {"index.html": "two"}))
    changed(ns, serving(first))
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}current"}))
    until(lambda: len(ns.list("Pod")) == 1 and status_with("current") == 404)

    with no_request_lost(ns.cluster.node_ip, first["status"]["nodePort"]):
        assert serving(first) in ngi("rollback", "shop", serving(first)).output
        # As a GitOps tool does.
        assert "Pinned" in conditions(expose(ns, **spec))
        until(lambda: len(ns.list("Pod")) == 1)
        assert (get(ns).text, status_with("revoked"), status_with("current")) == ("one", 401, 404)

        ns.apply(secret("staff", {"auth": "ann:{PLAIN}next"}))
        until(lambda: status_with("next") == 404 and len(ns.list("Pod")) == 1)
        assert get(ns).text == "one"
        ngi("resume", "shop")
        assert "Pinned" not in conditions(ready(ns))
        serves(ns, "two")


@pytest.mark.usefixtures("git_image")
@pytest.mark.parametrize("in_place", [False, True])
def test_a_commit_is_checked_and_can_be_rolled_back(ns, ngi, tmp_path, in_place):
    repository = Repository(tmp_path)
    first_commit = repository.commit({"index.html": "one</html>"})
    with repository.over_http(ns.cluster.host_ip) as url:
        git = {"url": url, "path": "public", "interval": "1s"}
        rollout = {"checks": [{"path": "/", "bodyContains": "</html>"}], "inPlace": in_place}
        ns.apply(site(service=EXPOSED, content={"git": git}, rollout=rollout))
        first = ready(ns)
        (pod,) = pods(ns)
        serves(ns, "one")
        with no_request_lost(ns.cluster.node_ip, first["status"]["nodePort"]) as load:
            broken = repository.commit({"index.html": "cut sho"})
            not_ready(ns, "CheckFailed", "cut sho")
            second = repository.commit({"index.html": "two</html>"})
            changed(ns, serving(first))
            serves(ns, "two")
            assert [entry["commit"] for entry in history(ns).values()] == [second, broken, first_commit]
            ngi("rollback", "shop")
            assert serving(ready(ns)) == serving(first)
            serves(ns, "one")
    assert load.bodies.keys() <= {"one</html>", "two</html>"}
    assert (uid(pods(ns)[0]) == uid(pod)) == in_place


@pytest.mark.usefixtures("git_image")
def test_resume_after_a_rollback_needs_no_repository_for_the_commit_that_serves(ns, ngi, tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"index.html": "one"})
    with repository.over_http(ns.cluster.host_ip) as url:
        git = {"url": url, "path": "public", "interval": "1s"}
        first = serving(expose(ns, content={"git": git}, rollout={"inPlace": True}))
        repository.commit({"index.html": "two"})
        second = changed(ns, first)
        # The pod may still have the commit before the last.
        repository.commit({"index.html": "three"})
        third = changed(ns, second)
    before, (pod,) = lives(ns), pods(ns)
    ngi("rollback", "shop", first)
    # The pod tidies up after each fetch, also after one that has failed.
    until(lambda: "fatal" in ns.kubectl("logs", pod["metadata"]["name"], "--container=git-follow").stdout)
    ngi("resume", "shop")
    assert (serving(ready(ns, timeout=60)), get(ns).text, lives(ns)) == (third, "three", before)
