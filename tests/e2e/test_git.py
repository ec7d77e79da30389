"""Content from a real git server."""

import pytest

from tests.certificates import Authority
from tests.git_server import Repository
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.servers import LOGIN
from tests.sites import (
    EXPOSED,
    conditions,
    degraded,
    example,
    expose,
    get,
    not_ready,
    pods,
    ready,
    secret,
    serves,
    site,
    uid,
)

pytestmark = pytest.mark.usefixtures("git_image")


def test_a_private_ref_is_followed_without_a_gap(ns, tmp_path):
    repository, authority, host = Repository(tmp_path), Authority(), ns.cluster.host_ip
    repository.commit({"index.html": "v0"}, links={"inside": "index.html", "outside": "/etc/passwd"})
    ns.apply(secret("login", {**LOGIN, "ca.crt": authority.pem}))
    with repository.over_http(host, authority.write(tmp_path, host)) as url:
        git = {"url": url, "path": "public", "interval": "1s", "secretName": "login", "pinCommits": False}
        port = expose(ns, content={"git": git})["status"]["nodePort"]
        assert [get(ns, path).status_code for path in ("/inside", "/outside", "/.git/HEAD")] == [
            200,
            404,
            404,
        ]
        (pod,) = pods(ns)
        with no_request_lost(ns.cluster.node_ip, port) as load:
            for version in ("v1", "v2", "v3"):
                repository.commit({"index.html": version})
                serves(ns, version)
        assert load.bodies.keys() <= {"v0", "v1", "v2", "v3"}
        assert get(ns, "/inside").status_code == 404

        # The shell dies with its container, so its exit code says nothing.
        ns.kubectl("exec", "deployment/shop", "-c", "git-follow", "--", "sh", "-c", "kill 1", check=False)
        until(lambda: pods(ns)[0]["status"]["initContainerStatuses"][1]["restartCount"])
        repository.git("reset", "--hard", "HEAD~2")
        serves(ns, "v1")
        repository.commit({"dist/index.html": "nested"})
        until(
            lambda: "index.html in dist" in ns.kubectl("logs", "deployment/shop", "-c", "git-follow").stdout
        )
    serves(ns, "v1")
    assert uid(pods(ns)[0]) == uid(pod)


def test_a_tag_over_ssh_and_a_ref_that_does_not_exist(ns, tmp_path):
    repository = Repository(tmp_path)
    pinned = repository.commit({"index.html": "pinned"})
    repository.git("tag", "--annotate", "--message", "One", "v1", pinned)
    repository.commit({"index.html": "newer"})
    with repository.over_ssh(ns.cluster.host_ip) as (url, login):
        ns.apply(secret("login", login))
        git = {"url": url, "secretName": "login", "pinCommits": False}
        expose(ns, content={"git": {**git, "ref": "v1"}})
        assert get(ns, "/public/").text == "pinned"
        ns.apply(site(service=EXPOSED, content={"git": {**git, "ref": "absent"}}))
        not_ready(ns, "ContainerFailed", "couldn't find remote ref absent")
    assert get(ns, "/public/").text == "pinned"


def test_with_pinned_commits_all_pods_serve_one_commit(ns, tmp_path):
    def page_of_each_pod():
        read = ("-c", "nginx", "--", "cat", "/usr/share/nginx/html/index.html")
        return [ns.kubectl("exec", pod["metadata"]["name"], *read).stdout for pod in pods(ns)]

    repository = Repository(tmp_path)
    repository.commit({"index.html": "first"})
    # Over SSH, so that the image is seen to do without the program, a home and a user's name.
    with repository.over_ssh(ns.cluster.host_ip) as (url, login):
        ns.apply(secret("login", login))
        git = {"url": url, "path": "public", "secretName": "login", "interval": "1h"}
        first = expose(ns, content={"git": git})["status"]["revision"]["serving"]
        second = repository.commit({"index.html": "second"})
        # The new pod starts after the branch has moved, and before the operator looks again.
        expose(ns, content={"git": git}, replicas=2)
        assert page_of_each_pod() == ["first", "first"]

        expose(ns, content={"git": {**git, "interval": "1s"}}, replicas=2)
        until(lambda: ready(ns)["status"]["rollout"]["commit"]["id"] == second)
        assert ready(ns)["status"]["revision"]["serving"] != first
        assert page_of_each_pod() == ["second", "second"]
    degraded(ns, "GitUnavailable", "spec.content.git.url")
    serves(ns, "second")


def test_the_example(ns, tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"index.html": "from git"})
    (docs,) = example("git.yaml")
    with repository.over_http(ns.cluster.host_ip) as url:
        docs["spec"]["content"]["git"]["url"] = url
        ns.apply(docs)
        ready(ns, "docs")
    assert get(ns, name="docs").text == "from git"


@pytest.mark.parametrize("in_place", [False, True])
def test_a_commit_goes_out_with_its_lfs_files_and_submodules_or_not_at_all(ns, tmp_path, in_place):
    repository, theme = Repository(tmp_path), Repository(tmp_path, name="theme.git")
    authority, host, picture = Authority(), ns.cluster.host_ip, bytes(range(256))
    submodules = {"public/theme": ("../theme.git", theme.commit({"a.css": "themed"}))}
    repository.commit({"a.png": repository.in_lfs(picture)}, submodules=submodules)
    ns.apply(secret("login", {**LOGIN, "ca.crt": authority.pem}))
    with repository.over_http(host, authority.write(tmp_path, host)) as url:
        git = {"url": url, "path": "public", "interval": "1s", "secretName": "login"}
        expose(ns, content={"git": git}, rollout={"inPlace": in_place})
        assert (get(ns, "/a.png").content, get(ns, "/theme/public/a.css").text) == (picture, "themed")
        degraded(ns, "ContentUnusable", "no index.html at its top")
        repository.commit({"index.html": "good"})
        serves(ns, "good")
        until(lambda: "Degraded" not in conditions(ready(ns)))

        not_pushed = repository.in_lfs(b"not pushed")
        repository.lfs_objects.clear()
        repository.commit({"index.html": "bad", "a.png": not_pushed})
        not_ready(ns, "ContainerFailed", "the LFS files can't be fetched")
        repository.commit({"dist/index.html": "bad"})
        not_ready(ns, "ContainerFailed", "There is an index.html in dist")
        assert get(ns).text == "good"
