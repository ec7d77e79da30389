"""Reads the counts of requests that pods print. templates/scripts/count-requests.awk has the format."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec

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
    """One line of the log. An idle counter prints one with no rows every three seconds."""

    time: datetime
    number: int
    rows: list[Row]

    @property
    def complete_until(self) -> int:
        """The last second of which no request is left for a later batch."""
        # nginx keeps a line in its buffer for a moment.
        return max((row.second for row in self.rows), default=int(self.time.timestamp()) - 1) - 1


def batches_in(dated_log: bytes) -> Iterator[Batch]:
    """Leaves out a last line that has not arrived in full, and what a shell may have complained of."""
    for line in dated_log.decode(errors="replace").split("\n")[:-1]:
        time, _, text = line.partition(" ")
        number, *rows = text.split("\t")
        try:
            yield Batch(
                datetime.fromisoformat(time), 0 if number == "idle" else int(number), [*map(_row, rows)]
            )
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


class Progress(NamedTuple):
    """How far one pod's log has been read."""

    time: datetime
    last_batch: int = 0
    complete_until: int = 0


@dataclass
class Collector:
    """Adds up what some pods have printed since a time. The parts of a log that it is given may overlap."""

    since: datetime
    by_revision: dict[str, Traffic] = field(default_factory=lambda: defaultdict(dict))
    _by_pod: dict[str, Progress] = field(default_factory=dict)

    def progress(self, pod_uid: str) -> Progress:
        return self._by_pod.get(pod_uid, Progress(self.since))

    def add_log(self, pod_uid: str, dated_log: bytes) -> None:
        for batch in batches_in(dated_log):
            before = self.progress(pod_uid)
            if batch.number > before.last_batch:
                self._add(batch.rows)
            self._by_pod[pod_uid] = Progress(
                batch.time,
                max(before.last_batch, batch.number),
                max(before.complete_until, batch.complete_until),
            )

    def _add(self, rows: list[Row]) -> None:
        for row in rows:
            by_second = self.by_revision[row.revision].setdefault(row.route, {})
            by_second[row.second] = total([by_second.get(row.second, Counts()), row.counts])
