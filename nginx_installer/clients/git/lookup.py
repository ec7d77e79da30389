"""Finds the commit that `git fetch` would fetch for a ref."""

import asyncio
import importlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nginx_installer.clients.git import addresses, failures, over_git, over_http
from nginx_installer.clients.git.addresses import Address
from nginx_installer.clients.git.failures import REF, URL, unavailable
from nginx_installer.kube.references import Data

MAX_SECONDS = 20

# What a name may mean, in git's order. See gitrevisions(7).
_MEANINGS = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")


@dataclass(frozen=True)
class Question:
    address: Address
    ref: str
    login: Data = field(repr=False)


def as_commit(ref: str) -> str | None:
    """Returns the commit if the ref is a full hash, of SHA-1 or SHA-256."""
    return ref.lower() if re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", ref) else None


async def commit_of(question: Question, allowed_hosts: Sequence[str] = ()) -> str:
    """Raises NotReady, with the field to look at."""
    address, ref = question.address, question.ref
    addresses.check_allowed(address, allowed_hosts)
    names = [meaning.format("HEAD" if ref == "@" else ref) for meaning in _MEANINGS]
    try:
        async with asyncio.timeout(MAX_SECONDS):
            found = await _list_refs(question, names, allowed_hosts)
    except TimeoutError:
        raise unavailable(URL, f"{address.server} gave no answer in {MAX_SECONDS} seconds") from None
    except OSError as error:
        raise failures.unreachable(address.server, error) from None
    for name in names:
        if name in found:
            return found[name]
    raise unavailable(REF, f"the repository has no branch or tag {ref}")


async def _list_refs(
    question: Question, names: Sequence[str], allowed_hosts: Sequence[str]
) -> dict[str, str]:
    address = question.address
    if address.scheme == "git":
        return await over_git.list_refs(address, names)
    if address.scheme != "ssh":
        return await over_http.list_refs(address, names, question.login, allowed_hosts)
    # The first import takes half a second, which no pass should wait for.
    await asyncio.to_thread(importlib.import_module, f"{__package__}.over_ssh")
    from nginx_installer.clients.git import over_ssh

    return await over_ssh.list_refs(address, names, question.login)
