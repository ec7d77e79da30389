"""Lists refs over SSH. Only a lookup that needs this imports it, since asyncssh is large."""

import asyncio
import contextlib
import functools
import logging
import os
from collections.abc import Sequence
from typing import Any

import asyncssh

from nginx_installer.clients.git import failures, protocol
from nginx_installer.clients.git.addresses import Address
from nginx_installer.clients.git.failures import LOGIN, URL, unavailable
from nginx_installer.kube.references import Data

# asyncssh logs each connection, and what the server says.
logging.getLogger("asyncssh").setLevel(logging.CRITICAL)
# It insists on a name and a home for the local user, and a pod's user id may have neither.
os.environ.setdefault("HOME", "/")
os.environ.setdefault("LOGNAME", "nginx-installer")

# They bound the work of reading them. An RSA key of 8,192 bits fits.
_MAX_BYTES = {"ssh-privatekey": 8 * 2**10, "known_hosts": 256 * 2**10}
# Left to itself, asyncssh uses ~/.ssh, an agent and Kerberos.
_NOTHING_OF_OUR_OWN: dict[str, Any] = {
    "config": None,
    "agent_path": None,
    "gss_host": None,
    "x509_trusted_certs": None,
    "x509_trusted_cert_paths": None,
    "preferred_auth": "publickey",
}


async def list_refs(address: Address, names: Sequence[str], login: Data) -> dict[str, str]:
    if not address.user:
        raise unavailable(URL, "it needs a user, as in ssh://git@example.com/site.git")
    key, known_hosts = await asyncio.to_thread(_read, login)
    try:
        connection = await asyncssh.connect(
            address.host,
            address.port,
            username=address.user,
            client_keys=[key],
            known_hosts=known_hosts,
            compression_algs=["none"],
            **_NOTHING_OF_OUR_OWN,
        )
        try:
            return await _converse(connection, address.path, names)
        finally:
            connection.close()
    except asyncssh.HostKeyNotVerifiable:
        raise unavailable(LOGIN, f"known_hosts does not have the key of {address.server}") from None
    except asyncssh.PermissionDenied:
        raise unavailable(LOGIN, f"{address.server} refuses the key") from None
    except asyncssh.KeyExchangeFailed:
        words = f"{address.server} has no key of a type in known_hosts, or shares no algorithm with us"
        raise unavailable(LOGIN, words) from None
    except asyncssh.Error:
        raise unavailable(URL, f"the SSH connection to {address.server} broke off") from None


async def _converse(
    connection: asyncssh.SSHClientConnection, path: str, names: Sequence[str]
) -> dict[str, str]:
    # Always in single quotes, as git does it. Some servers take nothing else.
    quoted = path.replace("'", r"'\''").replace("!", r"'\!'")
    writer, reader, _ = await connection.open_session(
        f"{protocol.SERVICE} '{quoted}'", env={"GIT_PROTOCOL": protocol.VERSION}, encoding=None
    )

    async def send(request: bytes) -> protocol.Stream:
        writer.write(request)
        return reader

    found = await protocol.list_refs(reader, send, names)
    # Leaves as git does, or the server would log an error for each lookup.
    with contextlib.suppress(OSError):
        writer.write(protocol.FLUSH)
        writer.write_eof()
        async with asyncio.timeout(1):
            await writer.wait_closed()
    return found


def _read(login: Data) -> tuple[asyncssh.SSHKey, asyncssh.SSHKnownHosts]:
    for name, limit in _MAX_BYTES.items():
        if name not in login:
            raise failures.unusable_login("an SSH address needs a Secret with ssh-privatekey and known_hosts")
        if len(login[name]) > limit:
            raise failures.unusable_login(f"{name} is larger than {limit >> 10} KiB")
    known_hosts = asyncssh.SSHKnownHosts()
    for line in login["known_hosts"].decode(errors="replace").splitlines():
        try:
            known_hosts.load(line)
        except ValueError:
            # ssh also skips a line that it can't read.
            continue
    return _private_key(login["ssh-privatekey"]), known_hosts


@functools.lru_cache(maxsize=256)
def _private_key(text: bytes) -> asyncssh.SSHKey:
    """Checking an RSA key takes too long to repeat for each lookup."""
    try:
        return asyncssh.import_private_key(text + b"\n")
    except ValueError:
        raise failures.unusable_login("ssh-privatekey is not a private key without a passphrase") from None
