"""Decides what of the user's Secrets goes into ours. One that is gone or unusable changes nothing."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from msgspec.structs import replace

from nginx_installer.engines.templates import certificates, content, password_files
from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.engines.templates.credentials.secret import Credentials, Entry
from nginx_installer.engines.templates.inputs import MAX_BYTES, Inputs, gather, size_of
from nginx_installer.kube.kinds import SECRET
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data, Reader
from nginx_installer.spec.causes import NotReady, Reason

TLS_KEYS = ("tls.crt", "tls.key", "ca.crt")
# The one file of a Secret that the pod reads by itself.
FINGERPRINT = "fingerprint"
_MOST_FAULTS = 5
_ROOM_IN_THE_INDEX = 1000


@dataclass
class Update:
    credentials: Credentials
    # Why a Secret's present content is not in use.
    problems: dict[Credential, NotReady] = field(default_factory=dict)
    # The lines that nginx can't use. They stall nothing, or they would hold up a revoked password.
    unusable_passwords: list[str] = field(default_factory=list)
    # When a certificate that waits becomes valid.
    moments: list[datetime] = field(default_factory=list)

    def raise_if_lacking(self, needed: Collection[Credential]) -> None:
        """Raises the problem of the first of these that has never been usable."""
        usable = self.credentials.by_credential
        for credential in needed:
            if credential not in usable:
                raise self.problems[credential].without_traceback()


async def read_sources(needed: Collection[Credential], read: Reader) -> Inputs:
    """Reads each by itself, so that a Secret that is too large holds up no other."""
    parts = [await gather([] if each.use else [(SECRET, each.secret_name)], [], read) for each in needed]
    of_pods = await gather([], [each.use for each in needed if each.use], read)
    return Inputs({source: data for part in parts for source, data in part.found.items()}, of_pods.digests)


def updated(
    before: Credentials, fields: Mapping[Credential, str], sources: Inputs, now: datetime, serving: str = ""
) -> Update:
    """Adds or refreshes the credentials in `fields`, which has the field to blame for each.

    A certificate that nginx has refused is tried again once another revision is `serving`.
    """
    entries = before.by_credential
    result = Update(before, unusable_passwords=[*_unusable_lines(map(before.source_of, fields), sources)])
    version = _next_version(before, now)
    for credential, blamed in fields.items():
        old, source = entries.get(credential), before.source_of(credential)
        try:
            files = _files_of(source, sources, blamed)
            if old and files == old.files:
                continue
            new = Entry(credential, files, version)
            if credential.purpose is Purpose.CERTIFICATE:
                new = _certificate(new, old, source.secret_name, blamed, now, serving, result.moments)
            _check_room(entries | {credential: new}, source, blamed)
        except NotReady as problem:
            result.problems[credential] = problem.without_traceback()
            continue
        entries[credential] = new
        if old or not before.version:
            result.credentials = replace(result.credentials, version=version, is_delivered=False)
    result.credentials = replace(result.credentials, entries=tuple(entries.values()))
    return result


def taken(before: Credentials) -> Credentials:
    """Records that nginx has taken the newest certificates."""
    return replace(before, entries=tuple(replace(entry, previous=None) for entry in before.entries))


def refused(before: Credentials, entry: Entry, words: str, now: datetime, serving: str) -> Credentials:
    """Puts the last certificate that worked back in place of one of the `untried`."""
    assert entry.previous
    restored = replace(entry.previous, refused=digest([entry.files, serving]), refusal=words)
    entries = before.by_credential | {entry.credential: restored}
    return replace(
        before, entries=tuple(entries.values()), version=_next_version(before, now), is_delivered=False
    )


def _unusable_lines(needed: Iterable[Credential], sources: Inputs) -> Iterator[str]:
    for name in dict.fromkeys(each.secret_name for each in needed if each.purpose is Purpose.PASSWORDS):
        file = (sources.found.get((SECRET, name)) or {}).get("auth")
        if file is not None and (faults := list(islice(password_files.faults(file), _MOST_FAULTS))):
            yield f"In the key auth of Secret {name}, {'; '.join(faults)}."


def _next_version(before: Credentials, now: datetime) -> int:
    """By the clock, so that no version comes again when our Secret is deleted and made anew."""
    return max(before.version + 1, int(now.timestamp()))


def _files_of(credential: Credential, sources: Inputs, blamed: str) -> Data:
    name = credential.secret_name
    if use := credential.use:
        digests = sources.digests_for(use)
        if problem := use.lacks(digests):
            raise NotReady(Reason.MISSING_REFERENCE, f"{blamed}: Secret {name} {problem}")
        return {FINGERPRINT: use.with_fingerprint(digests).fingerprint.encode()}
    if credential.purpose is Purpose.PASSWORDS:
        return {"auth": password_files.cleaned(sources.data(SECRET, name, blamed, "auth")["auth"])}
    if login := content.LOGINS.get(credential.purpose):
        return login.select(name, sources, blamed)
    data = sources.data(SECRET, name, blamed, "tls.crt", "tls.key")
    return {key: data[key] for key in TLS_KEYS if key in data}


def _certificate(
    new: Entry,
    old: Entry | None,
    name: str,
    blamed: str,
    now: datetime,
    serving: str,
    moments: list[datetime],
) -> Entry:
    """Returns the entry with the one to fall back on. Raises if it is worse than the one in use."""
    chain = new.files["tls.crt"]
    try:
        certificates.check_pair(chain, new.files["tls.key"])
    except certificates.Unusable as problem:
        raise NotReady(Reason.INVALID_REFERENCE, f"{blamed}: in Secret {name}, {problem}") from None
    if old is None:
        return new
    subject, in_use = f"{blamed}: the certificate in Secret {name}", old.files["tls.crt"]
    if old.refused == digest([new.files, serving]):
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject} is refused by nginx: {old.refusal}")
    hosts, hosts_in_use = certificates.host_names(chain), certificates.host_names(in_use)
    if name != new.credential.secret_name and hosts_in_use and not hosts & hosts_in_use:
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject} is for none of the pinned revision's host names")
    if (weakness := certificates.weakness(chain)) and not certificates.weakness(in_use):
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject} {weakness}")
    validity, validity_in_use = certificates.validity(chain), certificates.validity(in_use)
    if (fault := validity.fault(now)) and not validity_in_use.fault(now):
        moments += [validity.start] if validity.start > now else []
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject} {fault}")
    return replace(new, previous=old.previous or old)


def _check_room(entries: Mapping[Credential, Entry], credential: Credential, blamed: str) -> None:
    if sum(size_of(entry.by_key()) + _ROOM_IN_THE_INDEX for entry in entries.values()) > MAX_BYTES:
        raise NotReady(
            Reason.INVALID_REFERENCE,
            f"{blamed}: with Secret {credential.secret_name}, the certificates and passwords come to more "
            "than the 1 MiB that one object holds. Split the site.",
        )
