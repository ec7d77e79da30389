"""The operator as a local process, with the rights of its shipped ServiceAccount."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import requests

from nginx_installer.waits import Waits

from . import OPERATOR, ROOT
from .forked_operator import ForkedOperator
from .namespace import Namespace
from .network import free_port
from .shell import spawn, tail
from .wait import until

# Who it is in the audit log.
USER = f"system:serviceaccount:{OPERATOR}:{OPERATOR}"
COMMAND = (sys.executable, "-m", "nginx_installer", "run")


class OperatorProcess:
    """It watches one namespace, so that tests can run side by side."""

    user = USER

    def __init__(self, ns: Namespace, log: Path) -> None:
        self.ns = ns
        self.url = ""
        self.process: subprocess.Popen[bytes] | ForkedOperator | None = None
        self._log = log
        log.touch()

    @property
    def pid(self) -> int:
        assert self.process, "the operator has not been started"
        return self.process.pid

    def start(
        self,
        *extra_args: str,
        env: Mapping[str, str] | None = None,
        command: Sequence[str | Path] = COMMAND,
        cwd: Path = ROOT,
        wait: bool = True,
        forked: bool = False,
        waits: Waits | None = None,
    ) -> None:
        """Start it and, unless told not to wait, return when it is ready.

        With `forked` it starts sooner, and `command` can't be changed. All forks share their imports
        and their hash seed, so don't fork a restart, or to test how the operator starts.
        Only a fork takes `waits`.
        """
        assert not self.process or self.process.poll() is not None, "the operator is already running"
        settings = {
            **self.ns.cluster.env(),
            "KUBECONFIG": str(self.ns.cluster.kubeconfig_for(OPERATOR, OPERATOR)),
            "NGINX_INSTALLER_NAMESPACE": self.ns.name,
            "NGINX_INSTALLER_LISTEN": f"127.0.0.1:{free_port()}",
            "PYTHONUNBUFFERED": "1",
            **(env or {}),
        }
        settings = {name: value for name, value in settings.items() if value}
        self.url = f"http://{settings['NGINX_INSTALLER_LISTEN']}"
        if forked:
            assert command == COMMAND, "only our own command can be forked"
            self.process = ForkedOperator(self._log, extra_args, settings, cwd, waits)
        else:
            assert waits is None, "only a fork can be given other waits"
            self.process = spawn(self._log, *command, *extra_args, env=settings, cwd=cwd)
        if wait:
            until(self._is_ready)

    def stop(self) -> int | None:
        """Send SIGTERM and return the exit code."""
        if self.process is None:
            return None
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self) -> str:
        """Its output, over all starts."""
        return self._log.read_text(errors="replace")

    def metrics(self) -> str:
        return requests.get(f"{self.url}/metrics", timeout=10).text

    def _is_ready(self) -> bool:
        if self.process and self.process.poll() is not None:
            raise RuntimeError(f"the operator exited with {self.process.poll()}:\n{tail(self.log())}")
        with requests.Session() as session:
            session.trust_env = False
            try:
                return session.get(f"{self.url}/readyz", timeout=5).status_code == 200
            except requests.RequestException:
                return False
