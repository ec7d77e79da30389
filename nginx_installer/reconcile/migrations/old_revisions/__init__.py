"""Opens the revisions that earlier releases stored. Their ids stay, so that they can be pinned.

What they do not say of themselves is read from their pod templates, here and nowhere else. The oldest held
copies of their credentials. Their pods run on unchanged until one of those changes.
"""

import copy
from collections.abc import Iterator

from msgspec.structs import replace

from nginx_installer.engines.templates import password_files, reporter, resources
from nginx_installer.engines.templates.content import check
from nginx_installer.engines.templates.content.expectations import TOP_LEVEL, Findings
from nginx_installer.engines.templates.credentials import volumes
from nginx_installer.engines.templates.credentials.names import Credential, Purpose, login_of
from nginx_installer.engines.templates.credentials.secret import SUFFIX, Credentials, Entry
from nginx_installer.engines.templates.placeholders import (
    LOGIN_VOLUME,
    PASSWORD_VOLUME,
    SECRETS,
    TLS_VOLUME,
    store_by_number,
)
from nginx_installer.engines.templates.revision import SALT, Revision
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data
from nginx_installer.reconcile.migrations.old_revisions import in_place, sources


def opened(packed: bytes) -> Revision:
    """Unpacks a revision of any release, or one that was put together from its Deployment."""
    revision = Revision.unpack(packed)
    if revision.guards is None:
        revision = _with_names_of_credentials(revision)
    if revision.locks is None:
        revision = replace(revision, locks={"": True} if revision.volume(PASSWORD_VOLUME) else {})
    if revision.stored_source is None:
        revision = replace(revision, stored_source=sources.source_in(revision))
        indexes = (TOP_LEVEL,) if "index.html" in revision.content_files() else ()
        findings = None if check.is_in(revision.template) else Findings(revision.flaw, indexes)
        revision = replace(revision, findings=findings)
    if revision.in_place and revision.in_place_files is None:
        revision = in_place.with_stable_template(revision)
    return revision


def _with_names_of_credentials(revision: Revision) -> Revision:
    template = copy.deepcopy(revision.template)
    containers = template["spec"]["containers"]
    if revision.in_place and all(each["name"] != reporter.IN_PLACE for each in containers):
        size = resources.beside(containers[0]["resources"], resources.REPORTER)
        containers.append(reporter.for_changes_in_place(containers[0], size))
    folders = [path.partition("/")[0] for path in _items(revision, TLS_VOLUME)]
    # Only in a revision that was put together from its Deployment does a key tell the login's name.
    logins = [key.split("_")[1] for key in _items(revision, LOGIN_VOLUME).values() if "_" in key]
    return replace(
        revision,
        template=template,
        password_secrets={file: file for file in _items(revision, PASSWORD_VOLUME)}
        | revision.password_secrets,
        certificate_sources=revision.certificate_sources or {folder: folder for folder in folders},
        login_secret=revision.login_secret or next(iter(logins), ""),
    )


def without_credentials(packed: bytes) -> bytes:
    """Returns a revision fit for the archive, which the `view` role can read."""
    revision = Revision.unpack(packed)
    return replace(revision, secrets=dict.fromkeys(revision.secrets, b"")).pack()


def own_entries(revision: Revision) -> list[Entry]:
    """Returns the credentials of which a revision holds a copy. The archive has emptied those."""
    return [
        Entry(credential, files, version=1)
        for credential, volume, prefix in _places(revision)
        if any((files := _held(revision, credential, volume, prefix)).values())
    ]


def with_credentials(revision: Revision, credentials: Credentials, site_name: str) -> Revision:
    """Returns a revision whose pods get today's credentials, if its own copies are others."""
    if not revision.secrets:
        return revision
    entries, files, is_current = credentials.by_credential, dict[str, Data](), True
    for credential, volume, prefix in _places(revision):
        held = _held(revision, credential, volume, prefix)
        today = entries[credential].files if credential in entries else held
        is_current &= today == held
        is_password = credential.purpose is Purpose.PASSWORDS
        paths = {prefix if is_password else prefix + name: data for name, data in today.items()}
        files[volume] = files.get(volume, {}) | paths
    if is_current:
        return revision
    if not revision.in_place:
        mounting_ours = volumes.with_items(revision, site_name)
        # A login that a revision can't name stays its own.
        return (
            mounting_ours if mounting_ours.secret_files(LOGIN_VOLUME) else replace(mounting_ours, secrets={})
        )
    # The scripts of these pods look for credentials among the files that are delivered to them.
    delivered, data = copy.deepcopy(revision.delivered_volumes), {SALT: credentials.salt.encode()}
    for each in delivered:
        if own_files := revision.secret_files(each["name"]):
            each["secret"]["items"] = store_by_number(files.get(each["name"]) or own_files, into=data)
    return in_place.with_delivered_login(replace(revision, delivered_volumes=delivered, secrets=data))


def _items(revision: Revision, volume_name: str) -> dict[str, str]:
    """Returns the keys of the credentials that a volume mounts, by path."""
    volume = revision.volume(volume_name)
    sources = [volume, *dig(volume, "projected", "sources", default=[])]
    secrets = [each["secret"] for each in sources if "secret" in each]
    ours = [
        each for each in secrets if each.get("secretName", each.get("name", "")).endswith((SECRETS, SUFFIX))
    ]
    items = [item for each in ours for item in each.get("items", [])]
    return {item["path"]: item["key"] for item in items if not item["path"].startswith(".")}


def _places(revision: Revision) -> Iterator[tuple[Credential, str, str]]:
    """Yields each credential with its volume, and how the paths of its files start there."""
    for folder, name in revision.certificate_sources.items():
        yield Credential(Purpose.CERTIFICATE, name), TLS_VOLUME, f"{folder}/"
    for file, name in revision.password_secrets.items():
        yield Credential(Purpose.PASSWORDS, name), PASSWORD_VOLUME, file
    if login := login_of(revision):
        yield login, LOGIN_VOLUME, ""


def _held(revision: Revision, credential: Credential, volume: str, prefix: str) -> Data:
    files = revision.secret_files(volume)
    if credential.purpose is Purpose.PASSWORDS:
        return {"auth": password_files.cleaned(files.get(prefix, b""))}
    return {path.removeprefix(prefix): data for path, data in files.items() if path.startswith(prefix)}
