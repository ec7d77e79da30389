"""The Secrets that are named today in place of those of a pinned revision.

Naming another Secret is a way to revoke a password too, and going back must not undo that. So the pinned
revision's entry in our Secret is filled from today's, and the revision stays as it is.
"""

from collections.abc import Mapping, Sequence

from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.engines.templates.revision import Revision


def secrets_today(
    pin: Revision, passwords: Mapping[str, str], certificates: Sequence[str]
) -> dict[Credential, str]:
    """`passwords` is from `guards.password_secrets_today`. `certificates` are today's Secrets in order."""
    found = {Credential(Purpose.PASSWORDS, name): today for name, today in passwords.items()}
    pinned = pin.certificate_sources.values()
    pairs = [(name, name) for name in pinned if name in certificates]
    dropped = [name for name in pinned if name not in certificates]
    added = [name for name in dict.fromkeys(certificates) if name not in pinned]
    if len(dropped) == len(added):
        pairs += zip(dropped, added, strict=True)
    return found | {Credential(Purpose.CERTIFICATE, name): today for name, today in pairs}
