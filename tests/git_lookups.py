"""Runs the operator's lookup of a git ref in this process."""

import asyncio
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from nginx_installer.clients.git import addresses, lookup
from nginx_installer.spec.causes import NotReady
from tests.servers import http_server

HOST = "127.0.0.1"
ADVERTISEMENT = {"Content-Type": "application/x-git-upload-pack-advertisement"}


def commit_of(url, ref="HEAD", login=None, allowed=()):
    data = {key: value.encode() for key, value in (login or {}).items()}
    return asyncio.run(lookup.commit_of(lookup.Question(addresses.parse(url), ref, data), allowed))


def failure_of(*arguments, **options):
    with pytest.raises(NotReady) as raised:
        commit_of(*arguments, **options)
    return f"{raised.value.reason}: {raised.value.message}"


@contextmanager
def answering(answer, tls=None):
    """Yields a server that is no repository. `answer` makes a status, headers and a body from a request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with http_server(HOST, Handler, tls) as server:
        yield server


def redirect_to(url):
    """An `answer` that leads to this repository."""
    return lambda request: (302, {"Location": f"{url}/info/refs?service=git-upload-pack"}, b"")
