"""Reads the counts of requests that pods print. templates/scripts/count-requests.awk has the format."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from nginx_installer.engines.templates.request_counter import CONTAINER
from nginx_installer.kube.api import Api
from nginx_installer.kube.kinds import POD, Object, Ref

_ROW = re.compile(r"(\S+) (\w+) (\d+) (\d+) (\d+) (\S*) (.+)")


class Counts(NamedTuple):
    requests: int = 0
    not_found: int = 0
    server_errors: int = 0


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


class Row(NamedTuple):
    """The requests that one pod finished on one route in one second."""

    second: int  # since the epoch
    revision: str
    route: str  # after its host's first name, as in `shop.example/api`
    counts: Counts
    # How many took up to this many seconds, and longer than the bucket before.
    durations: dict[float, int]


class Batch(NamedTuple):
    number: int
    rows: list[Row]


def batches_in(log: bytes) -> Iterator[Batch]:
    """Leaves out a last line that has not arrived in full, and what a shell may have complained of."""
    for line in log.decode(errors="replace").split("\n")[:-1]:
        number, *rows = line.split("\t")
        try:
            yield Batch(int(number), [_row(each) for each in rows])
        except ValueError:
            continue


def _row(text: str) -> Row:
    if not (found := _ROW.fullmatch(text)):
        raise ValueError(text)
    time, revision, requests, not_found, server_errors, buckets, route = found.groups()
    durations = (each.split(":") for each in buckets.split(",") if each)
    return Row(
        int(datetime.fromisoformat(time).timestamp()),
        revision,
        msgspec.json.decode(f'"{route}"', type=str),
        Counts(int(requests), int(not_found), int(server_errors)),
        {float(bound): int(count) for bound, count in durations},
    )


# One revision's counts, by route and then by second.
Traffic = dict[str, dict[int, Counts]]


@dataclass
class Collector:
    """Adds up what some pods have printed since a time. Each line is fetched about once."""

    since: datetime
    by_revision: dict[str, Traffic] = field(default_factory=lambda: defaultdict(dict))
    # For each pod's UID, the last batch that has been added, and a time before the next was printed.
    _progress: dict[str, tuple[int, datetime]] = field(default_factory=dict)

    async def catch_up(self, api: Api, pod: Object) -> None:
        uid = pod["metadata"]["uid"]
        last, since = self._progress.get(uid, (0, self.since))
        log = await api.recent_log(Ref.of(POD, pod), CONTAINER, sinceTime=since.isoformat())
        for batch in batches_in(log):
            if batch.number > last and batch.rows:
                self._add(batch.rows)
                last, newest = batch.number, max(row.second for row in batch.rows)
                self._progress[uid] = last, datetime.fromtimestamp(newest, UTC)

    def _add(self, rows: list[Row]) -> None:
        for row in rows:
            by_second = self.by_revision[row.revision].setdefault(row.route, {})
            by_second[row.second] = total([by_second.get(row.second, Counts()), row.counts])
