"""backup.sh and restore.sh, with real restic against a real S3 server."""

import json
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nginx_installer.engines.backup import snapshot
from tests.harness.network import free_port
from tests.harness.shell import run
from tests.harness.wait import until
from tests.scripts.restic_pod import CONF, SITE, fill, newest
from tests.scripts.s3_proxy import s3_proxy


def test_plain_restic_and_a_restore_both_read_what_was_saved(saver, restorer, repository, tmp_path):
    dump = os.urandom(100_000)
    pod = saver(
        outputs={"db": dump},
        verify=True,
        login={"RESTIC_PASSWORD": repository.login["RESTIC_PASSWORD"] + "\n"},
    )
    fill(pod.files, {"a b/ü\n*.txt": "odd", "empty": "", "lost+found/x": "", "deep/lost+found": "kept"})
    (pod.files / "lost+found").chmod(0)
    (pod.files / "link").symlink_to("/etc/hostname")
    (pod.files / "deep/link").symlink_to("lost+found")
    (pod.files / "deep").chmod(0o555)
    report = pod.succeeds()
    assert report["verified"] and repository.ids() == [newest(report)]

    repository.restic("restore", "latest:/snapshot", "--tag", "complete", "--target", tmp_path / "plain")
    assert json.loads((tmp_path / "plain/site/resource.json").read_text())["spec"] == SITE["spec"]
    assert (tmp_path / "plain/dumps/db").read_bytes() == dump

    last_write = repository.last_write()
    reader = restorer()
    reader.succeeds()
    saved = snapshot.read(reader.hand_over())
    assert saved.id == newest(report)
    assert saved.files["ConfigMap/conf"] == {name: text.encode() for name, text in CONF.items()}

    filler = restorer("files", snapshot=saved.id)
    filler.succeeds()
    # As a killed restore leaves it.
    fill(filler.root / "claims/files", {"index.html": "h\0\0\0"})
    filler.succeeds()
    (pod.files / "lost+found").chmod(0o700)
    differences = run("diff", "-r", "--no-dereference", pod.files, filler.root / "claims/files", check=False)
    assert differences.stdout == f"Only in {pod.files}: lost+found\n"

    dump_loader = restorer(
        "dump", snapshot=saved.id, dumps=[{"name": "db", "image": "any", "command": ["cat"]}]
    )
    dump_loader.succeeds()
    assert (dump_loader.root / "dumps/db").read_bytes() == dump
    assert repository.last_write() == last_write


def test_an_empty_claim_comes_back_empty(saver, restorer):
    pod = saver()
    (pod.files / "index.html").unlink()
    filler = restorer("files", snapshot=newest(pod.succeeds()))
    filler.succeeds()
    assert not list((filler.root / "claims/files").iterdir())


def test_no_failure_counts_or_prunes(saver, repository):
    good = newest(saver().succeeds())

    assert "Dump db is empty" in saver(outputs={"db": ""}).fails()
    assert "wrong password" in saver(login={"RESTIC_PASSWORD": "other"}).fails()
    assert "no key RESTIC_PASSWORD" in saver(login={"RESTIC_PASSWORD": ""}).fails()

    pod = saver()
    (pod.files / "index.html").chmod(0)
    assert "files/index.html: permission denied" in pod.fails()

    pod = saver()
    for name in CONF:
        (pod.root / "mounted/ConfigMap/conf" / name).unlink()
    assert "ConfigMap conf, which the site refers to, does not exist" in pod.fails()

    pod = saver()
    (pod.root / "mounted/ConfigMap/conf/site.conf").write_bytes(bytes(16 * 2**20))
    assert "more than the 16 MiB" in pod.fails()
    assert repository.ids() == [good]


def test_a_full_disk(saver, repository):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if run(*own_mounts, "true", check=False).returncode:
        pytest.skip("this user may not make a mount namespace")
    good = newest(saver().succeeds())
    pod = saver(verify=True)
    # It is small once compressed, so only its restored copy does not fit.
    fill(pod.files, {"large": b"large" * 2_000_000})
    small_disk = [*own_mounts, "sh", "-c", 'mount -t tmpfs -o size=2m none scratch && exec "$@"', "sh"]
    assert "no space left on device" in pod.fails(small_disk).lower()
    assert repository.ids() == [good]


