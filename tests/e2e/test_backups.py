"""Backups and restores on real pods, with real restic, a real S3 server and a real PostgreSQL."""

import json
import ssl

import pytest

from tests import charts
from tests.backups import BACKUP, RESTORE, backup, claim, evict, restore, says, waits_for_its_turn
from tests.certificates import Authority
from tests.harness import standins
from tests.harness.namespace import Namespace
from tests.harness.wait import until
from tests.servers import PASSWORD, USERNAME
from tests.sites import (
    EXPOSED,
    KIND,
    LABEL,
    conditions,
    config_map,
    example,
    expose,
    get,
    install,
    page,
    pods,
    secret,
    serves,
    service,
)
from tests.volumes import on_claim, storage_class

SHELL = "nginx:stable-alpine"
DATABASE = {"PGHOST": "db", "PGUSER": "owner", "PGPASSWORD": "s3cret-of-the-db", "PGDATABASE": "shop"}


@pytest.fixture
def repository(ns, s3):
    made = s3.repository()
    ns.apply(secret("backup-login", made.login))
    return made


@pytest.fixture
def elsewhere(ns, repository):
    """A namespace that has the repository's Secret and nothing else."""
    other = Namespace(ns.cluster)
    other.apply(secret("backup-login", repository.login))
    yield other
    print(other.describe())
    other.remove()


def shell_dump(name, script, **fields):
    return {"name": name, "image": SHELL, "command": ["sh", "-c", script], **fields}


def start_postgres(ns):
    """Returns a function that runs SQL."""
    if ns.cluster.variant != "kind":
        ns.cluster.load_variant(standins.POSTGRES, base=standins.postgres())
    ns.apply(secret("database", DATABASE))
    script = """
        echo $PGPASSWORD >/tmp/password
        initdb -D /tmp/data --no-sync --no-locale -U owner --pwfile /tmp/password
        echo 'host all all all scram-sha-256' >>/tmp/data/pg_hba.conf
        exec postgres -D /tmp/data -F -k /tmp -h '*'
    """
    container = charts.RESTRICTED_POD["containers"][0] | {
        "image": "postgres:17",
        "command": ["sh", "-ec", script],
        "envFrom": [{"secretRef": {"name": "database"}}],
    }
    security = charts.RESTRICTED_POD["securityContext"] | {"runAsUser": 65534}
    spec = {"containers": [container], "securityContext": security, "terminationGracePeriodSeconds": 1}
    ns.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "db", "labels": {"app": "db"}}, "spec": spec}
    )
    ns.apply(service("db", selector={"app": "db"}, ports=[{"port": 5432}], clusterIP="None"))

    def sql(statement, database="shop"):
        return ns.kubectl("exec", "db", "--", "psql", "-d", database, "-Atc", statement).stdout

    until(lambda: sql("CREATE DATABASE shop", "postgres"))
    return sql


def certificate_of(ns, name="shop"):
    port = ns.get(KIND, name)["status"]["httpsNodePort"]
    return ssl.get_server_certificate((ns.cluster.node_ip, port), timeout=10)


