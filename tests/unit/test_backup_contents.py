"""What goes into a snapshot, and what a restore makes of one."""

import io
import json
import tarfile

import msgspec
import pytest
import yaml

from nginx_installer.bundled import CRD, CRDS
from nginx_installer.engines import mentions
from nginx_installer.engines.backup import rebuilding, saving, snapshot
from nginx_installer.engines.backup.contents import Source
from nginx_installer.engines.backup.pods import Owner
from nginx_installer.kube.references import data_of
from nginx_installer.spec.backups import BackupSpec, RestoreSpec, parse_spec
from nginx_installer.spec.causes import NotReady
from tests.backups import backup, claim, restore
from tests.commands import cli
from tests.harness import ROOT
from tests.sites import config_map, example, secret, site

ON_A_CLAIM = {"content": {"persistentVolumeClaim": {"claimName": "files"}}}


def workload(kind="Deployment", volumes=(), pod=None, **spec):
    template = {"spec": {"containers": [{"name": "main"}], "volumes": list(volumes), **(pod or {})}}
    spec = {"selector": {"matchLabels": {"app": "shop"}}, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "shop"}, "spec": spec}


def with_claim(name="files", **spec):
    return workload(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": name}}], **spec)


def contents(resource, children=(), live=()):
    source = Source(resource, children)
    found = {(obj["kind"], obj["metadata"]["name"]): obj for obj in live}
    return source.contents({(kind, name): found.get((kind.name, name)) for kind, name in source.wanted()})


def backup_pod(saved, owner=None, **spec):
    owner = owner or Owner("NginxBackup", "home", "shop", "uid")
    cron_job = saving.children(owner, parse_spec(backup(**spec), BackupSpec), saved).cron_job
    return cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]


def packed(files, links=()):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        for name in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, "/var/run/secrets/token"
            tar.addfile(member)
    return archive.getvalue()


def files_of(resource, children=(), live=()):
    """As backup.sh gathers them."""
    saved = contents(resource, children, live)
    listing = {"format": 1, "objects": msgspec.to_builtins(list(saved.entries)), "dumps": ["db"]}
    files = {"id": b"0123abcd", "index.json": listing, "resource.json": saved.resource}
    for obj in live:
        files |= {
            f"{obj['kind']}/{obj['metadata']['name']}/{key}": data for key, data in data_of(obj).items()
        }
    return files


def rebuilt(files, original_exists=True, **spec):
    owner, wish = Owner("NginxRestore", "new", "r", "uid"), parse_spec(restore(**spec), RestoreSpec)
    return rebuilding.rebuild(owner, wish, snapshot.read(packed(files)), original_exists)


def names(objects):
    return sorted(f"{obj['kind']} {obj['metadata']['name']}" for obj in objects)


