"""Which proxy leads to a server, by Go's rules, so that we go the way that kubectl and Helm go.

docs/install.md promises that `NO_PROXY` works as in Go. urllib and aiohttp know no networks there, which is
how a cluster's Services are named. requests knows only those of IPv4.
"""

import ipaddress
import os
import re
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_AND_PORT = re.compile(r"(?:\[(?P<bracketed>.+)\]|(?P<plain>[^:]+)):(?P<port>\d*)")


def proxy_for(server: str) -> str | None:
    """The proxy that the environment names for this URL, if any."""
    url = urlsplit(server)
    if url.scheme not in _DEFAULT_PORTS or not (proxy := _variable(f"{url.scheme}_proxy")):
        return None
    host, port = url.hostname or "", url.port or _DEFAULT_PORTS[url.scheme]
    exceptions = (entry.strip() for entry in _variable("no_proxy").lower().split(","))
    if _is_loopback(host) or any(_covers(entry, host, port) for entry in exceptions if entry):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _variable(name: str) -> str:
    # urllib prefers the lower-case name, and Go the upper-case one.
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY stands for this server. A name is never resolved."""
    if entry == "*":
        return True
    address = _address(host)
    if "/" in entry:
        try:
            return address is not None and address in ipaddress.ip_network(entry, strict=False)
        except ValueError:
            # Other programs read the variable too, and may have a use for what Go skips.
            return False
    if parts := _HOST_AND_PORT.fullmatch(entry):
        if parts["port"] not in ("", str(port)):
            return False
        entry = parts["bracketed"] or parts["plain"]
    if address:
        return address == _address(entry)
    if entry.startswith((".", "*.")):
        return host.endswith(entry.removeprefix("*"))
    return host == entry or host.endswith(f".{entry}")
