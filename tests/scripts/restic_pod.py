"""Runs the restic container of a backup's or a restore's Job from a folder."""

import base64
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from nginx_installer.engines.backup import pods, restoring, saving
from nginx_installer.engines.backup.contents import Source
from nginx_installer.engines.backup.index import User
from nginx_installer.engines.backup.pods import Owner
from nginx_installer.spec.backups import BackupSpec, RestoreSpec, parse_spec
from tests.backups import backup, claim, restore
from tests.harness import tools
from tests.sites import config_map, site

# Even root can then read only what a file's mode allows.
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
SITE = site(
    content={"persistentVolumeClaim": {"claimName": "files"}}, config={"configMaps": [{"name": "conf"}]}
)
CONF = {"site.conf": "# ü\n", ".hidden": "", "-rf": "dash"}


def fill(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


class ResticPod:
    def __init__(self, parent, template, scripts, login):
        self.root = Path(tempfile.mkdtemp(dir=parent))
        everything = [*template["spec"].get("initContainers", []), *template["spec"]["containers"]]
        container = next(each for each in everything if each["name"] == "restic")
        for path in ["/dev", *(mount["mountPath"] for mount in container["volumeMounts"])]:
            (self.root / path[1:]).mkdir(parents=True)
        fill(self.root / "scripts", scripts["data"])
        fill(self.root / "login", login)
        self.command = container["command"]
        self.env = {each["name"]: each["value"] for each in container["env"]}
        self.env["SECONDS_TO_ANSWER"] = "10"
        self.env["PATH"] = f"{_busybox_links(parent)}:{tools.restic()}"

    def start(self, prefix=(), command=None):
        """The script gets busybox and restic's programs alone, as in the image."""
        settings = [f"{name}={value}" for name, value in self.env.items()]
        words = [*prefix, *WITHOUT_PRIVILEGES, "env", "-i", *settings, *(command or self.command)]
        with (self.root / "stderr").open("w") as errors:
            return subprocess.Popen(
                words, cwd=self.root, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            )

    @property
    def log(self):
        return (self.root / "stderr").read_text()

    def run(self, prefix=()):
        """Returns the exit code and the container's last words."""
        process = self.start(prefix)
        try:
            process.communicate()
        finally:
            # As when a container's first process ends.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        print(self.log)
        verdict = self.root / "dev/termination-log"
        return process.returncode, verdict.read_text() if verdict.exists() else ""

    def succeeds(self):
        code, words = self.run()
        assert code == 0, words
        return words and json.loads(words)

    def fails(self, prefix=()):
        code, words = self.run(prefix)
        assert code == 1, words
        return words

    def hand_over(self):
        return self.start(command=restoring.HAND_OVER).communicate()[0]


def _busybox_links(parent):
    folder = parent / "busybox"
    if not folder.exists():
        folder.mkdir()
        busybox = tools.static_busybox()
        for name in subprocess.check_output([busybox, "--list"], text=True).split():
            (folder / name).symlink_to(busybox)
    return folder


def newest(report):
    return report["snapshots"][0][0]


def backup_pod(
    parent,
    repository,
    uid="one",
    namespace="home",
    login=None,
    outputs=None,
    may_prune=True,
    accepted="",
    **spec,
):
    """`outputs` is what each dump has printed."""
    outputs = outputs or {}
    dumps = [{"name": name, "image": "any", "command": ["true"]} for name in outputs]
    wanted = parse_spec(backup(**{"repository": repository.spec, "dumps": dumps, **spec}), BackupSpec)
    source = Source(SITE | {"metadata": {"name": wanted.site}}, [])
    live = {"conf": config_map("conf", CONF), "files": claim("files")}
    contents = source.contents({key: live[key[1]] for key in source.wanted()})
    children = saving.children(
        Owner("NginxBackup", namespace, "shop", uid), wanted, contents, may_prune, accepted
    )
    template = children.cron_job["spec"]["jobTemplate"]["spec"]["template"]
    pod = ResticPod(parent, template, children.scripts, repository.login | (login or {}))
    fill(pod.root / "plan", {name: base64.b64decode(data) for name, data in children.plan["data"].items()})
    # As the kubelet lays out a ConfigMap.
    volume = pod.root / "mounted/ConfigMap/conf"
    fill(volume / "..data", CONF)
    for name in CONF:
        (volume / name).symlink_to(f"..data/{name}")
    fill(pod.root / "snapshot/dumps", outputs)
    pod.files = pod.root / "snapshot/claims/files"
    fill(pod.files, {"index.html": "home"})
    return pod


def restore_pod(parent, repository, step="read", namespace="new", **spec):
    wanted = parse_spec(restore(repository.spec, **spec), RestoreSpec)
    owner = Owner("NginxRestore", namespace, "shop", "uid")
    if step == "read":
        job = restoring.reader(owner, wanted, wanted.snapshot)
    elif step == "files":
        job = restoring.files(owner, wanted, wanted.snapshot, {"files": "files"}, User())
    else:
        job = restoring.dump_loader(owner, wanted, wanted.snapshot, wanted.dumps[0])
    return ResticPod(parent, job["spec"]["template"], pods.scripts_for(owner, "restore.sh"), repository.login)