def test_every_field_of_the_crd_that_names_a_secret_or_a_claim_is_followed():
    def paths(schema, prefix=""):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            yield prefix + name
            yield from paths(field, f"{prefix}{name}.")

    top = yaml.safe_load(CRD.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    endings = ("secretName", "SecretName", "claimName", "configMap.name", "configMaps.name", "Secrets.name")
    naming = {path for path in paths(top["properties"]["spec"]) if path.endswith(endings)}
    assert len(naming) > 10 and naming <= mentions.IN_A_SITE.keys()


def test_both_crds_spell_their_shared_fields_alike():
    def shared(kind):
        top = yaml.safe_load(CRDS[kind].read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        fields = top["properties"]["spec"]["properties"]
        return [fields["repository"], fields["image"], fields["pod"], fields["dumps"]["items"]]

    assert shared("NginxBackup") == shared("NginxRestore")


def test_only_what_is_needed_fails_a_run_by_its_absence():
    pod = {
        "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "needed", "key": "a"}}}],
        "sidecars": [{"name": "s", "envFrom": [{"configMapRef": {"name": "spare", "optional": True}}]}],
        "volumes": [{"name": "v", "projected": {"sources": [{"secret": {"name": "token"}}]}}],
    }
    resource = site(
        pod=pod, content={"files": {"secretName": "text"}}, ingress={"tls": [{"secretName": "later"}]}
    )
    token = secret("token", {"token": "x"}, type="kubernetes.io/service-account-token")
    assert [(each.name, each.may_be_empty) for each in contents(resource, live=[token]).entries] == [
        ("needed", False)
    ]


def test_a_run_goes_to_the_node_that_has_a_read_write_once_claim():
    pod = {"securityContext": {"runAsUser": 7, "fsGroup": 8}, "tolerations": [{"key": "web"}]}
    beside = backup_pod(contents(site(**ON_A_CLAIM), [with_claim(pod=pod)], [claim("files")]))
    (term,) = beside["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    assert term == {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"app": "shop"}},
    }
    assert beside["tolerations"] == [{"key": "web"}]
    assert beside["securityContext"].items() >= {"runAsUser": 7, "supplementalGroups": [8]}.items()
    assert "fsGroup" not in beside["securityContext"]

    for holder, volume in [
        (with_claim(replicas=0), claim("files")),
        (with_claim(), claim("files", accessModes=["ReadWriteMany"])),
    ]:
        assert "affinity" not in backup_pod(contents(site(**ON_A_CLAIM), [holder], [volume]))
    with pytest.raises(NotReady, match="PersistentVolumeClaim files is ReadWriteOncePod"):
        contents(site(**ON_A_CLAIM), live=[claim("files", accessModes=["ReadWriteOncePod"])])


def test_each_pod_setting_reaches_the_pod():
    settings = {
        "serviceAccountName": "saver",
        "nodeSelector": {"disk": "large"},
        "tolerations": [{"key": "batch"}],
        "securityContext": {"runAsUser": 9},
        "resources": {"limits": {"memory": "1Gi"}},
    }
    dump = {"name": "db", "image": "db:1", "command": ["dump"], "env": [{"name": "A", "value": "b"}]}
    pod = backup_pod(contents(site()), pod=settings, dumps=[dump], image="mirror/restic:1")
    assert all(
        pod[field] == settings[field] for field in ("serviceAccountName", "nodeSelector", "tolerations")
    )
    assert pod["securityContext"]["runAsUser"] == 9 and "automountServiceAccountToken" not in pod
    (dumper,), (restic,) = pod["initContainers"], pod["containers"]
    assert dumper["resources"] == restic["resources"] == settings["resources"]
    assert (restic["image"], dumper["env"]) == ("mirror/restic:1", dump["env"])
    assert [mount["name"] for mount in dumper["volumeMounts"]] == ["dumps"]

    on_openshift = Owner("NginxBackup", "home", "shop", "uid", user_ids_assigned=True)
    assert "runAsUser" not in backup_pod(contents(site()), on_openshift)["securityContext"]


def test_objects_come_back_as_they_were_without_their_ties_to_the_old_cluster():
    pages = config_map("pages", {"index.html": "ü"}) | {
        "binaryData": {"a.png": "/w==", "b.txt": "YQ=="},
        "immutable": True,
    }
    pages["metadata"] |= {
        "labels": {"team": "web"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
        "ownerReferences": [{"uid": "gone"}],
    }
    volume = claim("files", storageClassName="fast", volumeName="pv-1")
    spec = {"content": {"configMap": {"name": "pages"}}, "pod": with_claim()["spec"]["template"]["spec"]}
    result = rebuilt(files_of(site(**spec, suspend=True, rollout={"pin": "0" * 10}), live=[pages, volume]))
    assert result.site["spec"] == spec | {"rollout": {}}
    assert result.notes[:2] == ["Left out spec.suspend", "Left out spec.rollout.pin"]
    new_pages, new_volume = result.objects
    marks = {"labels": {"team": "web"}, "annotations": {rebuilding.RESTORED_BY: "uid"}}
    assert new_pages == pages | {"metadata": {"name": "pages", "namespace": "new", **marks}}
    assert new_volume["spec"] == claim("files", storageClassName="fast")["spec"]


def test_a_copy_shares_nothing_with_the_original_and_takes_none_of_its_visitors():
    spec = {
        **ON_A_CLAIM,
        "hosts": [{"names": ["a.test"], "routes": [{"path": "/", "basicAuth": {"secretName": "files"}}]}],
        "service": {"type": "NodePort", "nodePort": 30080},
        "ingress": {"hosts": ["shop.test"]},
    }
    files = files_of(site(**spec), live=[claim("files"), secret("files", {"auth": "a:b"})])
    copy = rebuilt(files, site="copy")
    assert names(copy.objects) == ["PersistentVolumeClaim copy-files", "Secret copy-files"]
    assert {each.name for each in mentions.in_site(copy.site["spec"])} == {"copy-files"}
    assert copy.site["spec"]["service"] == {"type": "NodePort"} and "ingress" not in copy.site["spec"]
    assert "ingress" in rebuilt(files, original_exists=False, site="copy").site["spec"]


def test_a_release_has_its_own_claims_and_secrets_and_those_that_its_pods_use():
    templates = [{"metadata": {"name": "shop"}}]
    volumes = [
        {"name": "a", "persistentVolumeClaim": {"claimName": "uploads"}},
        {"name": "b", "configMap": {"name": "shop-conf"}},
    ]
    made = [config_map("shop-conf", {"a": "b"}), secret("shop-key", {"a": "b"})]
    manifest = [workload("StatefulSet", volumes, replicas=2, volumeClaimTemplates=templates), *made]
    live = [*made, *map(claim, ("uploads", "shop-shop-0", "shop-shop-1"))]
    values = {"persistence": {"existingClaim": "uploads"}, "title": "uploads"}
    copy = rebuilt(files_of(site(helm={"values": values}), manifest, live), site="copy")
    claims = [f"PersistentVolumeClaim {name}" for name in ("copy-uploads", "shop-copy-0", "shop-copy-1")]
    assert names(copy.objects) == [*claims, "Secret copy-key"] and copy.guessed_secrets == ["copy-key"]
    assert copy.site["spec"]["helm"]["values"] == {
        "persistence": {"existingClaim": "copy-uploads"},
        "title": "uploads",
    }


def test_a_release_is_not_saved_without_its_data():
    resource = site(helm={})
    with pytest.raises(NotReady, match="PersistentVolumeClaim files does not exist"):
        contents(resource, [claim("files")])
    (entry,) = contents(resource, [secret("key", {"a": "b"})]).entries
    assert (entry.name, entry.may_be_empty) == ("key", False)


def test_a_snapshot_chooses_no_kind_namespace_owner_or_volume():
    files = files_of(site(**ON_A_CLAIM), live=[claim("files")])
    metadata = {"name": "shop", "namespace": "kube-system", "ownerReferences": [{}], "finalizers": ["a/b"]}
    metadata["labels"] = {"nginxinstaller.dev/installer": "other"}
    files["resource.json"] |= {"kind": "ClusterRoleBinding", "metadata": metadata}
    files["index.json"]["objects"][0] |= {"volumeName": "someone-elses", "namespace": "kube-system"}
    result = rebuilt(files)
    assert result.site["kind"] == "NginxInstaller" and "someone" not in json.dumps(result.objects)
    for obj in [result.site, *result.objects]:
        assert obj["metadata"].keys() == {"name", "namespace", "labels", "annotations"}
        assert (obj["metadata"]["namespace"], obj["metadata"]["labels"]) == ("new", {})


def listing(**fields):
    return {"index.json": {"format": 1, **fields}}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (listing(format=2, objects="new"), "format 2, which needs a newer operator"),
        (listing(objects=[{"kind": "RoleBinding", "name": "a"}]), "objects[0].kind"),
        (listing(objects=[{"kind": "PersistentVolumeClaim", "name": "../a"}]), "objects[0].name"),
        (listing(objects=[{"kind": "PersistentVolumeClaim", "name": "--help"}]), "objects[0].name"),
        (listing(objects=[{"kind": "Secret", "name": "a"}] * 2), "lists an object twice"),
        (
            listing(
                objects=[{"kind": "Secret", "name": "a", "secretType": "kubernetes.io/service-account-token"}]
            ),
            "an account's token",
        ),
        (listing(user={"id": 0}), "user.id"),
        ({"index.json": b"\xff"}, "malformed index.json"),
        ({"resource.json": b'{"spec":{"a":' + b"[" * 100_000}, "malformed resource.json"),
        ({"resource.json": site(replicas="many")}, "spec.replicas"),
        ({"id": b"--option"}, "without its id"),
    ],
)
def test_a_malformed_snapshot_is_refused(change, words):
    with pytest.raises(NotReady) as refusal:
        rebuilt(files_of(site()) | change)
    assert refusal.value.reason == "InvalidSnapshot" and words in str(refusal.value)


def test_a_link_in_a_snapshot_is_not_followed():
    with pytest.raises(NotReady, match="Secret/a/token', which is not a plain file"):
        snapshot.read(packed(files_of(site()), links=["Secret/a/token"]))


def test_a_dump_that_the_snapshot_lacks():
    with pytest.raises(NotReady, match="has no dump other"):
        rebuilt(files_of(site()), dumps=[{"name": "other", "image": "a", "command": ["a"]}])


def test_a_snapshot_of_the_first_format_still_opens():
    folder = ROOT / "tests/stored/snapshot-1"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    result = rebuilt(files | {"id": b"0123abcd"})
    pages, volume, staff = result.objects
    assert result.site["spec"]["routes"][0]["basicAuth"]["secretName"] == staff["metadata"]["name"]
    assert (pages["data"], data_of(staff)) == ({"index.html": "home\n"}, {"auth": b"ann:{PLAIN}example\n"})
    assert volume["spec"] == claim("files", storageClassName="fast")["spec"]


def test_render_shows_both_kinds_and_names_a_mistake():
    given = [site(), *example("backup/backup.yaml"), *example("backup/restore.yaml")]
    shown = {
        f"{obj['kind']} {obj['metadata']['name']}": obj
        for obj in yaml.safe_load_all(cli("render", "-", given=given).stdout)
    }
    assert (
        shown["CronJob shop-backup"]["spec"]["schedule"] == "0 3 * * *" and "Job shop-restore-read" in shown
    )
    assert "NginxInstaller shop does not exist. Add it" in cli("render", "-", given=[backup()]).stderr
    assert (
        "spec.keep.yearly: unknown field"
        in cli("render", "-", given=[site(), backup(keep={"yearly": 1})]).stderr
    )