@pytest.mark.parametrize("region", [{}, {"region": "eu-west-1"}])
def test_a_missing_bucket_is_not_created(saver, repository, s3, region):
    repository.spec["s3"] = {"bucket": "misspelt", "endpoint": s3.url, **region}
    assert "bucket does not exist" in saver().fails()
    assert not (s3.folder / "data/misspelt").exists()


def test_a_server_that_is_down_or_refuses_is_quoted(saver, repository):
    def words(**login):
        return saver(login=login).fails()

    assert "signature" in words(AWS_SECRET_ACCESS_KEY="wrong")
    assert "certificate" in words(**{"ca.crt": ""})
    repository.spec["s3"]["endpoint"] = f"https://127.0.0.1:{free_port()}"
    assert "connection refused" in words()


def test_verifying_finds_damage_in_the_bucket(saver, repository):
    content = {"photo": os.urandom(2_000_000)}
    first = saver()
    fill(first.files, content)
    good = newest(first.succeeds())
    stored = max(repository.folder.glob("data/**/part.1"), key=lambda path: path.stat().st_size)
    stored.parent.parent.rename(repository.folder / "lost")

    second = saver(verify=True)
    fill(second.files, content)
    assert "can't be restored" in second.fails()
    assert repository.ids() == [good]


def test_keep_prunes_only_this_backups_snapshots(saver, repository, tmp_path):
    namesakes = newest(saver(uid="another").succeeds())
    repository.restic("backup", __file__, "--host", "home/shop", "--tag", "complete")
    (by_hand,) = set(repository.ids()) - {namesakes}
    reports = [saver(keep={"last": 2}).succeeds() for _ in range(3)]
    assert repository.ids() == [namesakes, by_hand, newest(reports[1]), newest(reports[2])]
    assert [each[0] for each in reports[2]["snapshots"]] == [newest(reports[2]), newest(reports[1])]


def test_nothing_is_pruned_while_the_site_does_not_serve_its_spec(saver, repository):
    good = newest(saver().succeeds())
    report = saver(may_prune=False).succeeds()
    assert [each[0] for each in report["snapshots"]] == [newest(report), good] == repository.ids()[::-1]


def test_a_wrong_prefix_is_told_in_plain_words(restorer, repository):
    repository.spec["s3"]["prefix"] = "misspelt"
    words = restorer().fails()
    assert "repository does not exist" in words and "message_type" not in words


def test_a_killed_run_blocks_no_later_one_and_leaves_nothing(saver, restorer, repository):
    good = newest(saver().succeeds())
    # As one that was killed before it had verified its snapshot.
    repository.restic("backup", __file__, "--host", "home/shop", "--tag", "backup=one")
    reader = restorer()
    reader.succeeds()
    assert snapshot.read(reader.hand_over()).id == good

    pod = saver()
    with (pod.files / "endless").open("wb") as file:
        file.truncate(2**40)
    process = pod.start()
    until(repository.is_locked)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    (pod.files / "endless").unlink()
    assert repository.is_locked()

    report = saver().succeeds()
    assert not report["notPruned"] and repository.ids() == [newest(report)]


def test_latest_is_never_a_guess(saver, restorer):
    def found(**spec):
        reader = restorer(**spec)
        reader.succeeds()
        saved = snapshot.read(reader.hand_over())
        assert saved.resource.metadata.name == spec.get("site", "shop")
        return saved.id

    shop = newest(saver().succeeds())
    blog = newest(saver(uid="two", site="blog").succeeds())
    staging = newest(saver(uid="three", namespace="staging").succeeds())
    assert found(site="blog") == blog
    assert found(site="shop", namespace="home") == found(snapshot=shop) == shop
    assert f"{shop} of home/shop, {staging} of staging/shop" in restorer(site="shop").fails()
    assert "no complete snapshot that matches 00000000" in restorer(snapshot="00000000").fails()


