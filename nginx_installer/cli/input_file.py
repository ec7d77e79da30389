"""Reads the resources in a user's file, and the objects beside them."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import msgspec
import yaml

from nginx_installer.cli import input_text, schema
from nginx_installer.cli.common import Mistake
from nginx_installer.cli.schema import Place
from nginx_installer.kube.documents import BadDocument, Loader, load_all
from nginx_installer.kube.kinds import CONFIG_MAP, INSTALLER, RESOURCES, SECRET, SERVICE, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data, data_of

_MAX_PROBLEMS = 20
_REFERABLE = {kind.name: kind for kind in (CONFIG_MAP, SECRET, SERVICE)}
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_TOP_LEVEL = {"apiVersion", "kind", "metadata", "spec", "status"}


@dataclass
class InputFile:
    # As they were written, with the namespace filled in.
    resources: list[Object] = field(default_factory=list)
    referable: dict[Ref, Data] = field(default_factory=dict)
    # Previews, backups and restores.
    others: list[Object] = field(default_factory=list)


def read(file: BinaryIO, namespace: str | None, default_namespace: str, with_rules: bool = True) -> InputFile:
    name = getattr(file, "name", "<stdin>")
    text = input_text.as_yaml(file, name)
    try:
        documents = load_all(text)
    except BadDocument as error:
        raise Mistake(f"{name}: {error}") from None
    found = InputFile()
    each_problem = (
        (place, inner, problem)
        for index, document in enumerate(documents)
        for place, obj in _unlisted((index,), document)
        for inner, problem in _take(found, obj, namespace, default_namespace, with_rules)
    )
    if problems := list(itertools.islice(each_problem, _MAX_PROBLEMS)):
        nodes = [node for node in yaml.compose_all(text, Loader) if not node.tag.endswith(":null")]
        lines = (
            f"{name}:{_line(nodes, place + inner)}: {_spelled(inner)}{words}"
            for place, inner, words in problems
        )
        raise Mistake("\n".join(lines))
    if not (found.resources or found.others):
        raise Mistake(f"{name} has no {INSTALLER.name}")
    return found


def _unlisted(place: Place, document: Any) -> Iterator[tuple[Place, Any]]:
    if str(dig(document, "kind")).endswith("List") and isinstance(document.get("items"), list):
        for index, item in enumerate(document["items"]):
            yield from _unlisted((*place, "items", index), item)
    else:
        yield place, document


def _take(
    found: InputFile, obj: Any, namespace: str | None, default: str, with_rules: bool
) -> Iterator[tuple[Place, str]]:
    """Adds the object to what was found, or yields what is wrong with it."""
    kind = dig(obj, "kind")
    if not isinstance(kind, str):
        yield (), "not a Kubernetes object: it has no kind"
        return
    is_ours = kind in RESOURCES or str(obj.get("apiVersion")).startswith(f"{INSTALLER.group}/")
    if not is_ours and (kind not in _REFERABLE or obj.get("apiVersion") != "v1"):
        return
    names = {
        "name": dig(obj, "metadata", "name"),
        "namespace": dig(obj, "metadata", "namespace") or namespace or default,
    }
    for key, value in names.items():
        if not isinstance(value, str) or not _NAME.fullmatch(value):
            rule = "must be text of lower-case letters, digits, '-' and '.'"
            yield ("metadata", key), "is required" if value is None else rule
            return
    if namespace and names["namespace"] != namespace:
        yield ("metadata", "namespace"), f"is {names['namespace']}, but --namespace is {namespace}"
    yield from schema.errors_in_metadata(obj["metadata"])
    obj = {**obj, "metadata": {**obj["metadata"], **names}}
    if not is_ours:
        try:
            for key in ("data", "binaryData", "stringData"):
                msgspec.convert(obj.get(key), dict[str, str | None] | None)
            found.referable[Ref.for_object(_REFERABLE[kind], obj)] = data_of(obj)
        except (msgspec.ValidationError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
            yield (
                (),
                f"{kind} {names['name']} is malformed: its values must be text or valid base64",
            )
        return
    if obj.get("apiVersion") != INSTALLER.api_version:
        yield ("apiVersion",), f"must be {INSTALLER.api_version}"
    if kind not in RESOURCES:
        yield ("kind",), f"must be one of {', '.join(RESOURCES)}"
        return
    yield from (((key,), "unknown field") for key in obj if key not in _TOP_LEVEL)
    spec = schema.with_defaults(obj.get("spec"), kind)
    yield from schema.errors(spec, kind, with_rules)
    (found.resources if kind == INSTALLER.name else found.others).append(obj)


def _spelled(place: Place) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return f"{path[1:]}: " if path else ""


def _line(documents: list[yaml.Node], place: Place) -> int:
    """Of the deepest part of the place that the file spells out."""
    node = documents[int(place[0])]
    line: int = node.start_mark.line
    for step in place[1:]:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            key = node = node.value[step]
        elif isinstance(node, yaml.MappingNode) and (
            pairs := [pair for pair in node.value if pair[0].value == step]
        ):
            key, node = pairs[-1]
        else:
            break
        line = key.start_mark.line
    return line + 1
