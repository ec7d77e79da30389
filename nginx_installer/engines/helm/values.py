"""The values of a release, merged in Helm's order: valuesFrom, then values, then replicas."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from nginx_installer.engines.masking import masked, spellings
from nginx_installer.kube.documents import BadDocument, Limits, load_all
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, Object
from nginx_installer.kube.objects import dig, digest, merge
from nginx_installer.kube.references import Reader
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm

# Helm has to fit the values, the chart and the manifest into one Secret, compressed.
_MAX_BYTES = 3 * 2**20
_LIMITS_OF_ONE = Limits(nodes=200_000, characters=_MAX_BYTES)


@dataclass(frozen=True)
class Values:
    # With sorted keys. JSON takes a fraction of the memory of dicts.
    json: bytes
    secrets: frozenset[str] = frozenset()
    # The sources that are no Secrets.
    public_texts: tuple[bytes, ...] = ()

    @property
    def merged(self) -> Object:
        return msgspec.json.decode(self.json, type=Object)

    def inputs_id(self, source: str) -> str:
        """Returns the digest by which a stored revision says what it was made from."""
        return digest([source, msgspec.Raw(self.json)])[:32]

    def also_hiding(self, earlier: Object) -> "Values":
        """Earlier values that are no longer in use may have come from a Secret too."""
        gone = set(_leaves(earlier)) - set(_leaves(self.merged))
        return replace(self, secrets=self.secrets.union(*map(spellings, gone)))

    def redact(self, message: str) -> str:
        """Helm and the API server quote the values that they refuse."""
        return masked(message, self.secrets)


NO_VALUES = Values(b"{}")


async def read_sources(helm: Helm, read: Reader) -> list[bytes | None]:
    """Returns the text of each of `valuesFrom`, or None for an optional one that is absent."""
    texts: list[bytes | None] = []
    for index, source in enumerate(helm.values_from):
        data = await read(SECRET if source.kind == "Secret" else CONFIG_MAP, source.name)
        texts.append((data or {}).get(source.key))
        if texts[-1] is None and not source.optional:
            problem = "does not exist" if data is None else f"has no key {source.key}"
            raise NotReady(Reason.MISSING_REFERENCE, f"{_subject(helm, index)} {problem}")
        _check_total(sum(len(text or b"") for text in texts), helm, index)
    return texts


def merge_sources(helm: Helm, replicas: int, texts: list[bytes | None]) -> Values:
    merged: Object = {}
    secrets: set[str] = set()
    public = [msgspec.json.encode(helm.values)]
    expanded_bytes = 0
    for index, (source, text) in enumerate(zip(helm.values_from, texts, strict=True)):
        documents = _parse(text or b"", f"{_subject(helm, index)}, key {source.key}")
        expanded_bytes += len(msgspec.json.encode(documents))
        _check_total(expanded_bytes, helm, index)
        for document in documents:
            _merge_into(merged, document)
        if source.kind == "Secret":
            secrets.update(spelling for leaf in set(_leaves(documents)) for spelling in spellings(leaf))
        else:
            public.append(text or b"")
    merged = merge(merge(merged, helm.values), _replicas(helm, replicas))
    return Values(msgspec.json.encode(merged, order="sorted"), frozenset(secrets), tuple(public))


def _merge_into(merged: Object, layer: Object) -> None:
    """Merges in place, since a copy for each of many small documents would take quadratic time."""
    for key, value in layer.items():
        if isinstance(value, dict):
            if not isinstance(merged.get(key), dict):
                merged[key] = {}
            _merge_into(merged[key], value)
        else:
            merged[key] = value


def _subject(helm: Helm, index: int) -> str:
    source = helm.values_from[index]
    return f"spec.helm.valuesFrom[{index}]: {source.kind} {source.name}"


def _check_total(size: int, helm: Helm, index: int) -> None:
    if size > _MAX_BYTES:
        words = f"brings the values to more than {_MAX_BYTES >> 20} MiB"
        raise NotReady(Reason.INVALID_REFERENCE, f"{_subject(helm, index)} {words}")


def _parse(text: bytes, subject: str) -> list[Object]:
    try:
        documents = load_all(text, _LIMITS_OF_ONE)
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