def test_a_site_comes_back_in_an_empty_namespace_and_beside_itself(ns, ngi, repository, elsewhere):
    volumes = storage_class(ns.cluster, volumes=2)
    ns.apply(claim("files", storageClassName=volumes))
    on_claim(
        ns,
        "files",
        "echo saved >index.html; mkdir staff; head -c 300000 /dev/urandom >staff/a; chmod 600 staff/a",
    )
    issued = Authority().issue("shop.example")
    ns.apply(secret("tls", issued, type="kubernetes.io/tls"))
    ns.apply(secret("staff", {"auth": f"{USERNAME}:{{PLAIN}}{PASSWORD}"}))
    ns.apply(config_map("conf", {"extra.inc": "add_header X-From saved;"}))
    expose(
        ns,
        content={"persistentVolumeClaim": {"claimName": "files"}},
        tls={"certificates": [{"secretName": "tls"}]},
        routes=[{"path": "/staff", "basicAuth": {"secretName": "staff"}}],
        config={"configMaps": [{"name": "conf"}], "server": "include extra.inc;"},
    )
    serves(ns, "saved")
    private = get(ns, "/staff/a", auth=(USERNAME, PASSWORD)).content
    assert len(private) == 300_000

    def is_as_saved(place, name="shop"):
        serves(place, "saved", name=name)
        assert get(place, name=name).headers["X-From"] == "saved"
        assert get(place, "/staff/a", name).status_code == 401
        assert get(place, "/staff/a", name, auth=(USERNAME, PASSWORD)).content == private
        assert certificate_of(place, name) == issued["tls.crt"]

    ns.apply(backup(repository.spec))
    status = says(ns, BACKUP, "BackedUp")["status"]
    assert status["lastVerifiedTime"] == status["lastSuccessTime"]
    assert [each["id"] for each in status["snapshots"]] == repository.ids()
    (pod,) = ns.list("Pod", f"{LABEL}=shop.backup")
    assert not any("projected" in volume for volume in pod["spec"]["volumes"]), "it has a token"
    assert f"Snapshot {repository.ids()[0]}" in ngi("status", "ngb/shop").stdout

    elsewhere.apply(restore(repository.spec, storageClassName=storage_class(ns.cluster)))
    says(elsewhere, RESTORE, "Restored")
    is_as_saved(elsewhere)
    until(lambda: not elsewhere.list("Job") + elsewhere.list("RoleBinding"))

    on_claim(ns, "files", "echo later >index.html")
    ns.apply(config_map("conf", {"extra.inc": "add_header X-From later;"}))
    ns.delete("Secret", "staff")
    ns.apply(restore(repository.spec))
    message = conditions(says(ns, RESTORE, "NameTaken"))["Stalled"]["message"]
    assert "ConfigMap conf exists and differs" in message and "PersistentVolumeClaim files" in message
    assert "NginxInstaller shop exists, and would use its claims" in message
    assert "Secret tls" not in message and ns.get("Secret", "staff") is None
    ns.apply(secret("staff", {"auth": f"{USERNAME}:{{PLAIN}}{PASSWORD}"}))

    ns.apply(restore(repository.spec, name="copy", site="copy"))
    assert ngi("status", "ngr/copy", "--watch").exit_code == 0
    is_as_saved(ns, "copy")
    until(lambda: (get(ns).text, get(ns).headers["X-From"]) == ("later\n", "later"))

    ns.delete(RESTORE, "copy", "Foreground")
    ns.delete(BACKUP, "shop", "Foreground")
    until(lambda: not ns.get(RESTORE, "copy") and not ns.get(BACKUP, "shop"))
    is_as_saved(ns, "copy")
    assert len(repository.ids()) == 1


def test_postgres_is_dumped_dropped_and_restored(ns, ngi, repository):
    def from_example(name):
        (resource,) = example(f"backup/{name}.yaml")
        resource["spec"]["repository"] = repository.spec
        return resource

    install(ns, content=page("shop"))
    sql = start_postgres(ns)
    sql("CREATE TABLE orders AS SELECT n, md5(n::text) FROM generate_series(1, 5000) n")
    orders = sql("SELECT * FROM orders")
    ns.apply(from_example("backup"))
    done = ngi("backup", "shop")
    assert (done.exit_code, "Saved and verified snapshot" in done.stdout) == (0, True), done.output

    sql("DROP DATABASE shop", "postgres")
    failed = ngi("backup", "shop")
    assert failed.exit_code == 1 and "does not exist" in failed.stderr
    says(ns, BACKUP, "BackupFailed", "dump db exited with code 1: pg_dump: error")
    assert len(repository.ids()) == 1

    ns.apply(from_example("restore"))
    says(ns, RESTORE, "RestoreFailed", "pg_restore: error")
    sql("CREATE DATABASE shop", "postgres")
    ns.delete("Job", "shop-restore-dump-0")
    restored = says(ns, RESTORE, "Restored")
    assert "dump db was begun 2 times" in conditions(restored)["Degraded"]["message"]
    assert sql("SELECT * FROM orders") == orders


