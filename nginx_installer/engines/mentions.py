"""Finds each place where a spec or a manifest names a ConfigMap, a Secret or a claim."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nginx_installer.kube.kinds import CLAIM, CONFIG_MAP, SECRET, Kind, Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec import schema
from nginx_installer.spec.model import Spec

# Dotted paths to a name. Where a step is a list, the rest of the path applies to each item.
_IN_A_CONTAINER = {
    "env.valueFrom.configMapKeyRef.name": CONFIG_MAP,
    "env.valueFrom.secretKeyRef.name": SECRET,
    "envFrom.configMapRef.name": CONFIG_MAP,
    "envFrom.secretRef.name": SECRET,
}
_IN_A_VOLUME = {
    "configMap.name": CONFIG_MAP,
    "secret.secretName": SECRET,
    "projected.sources.configMap.name": CONFIG_MAP,
    "projected.sources.secret.name": SECRET,
}
_IN_A_POD = {
    **{
        f"{containers}.{path}": kind
        for containers in ("containers", "initContainers", "sidecars")
        for path, kind in _IN_A_CONTAINER.items()
    },
    **{f"volumes.{path}": kind for path, kind in _IN_A_VOLUME.items()},
    "volumes.csi.nodePublishSecretRef.name": SECRET,
    "volumes.persistentVolumeClaim.claimName": CLAIM,
    "imagePullSecrets.name": SECRET,
}
_KINDS = {kind.name: kind for kind in (CLAIM, CONFIG_MAP, SECRET)}
_IN_OUR_FIELDS = {
    path: mark for path, _, marks in schema.walk(Spec) for mark in marks if isinstance(mark, schema.RefersTo)
}
IN_A_SITE = {
    **{f"pod.{path}": kind for path, kind in (_IN_A_CONTAINER | _IN_A_POD).items()},
    **{path: _KINDS[mark.kind] for path, mark in _IN_OUR_FIELDS.items()},
}
# Pods run without these.
_NEVER_NEEDED = {
    "imagePullSecrets.name",  # in a pod
    "spec.tls.secretName",  # in an Ingress
    *(path for path, mark in _IN_OUR_FIELDS.items() if not mark.is_needed),
}


class Mention(NamedTuple):
    """`holder[field]` is the name, so that a restore can change it."""

    kind: Kind
    holder: Object
    field: str
    is_needed: bool

    @property
    def name(self) -> str:
        return str(self.holder[self.field])


def in_site(spec: Object) -> Iterator[Mention]:
    yield from _along(spec, IN_A_SITE)
    # `RefersTo` has a fixed kind, and these name theirs in a field.
    for source in _holders(spec, ["helm", "valuesFrom"]):
        kind = SECRET if source["kind"] == "Secret" else CONFIG_MAP
        yield Mention(kind, source, "name", not source.get("optional"))


def in_pod(pod_spec: Object) -> Iterator[Mention]:
    return _along(pod_spec, _IN_A_POD)


def in_container(container: Object) -> Iterator[Mention]:
    return _along(container, _IN_A_CONTAINER)


def in_volume(volume: Object) -> Iterator[Mention]:
    """Yields the objects whose keys become its files."""
    return _along(volume, _IN_A_VOLUME)


def in_manifest(obj: Object) -> Iterator[Mention]:
    """Yields what one object of a release names."""
    if obj["kind"] == "Ingress":
        yield from _along(obj, {"spec.tls.secretName": SECRET})
    workload = dig(obj, "spec", "jobTemplate", default=obj)
    yield from in_pod(dig(workload, "spec", "template", "spec", default={}))


def claims_from_templates(workload: Object) -> list[str]:
    """Returns the names of the claims that Kubernetes makes for a StatefulSet's pods."""
    first = dig(workload, "spec", "ordinals", "start", default=0)
    ordinals = range(first, first + dig(workload, "spec", "replicas", default=1))
    return [
        f"{template['metadata']['name']}-{workload['metadata']['name']}-{ordinal}"
        for template in dig(workload, "spec", "volumeClaimTemplates", default=[])
        for ordinal in ordinals
    ]


def _along(top: Object, kinds_by_path: dict[str, Kind]) -> Iterator[Mention]:
    for path, kind in kinds_by_path.items():
        *steps, field = path.split(".")
        for holder in _holders(top, steps):
            if holder.get(field) and isinstance(holder[field], str):
                is_needed = not (holder.get("optional") or path in _NEVER_NEEDED)
                yield Mention(kind, holder, field, is_needed)


def _holders(value: Any, steps: list[str]) -> Iterator[Object]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _holders(item, steps)
    elif isinstance(value, dict) and steps:
        yield from _holders(value.get(steps[0]), steps[1:])
    elif isinstance(value, dict):
        yield value
