"""A pod's git containers, run from a folder with the programs of the git image."""

import os
import re
import signal
import subprocess

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.spec.site import parse
from tests.harness import tools
from tests.harness.shell import run

POD_PATHS = rb"(?<![\w.])/(?:config|content|tmp|login|var/cache)\b"
# The follower sleeps until the test wakes it.
SLEEP = '#!/bin/sh\necho sleeping; read -r _ <"$ALARM"\n'


class GitPod:
    def __init__(self, root, git, login=None, commit="", **spec):
        self.root, self._process = root, None
        spec["content"] = {**spec.get("content", {}), "git": git}
        site = parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": spec})
        revision = render.revision(site, Inputs({}, commit=commit))
        mounted = revision.in_place_files.scripts if revision.in_place else revision.config
        files = {f"config/{name}": self._moved(data) for name, data in mounted.items()}
        files |= {f"login/{name}": text.encode() for name, text in (login or {}).items()}
        for name in ("bin", "config", "content", "tmp", "login"):
            (root / name).mkdir(parents=True)
        for name, data in files.items():
            (root / name).write_bytes(data)
        (root / "bin/sleep").write_text(SLEEP)
        (root / "bin/sleep").chmod(0o755)
        for name in ("git-lfs", "ssh"):
            (root / "bin" / name).symlink_to(tools.git_image_root() / "usr/bin" / name)
        os.mkfifo(root / "alarm")
        self._containers = {each["name"]: each for each in revision.template["spec"]["initContainers"]}

    def _moved(self, data):
        return re.sub(POD_PATHS, lambda found: bytes(self.root) + found[0], data)

    def _start(self, name, start, **options):
        container = self._containers[name]
        env = {each["name"]: each.get("value", "").replace("$$", "$") for each in container["env"]}
        env |= {"PATH": f"{self.root}/bin:{os.environ['PATH']}", "ALARM": f"{self.root}/alarm"}
        command = [self._moved(word.encode()).decode() for word in container["command"]]
        return start(command, env=env | {"GIT_CONFIG_NOSYSTEM": "1"}, cwd=self.root, **options)

    def _clone(self):
        return self._start("git-clone", lambda command, **options: run(*command, **options), check=False)

    def clone(self):
        """Returns the files."""
        done = self._clone()
        assert done.returncode == 0, done.stderr
        return self.files

    def refusal(self):
        done = self._clone()
        assert done.returncode != 0 and not (self.root / "content/html").exists()
        return done.stderr

    def __enter__(self):
        self.clone()
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._process = self._start("git-follow", subprocess.Popen, start_new_session=True, **output)
        self._until_it_sleeps()
        return self

    def __exit__(self, *_):
        with self._process:
            os.killpg(self._process.pid, signal.SIGKILL)

    def follow(self):
        """Lets one interval pass, and returns what the follower logs."""
        (self.root / "alarm").write_text("\n")
        return self._until_it_sleeps()

    def _until_it_sleeps(self):
        log = ""
        while (line := self._process.stdout.readline()) != "sleeping\n":
            assert line, log
            log += line
        return log

    @property
    def files(self):
        folder = (self.root / "content/html").resolve()
        found = (file for file in folder.rglob("*") if file.is_file())
        return {str(file.relative_to(folder)): file.read_bytes().decode("latin-1") for file in found}
