"""`status.history`, and which revisions are archived for it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile.templated.store.state import CanaryVerdict
from nginx_installer.spec.causes import shortened

MAX_BYTES = 8 * 2**20
_MAX_FAILED = 3
_MAX_MESSAGE = 500
_MAX_NOTE = 200


class Standing(StrEnum):
    TRYING = "Trying"
    WAITING = "Waiting"
    FAILED = "Failed"
    SERVING = "Serving"
    SUPERSEDED = "Superseded"


class Entry(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """A field is only ever added, and with a default. Its docstring describes it in the CRD."""

    revision: str
    """Its hash."""
    state: Standing
    """`Serving`, `Superseded`, `Trying`, `Waiting` or `Failed`."""
    time: datetime
    """When it first appeared."""
    served_from: datetime | None = None
    """When it last began to serve."""
    served_until: datetime | None = None
    """When another revision took over."""
    changed: tuple[str, ...] = ()
    """What differs from the revision that served before it."""
    commit: str = ""
    """Its commit, with `pinCommits`."""
    message: str = ""
    """Why it failed, or why it did not go out in place."""
    number: int = 0
    """Counts up in the order in which the revisions first appeared."""
    maintenance: bool = False
    """Whether it has `maintenance`."""
    content: str = ""
    """A hash of its content that is alike for one build in any site."""
    note: str = ""
    """The annotation `kubernetes.io/change-cause`, as it was when the revision went out."""
    canary: CanaryVerdict | None = None
    """What its canary has shown."""


class Trimmed(NamedTuple):
    entries: tuple[Entry, ...]
    archived: dict[str, int]


def read(resource: Object) -> tuple[Entry, ...]:
    return msgspec.convert(dig(resource, "status", "history", default=[]), tuple[Entry, ...])


def as_status(entries: Sequence[Entry]) -> Object:
    return {"history": msgspec.json.decode(msgspec.json.encode(entries))} if entries else {}


def updated(entries: Sequence[Entry], current: Sequence[Entry], now: datetime) -> list[Entry]:
    """`current` has the serving revision and the pending ones. Whatever starts anew moves to the top."""
    described = {each.revision for each in current}
    result = [each if each.revision in described else _retired(each, now) for each in entries]
    listed = described | {
        each.revision for each in result if each.served_from or each.state is Standing.FAILED
    }
    result = [each for each in result if each.revision in listed]
    for new in current:
        new = replace(new, message=shortened(new.message, _MAX_MESSAGE), note=shortened(new.note, _MAX_NOTE))
        old = next((each for each in result if each.revision == new.revision), None)
        if old and old.state is new.state is Standing.SERVING:
            continue
        number = old.number if old else 1 + max((each.number for each in result), default=0)
        merged = replace(_merged(old, new, now), number=number)
        if old and old.state is not Standing.SUPERSEDED and new.state is not Standing.SERVING:
            result[result.index(old)] = merged
        else:
            result = [merged, *(each for each in result if each is not old)]
    return result


def trimmed(
    entries: Sequence[Entry], current: set[str], required: Iterable[str], sizes: dict[str, int], limit: int
) -> Trimmed:
    """`sizes` has the revisions that are archived or can be. The `required` ones count, and always stay."""
    archived = {name: sizes[name] for name in required if name in sizes}
    earlier = [each for each in entries if each.served_from and each.state is not Standing.SERVING]
    earlier.sort(key=lambda each: each.revision not in archived)
    pinnable = set()
    for each in [each for each in earlier if each.revision in sizes][:limit]:
        size_with_it = sum((archived | {each.revision: sizes[each.revision]}).values())
        if size_with_it <= MAX_BYTES or each.revision in archived:
            archived[each.revision] = sizes[each.revision]
            pinnable.add(each.revision)
    failed = [each.revision for each in entries if each.state is Standing.FAILED and not each.served_from]
    kept = current | pinnable | set(failed[:_MAX_FAILED])
    return Trimmed(tuple(each for each in entries if each.revision in kept), archived)


def have_served(entries: Sequence[Entry]) -> list[str]:
    return [each.revision for each in entries if each.served_from]


def serving(entries: Sequence[Entry]) -> str:
    return next((each.revision for each in entries if each.state is Standing.SERVING), "")


def to_go_back_to(entries: Sequence[Entry], pin: str | None, desired: str | None) -> list[Entry]:
    """Returns where `rollback` may go, the nearest first. From a pinned revision, that is further back still.

    While a change has not gone out, the revision before it is the serving one.
    """
    good = [each for each in entries if each.state is Standing.SERVING]
    earlier = [each for each in entries if each.served_from and each not in good]
    if pinned := next((each for each in entries if each.revision == pin), None):
        older = [each for each in earlier if each.number < pinned.number]
        return sorted(older, key=lambda each: each.number, reverse=True)
    is_changing = not pin and (
        desired is None or desired in [each.revision for each in entries if each not in good]
    )
    earlier.sort(key=lambda each: each.served_until or each.time, reverse=True)
    return good + earlier if is_changing else earlier


def _retired(entry: Entry, now: datetime) -> Entry:
    if entry.state is Standing.SERVING:
        return replace(entry, state=Standing.SUPERSEDED, served_until=now)
    return entry if entry.state is Standing.FAILED else replace(entry, state=Standing.SUPERSEDED)


def _merged(old: Entry | None, new: Entry, now: datetime) -> Entry:
    if old:
        new = replace(new, time=old.time, served_from=old.served_from, served_until=old.served_until)
        new = replace(new, note=new.note or old.note, canary=new.canary or old.canary)
        if old.state is Standing.SERVING:
            new = replace(new, served_until=now)
    if new.state is not Standing.SERVING:
        return new
    # What was known of it while pending, when there was another revision to compare it with.
    if old and old.state is Standing.TRYING:
        new = replace(new, changed=old.changed, message=old.message)
    return replace(new, served_from=now, served_until=None)
