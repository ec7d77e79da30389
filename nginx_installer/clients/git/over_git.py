"""Lists refs at a `git://` address, which has no login."""

import asyncio
from collections.abc import Sequence

from nginx_installer.clients.git import protocol
from nginx_installer.clients.git.addresses import Address


async def list_refs(address: Address, names: Sequence[str]) -> dict[str, str]:
    reader, writer = await asyncio.open_connection(address.host, address.port)

    async def send(request: bytes) -> protocol.Stream:
        writer.write(request)
        return reader

    try:
        opening = f"{protocol.SERVICE} {address.path}\0host={address.server}\0\0{protocol.VERSION}\0"
        found = await protocol.list_refs(await send(protocol.packet(opening.encode())), send, names)
        await send(protocol.FLUSH)
        return found
    finally:
        writer.close()