def test_a_release_comes_back_with_its_claim_and_the_password_that_it_made(ns, repository, elsewhere):
    def named(obj, suffix=""):
        return obj | {"metadata": {"name": "{{ .Release.Name }}" + suffix}}

    made_once = """
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-key}
{{- $old := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-key") }}
data: {key: {{ dig "data" "key" (randAlphaNum 20 | b64enc) $old }}}
"""
    labels = {"app": "{{ .Release.Name }}"}
    conf = "pid /tmp/pid; events {} http { access_log off; server { listen 8080; root /www; } }"
    container = charts.RESTRICTED_POD["containers"][0] | {
        "image": SHELL,
        "command": ["sh", "-c", f"echo '{conf}' >/tmp/conf; exec nginx -c /tmp/conf -g 'daemon off;'"],
        "volumeMounts": [
            {"name": name, "mountPath": path}
            for name, path in [("files", "/www/files"), ("key", "/www/key"), ("cache", "/var/cache/nginx")]
        ],
    }
    volumes = [
        {"name": "files", "persistentVolumeClaim": {"claimName": "{{ .Release.Name }}-files"}},
        {"name": "key", "secret": {"secretName": "{{ .Release.Name }}-key"}},
        {"name": "cache", "emptyDir": {}},
    ]
    security = charts.RESTRICTED_POD["securityContext"] | {"runAsUser": 101}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [container], "volumes": volumes, "securityContext": security},
    }
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }
    with charts.repository(ns.cluster.host_ip) as repo:
        helm = repo.add(
            made_once,
            named(deployment),
            named(claim("", storageClassName=storage_class(ns.cluster, volumes=3)), "-files"),
            named(service("", **EXPOSED, selector=labels, ports=[{"name": "http", "port": 8080}])),
        )
        install(ns, helm=helm)
        on_claim(ns, "shop-files", "echo saved >index.html")
        serves(ns, "saved", "/files/")
        key = get(ns, "/key/key").text
        ns.apply(backup(repository.spec))
        says(ns, BACKUP, "BackedUp")
        on_claim(ns, "shop-files", "echo later >index.html")

        places = [(elsewhere, "shop"), (ns, "copy")]
        for place, name in places:
            place.apply(restore(repository.spec, site=name))
        for place, name in places:
            says(place, RESTORE, "Restored")
            serves(place, "saved", "/files/", name)
            assert get(place, "/key/key", name).text == key
    assert get(ns, "/files/").text == "later\n"


def test_runs_take_turns_and_a_killed_one_blocks_none(ns, ngi, repository):
    ns.apply(claim("files", storageClassName=storage_class(ns.cluster)))
    on_claim(ns, "files", "echo saved >index.html; truncate -s 1000G endless")
    install(ns, pod={"volumes": [{"name": "more", "persistentVolumeClaim": {"claimName": "files"}}]})
    ns.apply(backup(repository.spec, schedule="@yearly", keep={"last": 1}))
    says(ns, BACKUP, "Scheduled")
    ns.kubectl("create", "job", "first", "--from=cronjob/shop-backup")
    until(repository.is_locked)
    ns.kubectl("create", "job", "second", "--from=cronjob/shop-backup")

    def pod_of(job):
        return until(lambda: pods(ns, f"job-name={job}"))[0]

    until(lambda: waits_for_its_turn(pod_of("second")))
    on_claim(ns, "files", "rm endless")
    assert "nodeName" not in pod_of("second")["spec"]
    ns.kubectl("exec", pod_of("first")["metadata"]["name"], "--", "killall", "-KILL", "restic", check=False)
    until(lambda: "Failed" in conditions(ns.get("Job", "first")))
    assert "Degraded" not in conditions(says(ns, BACKUP, "BackedUp"))
    assert len(repository.ids()) == 1 and not repository.is_locked()


def test_an_evicted_run_is_repeated_and_an_emptied_claim_prunes_nothing_until_accepted(ns, ngi, repository):
    ns.apply(claim("files", storageClassName=storage_class(ns.cluster)))
    on_claim(ns, "files", "echo saved >index.html; truncate -s 1000G endless")
    install(ns, pod={"volumes": [{"name": "more", "persistentVolumeClaim": {"claimName": "files"}}]})
    ns.apply(backup(repository.spec, keep={"last": 1}, verify=False))
    until(repository.is_locked)
    evict(ns, pods(ns, f"{LABEL}=shop.backup")[0])
    on_claim(ns, "files", "rm endless")
    says(ns, BACKUP, "BackedUp")
    (job,), (full,) = ns.list("Job"), repository.ids()
    assert (job["status"]["failed"], job["status"]["succeeded"]) == (1, 1)

    on_claim(ns, "files", "rm index.html")
    assert f"Claim files has shrunk from 6 to 0 bytes, and snapshot {full}" in ngi("backup", "shop").stderr
    degraded = until(lambda: conditions(ns.get(BACKUP, "shop")).get("Degraded"))
    assert degraded["reason"] == "DataShrunk" and repository.ids()[0] == full

    ns.kubectl("annotate", "ngb/shop", degraded["message"].split()[-1])
    until(lambda: "Degraded" not in conditions(ns.get(BACKUP, "shop")))
    done = ngi("backup", "shop")
    assert (done.exit_code, done.stderr, len(repository.ids())) == (0, "", 1)


