"""A site's pod without a cluster: its volumes in a folder, and its own start.sh running a real nginx.

Absolute paths in the configuration are moved into that folder, and nginx listens on loopback alone.
"""

import contextlib
import http.client
import itertools
import os
import re
import shutil
import signal
import socket
from datetime import UTC, datetime

from nginx_installer.engines.nginx.places import HEALTH_PORT, REQUESTS, REQUESTS_PORT, WEB_ROOT
from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.credentials import names, updating
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, SERVICE
from nginx_installer.kube.references import data_of
from nginx_installer.spec.site import parse
from tests.harness import tools
from tests.harness.network import free_port
from tests.harness.shell import run, spawn
from tests.harness.wait import until
from tests.kubelet_volumes import files_in

KINDS = {kind.name: kind for kind in (CONFIG_MAP, SECRET, SERVICE)}
POD_PATHS = (
    rb"/etc/nginx|/etc/resolv\.conf|/tmp/nginx-installer|/usr/share/nginx|/var/cache/nginx|/var/log/nginx"
    rb"|/usr/local/(?:openresty/)?nginx|/opt/bitnami"
)
# passwords.py spells the web root like this.
WEB_ROOT_PATTERN = WEB_ROOT.replace("/", "/+").encode()
LAUNCHER = """#!/bin/sh
sed -i -e '/::/d' -e 's/listen \\([0-9][0-9]*[ ;]\\)/listen 127.0.0.1:\\1/' listen-*.conf 2>/dev/null
exec {program} -p {root} -e stderr "$@"
"""


class Refused(Exception):
    """nginx did not accept the configuration."""


def inputs_of(objects, rule_files=None):
    found = {(KINDS[obj["kind"]], obj["metadata"]["name"]): data_of(obj) for obj in objects}
    return Inputs(found, rule_files=rule_files or {})


def busybox_programs(folder):
    program = next(tools.runtime().glob("root/**/bin/busybox"))
    folder.mkdir()
    for name in run(program, "--list").stdout.split():
        (folder / name).symlink_to(program)
    return folder


