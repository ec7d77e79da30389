"""A backup's children and metrics, and that a restore can't change."""

import base64
import gzip

import pytest
import yaml

from nginx_installer.bundled import CRDS
from tests.backups import BACKUP, RESTORE, backup, restore, says
from tests.harness.api import ApiError
from tests.harness.wait import until
from tests.sites import KIND, config_map, gone, install, replaced, secret, site

NIGHTLY = "0 3 * * *"


def scheduled(ns, **spec):
    ns.apply(secret("backup-login", {"RESTIC_PASSWORD": "a"}))
    ns.apply(backup(schedule=NIGHTLY, **spec))
    says(ns, BACKUP, "Scheduled")
    return ns.get("CronJob", "shop-backup")


def test_the_cron_job_is_healed_and_follows_the_site(ns, operator):
    install(ns, replicas=0)
    cron_job = scheduled(ns, timeZone="Europe/Paris")
    assert (cron_job["spec"]["timeZone"], cron_job["spec"]["suspend"]) == ("Europe/Paris", False)
    ns.patch("CronJob", "shop-backup", {"spec": {"suspend": True}})
    until(lambda: not ns.get("CronJob", "shop-backup")["spec"]["suspend"])
    for child in (cron_job, ns.get("Secret", "shop.backup"), ns.get("ConfigMap", "shop.backup")):
        ns.delete(child["kind"], child["metadata"]["name"])
        replaced(ns, child)

    def plan():
        return gzip.decompress(base64.b64decode(ns.get("Secret", "shop.backup")["data"]["index.json.gz"]))

    ns.apply(site(replicas=0, content={"configMap": {"name": "pages"}}))
    until(lambda: b'"pages"' in plan())
    until(lambda: "keep-all" in ns.get("Secret", "shop.backup")["data"])
    ns.apply(config_map("pages", {"a": "b"}) | {"metadata": {"name": "pages", "labels": {"team": "web"}}})
    until(lambda: b'"team"' in plan())
    until(lambda: "keep-all" not in ns.get("Secret", "shop.backup")["data"])

    ns.delete(KIND, "shop")
    says(ns, BACKUP, "MissingReference", "NginxInstaller shop does not exist")
    gone(ns, "CronJob", "shop-backup")


def test_what_keeps_a_backup_from_running_is_named(ns, operator, ngi):
    install(ns, replicas=0)
    ns.apply(backup(schedule="at night"))
    says(ns, BACKUP, "Refused", "spec.schedule")
    assert "spec.schedule" in ngi("backup", "shop").stderr
    ns.apply(backup(schedule=NIGHTLY))
    says(ns, BACKUP, "MissingReference", "Secret backup-login does not exist")
    ns.apply(secret("backup-login", {"password": "a"}))
    says(ns, BACKUP, "MissingReference", "has no key RESTIC_PASSWORD")

    ns.apply(secret("backup-login", {"RESTIC_PASSWORD": "a"}))
    ns.apply(backup(pod={"securityContext": {"runAsUser": 0}}))
    says(ns, BACKUP, "Refused", "violates PodSecurity")

    theirs = ns.apply(config_map("other.backup", {"a": "b"}))
    ns.apply(backup(name="other"))
    says(ns, BACKUP, "NameTaken", "ConfigMap other.backup", name="other")
    assert ns.get("ConfigMap", "other.backup") == theirs


def test_metrics_tell_of_a_failure_and_of_the_next_run(ns, operator):
    def value(name):
        start = f'nginx_installer_backup_{name}{{name="shop",namespace="{ns.name}"}} '
        found = [
            line.removeprefix(start) for line in operator.metrics().splitlines() if line.startswith(start)
        ]
        return float(found[0]) if found else None

    ns.apply(backup(suspend=True))
    until(lambda: value("failing") == 1)
    assert value("due_timestamp_seconds") == float("inf")
    install(ns, replicas=0)
    scheduled(ns)
    until(lambda: value("failing") == 0)
    assert (value("due_timestamp_seconds") % 86400, value("last_success_timestamp_seconds")) == (3 * 3600, 0)
    ns.delete(BACKUP, "shop")
    until(lambda: value("failing") is None)
    assert f'resource_ready{{name="shop",namespace="{ns.name}"}} 1' in operator.metrics()


def test_a_restore_cannot_change(ns):
    def with_password(text):
        return restore(
            dumps=[{"name": "db", "image": "a", "command": ["a"], "env": [{"name": "A", "value": text}]}]
        )

    ns.apply(with_password("a"))
    ns.patch(RESTORE, "shop", {"metadata": {"labels": {"a": "b"}}})
    for changed in (restore(site="other"), with_password("b")):
        with pytest.raises(ApiError, match="can't change"):
            ns.apply(changed)


@pytest.mark.exclusive
def test_sites_run_without_these_crds_and_backups_once_they_come(ns, stopped_operator):
    definitions = [yaml.safe_load(CRDS[kind].read_text()) for kind in (BACKUP, RESTORE)]
    try:
        for name in (each["metadata"]["name"] for each in definitions):
            ns.delete("CustomResourceDefinition", name)
            gone(ns, "CustomResourceDefinition", name)
        stopped_operator.start()
        install(ns, replicas=0)
        assert "WARNING" not in stopped_operator.log()
    finally:
        ns.cluster.install()
        until(lambda: ns.kubectl("get", "ngb,ngr"))
    assert scheduled(ns)