def test_failures_are_quoted_without_secrets_and_a_fix_takes_effect(ns, repository):
    install(ns)
    ns.apply(secret("url", {"URL": "postgres://ann:hunter2-secret@db/shop"}))
    leaky = shell_dump(
        "db",
        "echo cannot reach $URL with hunter2-secret >&2; exit 3",
        envFrom=[{"secretRef": {"name": "url"}}],
    )
    ns.apply(backup(repository.spec, dumps=[leaky]))
    says(ns, BACKUP, "BackupFailed", "dump db exited with code 3: cannot reach *** with ***")
    ns.apply(backup(repository.spec, dumps=[shell_dump("db", "true") | {"image": "localhost:1/misspelt:1"}]))
    says(ns, BACKUP, "ImagePullFailed", "misspelt")
    ns.apply(backup(repository.spec, dumps=[shell_dump("db", "true")]))
    assert "lastSuccessTime" not in says(ns, BACKUP, "BackupFailed", "Dump db is empty")["status"]
    ns.apply(backup(repository.spec, dumps=[shell_dump("db", "printf %s '$(HOME) $$'")]))
    says(ns, BACKUP, "BackedUp")
    assert repository.restic("dump", "latest", "/snapshot/dumps/db") == "$(HOME) $$"

    ns.apply(secret("backup-login", repository.login | {"RESTIC_PASSWORD": "another"}))
    ns.apply(restore(repository.spec))
    says(ns, RESTORE, "RestoreFailed", "wrong password")
    ns.apply(secret("backup-login", repository.login))
    assert says(ns, RESTORE, "Restored")["status"]["notes"] == ["Dump db was not asked for"]
    told = (
        json.dumps([ns.list("Event"), ns.list(BACKUP)[0]["status"], ns.list(RESTORE)])
        + ns.cluster.operator_log()
    )
    assert "hunter2" not in told and repository.login["AWS_SECRET_ACCESS_KEY"] not in told


def test_a_snapshot_that_is_too_large_and_the_operators_namespace_are_refused(ns, repository, tmp_path):
    (tmp_path / "snapshot/site").mkdir(parents=True)
    (tmp_path / "snapshot/site/index.json").write_bytes(bytes(17 * 2**20))
    repository.restic("init")
    repository.restic("backup", "snapshot", "--tag", "complete", cwd=tmp_path)
    ns.apply(restore(repository.spec))
    says(ns, RESTORE, "InvalidSnapshot", "over 16 MiB")

    home = ns.within("nginx-installer")
    home.apply(restore(repository.spec, name=ns.name))
    says(home, RESTORE, "Forbidden", "the operator's namespace", name=ns.name)
    home.delete(RESTORE, ns.name)


@pytest.mark.exclusive
def test_schedules_need_no_operator_and_a_killed_restore_resumes(ns, repository, elsewhere):
    operator = ns.cluster.api.within("nginx-installer")
    ns.apply(config_map("pages", {"index.html": "before"}))
    expose(ns, content={"configMap": {"name": "pages"}})
    ns.apply(
        backup(repository.spec, schedule="* * * * *", suspend=True, dumps=[shell_dump("db", "echo rows")])
    )
    says(ns, BACKUP, "Suspended")
    operator.patch("Deployment", "nginx-installer", {"spec": {"replicas": 0}})
    try:
        until(lambda: not ns.cluster.operator_pods())
        ns.apply(config_map("pages", {"index.html": "while it was down"}))
        ns.patch("CronJob", "shop-backup", {"spec": {"suspend": False}})
        until(lambda: "lastSuccessfulTime" in ns.get("CronJob", "shop-backup").get("status", {}))
    finally:
        operator.patch("Deployment", "nginx-installer", {"spec": {"replicas": 1}})
    says(ns, BACKUP, "BackedUp")

    held = shell_dump("db", "trap 'exit 143' TERM; grep rows; until [ -e /tmp/go ]; do sleep 0.1; done")
    elsewhere.apply(restore(repository.spec, dumps=[held]))

    def dump_loader():
        running = [
            pod
            for pod in pods(elsewhere, "job-name=shop-restore-dump-0")
            if pod["status"]["phase"] == "Running"
        ]
        return running and running[0]["metadata"]["name"]

    first = until(dump_loader)
    ns.cluster.restart_operator()
    assert dump_loader() == first and "Degraded" not in conditions(elsewhere.get(RESTORE, "shop"))
    elsewhere.delete("Pod", first)
    second = until(lambda: dump_loader() != first and dump_loader())
    assert elsewhere.get(KIND, "shop") is None
    elsewhere.kubectl("exec", second, "--", "touch", "/tmp/go", check=False)
    assert "begun 2 times" in conditions(says(elsewhere, RESTORE, "Restored"))["Degraded"]["message"]
    serves(elsewhere, "while it was down")
