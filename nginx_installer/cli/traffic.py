"""`nginx-installer traffic`."""

import asyncio
import math
import sys
from datetime import UTC, datetime

import click
import msgspec

from nginx_installer.cli.cluster import connect, existing, perform
from nginx_installer.cli.common import Mistake, printable, resource_name, table, warn
from nginx_installer.cli.traffic_report import PodLog, Report, RouteTraffic, pod_log, summed
from nginx_installer.engines.templates import canary, request_counter
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import INSTALLER, POD, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting, is_running
from nginx_installer.reconcile import pods
from nginx_installer.reconcile.request_counts import batches_in
from nginx_installer.spec.names import INSTALLER_LABEL, child_name

_SECONDS_BETWEEN_LOOKS = 2
_REQUESTS_AT_ONCE = 10
_LOG_SECONDS = 10
_HEADS = ("ROUTE", "REVISION", "REQ/S", "5XX", "404", "P50", "P95", "P99")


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
    counting = [pod for pod in of_site if is_running(pod, request_counter.CONTAINER)]
    if not (counting or dig(site, "spec", "metrics", "requests") or dig(site, "spec", "rollout", "canary")):
        advice = "Set spec.metrics to {requests: true, connections: false}."
        raise Mistake(f"{name} does not count its requests. {advice}")
    uncounted = sum(pods.is_ready(pod) and not is_deleting(pod) and pod not in counting for pod in of_site)
    warnings = [f"{uncounted} of the pods that serve do not count their requests yet"] if uncounted else []
    limit = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def log_of(pod: Object) -> PodLog:
        ref = Ref.for_object(POD, pod)
        try:
            async with limit:
                log = await api.dated_log(ref, request_counter.CONTAINER, _LOG_SECONDS, sinceSeconds=seconds)
        except ApiError as error:
            if error.code == 403:
                raise
            return PodLog([], 0, f"{ref} is left out, as its log can't be read: {error}")
        return pod_log(pod, list(batches_in(log)), seconds, datetime.now(UTC))

    logs = await asyncio.gather(*map(log_of, counting))
    canaries = {pod["metadata"]["annotations"][revisions.ANNOTATION] for pod in counting if canary.id_of(pod)}
    canaries -= {dig(site, "status", "revision", "serving")}
    longest = max((each.seconds for each in logs), default=0) or seconds
    warnings += [each.warning for each in logs if each.warning]
    return Report(longest, len(counting), summed(logs, canaries), warnings)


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
