"""`content.git.pinCommits`: what status says while a repository moves, fails and comes back."""

import base64

import pytest
import yaml

from tests.api.kubelet import deployed, roll_out, run_until_ready, status_of
from tests.certificates import Authority
from tests.commands import cli
from tests.git_lookups import HOST, answering, redirect_to
from tests.git_server import Repository
from tests.harness.wait import until
from tests.servers import BASIC, LOGIN, PASSWORD
from tests.sites import KIND, conditions, degraded, gone, not_ready, ready, secret, site


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path)
    repository.first = repository.commit({"index.html": "first"})
    yield repository
    repository.answering.set()


def pinned(url, **git):
    return {"git": {"url": url, "interval": "1s", **git}}


def commit_of_the_pods(ns):
    deployment = ns.get("Deployment", "shop")
    assert deployment
    clone = deployment["spec"]["template"]["spec"]["initContainers"][0]
    return next(each["value"] for each in clone["env"] if each["name"] == "SYNC_REF")


def install(ns, content):
    """Returns the revision that then serves."""
    ns.apply(site(content=content))
    return run_until_ready(ns)["revision"]["serving"]


def recovers(ns):
    until(lambda: "Degraded" not in conditions(ready(ns)))


def test_each_commit_is_a_revision(ns, stopped_operator, repository):
    # A commit is the user's change, and so does not wait for a turn.
    stopped_operator.start("--updates-at-once=0")
    with repository.over_http(HOST) as url:
        first = install(ns, pinned(url))
        assert commit_of_the_pods(ns) == repository.first
        commit = repository.commit({"index.html": "second"})
        until(lambda: commit_of_the_pods(ns) == commit)
        status = run_until_ready(ns, serving=deployed(ns))
        assert status["revision"]["serving"] != first and status["rollout"]["commit"]["id"] == commit

        repository.git("tag", "--annotate", "--message", "One", "v1", repository.first)
        assert install(ns, pinned(url, ref="v1")) == first
    # A hash needs no server.
    install(ns, pinned(url, ref=commit.upper()))
    assert commit_of_the_pods(ns) == commit and "Degraded" not in conditions(ready(ns))


def test_a_ref_login_or_server_that_stops_working_is_degraded(ns, operator, repository, tmp_path):
    def is_degraded_by(words):
        assert degraded(ns, "GitUnavailable", words)
        resource = ns.get(KIND, "shop")
        assert conditions(resource)["Ready"]["status"] == "True" and deployed(ns) == revision
        told.append(str(resource))

    authority, told = Authority(), []
    repository.git("branch", "live")
    ns.apply(secret("login", {**LOGIN, "ca.crt": authority.pem}))
    with repository.over_http(HOST, authority.write(tmp_path, HOST)) as url:
        revision = install(ns, pinned(url, ref="live", secretName="login"))
        repository.git("branch", "--delete", "live")
        is_degraded_by("spec.content.git.ref: the repository has no branch or tag live")
        repository.git("branch", "live")
        recovers(ns)

        repository.authorization = "Basic " + base64.b64encode(b"git:new").decode()
        is_degraded_by("spec.content.git.secretName")
        ns.apply(secret("login", {"password": "new", "ca.crt": authority.pem}))
        recovers(ns)
    is_degraded_by("connection refused")
    everything = str([told, ns.list("Event"), operator.log()])
    assert PASSWORD not in everything and BASIC.split()[1] not in everything


def test_a_restart_keeps_the_commit_and_the_degradation(ns, operator, repository):
    repository.git("branch", "live")
    with repository.over_http(HOST) as url:
        content = pinned(url, ref="live")
        revision = install(ns, content)
        repository.git("branch", "--delete", "live")
        before = degraded(ns, "GitUnavailable", "spec.content.git.ref")
        operator.kill()
        repository.answering.clear()
        operator.start()
        # Passes go on while the first lookup hangs.
        assert roll_out(ns, content=content, replicas=2) == revision
        after = conditions(ns.get(KIND, "shop"))["Degraded"]
        assert after == {**before, "observedGeneration": after["observedGeneration"]}
        repository.git("branch", "live")
        repository.answering.set()
        recovers(ns)
    operator.kill()
    operator.start()
    degraded(ns, "GitUnavailable", "connection refused")
    assert ready(ns)["status"]["revision"] == {"desired": revision, "serving": revision}


