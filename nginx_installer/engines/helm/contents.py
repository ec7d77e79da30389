"""All that a chart would put into a cluster: its manifest, its hooks and its `crds/` folders."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest


class Contents(NamedTuple):
    manifest: list[Object]
    hooks: list[Object]
    crds: list[Object]


def definitions_among(objects: Iterable[Object]) -> list[Object]:
    return [obj for obj in objects if obj["kind"] == "CustomResourceDefinition"]


def fingerprints(objects: list[Object]) -> dict[str, str]:
    """Returns a digest of each CRD's versions by its name. A file and its live object get the same."""
    return {
        each["metadata"]["name"]: digest(_as_stored(dig(each, "spec", "versions")))[:16]
        for each in definitions_among(objects)
    }


def _as_stored(value: Any) -> Any:
    """The API server drops empty and false fields, and writes 1.0 as 1."""
    if isinstance(value, dict):
        fields = {key: _as_stored(inner) for key, inner in value.items()}
        return {key: inner for key, inner in fields.items() if inner}
    if isinstance(value, list):
        return [_as_stored(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
