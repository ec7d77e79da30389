"""Which of the user's Secrets a spec or a revision needs, and what for."""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from nginx_installer.engines.templates import uses
from nginx_installer.engines.templates.content import git
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.uses import Use
from nginx_installer.kube.objects import digest
from nginx_installer.spec import hosts
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec, covers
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
    for host in hosts.of(spec):
        for route in host.routes:
            if route.basic_auth:
                passwords = Credential(Purpose.PASSWORDS, route.basic_auth.secret_name)
                found[passwords] = found.get(passwords) or f"{host.field_of(route)}.basicAuth"
    if name := spec.content.login_secret:
        source = spec.content.git
        found[_login(name, source.url if source else None)] = (
            f"spec.content.{'git' if source else 'archive'}.secretName"
        )
    return found | {Credential.of_use(use): "spec.pod" for use in uses.of(spec.pod) if use.is_secret}


def in_revision(revision: Revision) -> list[Credential]:
    found = [Credential(Purpose.CERTIFICATE, name) for name in revision.certificate_sources.values()]
    found += [Credential(Purpose.PASSWORDS, name) for name in revision.password_secrets.values()]
    found += filter(None, [login_of(revision)])
    return found + [Credential.of_use(use) for use in revision.uses if use.is_secret]


def login_of(revision: Revision) -> Credential | None:
    return _login(revision.login_secret, git.url_in(revision)) if revision.login_secret else None


def _login(name: str, git_url: str | None) -> Credential:
    if not git_url:
        return Credential(Purpose.ARCHIVE_LOGIN, name)
    is_http = git_url.startswith(("http://", "https://"))
    return Credential(Purpose.GIT_LOGIN if is_http else Purpose.SSH_LOGIN, name)


def passwords_by_route(spec: Spec) -> dict[str, str]:
    """Returns the password Secrets' names, by their host's first name and their route's prefix."""
    return {
        "".join(host.names[:1]) + route.prefix: route.basic_auth.secret_name
        for host in hosts.of(spec)
        for route in host.routes
        if route.basic_auth
    }


def following_the_spec(revision: Revision, spec: Spec) -> Revision:
    """Returns an earlier revision with the Secrets that the spec has since named in place of its own.

    Naming another Secret is a way to revoke a password too, and going back must not undo that.
    """
    today = passwords_by_route(spec)
    passwords = {file: _successor(revision, file, today) for file in revision.password_secrets}
    folders = revision.certificate_sources
    named = [each.secret_name for each in spec.tls.certificates] if spec.tls else []
    dropped, added = [each for each in folders if each not in named], sorted({*named} - {*folders})
    # Tools that put a hash into a Secret's name keep its start, and so the order.
    renamed = dict(zip(sorted(dropped), added, strict=True)) if len(dropped) == len(added) else {}
    return replace(revision, password_secrets=passwords, certificate_sources=folders | renamed)


def _successor(revision: Revision, file: str, today: dict[str, str]) -> str:
    """Returns the Secret that has taken the place of one with passwords. `today` has the names by route."""
    paths = [path for path, name in (revision.password_routes or {}).items() if name == file]
    around = [[prefix for prefix in today if covers(prefix, path)] for path in paths]
    names = {today[max(prefixes, key=len)] for prefixes in around if prefixes}
    if not names and revision.password_secrets[file] not in today.values():
        # The route has moved too, or the revision is too old to name its routes.
        names = {*today.values()} - revision.password_secrets.keys()
    if len(names) > 1:
        raise NotReady(
            Reason.INVALID_SPEC,
            f"spec.rollout.pin: this revision takes from Secret {file} what the spec now takes from "
            f"{' and '.join(sorted(names))}. Name one Secret in those routes, "
            "so that no revoked password returns.",
        )
    return names.pop() if names else revision.password_secrets[file]
