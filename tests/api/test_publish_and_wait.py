"""What `publish`, `wait` and `list` do to resources, and when they say that all is well."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from nginx_installer.bundled import CRD
from nginx_installer.spec.names import PUBLISHED_FOR_LABEL
from tests.api.kubelet import crash, exited, judge, roll_out, run_until_ready, start_pods
from tests.folders import folder_with
from tests.git_lookups import HOST
from tests.git_server import Repository
from tests.harness import ROOT
from tests.harness.shell import run
from tests.harness.wait import until
from tests.sites import KIND, config_map, degraded, events, gone, history, not_ready, page, site
from tests.unit.test_docs import yaml_blocks


@pytest.fixture
def command(ns):
    """Starts a command as a process of its own, and returns a future of it."""
    with ThreadPoolExecutor() as pool:

        def start(*arguments):
            line = [sys.executable, "-m", "nginx_installer", *map(str, arguments), "-n", ns.name]
            return pool.submit(
                subprocess.run, line, env=ns.cluster.env(), capture_output=True, text=True, timeout=200
            )

        yield start


def finish(ns, *running, node=start_pods):
    """Stands in for the node until the commands have ended."""

    def have_ended():
        node(ns)
        judge(ns)
        return all(each.done() for each in running)

    until(have_ended)
    return running[0].result()


@pytest.fixture
def publish(ns, command, tmp_path):
    def publish_folder(text, *options, files=None, node=start_pods):
        folder = folder_with(tmp_path / text, {"index.html": text, **(files or {})})
        return finish(ns, command("publish", folder, "shop", *options), node=node)

    return publish_folder


def published(ns):
    return [each["data"] for each in ns.list("ConfigMap", PUBLISHED_FOR_LABEL)]


def test_a_new_site_gets_what_the_folder_calls_for_and_then_only_content(ns, operator, ngi, publish):
    first = publish(
        "one", "-m", "build 1", files={"_redirects": "/a /b", "404.html": "no", "about.html": "us"}
    )
    assert first.returncode == 0, first.stderr
    assert "with content.rules for _redirects, errorPages for 404.html, content.cleanUrls" in first.stdout
    assert len((first.stdout + first.stderr).splitlines()) < 10
    ns.patch(KIND, "shop", {"spec": {"replicas": 2, "content": {"cleanUrls": False}}})
    # Or the next change might replace this one before it has served.
    run_until_ready(ns)
    before = ns.get(KIND, "shop")["spec"]

    second = publish("two", files={"404.html": "no", "about.html": "us"})
    after = ns.get(KIND, "shop")
    assert second.returncode == 0 and second.stdout.splitlines()[-1] == after["status"]["url"]
    assert after["spec"] == before | {
        "content": before["content"] | {"configMap": after["spec"]["content"]["configMap"]}
    }
    newest, _, oldest = history(ns).values()
    assert ("note" in newest, oldest["note"]) == (False, "build 1")
    assert f"content {newest['content']}" in second.stdout and f"content {oldest['content']}" in first.stdout
    assert oldest["content"] in (row := ngi("history", "shop").output.splitlines()[-1]) and "build 1" in row

    assert publish("two").returncode == 0
    assert ns.get(KIND, "shop")["status"]["revision"] == after["status"]["revision"]
    assert len(published(ns)) == 1
    ns.delete(KIND, "shop")
    until(lambda: not published(ns))


def test_one_build_has_one_content_hash_in_any_site(ns, operator, publish):
    text = "tea " * 100
    assert publish("one", files={"a.css": text}).returncode == 0
    roll_out(ns, "other", content={"files": {"index.html": "one", "a.css": text}}, responseHeaders={"A": "b"})
    (ours,), (theirs,) = history(ns).values(), history(ns, "other").values()
    assert ours["content"] == theirs["content"] and ours["revision"] != theirs["revision"]


def test_it_exits_0_only_if_the_files_go_out_or_wait_for_promotion(ns, operator, ngi, publish):
    first = roll_out(ns, content=page("zero"), rollout={"promotion": "Manual"})
    waiting = publish("one")
    assert waiting.returncode == 0 and "waits for promotion" in waiting.stdout
    assert "take the place of spec.content.files" in waiting.stdout
    unpromoted = ngi("wait", "shop", "--timeout", "1s")
    assert unpromoted.exit_code == 1 and "AwaitingPromotion" in unpromoted.stderr
    assert ngi("promote", "shop").exit_code == 0
    run_until_ready(ns)
    ns.patch(KIND, "shop", {"spec": {"rollout": {"promotion": "Automatic"}}})

    crashed = publish("two", node=lambda ns: start_pods(ns, status=exited("[emerg] 1#1: broken")))
    assert crashed.returncode == 1 and "ContainerFailed" in crashed.stderr

    assert ngi("rollback", "shop", first).exit_code == 0
    assert run_until_ready(ns, serving=first)["attention"] == "Pinned"
    assert ngi("list").output.split()[-1] == "Pinned" and "Pinned" in ns.kubectl("get", "ngi").stdout
    pinned = publish("three")
    assert pinned.returncode == 1 and "nginx-installer resume shop" in pinned.stderr
    assert ngi("wait", "shop").exit_code == 1
    assert ngi("resume", "shop").exit_code == 0
    assert "attention" not in run_until_ready(ns)

    for spec, words in (
        ({"suspend": True}, "Suspended"),
        ({"suspend": False, "maintenance": {}}, "visitors get 503"),
        ({"replicas": 0}, "has no replicas"),
    ):
        ns.patch(KIND, "shop", {"spec": spec})
        stopped = publish("four")
        assert stopped.returncode == 1 and words in stopped.stderr


def test_of_several_publishes_at_once_one_wins_whole(ns, operator, command, tmp_path):
    texts = ["one", "two", "six"]
    running = [
        command("publish", folder_with(tmp_path / each, {"index.html": each, "b": each}), "shop")
        for each in texts
    ]
    until(lambda: sum(each.done() for each in running) == 2)
    finish(ns, *running)
    (files,) = published(ns)
    (winner,) = set(files.values())
    for text, done in zip(texts, (each.result() for each in running), strict=True):
        assert done.returncode == (text != winner), done.stderr
        assert text == winner or "has replaced these files" in done.stderr


def test_a_bad_rule_is_refused_or_held_back_and_ignored_rules_are_told(ns, operator, publish):
    ignored = publish("one", files={"_redirects": "/a /b"}) and ns.patch(
        KIND, "shop", {"spec": {"content": {"rules": False}}}
    )
    run_until_ready(ns)
    degraded(ns, "ContentUnusable", "do nothing unless spec.content.rules is true")
    assert ignored and until(lambda: events(ns, "ContentUnusable"))
    assert "The site ignores _redirects" in publish("two", files={"_redirects": "/a"}).stderr

    serving = ns.get(KIND, "shop")["status"]["revision"]["serving"]
    ns.patch(KIND, "shop", {"spec": {"content": {"rules": True}}})
    assert not_ready(ns, "InvalidRules", "_redirects:1: the rule has no target")["status"]["revision"] == {
        "serving": serving
    }
    before = published(ns)
    refused = publish("six", files={"_redirects": "\n/a"})
    assert refused.returncode == 2 and "_redirects:2: the rule has no target" in refused.stderr
    assert published(ns) == before


def test_a_preview_is_published_beside_its_site(ns, operator, publish):
    roll_out(ns, content=page("live"), previews={"domain": "preview.test"}, rollout={"promotion": "Manual"})
    generation = ns.get(KIND, "shop")["metadata"]["generation"]
    for text in ("one", "two"):
        done = publish(text, "--preview", "pr-1", "-m", text)
        assert done.returncode == 0 and done.stdout.splitlines()[-1] == "http://pr-1.preview.test", (
            done.stderr
        )
        assert next(iter(history(ns, "shop-pr-1").values()))["note"] == text
    assert (
        published(ns) == [{"file-0": "two"}] and ns.get(KIND, "shop")["metadata"]["generation"] == generation
    )
    assert "expires" in ns.get("NginxPreview", "shop-pr-1")["spec"]
    publish("two", "--preview", "pr-1", "--expires", "1s")
    gone(ns, "NginxPreview", "shop-pr-1")
    until(lambda: not published(ns))


def test_wait_sees_a_push_that_the_operator_has_not_yet_looked_for(ns, operator, ngi, command, tmp_path):
    repository = Repository(tmp_path)
    first = repository.commit({"index.html": "one"})
    with repository.over_http(HOST) as url:
        roll_out(ns, content={"git": {"url": url, "interval": "24h"}})
        second = repository.commit({"index.html": "two"})
        assert ngi("wait", "shop", "--timeout", "2s").exit_code == 1
        assert f"commit {second[:12]}" in finish(ns, command("wait", "shop")).stdout
        assert ngi("wait", "shop", "--commit", second[:7]).exit_code == 0
        other = ngi("wait", "shop", "--commit", first, "--timeout", "3s")
        assert other.exit_code == 1
    # With the repository gone, only a named commit is certain.
    assert ngi("wait", "shop", "--timeout", "2s").exit_code == 1
    assert ngi("wait", "shop", "--commit", second).exit_code == 0


def test_wait_sits_out_a_passing_cause_but_no_lasting_one_and_no_absent_operator(ns, operator, ngi, command):
    ns.apply(site(content={"configMap": {"name": "pages"}}))
    not_ready(ns, "MissingReference")
    waiting = command("wait", "shop")
    until(lambda: "refreshed" in ns.get(KIND, "shop")["status"])
    ns.apply(config_map("pages", {"index.html": "one"}))
    assert finish(ns, waiting).returncode == 0

    ns.apply(config_map("pages", {"index.html": "two"}))
    crash(ns)
    assert "ContainerFailed" in command("wait", "shop").result().stderr
    ns.apply(config_map("pages", {"index.html": "one"}))
    run_until_ready(ns)
    operator.kill()
    ns.apply(config_map("pages", {"index.html": "six"}))
    late = ngi("wait", "shop", "--timeout", "1s")
    assert late.exit_code == 1 and "Waiting for the operator" in late.stderr


def test_status_watch_prints_a_few_lines_and_one_report(ns, operator, command):
    roll_out(ns, replicas=3, content=page("one"))
    ns.apply(site(replicas=3, content=page("two")))
    done = finish(ns, command("status", "shop", "--watch"))
    assert done.returncode == 0 and done.stdout.count("NginxInstaller shop") == 1
    assert len(done.stderr.splitlines()) <= 4


@pytest.mark.parametrize("label", ["", "pr-1"])
def test_the_documented_workflow_publishes_with_the_documented_role(ns, operator, tmp_path, label):
    blocks = [yaml.safe_load(block) for _, block in yaml_blocks((ROOT / "docs/gitops.md").read_text())]
    ns.apply(next(each for each in blocks if each.get("kind") == "Role"))
    ns.kubectl("create", "rolebinding", "ci", "--role=publisher", f"--serviceaccount={ns.name}:default")
    until(
        lambda: (
            "yes"
            in ns.kubectl(
                "auth", "can-i", "list", "pods", f"--as=system:serviceaccount:{ns.name}:default", check=False
            ).stdout
        )
    )
    config = yaml.safe_load(ns.cluster.kubeconfig_for(ns.name, "default").read_text())
    config["contexts"][0]["context"]["namespace"] = ns.name
    roll_out(ns)
    script = next(each for each in blocks if "jobs" in each)["jobs"]["publish"]["steps"][-1]["run"]
    env = {"CONFIG": yaml.safe_dump(config), "KUBECONFIG": str(tmp_path / "kubeconfig"), "PREVIEW": label}
    env |= {"GITHUB_SHA": "abc", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with ThreadPoolExecutor() as pool:
        for text in ("one", "two"):
            folder_with(tmp_path, {"dist/index.html": text})
            finish(ns, pool.submit(run, "bash", "-e", "-c", script, cwd=tmp_path, env=env))
    assert published(ns) == [{"file-0": "two"}] and len(ns.list("NginxPreview")) == bool(label)


@pytest.mark.exclusive
def test_a_published_folder_outlasts_the_removal_of_the_operator(ns, operator, publish):
    assert publish("one").returncode == 0
    try:
        ns.cluster.kubectl("delete", "--filename", CRD, "--timeout=120s")
        (kept,) = ns.list("ConfigMap", PUBLISHED_FOR_LABEL)
        assert "ownerReferences" not in kept["metadata"]
    finally:
        ns.cluster.install()
