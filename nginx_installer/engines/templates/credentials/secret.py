"""Our Secret `NAME.credentials`: each credential's files, and an index of them.

Its versions are times and not hashes, so they can stand where the `view` role reads them.
"""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from nginx_installer.engines.templates import certificates
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.certificates import Validity
from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Data
from nginx_installer.spec.site import Site

SUFFIX = ".credentials"
VERSION_KEY = ".version"
# Starts the names of the files of the last certificate that is known to work.
PREVIOUS = "previous."
_INDEX_KEY = ".index"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """It is stored, so a field is only ever added, and with a default."""

    credential: Credential
    files: Data
    version: int
    # Of a certificate: what pods fall back on, until they have taken `files`.
    previous: "Entry | None" = None
    # Of a certificate: a digest of the last one that nginx refused, and nginx's words.
    refused: str = ""
    refusal: str = ""

    def by_key(self) -> Data:
        previous = (
            {PREVIOUS + name: data for name, data in self.previous.files.items()} if self.previous else {}
        )
        return {self.credential.key(name): data for name, data in (self.files | previous).items()}


class Credentials(msgspec.Struct, frozen=True, omit_defaults=True):
    entries: tuple[Entry, ...] = ()
    # It changes when an entry does, but not when one comes or goes: a pod that needs a new one waits for it.
    version: int = 0
    # Whether every pod has this version.
    is_delivered: bool = True
    # The entries that come from another Secret than the one that their revision names. See renaming.py.
    renamed: tuple[tuple[Credential, str], ...] = ()
    # Random, for `Bundle.salt`. Only a revision of an earlier release has passwords in its bundle.
    salt: str = ""

    @property
    def by_credential(self) -> dict[Credential, Entry]:
        return {entry.credential: entry for entry in self.entries}

    @property
    def untried(self) -> list[Entry]:
        """The certificates that no nginx has taken or refused yet."""
        return [entry for entry in self.entries if entry.previous]

    def only(self, needed: Collection[Credential]) -> "Credentials":
        return replace(
            self,
            entries=tuple(entry for entry in self.entries if entry.credential in needed),
            renamed=tuple(pair for pair in self.renamed if pair[0] in needed),
        )

    def source_of(self, credential: Credential) -> Credential:
        """Returns the user's Secret that an entry is filled from."""
        return replace(credential, secret_name=dict(self.renamed).get(credential, credential.secret_name))

    def certificates(self, needed: Collection[Credential]) -> dict[str, Validity]:
        """Returns the dates of the certificates among these, by the name of their Secret."""
        return {
            self.source_of(entry.credential).secret_name: certificates.validity(entry.files["tls.crt"])
            for entry in self.only(needed).entries
            if entry.credential.purpose is Purpose.CERTIFICATE
        }

    def as_data(self) -> Data:
        files = {key: data for entry in self.entries for key, data in entry.by_key().items()}
        index = replace(self, entries=tuple(map(_emptied, self.entries)))
        return files | {VERSION_KEY: b"%d\n" % self.version, _INDEX_KEY: msgspec.json.encode(index)}

    @classmethod
    def from_data(cls, data: Data) -> "Credentials":
        """One that has been damaged is empty, and so is filled again from the user's Secrets."""
        try:
            index = msgspec.json.decode(data[_INDEX_KEY], type=cls)
            return replace(index, entries=tuple(_filled(entry, data) for entry in index.entries))
        except (KeyError, msgspec.DecodeError, certificates.Unusable):
            return cls()


def secret_name(site_name: str) -> str:
    return site_name + SUFFIX


def manifest(site: Site, credentials: Credentials) -> Object:
    return revisions.secret(site, secret_name(site.name), credentials.as_data(), immutable=False)


def _emptied(entry: Entry) -> Entry:
    previous = entry.previous and _emptied(entry.previous)
    return replace(entry, files=dict.fromkeys(entry.files, b""), previous=previous)


def _filled(entry: Entry, data: Data, prefix: str = "") -> Entry:
    files = {name: data[entry.credential.key(prefix + name)] for name in entry.files}
    if entry.credential.purpose is Purpose.CERTIFICATE:
        certificates.check_pair(files["tls.crt"], files["tls.key"])
    return replace(entry, files=files, previous=entry.previous and _filled(entry.previous, data, PREVIOUS))
