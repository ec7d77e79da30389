"""Takes a repository's address apart, and holds it to the allowed hosts.

Connections are made from the parts and never from the text, so the host that was checked is the host that is
asked. What git, curl and ssh might read in different ways is refused.
"""

import ipaddress
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from nginx_installer.clients.git.failures import URL
from nginx_installer.spec.causes import NotReady, Reason

_DEFAULT_PORTS = {"http": 80, "https": 443, "git": 9418, "ssh": 22}
_HOST = r"(?P<host>(?:\w[-\w]{0,62}\.){0,20}\w[-\w]{0,62}\.?|\[[0-9A-Fa-f:.]+\])"
_SERVER = rf"{_HOST}(?::(?P<port>\d{{1,5}}))?"
_FORMS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?P<scheme>https?)://{_SERVER}(?P<path>(?:/[^?#\\]*)?)",
        rf"(?P<scheme>git)://{_SERVER}(?P<path>/.+)",
        rf"(?P<scheme>ssh)://(?:(?P<user>\w(?:[-\w.+@]|%40)*)@)?{_SERVER}(?P<path>/.+)",
        rf"(?P<user>\w[-\w.]*)@{_HOST}:(?!//)(?P<path>.+)",
    )
]


class Address(NamedTuple):
    scheme: str
    user: str
    host: str  # in lower case, and without brackets
    port: int
    path: str  # as the server is to get it

    @property
    def server(self) -> str:
        """The host, with the port unless that is the usual one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


def parse(url: str) -> Address:
    """Raises ValueError unless the address can be read in only one way."""
    found = next(filter(None, (form.fullmatch(url) for form in _FORMS)), None)
    if not found or not re.fullmatch(r"[!-~]+", url):
        raise ValueError("not an address")
    parts = found.groupdict("")
    scheme, path = parts.get("scheme", "ssh"), parts["path"]
    if scheme in ("git", "ssh"):
        path = unquote(path, errors="strict") if "scheme" in parts else path
        path = path[1:] if path.startswith("/~") else path
        # The server would take the first for an option, and git takes the second for the start of the host.
        if path.startswith("-") or "@[" in path or not path.isprintable():
            raise ValueError("not a path")
    host, port = _host_and_port(found)
    return Address(scheme, unquote(parts.get("user", "")), host, port or _DEFAULT_PORTS[scheme], path)


def parse_allowed(entry: str) -> tuple[str, int | None]:
    """Reads HOST or HOST:PORT, or raises ValueError."""
    if not (found := re.fullmatch(_SERVER, entry, re.ASCII)):
        raise ValueError("not a host")
    return _host_and_port(found)


def check_allowed(address: Address, allowed: Sequence[str]) -> None:
    """An empty list allows any host. Names are compared, and not what they resolve to."""
    if allowed and {(address.host, None), (address.host, address.port)}.isdisjoint(
        map(parse_allowed, allowed)
    ):
        raise NotReady(
            Reason.SOURCE_NOT_ALLOWED,
            f"{URL} leads to {address.server}, which an admin would have to add to --allowed-git-host "
            f"(it has: {', '.join(allowed)})",
        )


def _host_and_port(found: re.Match[str]) -> tuple[str, int | None]:
    host, port = found["host"].lower(), found.groupdict().get("port")
    if port and not 0 < int(port) < 2**16:
        raise ValueError("not a port")
    if host.startswith("["):
        host = str(ipaddress.IPv6Address(host[1:-1]))
    return host, int(port) if port else None
