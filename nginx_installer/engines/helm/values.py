"""The values of a release, merged in Helm's order: valuesFrom, then values, then replicas."""

import base64
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nginx_installer.kube.documents import BadDocument, load_all
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, Object
from nginx_installer.kube.objects import dig, flow_yaml, merge
from nginx_installer.kube.references import Reader
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Helm


@dataclass(frozen=True)
class Values:
    merged: Object
    secrets: frozenset[str]

    def also_hiding(self, earlier: Object) -> "Values":
        """Earlier values that are no longer in use may have come from a Secret too."""
        gone = set(_leaves(earlier)) - set(_leaves(self.merged))
        return Values(self.merged, self.secrets.union(*map(_spellings, gone)))

    def redact(self, message: str) -> str:
        """Helm and the API server quote the values that they refuse."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            # A very short value is found inside every other word.
            pattern = re.escape(secret) if len(secret) > 3 else rf"\b{re.escape(secret)}\b"
            message = re.sub(pattern, "***", message)
        return message


async def collect(helm: Helm, replicas: int, read: Reader) -> Values:
    layers: list[Object] = []
    secrets: set[str] = set()
    for index, source in enumerate(helm.values_from):
        subject = f"spec.helm.valuesFrom[{index}]: {source.kind} {source.name}"
        data = await read(SECRET if source.kind == "Secret" else CONFIG_MAP, source.name)
        if data is None or source.key not in data:
            if source.optional:
                continue
            problem = "does not exist" if data is None else f"has no key {source.key}"
            raise NotReady(Reason.MISSING_REFERENCE, f"{subject} {problem}")
        documents = _parse(data[source.key], f"{subject}, key {source.key}")
        layers += documents
        if source.kind == "Secret":
            secrets.update(spelling for text in _leaves(documents) for spelling in _spellings(text))
    layers += [helm.values, _replicas(helm, replicas)]
    return Values(functools.reduce(merge, layers), frozenset(secrets))


def _parse(text: bytes, subject: str) -> list[Object]:
    try:
        documents = load_all(text)
    except BadDocument as error:
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject}: {error}") from None
    if not all(isinstance(document, dict) for document in documents):
        raise NotReady(Reason.INVALID_REFERENCE, f"{subject}: values must be a YAML map")
    return documents


def _replicas(helm: Helm, replicas: int) -> Object:
    path = helm.replicas_path if helm.chart else "replicaCount"
    if path is None:
        return {}
    if dig(helm.values, *path.split("."), default=replicas) != replicas:
        advice = "is set from spec.replicas. Remove it, and set spec.replicas."
        raise NotReady(Reason.INVALID_SPEC, f"spec.helm.values.{path} {advice}")
    layer: Any = replicas
    for key in reversed(path.split(".")):
        layer = {key: layer}
    return dict(layer)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif isinstance(value, str) or (
        value is not None and not isinstance(value, bool) and len(str(value)) > 3
    ):
        yield str(value)


def _spellings(text: str) -> set[str]:
    lines = {" ".join(line.split()) for line in text.splitlines()}
    quoted = flow_yaml(text)[1:-1]
    # Go escapes these in JSON, and prints a long number with an exponent.
    by_go = {re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", quoted)}
    if re.fullmatch("[1-9][0-9]{6,}", text):
        by_go.add(f"{text[0]}.{text[1:]}".rstrip("0").rstrip(".") + f"e+{len(text) - 1:02}")
    return {text, quoted, base64.b64encode(text.encode()).decode(), *lines, *by_go} - {""}
