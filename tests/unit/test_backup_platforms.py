"""What SELinux, Autopilot, Karpenter and meshes need of the pods of backups, restores and trials."""

import pytest

from nginx_installer.engines.backup import restoring, saving
from nginx_installer.engines.backup.index import User
from nginx_installer.engines.backup.pods import Owner
from nginx_installer.engines.templates import render, trial_pod
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.objects import dig
from nginx_installer.spec.backups import BackupSpec, RestoreSpec, parse_spec
from nginx_installer.spec.site import parse
from tests.backups import backup, claim, restore
from tests.sites import site
from tests.unit.test_backup_contents import ON_A_CLAIM, backup_pod, contents, with_claim

LEVEL = {"seLinuxOptions": {"level": "s0:c1,c2"}}


def templates(**spec):
    """Of every Job that a backup or a restore makes."""
    spec["dumps"] = [{"name": "db", "image": "db:1", "command": ["a"]}]
    saved = contents(site(**ON_A_CLAIM), [with_claim()], [claim("files")])
    saver = Owner("NginxBackup", "home", "shop", "uid")
    cron_job = saving.children(saver, parse_spec(backup(**spec), BackupSpec), saved).cron_job
    owner, wanted = Owner("NginxRestore", "home", "shop", "uid"), parse_spec(restore(**spec), RestoreSpec)
    jobs = [
        cron_job["spec"]["jobTemplate"],
        restoring.reader(owner, wanted, "latest"),
        restoring.files(owner, wanted, "latest", {"files": "files"}, User()),
        restoring.dump_loader(owner, wanted, "latest", wanted.dumps[0]),
    ]
    return [job["spec"]["template"] for job in jobs]


def test_no_job_has_the_anti_affinity_that_autopilot_refuses():
    assert [dig(each, "spec", "affinity", "podAntiAffinity") for each in templates()] == [None] * 4


def test_no_job_gets_a_sidecar_or_is_evicted_to_save_a_node():
    for each in templates():
        assert each["metadata"]["annotations"] == {
            "sidecar.istio.io/inject": "false",
            "linkerd.io/inject": "disabled",
            "karpenter.sh/do-not-disrupt": "true",
        }


def test_a_users_annotations_replace_ours_and_labels_do_not():
    pod = {
        "labels": {"team": "web", "app.kubernetes.io/name": "nginx"},
        "annotations": {"linkerd.io/inject": "enabled"},
    }
    for each in templates(pod=pod):
        labels, annotations = each["metadata"]["labels"], each["metadata"]["annotations"]
        assert (labels["team"], labels["app.kubernetes.io/name"]) == ("web", "restic")
        assert annotations["linkerd.io/inject"] == "enabled" and "sidecar.istio.io/inject" in annotations
    assert templates(pod={"labels": None, "annotations": None}) == templates()


def level(pod_spec):
    return dig(pod_spec, "securityContext", "seLinuxOptions", "level")


@pytest.mark.parametrize(
    ("site_pods", "on_openshift", "expected"),
    [
        ([{}], False, "s0"),
        ([], False, "s0"),
        ([{"securityContext": LEVEL}], False, "s0:c1,c2"),
        ([{"containers": [{"name": "main", "securityContext": LEVEL}]}], False, "s0:c1,c2"),
        ([{"securityContext": LEVEL}, {}], False, "s0"),
        ([{}], True, None),
        ([{"securityContext": LEVEL}], True, "s0:c1,c2"),
    ],
)
def test_a_run_leaves_a_claim_with_a_label_that_the_site_can_use(site_pods, on_openshift, expected):
    saved = contents(site(**ON_A_CLAIM), [with_claim(pod=pod) for pod in site_pods], [claim("files")])
    assert level(backup_pod(saved, Owner("NginxBackup", "home", "shop", "uid", on_openshift))) == expected


@pytest.mark.parametrize(
    ("spec", "on_openshift", "expected"),
    [
        (ON_A_CLAIM, False, "s0"),
        ({"pod": {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "a"}}]}}, False, "s0"),
        (ON_A_CLAIM | {"pod": {"securityContext": LEVEL}}, False, "s0:c1,c2"),
        (ON_A_CLAIM, True, None),
        ({}, False, None),
    ],
)
def test_so_do_a_pod_on_trial_and_one_that_replaces_another(spec, on_openshift, expected):
    shop = parse(site(**spec) | {"metadata": {"name": "shop", "namespace": "home"}}, on_openshift)
    revision = render.revision(shop, Inputs({}))
    pod = trial_pod.trial_manifests(shop, revision, "0" * 10, [], None).pod
    assert level(pod["spec"]) == level(revision.template["spec"]) == expected


def test_a_run_with_no_claim_keeps_a_level_of_its_own():
    assert level(backup_pod(contents(site()))) is None
