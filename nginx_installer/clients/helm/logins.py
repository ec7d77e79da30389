"""Turns the Secret of `spec.helm.secretName` into the files that Helm reads."""

import base64
import json
from pathlib import Path
from urllib.parse import urlsplit

from nginx_installer.kube.kinds import SECRET
from nginx_installer.kube.references import Data, Reader
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm

REPOSITORY = "source"
# Docker and Helm keep the hub's login under this key alone.
DOCKER_HUB_LOGIN = "https://index.docker.io/v1/"


async def read(helm: Helm, reader: Reader) -> Data:
    name = helm.secret_name
    secret = await reader(SECRET, name) if name else {}
    if secret is None:
        raise NotReady(Reason.MISSING_REFERENCE, f"spec.helm.secretName: Secret {name} does not exist")
    return secret


def prepare(folder: Path, helm: Helm, secret: Data) -> list[str]:
    """Writes Helm's settings for this source, and returns the flags that `helm pull` needs."""
    host = urlsplit(helm.source).netloc
    username, password = _login(helm, secret, host)
    if helm.secret_name and not password and "ca.crt" not in secret:
        wanted = f"username and password, a .dockerconfigjson with an entry for {host}, or ca.crt"
        raise NotReady(
            Reason.INVALID_REFERENCE, f"spec.helm.secretName: Secret {helm.secret_name} needs {wanted}"
        )
    authority = ""
    if "ca.crt" in secret:
        authority = str(folder / "ca.crt")
        Path(authority).write_bytes(secret["ca.crt"])

    if helm.repository:
        entry = {"name": REPOSITORY, "url": helm.repository, "caFile": authority}
        repositories = [{**entry, "username": username, "password": password}]
        (folder / "repositories.yaml").write_text(json.dumps({"repositories": repositories}))
        return []
    auth = base64.b64encode(f"{username}:{password}".encode()).decode()
    addresses = [host, *([DOCKER_HUB_LOGIN] if _registry(host) == "docker.io" else [])]
    logins = {address: {"auth": auth} for address in addresses if password}
    (folder / "registries.json").write_text(json.dumps({"auths": logins}))
    return [
        *([f"--ca-file={authority}"] if authority else []),
        *(["--plain-http"] if helm.plain_http else []),
    ]


def _login(helm: Helm, secret: Data, host: str) -> tuple[str, str]:
    try:
        if "password" in secret:
            # `echo` and editors end a file with a line break.
            return secret.get("username", b"").decode().strip(), secret["password"].decode().rstrip("\r\n")
        for address, entry in json.loads(secret.get(".dockerconfigjson", b"{}")).get("auths", {}).items():
            if _registry(address) == _registry(host):
                if "password" in entry:
                    return str(entry.get("username", "")), str(entry["password"])
                username, _, password = base64.b64decode(entry["auth"]).decode().partition(":")
                return username, password
    except (ValueError, AttributeError, LookupError, TypeError):
        problem = f"the login in Secret {helm.secret_name} is malformed"
        raise NotReady(Reason.INVALID_REFERENCE, f"spec.helm.secretName: {problem}") from None
    return "", ""


def _registry(address: str) -> str:
    """Docker's files name a registry with or without a scheme, and its own hub in three ways."""
    host = address.rpartition("://")[2].partition("/")[0]
    return "docker.io" if host.endswith(".docker.io") else host
