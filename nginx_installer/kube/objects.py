"""Pure functions on API objects."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from nginx_installer.kube.kinds import Object
from nginx_installer.spec.names import INSTALLER_LABEL

_BOOKKEEPING = {"resourceVersion", "generation", "managedFields"}
_BOOKKEEPING_ANNOTATIONS = {
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "kubectl.kubernetes.io/last-applied-configuration",
}
# JSON may hold these as they are. YAML refuses them or reads them as line breaks.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def flow_yaml(value: object) -> str:
    """One line that is both JSON and YAML, and reads back as the same value in either."""
    json_text = msgspec.json.encode(value).decode()
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json_text)


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def dig(value: Any, *path: str, default: Any = None) -> Any:
    for key in path:
        if not isinstance(value, dict) or (value := value.get(key)) is None:
            return default
    return value


def merge(base: Any, override: Any) -> Any:
    """As Helm merges its values: maps key by key, and anything else as a whole."""
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return {**base, **{key: merge(base.get(key), value) for key, value in override.items()}}


def kind_and_name(obj: Object) -> str:
    """Names an object as `str` names a Ref, which status and the autoscaled workloads go by."""
    return f"{obj['kind']} {obj['metadata']['name']}"


def installer_label(obj: Object) -> str | None:
    label: str | None = dig(obj, "metadata", "labels", INSTALLER_LABEL)
    return label


def container_status(pod: Object, name: str) -> Object:
    """Empty while the kubelet has not told of that container."""
    statuses = dig(pod, "status", "containerStatuses", default=[])
    return next((each for each in statuses if each["name"] == name), {})


def is_running(pod: Object, container: str) -> bool:
    return "running" in container_status(pod, container).get("state", {})


def controller(obj: Object) -> Object | None:
    references = dig(obj, "metadata", "ownerReferences", default=[])
    return next((reference for reference in references if reference.get("controller")), None)


def owner_reference(owner: Object) -> Object:
    """Returns an entry for `ownerReferences`. It does not make the owner a controller."""
    of_kind = {field: owner[field] for field in ("apiVersion", "kind")}
    return of_kind | {field: owner["metadata"][field] for field in ("name", "uid")}


def is_controlled_by(obj: Object, uid: str) -> bool:
    return bool(dig(controller(obj), "uid") == uid)


def condition(obj: Object, name: str) -> Object:
    return next((c for c in dig(obj, "status", "conditions", default=[]) if c["type"] == name), {})


def has_current_status(obj: Object) -> bool:
    """Whether its status describes its present spec."""
    return bool(dig(obj, "status", "observedGeneration") == obj["metadata"]["generation"])


def is_deleting(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def without_bookkeeping(obj: Object) -> Object:
    """Returns the part of an object in which a change is drift: not its status, nor its version."""
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _BOOKKEEPING}
    annotations = metadata.get("annotations", {})
    metadata["annotations"] = {k: v for k, v in annotations.items() if k not in _BOOKKEEPING_ANNOTATIONS}
    return {**obj, "metadata": metadata, "status": None}


def changed_paths(before: Any, after: Any, path: str = "") -> Iterator[str]:
    """Names the fields that differ, and never their values."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted(before.keys() | after.keys()):
            yield from changed_paths(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changed_paths(*pair, f"{path}[{index}]")
    elif before != after:
        yield path


def selector_text(selector: Object) -> str:
    """A LabelSelector in the syntax of a query."""
    terms = [f"{key}={value}" for key, value in sorted(dig(selector, "matchLabels", default={}).items())]
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    for term in selector.get("matchExpressions") or []:
        terms.append(forms[term["operator"]].format(term["key"], ",".join(term.get("values") or [])))
    return ",".join(terms)
