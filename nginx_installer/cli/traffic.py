"""`nginx-installer traffic`."""

import asyncio
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import click
import msgspec

from nginx_installer.cli.cluster import connect, existing, perform
from nginx_installer.cli.common import Mistake, printable, resource_name, table, warn
from nginx_installer.engines.templates import canary, request_counter
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import INSTALLER, POD, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile import pods
from nginx_installer.reconcile.request_counts import Row, batches_in, total
from nginx_installer.spec.names import INSTALLER_LABEL, child_name

_SECONDS_BETWEEN_LOOKS = 2
_REQUESTS_AT_ONCE = 10
_HEADS = ("ROUTE", "REVISION", "REQ/S", "5XX", "404", "P50", "P95", "P99")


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


def show(
    name: str,
    seconds: int,
    watch: bool,
    output: str | None,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    name = resource_name(name)

    async def follow() -> None:
        async with connect(kubeconfig, context) as api:
            ref = Ref(INSTALLER, namespace or api.connection.namespace, name)
            while True:
                _print(name, await _read(api, await existing(api, ref), seconds), output, watch)
                if not watch:
                    return
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    perform(follow())


async def _read(api: Api, site: Object, seconds: int) -> Report:
    name, namespace = site["metadata"]["name"], site["metadata"]["namespace"]
    if "helm" in site["spec"]:
        raise Mistake(f"{name} is a Helm release, whose requests are not counted")
    of_site = [pod async for pod in api.each(POD, namespace, f"{INSTALLER_LABEL}={child_name(name)}")]
    counting = [pod for pod in of_site if request_counter.is_running_in(pod)]
    if not (counting or dig(site, "spec", "metrics", "requests") or dig(site, "spec", "rollout", "canary")):
        raise Mistake(
            f"{name} does not count its requests. Set spec.metrics to {{connections: false}}, or to {{}}."
        )
    uncounted = sum(pods.is_ready(pod) and pod not in counting for pod in of_site)
    warnings = [f"{uncounted} of the pods that serve do not count their requests yet"] if uncounted else []
    limit = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def rows_of(pod: Object) -> list[Row]:
        try:
            async with limit:
                log = await api.recent_log(Ref.of(POD, pod), request_counter.CONTAINER, sinceSeconds=seconds)
        except ApiError as error:
            if error.code == 403:
                raise
            warnings.append(f"{Ref.of(POD, pod)} is left out, as its log can't be read: {error}")
            return []
        return [row for batch in batches_in(log) for row in batch.rows]

    rows = [row for of_pod in await asyncio.gather(*map(rows_of, counting)) for row in of_pod]
    canaries = {pod["metadata"]["annotations"][revisions.ANNOTATION] for pod in counting if canary.id_of(pod)}
    canaries -= {dig(site, "status", "revision", "serving")}
    # A rate over a time before any of these pods had started would be too low.
    oldest = max((pods.age(pod["metadata"]["creationTimestamp"]) for pod in counting), default=seconds)
    seconds = max(1, min(seconds, math.ceil(oldest)))
    return Report(seconds, len(counting), summed(rows, seconds, canaries), warnings)


def summed(rows: Iterable[Row], seconds: int, canaries: set[str]) -> list[RouteTraffic]:
    """The route with the most 5xx comes first, and then the busiest. A route's revisions stay together."""
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        groups[row.route][row.revision].append(row)
    routes = [
        [
            _of_revision(its_rows, seconds, revision in canaries)
            for revision, its_rows in sorted(group.items())
        ]
        for _, group in sorted(groups.items())
    ]
    routes.sort(
        key=lambda lines: (-sum(each.server_errors for each in lines), -sum(each.requests for each in lines))
    )
    return [line for lines in routes for line in sorted(lines, key=lambda each: each.is_canary)]


def _of_revision(rows: Sequence[Row], seconds: int, is_canary: bool) -> RouteTraffic:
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
        round(counts.requests / seconds, 3),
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


def _print(name: str, report: Report, output: str | None, watch: bool) -> None:
    if output:
        click.echo(msgspec.json.encode(report))
        return
    if watch and sys.stdout.isatty():
        click.clear()
    for words in report.warnings:
        warn(printable(words))
    click.echo(in_words(name, report))


def in_words(name: str, report: Report) -> str:
    requests, errors = (
        sum(getattr(each, field) for each in report.routes) for field in ("requests", "server_errors")
    )
    subject = f"{name}, the last {report.seconds}s in {report.pods} pod{'' if report.pods == 1 else 's'}"
    if not requests:
        return f"{subject}: no requests"
    heads, *lines = table([_HEADS, *map(_cells, report.routes)]).split("\n")
    coloured = [
        click.style(line, fg="red") if each.server_errors else line
        for line, each in zip(lines, report.routes, strict=True)
    ]
    return "\n".join([f"{subject}: {requests:,} requests, {errors:,} with 5xx", heads, *coloured])


def _cells(each: RouteTraffic) -> tuple[str, ...]:
    rate = each.requests_per_second
    return (
        each.host + each.route,
        each.revision + (" (canary)" if each.is_canary else ""),
        f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}",
        *(_share(errors, each.requests) for errors in (each.server_errors, each.not_found)),
        *map(_duration, (each.p50_seconds, each.p95_seconds, each.p99_seconds)),
    )


def _share(errors: int, requests: int) -> str:
    if not errors:
        return "-"
    percent = f"{errors / requests:.1%}" if errors / requests >= 0.001 else "<0.1%"
    return f"{percent} ({errors:,})"


def _duration(bound: float | None) -> str:
    if bound is None:
        return "-"
    if math.isinf(bound):
        return ">10s"
    return f"<={bound * 1000:.0f}ms" if bound < 1 else f"<={bound:g}s"
