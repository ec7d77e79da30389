"""Sums the logs of a site's request counters into what `traffic` shows."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from nginx_installer.engines.templates import request_counter
from nginx_installer.kube.kinds import POD, Object, Ref
from nginx_installer.kube.objects import container_status
from nginx_installer.reconcile.request_counts import Batch, Row, total

# In seconds. An idle counter prints a line every three, and this machine's clock may differ from a node's.
_LONGEST_SILENCE = 10


class PodLog(NamedTuple):
    rows: list[Row]
    seconds: int  # how far back they go
    warning: str = ""


class RouteTraffic(msgspec.Struct, rename="camel"):
    """What one revision has answered on one route. docs/monitoring.md promises these names."""

    host: str
    route: str
    revision: str
    is_canary: bool
    requests: int
    requests_per_second: float
    server_errors: int
    not_found: int
    # The bucket that each percentile lies in. Infinity, and so null in JSON, is above the last.
    p50_seconds: float | None
    p95_seconds: float | None
    p99_seconds: float | None


class Report(msgspec.Struct, rename="camel"):
    seconds: int
    pods: int
    routes: list[RouteTraffic]
    # Why some pods' requests are missing.
    warnings: list[str]


def pod_log(pod: Object, batches: Sequence[Batch], seconds: int, now: datetime) -> PodLog:
    """`batches` are those that the pod has of the last `seconds`."""
    rows, subject = [row for batch in batches for row in batch.rows], Ref.for_object(POD, pod)
    age = min(seconds, (now - datetime.fromisoformat(pod["metadata"]["creationTimestamp"])).total_seconds())
    first, last = ((now - batches[index].time).total_seconds() if batches else age for index in (0, -1))
    covered = seconds if first > seconds - _LONGEST_SILENCE else max(1, math.ceil(first))
    if last > _LONGEST_SILENCE:
        return PodLog(rows, covered, f"The counter of {subject} has reported nothing for {last:.0f}s")
    has_restarted = container_status(pod, request_counter.CONTAINER).get("restartCount")
    # A younger pod may have taken a while to start.
    is_cut = covered < seconds and (age == seconds or has_restarted)
    return PodLog(rows, covered, f"The log of {subject} has only the last {covered}s" if is_cut else "")


def summed(logs: Iterable[PodLog], canaries: set[str]) -> list[RouteTraffic]:
    """The route with the most 5xx comes first, and then the busiest. A route's revisions stay together."""
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    rates: dict[tuple[str, str], float] = defaultdict(float)
    errors, requests = Counter[str](), Counter[str]()
    for log in logs:
        for row in log.rows:
            groups[row.route, row.revision].append(row)
            rates[row.route, row.revision] += row.counts.requests / log.seconds
            errors[row.route] += row.counts.server_errors
            requests[row.route] += row.counts.requests

    def rank(key: tuple[str, str]) -> tuple[object, ...]:
        route, revision = key
        return -errors[route], -requests[route], route, revision in canaries, revision

    return [_of_revision(groups[key], rates[key], key[1] in canaries) for key in sorted(groups, key=rank)]


def _of_revision(rows: Sequence[Row], rate: float, is_canary: bool) -> RouteTraffic:
    counts, durations = total(row.counts for row in rows), Counter[float]()
    for row in rows:
        durations.update(row.durations)
    host, _, path = rows[0].route.partition("/")
    return RouteTraffic(
        host,
        f"/{path}",
        rows[0].revision,
        is_canary,
        counts.requests,
        round(rate, 3),
        counts.server_errors,
        counts.not_found,
        *(_percentile(durations, share) for share in (0.5, 0.95, 0.99)),
    )


def _percentile(durations: Counter[float], share: float) -> float | None:
    so_far = 0
    for bound in sorted(durations):
        so_far += durations[bound]
        if so_far >= share * durations.total():
            return bound
    return None
