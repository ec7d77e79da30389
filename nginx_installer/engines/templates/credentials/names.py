"""Which of the user's Secrets a spec or a revision needs, and what for."""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from nginx_installer.engines.templates import content, uses
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.uses import Use
from nginx_installer.kube.objects import digest
from nginx_installer.spec import hosts
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import HASH_DIGITS

# A key has at most 253 characters, and so may a Secret's name.
_LONGEST_NAME_IN_A_KEY = 200


class Purpose(StrEnum):
    CERTIFICATE = "certificate"
    PASSWORDS = "passwords"
    GIT_LOGIN = "git"  # over HTTP
    SSH_LOGIN = "ssh"  # for git
    ARCHIVE_LOGIN = "archive"
    POD = "pod"  # The user's part of the pod reads the Secret by itself.


class Credential(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of the user's Secrets, as used for one purpose."""

    purpose: Purpose
    secret_name: str
    use: Use | None = None  # for `Purpose.POD`

    def key(self, file: str) -> str:
        """Returns the key that one of its files has in our Secret. No two credentials share one."""
        name = self.secret_name
        if self.use or len(name) > _LONGEST_NAME_IN_A_KEY:
            name = digest([name, self.use])[: 2 * HASH_DIGITS]
        return f"{self.purpose}_{name}_{file}"

    @classmethod
    def of_use(cls, use: Use) -> "Credential":
        return cls(Purpose.POD, use.name, replace(use, fingerprint=""))


def in_spec(spec: Spec) -> dict[Credential, str]:
    """Returns each with the first field that names it."""
    found: dict[Credential, str] = {}
    for index, certificate in enumerate(spec.tls.certificates if spec.tls else ()):
        field = f"spec.tls.certificates[{index}]"
        found.setdefault(Credential(Purpose.CERTIFICATE, certificate.secret_name), field)
    for host in hosts.virtual_hosts(spec):
        for route in host.routes:
            if route.basic_auth:
                passwords = Credential(Purpose.PASSWORDS, route.basic_auth.secret_name)
                found[passwords] = found.get(passwords) or f"{host.field_of(route)}.basicAuth"
    if (name := spec.content.login_secret) and (login := content.source_of(spec).login):
        found[Credential(Purpose(login.purpose), name)] = login.field
    return found | {Credential.of_use(use): "spec.pod" for use in uses.in_pod(spec.pod) if use.is_secret}


def in_revision(revision: Revision) -> list[Credential]:
    found = [Credential(Purpose.CERTIFICATE, name) for name in revision.certificate_sources.values()]
    found += [Credential(Purpose.PASSWORDS, name) for name in revision.password_secrets.values()]
    found += filter(None, [login_of(revision)])
    return found + [Credential.of_use(use) for use in revision.uses if use.is_secret]


def login_of(revision: Revision) -> Credential | None:
    login = revision.source.login
    return (
        Credential(Purpose(login.purpose), revision.login_secret) if login and revision.login_secret else None
    )
