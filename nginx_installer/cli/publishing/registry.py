"""Talks to an image registry, with the logins that `docker login` has stored."""

import contextlib
import functools
import json
import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import oras.auth
import oras.container
import oras.provider
import requests

from nginx_installer.cli.common import Mistake, printable
from nginx_installer.cli.publishing.repository import DOCKER_HUB, Repository
from nginx_installer.clients.helm.logins import DOCKER_HUB_LOGIN
from nginx_installer.kube.kinds import Object

_HUB_API = "registry-1.docker.io"
# To connect, and between two packets.
_TIMEOUT_SECONDS = (10, 120)
_TRIES = 3


class _Interrupted(Mistake):
    """A failure that another try may not have."""


class Registry(oras.provider.Registry):  # type: ignore[misc]
    def __init__(self, repository: Repository) -> None:
        super().__init__(insecure=repository.is_plain_http)
        self.repository = repository
        self._api_host = _HUB_API if repository.host == DOCKER_HUB else repository.host
        self._container = oras.container.Container(f"{self._api_host}/{repository.path}")
        self._login: dict[str, str] = {}
        # As Docker does, and unlike requests, it trusts what the machine does.
        self._authorities = ssl.get_default_verify_paths().cafile or True
        self.session.request = functools.partial(
            self.session.request, timeout=_TIMEOUT_SECONDS, verify=self._authorities
        )

    def has_blob(self, descriptor: Object) -> bool:
        return bool(self._with_retries(self.blob_exists, descriptor, self._container))

    def put_blob(self, file: Path, descriptor: Object) -> None:
        self._with_retries(self.put_upload, str(file), self._container, descriptor)

    def manifest(self, digest: str, media_type: str) -> Object | None:
        response = self._with_retries(
            self.do_request, self._url_of(digest), "GET", None, {"Accept": media_type}
        )
        is_wanted = response.ok and response.headers.get("Content-Type") == media_type
        return dict(response.json()) if is_wanted else None

    def put_manifest(self, tag_or_digest: str, data: bytes, media_type: str) -> None:
        self._with_retries(
            self.do_request, self._url_of(tag_or_digest), "PUT", data, {"Content-Type": media_type}
        )

    def do_request(
        self, url: str, method: str = "GET", data: bytes | None = None, headers: dict[str, str] | None = None
    ) -> requests.Response:
        """Replaces the library's, which takes a refused login for a fault and tries for two minutes."""
        try:
            response = self._send(url, method, data, headers or {})
            if response.status_code == 401 and urlsplit(url).netloc == self._api_host:
                self._login = self._answer(response)
                response = self._send(url, method, data, headers or {})
        except requests.exceptions.SSLError as error:
            advice = "If it has no TLS, add --plain-http. For a private CA, set SSL_CERT_FILE."
            raise Mistake(f"{self.repository.host}: {_innermost(error)}. {advice}") from None
        except requests.RequestException as error:
            raise _Interrupted(
                f"The connection to {self.repository.host} failed: {_innermost(error)}"
            ) from None
        self._raise_unless_ok(response, is_a_lookup=method in ("GET", "HEAD"))
        return response

    def _send(self, url: str, method: str, data: bytes | None, headers: dict[str, str]) -> requests.Response:
        # An upload may be sent on to another host, which must not get the login.
        login = self._login if urlsplit(url).netloc == self._api_host else {}
        response: requests.Response = self.session.request(method, url, data=data, headers=headers | login)
        return response

    def _answer(self, challenge: requests.Response) -> dict[str, str]:
        """Returns the header that a 401 asks for, if it can be had."""
        is_basic = challenge.headers.get("WWW-Authenticate", "").lower().startswith("basic")
        kind, is_plain = "basic" if is_basic else "token", self.repository.is_plain_http
        backend = oras.auth.get_auth_backend(kind, self.session, is_plain, self._authorities)
        # The library's own way to load this ignores DOCKER_CONFIG, and Docker Hub's key.
        backend._auth_config = _docker_config()
        host = self.repository.host
        has_login = any(
            map(backend._load_auth, [DOCKER_HUB_LOGIN] if host == DOCKER_HUB else [host, f"https://{host}"])
        )
        return dict(backend.authenticate_request(challenge, {})[0]) if has_login or not is_basic else {}

    def _raise_unless_ok(self, response: requests.Response, is_a_lookup: bool) -> None:
        host, code = self.repository.host, response.status_code
        if response.ok or (is_a_lookup and code == 404):
            return
        if code in (401, 403):
            advice = f"Run `docker login {host}`, with an account that may push to {self.repository}."
            raise Mistake(f"{host} has refused the login ({code}). {advice}")
        words = f"{host} answered {code}: {printable(response.text[:300]) or response.reason}"
        raise _Interrupted(words) if code >= 500 or code == 429 else Mistake(words)

    def _with_retries(self, step: Callable[..., Any], *arguments: object) -> Any:
        for _ in range(_TRIES - 1):
            with contextlib.suppress(_Interrupted):
                return step(*arguments)
        return step(*arguments)

    def _url_of(self, tag_or_digest: str) -> str:
        return f"{self.prefix}://{self._container.manifest_url(tag_or_digest)}"


def _docker_config() -> Object:
    file = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except ValueError as error:
        raise Mistake(f"{file} is not JSON: {error}") from None


def _innermost(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error)