def test_latest_is_no_older_snapshot_when_the_newest_cannot_be_read(saver, restorer, repository):
    older, newer = (newest(saver(keep={"last": 2}).succeeds()) for _ in range(2))
    with s3_proxy(repository, lambda request: f"/snapshots/{newer}" in request.path):
        assert "which snapshot is the latest" in restorer().fails()
        restorer(snapshot=older).succeeds()


def restores_whole(repository, snapshot_id, folder):
    repository.restic("restore", snapshot_id, "--verify", "--target", folder / snapshot_id)
    return (folder / snapshot_id / "snapshot/claims/files/index.html").read_text()


def test_a_snapshot_that_cannot_be_tagged_does_not_count(saver, repository, tmp_path):
    good = newest(saver().succeeds())
    written = []

    def is_the_second_snapshot(request):
        if request.command == "PUT" and "/snapshots/" in request.path:
            written.append(request.path)
        return request.path in written[1:]

    with s3_proxy(repository, is_the_second_snapshot):
        words = saver(verify=True).fails()
    assert "Can't mark the snapshot as complete" in words and "Access Denied" in words
    assert restores_whole(repository, good, tmp_path) == "home"


def test_the_data_of_a_snapshot_that_cannot_be_forgotten_stays(saver, repository, tmp_path):
    first = saver()
    fill(first.files, {"index.html": "then"})
    old = newest(first.succeeds())
    with s3_proxy(repository, lambda request: request.command == "DELETE" and f"/{old}" in request.path):
        report = saver().succeeds()
    assert restores_whole(repository, old, tmp_path) == "then"
    assert old in report["notPruned"] and [each[0] for each in report["snapshots"]] == [newest(report), old]

    report = saver().succeeds()
    assert not report["notPruned"] and repository.ids() == [newest(report)]


@pytest.mark.parametrize("folder", ["data", "index"])
def test_a_prune_that_cannot_delete_is_told_of(saver, repository, folder):
    saver().succeeds()
    with s3_proxy(repository, lambda request: request.command == "DELETE" and f"/{folder}/" in request.path):
        assert "remove" in saver().succeeds()["notPruned"].lower()


def test_a_file_that_vanishes_fails_no_run_but_an_unreadable_one_does(saver, repository):
    def among_temporary_files(pod):
        stop = threading.Event()

        def churn():
            while not stop.is_set():
                fill(pod.files, {f"tmp/{number}/upload": "part" for number in range(20)})
                shutil.rmtree(pod.files / "tmp")

        with ThreadPoolExecutor() as pool:
            pool.submit(churn)
            try:
                return pod.run()
            finally:
                stop.set()

    def has_met_one(pod, expected_code):
        code, words = among_temporary_files(pod)
        assert code == expected_code, words
        return "no such file or directory" in pod.log and words

    def saves():
        return has_met_one(saver(verify=True), 0)

    def fails():
        pod = saver()
        (pod.files / "index.html").chmod(0)
        return has_met_one(pod, 1)

    # Whether restic meets one is up to chance, but every run on the way must end as expected.
    saved = newest(json.loads(next(filter(None, (saves() for _ in range(50))))))
    assert repository.restic("dump", saved, "/snapshot/claims/files/index.html") == "home"
    words = next(filter(None, (fails() for _ in range(50))))
    assert "index.html: permission denied" in words and "no such file" not in words


@pytest.mark.parametrize(("given", "used"), [({"region": "eu-north-1"}, "eu-north-1"), ({}, "us-east-1")])
def test_the_clusters_region_is_not_taken_for_the_buckets(saver, restorer, repository, given, used):
    """With none given, the server names us-east-1."""
    del repository.spec["s3"]["region"]
    repository.spec["s3"] |= given
    regions = set()
    with s3_proxy(repository, lambda request: regions.add(request.headers["Authorization"].split("/")[2])):
        for pod in (saver(), restorer()):
            # As EKS's identity webhook does.
            pod.env = {"AWS_DEFAULT_REGION": "ap-south-1", "AWS_REGION": "ap-south-1"} | pod.env
            pod.succeeds()
    assert regions == {used}
