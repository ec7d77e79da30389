"""A pod with `rollout.inPlace`, which runs its own in-place.sh. The test is its operator and kubelet."""

import shutil

from msgspec.structs import replace

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.in_place import bundle
from nginx_installer.engines.templates.in_place.delivered_files import bundle_of
from nginx_installer.engines.templates.in_place.pod import stable_template_id
from nginx_installer.kube.references import data_of
from nginx_installer.spec.site import parse
from tests.harness.wait import until
from tests.nginx.pod import Pod, inputs_of

_HOME = "/etc/nginx-installer"


class ChangingPod(Pod):
    def __init__(self, root, spec, objects=(), program=None):
        self.version = ""
        super().__init__(root, {**spec, "rollout": {"inPlace": True}}, objects, program=program)

    @property
    def _scripts(self):
        return self.path(f"{_HOME}/scripts")

    @property
    def _work(self):
        return self.path("/etc/nginx/.in-place")

    def _mount(self, revision, objects):
        self._stable = stable_template_id(revision)
        for name, data in revision.in_place_files.scripts.items():
            self._write(self.path(f"{_HOME}/scripts/{name}"), self._moved(data))
        (self._work / "image").mkdir(parents=True)
        shutil.copy(self.path("/etc/nginx/mime.types"), self._work / "image")
        if revision.swaps_content:
            self.web_root.rmdir()
        self._deliver(revision)

    def running(self):
        return super().running(before=f"exec sh {self.path(f'{_HOME}/scripts/in-place.sh')}")

    def change(self, objects=(), **spec):
        """Returns what the pod reports, such as `serving`."""
        spec |= {"config": {**spec.get("config", {}), "port": self.port}, "rollout": {"inPlace": True}}
        self.spec = self._site(spec).spec
        self._update_credentials(objects)
        return self.take(render.revision(self._site(spec), inputs_of(objects)))

    def take(self, revision):
        assert stable_template_id(revision) == self._stable, "only a new pod could take this"
        until(lambda: self.report(0, self.version))
        self._deliver(revision)
        return until(lambda: self.report(0, self.version))

    def _site(self, spec):
        return parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": spec})

    def _deliver(self, revision):
        self.revision = revision
        self._mount_volumes({"shop.credentials": self.credentials.as_data()})
        moved = replace(revision, config={key: self._moved(data) for key, data in revision.config.items()})
        (head,) = bundle_of(moved).secrets(self._site({}), "stable", {}, self.version)
        self.version = bundle.version_of(head)
        self._project(data_of(head), self.path(f"{_HOME}/live"))
