"""The container that fetches `content.archive`, run from a folder with the Python of its default image."""

import re

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME
from nginx_installer.kube.kinds import SECRET
from nginx_installer.kube.references import data_of
from nginx_installer.spec.site import parse
from tests.harness import standins
from tests.harness.shell import run
from tests.kubelet_volumes import files_in


class ArchivePod:
    def __init__(self, folder):
        self.folder, self.content = folder, folder / "content"
        self.content.mkdir(parents=True)
        # The scripts' constants that a test can't wait for.
        self.shortened = {"PAUSES_BETWEEN_TRIES": (0.0, 0.0, 0.0)}

    def fetch(self, archive, login=None):
        """Returns the text of each file that would be served, by path."""
        done = self.start(archive, login)
        assert (done.returncode, done.stderr) == (0, "")
        files = (path for path in self.content.rglob("*") if path.is_file())
        return {str(path.relative_to(self.content)): path.read_text() for path in files}

    def refusal(self, archive, login=None):
        """Returns its one line, having seen that nothing is left in the folder or beside it."""
        done = self.start(archive, login)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
        assert list(self.content.iterdir()) == []
        assert {path.name for path in self.folder.iterdir()} == {"config", "content", "login"}
        return done.stderr.strip()

    def start(self, archive, login=None, more_arguments=()):
        spec = {"content": {"archive": archive | ({"secretName": "login"} if login else {})}}
        site = parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": spec})
        secret = {key: text.encode() for key, text in (login or {}).items()}
        inputs = Inputs({(SECRET, "login"): secret})
        revision = render.revision(site, inputs)
        held = {
            each["metadata"]["name"]: data_of(each)
            for each in render.everything(site, inputs)
            if each["kind"] == "Secret"
        }
        self._mount("config", {key: self._hurried(data) for key, data in revision.config.items()})
        self._mount("login", files_in(revision.volume(LOGIN_VOLUME), held) or {})
        container = revision.template["spec"]["initContainers"][0]
        program, *arguments = container["command"]
        return run(
            standins.python_prefix() / "bin" / program,
            *(re.sub("^/", f"{self.folder}/", word) for word in arguments),
            *more_arguments,
            env={each["name"]: each["value"].replace("$$", "$") for each in container["env"]},
            umask=0o077,
            check=False,
        )

    def _mount(self, name, files):
        (self.folder / name).mkdir(exist_ok=True)
        for old in (self.folder / name).iterdir():
            old.unlink()
        for key, data in files.items():
            (self.folder / name / key).write_bytes(data)

    def _hurried(self, script):
        for name, value in self.shortened.items():
            script = re.sub(f"(?m)^{name} = .*".encode(), f"{name} = {value}".encode(), script)
        return script
