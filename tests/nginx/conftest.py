"""Tests of the configuration against a real nginx, with no cluster."""

import contextlib
import itertools
import socket

import pytest

from tests.nginx import visits
from tests.nginx.auth_service import auth_service
from tests.nginx.backend import Backend
from tests.nginx.pod import Pod
from tests.servers import PASSWORD, USERNAME, http_server
from tests.sites import secret

STAFF = secret("staff", {"auth": f"{USERNAME}:{{PLAIN}}{PASSWORD}\n"})


@pytest.fixture
def start(tmp_path):
    """Starts a site's pod, which runs until the test ends. The Secret `staff` is always there."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start_pod(objects=(), web_root=None, program=None, env=None, rule_files=None, **spec):
            pod = Pod(
                tmp_path / str(next(numbers)), spec, [STAFF, *objects], web_root, program, env, rule_files
            )
            return stack.enter_context(pod.running())

        yield start_pod


@pytest.fixture(params=visits.SETTINGS)
def serve(start, request):
    """As `start`, once for each setting."""
    return visits.starter(start, request.param)


@pytest.fixture
def down():
    """A proxy whose backend is down."""
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield {"proxy": {"url": f"http://127.0.0.1:{taken.getsockname()[1]}"}}


@pytest.fixture
def backend():
    with http_server("127.0.0.1", Backend) as server:
        yield server


@pytest.fixture
def auth():
    with auth_service() as server:
        yield server
