"""The operator's Prometheus metrics. docs/monitoring.md lists them."""

from collections.abc import Mapping
from datetime import datetime

from prometheus_client import Counter, Gauge, Histogram

from nginx_installer.engines import child_kinds
from nginx_installer.kube.kinds import RELEASE_ONLY

PASSES = Counter("nginx_installer_passes", "Passes over a resource")
ERRORS = Counter("nginx_installer_pass_errors", "Passes that failed", ["cause"])
DURATION = Histogram("nginx_installer_pass_duration_seconds", "How long a pass takes")
QUEUE_DEPTH = Gauge("nginx_installer_queue_depth", "Resources that wait for a pass")
REPAIRS = Counter("nginx_installer_repairs", "Children that were recreated or restored", ["kind"])
_READY = Gauge("nginx_installer_resource_ready", "1 if the resource is Ready, else 0", ["namespace", "name"])
_EXPIRY = Gauge(
    "nginx_installer_certificate_expiry_timestamp_seconds",
    "When a certificate that is being served expires, or 0 if the Ingress has no usable one",
    ["namespace", "name", "secret"],
)
_OF_BACKUPS = {
    name: Gauge(f"nginx_installer_backup_{name}", meaning, ["namespace", "name"])
    for name, meaning in {
        "failing": "1 if the backup is Stalled, else 0",
        "shrunk": "1 if a claim or dump has lost most of its data and nobody has accepted that, else 0",
        "last_success_timestamp_seconds": "When a run last saved a whole snapshot, or 0",
        "last_verified_timestamp_seconds": "When a run last restored and compared its snapshot, or 0",
        "due_timestamp_seconds": "The first scheduled time after the last success, or +Inf",
    }.items()
}
# A counter that first appears at 1 has no rate.
ERRORS.labels("api")
ERRORS.labels("internal")
for _kind in (*child_kinds.BUILT_IN, *RELEASE_ONLY):
    REPAIRS.labels(_kind.name)

_secrets: dict[tuple[str, str], set[str]] = {}


def set_ready(namespace: str, name: str, ready: bool) -> None:
    _READY.labels(namespace, name).set(ready)


def set_expiries(namespace: str, name: str, expiries: Mapping[str, datetime]) -> None:
    for secret in _secrets.pop((namespace, name), set()) - expiries.keys():
        _EXPIRY.remove(namespace, name, secret)
    for secret, moment in expiries.items():
        _EXPIRY.labels(namespace, name, secret).set(moment.timestamp())
        _secrets.setdefault((namespace, name), set()).add(secret)


def forget(namespace: str, name: str) -> None:
    _READY.remove(namespace, name)
    set_expiries(namespace, name, {})


def set_backup(namespace: str, name: str, **values: float) -> None:
    for gauge, value in values.items():
        _OF_BACKUPS[gauge].labels(namespace, name).set(value)


def forget_backup(namespace: str, name: str) -> None:
    for gauge in _OF_BACKUPS.values():
        gauge.remove(namespace, name)