class Pod:
    def __init__(
        self, root, spec, objects=(), web_root=None, program=None, env=None, rule_files=None, port=None
    ):
        """`web_root` has the files of an image or a claim, and `objects` are what the spec refers to.

        `port` is for a spec whose own text names the site's port.
        """
        self.root, self.port, self.log = root, port or free_port(), root / "log"
        self.counter_log = root / "counter-log"
        self.web_root = self.path(WEB_ROOT)
        self._program, self._env, self._health_port = program or tools.nginx(), env or {}, free_port()
        spec = {**spec, "config": {**spec.get("config", {}), "port": self.port}}
        spec["config"] |= {"httpsPort": free_port()} if "tls" in spec else {}
        self.requests_port = free_port() if "metrics" in spec else 0
        self.https_port = spec["config"].get("httpsPort")
        site = parse({"metadata": {"name": "shop", "namespace": "sites"}, "spec": spec})
        self.spec, self.credentials, self._serials = site.spec, Credentials(), itertools.count()
        self._lay_out_image(web_root or {})
        self.revision = render.revision(site, inputs_of(objects, rule_files))
        self._update_credentials(objects)
        self._mount(self.revision, objects)

    def _update_credentials(self, objects):
        needed = names.in_spec(self.spec)
        update = updating.updated(self.credentials, needed, inputs_of(objects), datetime.now(UTC))
        update.raise_if_lacking(needed)
        self.credentials = update.credentials

    def mount_secrets(self, *objects, only=None):
        """Does what the operator and the kubelet do when these change, for all volumes or `only` one."""
        self._update_credentials(objects)
        self._mount_volumes({"shop.credentials": self.credentials.as_data()}, only)

    def take_secrets(self, *objects):
        """Returns what the running pod reports of them."""
        self.mount_secrets(*objects)
        return until(lambda: self.report(1, str(self.credentials.version)))

    def report(self, part, version):
        file = self._work / "last-report"
        parts = (file.read_text() if file.exists() else "").strip().split("|")
        reported, _, report = parts[part].partition(" ") if len(parts) == 2 else ("", "", "")
        return reported == version and report != "busy" and report.strip()

    @property
    def _scripts(self):
        return self.path("/etc/nginx/installer")

    @property
    def _work(self):
        return self.path("/etc/nginx-installer/work")

    def path(self, in_the_pod):
        return self.root / in_the_pod.lstrip("/")

    def _write(self, path, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)

    def _lay_out_image(self, files):
        for folder in (
            "/etc/nginx",
            "/var/log/nginx",
            "/var/cache/nginx",
            "/var/cache/nginx-installer",
            REQUESTS,
            WEB_ROOT,
        ):
            self.path(folder).mkdir(parents=True)
        for name in ("mime.types", "fastcgi_params"):
            shutil.copy(self._program.parents[1] / "etc/nginx" / name, self.path("/etc/nginx"))
        self._write(self.path("/etc/resolv.conf"), "nameserver 127.0.0.1\nsearch svc.cluster.example\n")
        self._write(self.path("/bin/nginx"), LAUNCHER.format(root=self.root, program=self._program))
        self.path("/bin/nginx").chmod(0o755)
        for name, data in files.items():
            self._write(self.web_root / name, data)
            # As in a reproducible image.
            os.utime(self.web_root / name, (1, 1))

    def _mount(self, revision, objects):
        stored = {
            **{obj["metadata"]["name"]: data_of(obj) for obj in objects if obj["kind"] == "Secret"},
            "<config>": {key: self._moved(data) for key, data in revision.config_for_pods().items()},
            "<content>": revision.content,
            "shop.credentials": self.credentials.as_data(),
        }
        self._work.mkdir(parents=True)
        self._mount_volumes(stored)

    def _mount_volumes(self, stored, only=None):
        """Mounts, or refreshes, the volumes of those objects that `stored` has the data of."""
        pod = self.revision.template["spec"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        for mount in (each for each in pod["containers"][0]["volumeMounts"] if only in (None, each["name"])):
            files, target = files_in(volumes[mount["name"]], stored), self.path(mount["mountPath"])
            if files is not None and "subPath" in mount:
                self._write(target, files[mount["subPath"]])
            elif files is not None:
                self._project(files, target)

    def _project(self, files, target):
        """As the kubelet does."""
        folder = f"..2030_01_01{next(self._serials) if (target / '..data').exists() else ''}"
        (target / folder).mkdir(parents=True)
        for path, data in files.items():
            self._write(target / folder / path, data)
        (target / "..next").symlink_to(folder)
        (target / "..next").replace(target / "..data")
        for name in {path.partition("/")[0] for path in files}:
            if not (target / name).is_symlink():
                (target / name).symlink_to(f"..data/{name}")

    def _moved(self, data):
        root = bytes(self.root)
        data = re.sub(POD_PATHS, lambda found: root + found[0], data)
        data = data.replace(WEB_ROOT_PATTERN, root + WEB_ROOT_PATTERN).replace(
            b"@PORT@", b"127.0.0.1:%d" % self.port
        )
        # As root, nginx would run its workers as nobody, who can't enter the test's folder.
        if os.getuid() == 0:
            data = re.sub(rb"(?m)^user [^;]+;", b"", data).replace(b"daemon off;", b"daemon off; user root;")
        data = data.replace(b"requests_port=%d" % REQUESTS_PORT, b"requests_port=%d" % self.requests_port)
        return data.replace(b"health_port=%d" % HEALTH_PORT, b"health_port=%d" % self._health_port)

    @contextlib.contextmanager
    def running(self, before=""):
        """`before` is shell that runs ahead of start.sh, in the same process."""
        env = {"PATH": f"{self.path('/bin')}:{os.environ['PATH']}", "NGINX_CPU_LIMIT": "1", **self._env}
        script = f"{before}\nexec sh {self.path('/etc/nginx/installer/start.sh')}"
        process = spawn(self.log, "sh", "-c", script, env=env, start_new_session=True)

        def listens():
            if process.poll() is not None:
                raise Refused(self.log.read_text())
            # nginx opens its ports one by one, and writes this file after the last.
            pid_file = self.path("/tmp/nginx-installer/nginx.pid")
            if self.https_port and not (pid_file.exists() and pid_file.stat().st_size):
                return False
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        try:
            until(listens)
            yield self
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @contextlib.contextmanager
    def counting(self):
        """Runs the container that counts requests. Its log is `counter_log`."""
        script = self._scripts / "count-requests.sh"
        process = spawn(
            self.counter_log, "sh", script, env={**os.environ, **self._env}, start_new_session=True
        )
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=20))

    def get(self, target, method="GET", **headers):
        """Sends the target exactly as given. In a header's name, `_` stands for `-`."""
        with self.connect() as connection:
            connection.request(method, target, headers={k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            response.body = response.read()
        response.text = response.body.decode(errors="replace")
        return response

    def statuses(self, targets, **headers):
        return {target: self.get(target, **headers).status for target in targets}


class TrustingPod(Pod):
    """Makes `bundle` the only CA bundle that the pod's image may have."""

    def _moved(self, data):
        for usual in (b"/etc/ssl/certs/ca-certificates.crt", b"/etc/pki/tls/certs/ca-bundle.crt"):
            data = data.replace(usual, b"")
        return super()._moved(data).replace(b"/etc/ssl/cert.pem", bytes(self.root / "bundle"))
