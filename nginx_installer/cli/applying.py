"""What a resource becomes when a file is applied. Fields that the file never named stay."""

import json
from collections.abc import Iterator
from typing import Any

from nginx_installer.cli.common import warn
from nginx_installer.kube.api import Api, any_version_of
from nginx_installer.kube.kinds import INSTALLER, Object, Ref
from nginx_installer.kube.objects import dig

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


async def as_applied(api: Api, resource: Object, live: Object | None) -> Object:
    """By a dry run, so with the server's defaults and rules."""
    ref = Ref.for_object(INSTALLER, resource)
    given: Object = {
        "apiVersion": INSTALLER.api_version,
        "kind": INSTALLER.name,
        "spec": resource.get("spec") or {},
    }
    given["metadata"] = {"name": ref.name, "namespace": ref.namespace}
    without_server_side = _as_kubectl_sends(given["spec"], ref)
    if live is None:
        return await api.try_out(ref, {**given, "spec": without_server_side}, None)
    entries = live["metadata"].get("managedFields", [])
    appliers = [entry for entry in entries if entry["operation"] == "Apply" and "f:spec" in entry["fieldsV1"]]
    last = dig(live, "metadata", "annotations", _LAST_APPLIED)
    if appliers and not last:
        return await api.apply(ref, given, any_version_of(live), appliers[0]["manager"], dry_run=True)
    spec = _three_way(dig(json.loads(last or "{}"), "spec"), without_server_side, live["spec"])
    return await api.try_out(ref, {**live, "spec": spec}, live)


def _as_kubectl_sends(spec: Object, ref: Ref) -> Object:
    """To Helm a null means "remove the chart's default", but to kubectl it means "leave this out"."""
    values = dig(spec, "helm", "values", default={})
    for path in _nulls(values, "spec.helm.values"):
        advice = "It reaches Helm with --server-side, or from valuesFrom."
        warn(f"{ref.name}: {path} is null, which `kubectl apply` drops. {advice}")
    return {**spec, "helm": {**spec["helm"], "values": _without_nulls(values)}} if values else spec


def _nulls(values: Object, path: str) -> Iterator[str]:
    for key, value in values.items():
        if value is None:
            yield f"{path}.{key}"
        elif isinstance(value, dict):
            yield from _nulls(value, f"{path}.{key}")


def _without_nulls(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: _without_nulls(value) for key, value in values.items() if value is not None}


def _three_way(last: Any, new: Any, live: Any) -> Any:
    """As `kubectl apply` merges without --server-side."""
    if not (isinstance(new, dict) and isinstance(live, dict)):
        return new
    kept = {key: value for key, value in live.items() if dig(last, key) is None}
    return kept | {key: _three_way(dig(last, key), value, live.get(key)) for key, value in new.items()}