def test_with_no_known_commit_a_site_waits_and_then_stalls(ns, operator, repository):
    with repository.over_http(HOST) as url:
        repository.answering.clear()
        ns.apply(site(content=pinned(url, ref="live", interval="24h")))
        not_ready(ns, "Progressing", "asking the repository for live")
        repository.answering.set()
        assert "Stalled" in conditions(not_ready(ns, "GitUnavailable", "no branch or tag live"))
        assert deployed(ns) is None
        # It is asked again long before the interval is over.
        repository.git("branch", "live")
        revision = run_until_ready(ns)["revision"]["serving"]

        # The commit of one ref does not stand in for another's.
        ns.apply(site(content=pinned(url, ref="absent")))
        not_ready(ns, "GitUnavailable", "no branch or tag absent")
        ns.apply(site(content=pinned(url, secretName="absent")))
        not_ready(ns, "MissingReference", "spec.content.git.secretName")
        ns.apply(site(content=pinned(f"{url}?a")))
        not_ready(ns, "InvalidSpec", "spec.content.git.url")
        assert deployed(ns) == revision


def test_lookups_end_when_a_site_no_longer_needs_them(ns, operator, repository, tmp_path):
    (tmp_path / "clock").mkdir()
    clock = Repository(tmp_path / "clock")
    clock.commit({"index.html": "page"})

    def let_an_interval_pass():
        # Each lookup makes two requests.
        count = len(clock.requests)
        until(lambda: len(clock.requests) >= count + 4)

    with repository.over_http(HOST) as url, clock.over_http(HOST) as other:
        ns.apply(site("clock", content=pinned(other), replicas=0))
        names = {"deleted": None, "unpinned": {"pinCommits": False}, "broken": {"secretName": "absent"}}
        for name in names:
            ns.apply(site(name, content=pinned(url), replicas=0))
        for name, change in names.items():
            ready(ns, name)
            if change:
                ns.apply(site(name, content=pinned(url, **change), replicas=0))
                status_of(ns, name)
        ns.delete(KIND, "deleted")
        gone(ns, name="deleted")
        let_an_interval_pass()
        repository.requests.clear()
        let_an_interval_pass()
        assert not repository.requests


def test_an_admin_narrows_the_hosts(ns, stopped_operator, repository):
    with repository.over_http(HOST) as url, answering(redirect_to(url)) as front:
        allowed = f"git.example {HOST}:{front.server_port}"
        stopped_operator.start(env={"NGINX_INSTALLER_ALLOWED_GIT_HOST": allowed})
        for name, address in (("direct", url), ("redirected", f"{front.url}/a")):
            ns.apply(site(name, content=pinned(address), replicas=0))
            not_ready(ns, "SourceNotAllowed", "--allowed-git-host", name=name)
        assert not repository.requests

        only = ("--show-only", "templates/deployment.yaml")
        chart = ns.cluster.helm("template", "deploy/chart", *only, f"--set=allowedGitHosts={{{HOST}}}").stdout
        stopped_operator.kill()
        stopped_operator.start(yaml.safe_load(chart)["spec"]["template"]["spec"]["containers"][0]["args"][-1])
        ready(ns, "direct")
        ready(ns, "redirected")
        ns.apply(site(content=pinned(url.replace(HOST, "localhost"))))
        not_ready(ns, "SourceNotAllowed", "leads to localhost")


def test_diff_asks_the_repository_and_render_does_not(ns, operator, repository):
    def diff():
        return cli("diff", "-", "-n", ns.name, "--kubeconfig", ns.cluster.kubeconfig, given=given)

    with repository.over_http(HOST) as url:
        content = pinned(url, interval="24h")
        given = [site(content=content)]
        assert "the commit is not looked up" in cli("render", "-", given=given).stderr
        assert not repository.requests
        install(ns, content)
        assert diff().output == "shop: no pod will roll\n"
        commit = repository.commit({"index.html": "second"})
        changes = diff().stdout
        assert commit in changes and changes.endswith("shop: pods will roll\n")
    done = diff()
    assert done.exit_code == 0 and "the last known commit is used" in done.stderr


def test_pinning_is_the_default_and_a_stored_false_stays(ns):
    git = {"url": "https://127.0.0.1:1/a"}
    ns.apply(site("new", suspend=True, content={"git": git}))
    ns.apply(site("old", suspend=True, content={"git": git | {"pinCommits": False}}))
    ns.patch(KIND, "old", {"spec": {"content": {"git": {"ref": "main"}}}})
    stored = [ns.get(KIND, name)["spec"]["content"]["git"]["pinCommits"] for name in ("new", "old")]
    assert stored == [True, False]
