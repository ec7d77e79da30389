"""Turns a snapshot into the objects that a restore creates, under the saved name or a new one."""

import base64
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nginx_installer.engines import mentions
from nginx_installer.engines.backup import index
from nginx_installer.engines.backup.contents import TOKEN_TYPE, Key
from nginx_installer.engines.backup.index import Entry
from nginx_installer.engines.backup.pods import Owner
from nginx_installer.engines.backup.snapshot import Snapshot, invalid
from nginx_installer.kube.kinds import CLAIM, CONFIG_MAP, INSTALLER, SECRET, Kind, Object
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.backups import RestoreSpec
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import parse
from nginx_installer.text import is_text

# Holds the restore's UID, by which it knows its own work when it resumes.
RESTORED_BY = f"{names.GROUP}/restored-by"
_MAX_NAME = 253
# With these, a new site would run no pods, or wait for a revision that it never had.
_OF_THE_OLD_ROLLOUT = ("suspend", "rollout.pin", "rollout.approve")
# With these, a copy would clash with the original, or take its visitors.
_OF_THE_ORIGINAL = (
    "ingress",
    "httpRoute",
    "service.nodePort",
    "service.httpsNodePort",
    "service.annotations",
    "helm.values.ingress",
    "helm.values.httpRoute",
    "helm.values.service.nodePort",
    "helm.values.service.nodePorts",
    "helm.values.service.annotations",
)
# These name a release's objects.
_OF_THE_OLD_NAME = ("helm.releaseName", "helm.adopt", "helm.values.fullnameOverride")


@dataclass(frozen=True)
class Rebuilt:
    site: Object
    # The ConfigMaps, Secrets and claims.
    objects: list[Object]
    # The new name of each claim, by its name in the snapshot.
    claims: dict[str, str]
    notes: list[str]
    # The chart's own Secrets, where their new names are a guess at how the chart names things.
    guessed_secrets: list[str]


def rebuild(owner: Owner, restore: RestoreSpec, snapshot: Snapshot, original_exists: bool) -> Rebuilt:
    if lacking := [dump.name for dump in restore.dumps if dump.name not in snapshot.index.dumps]:
        has = ", ".join(snapshot.index.dumps) or "none"
        raise NotReady(
            Reason.INVALID_SPEC, f"spec.dumps: the snapshot has no dump {lacking[0]}. It has {has}."
        )
    return _Builder(owner, restore, snapshot).build(original_exists)


class _Builder:
    def __init__(self, owner: Owner, restore: RestoreSpec, snapshot: Snapshot) -> None:
        self._owner = owner
        self._restore = restore
        self._snapshot = snapshot
        self._old_name = snapshot.resource.metadata.name
        self._name = restore.site or self._old_name
        self._is_renamed = self._name != self._old_name
        self._spec = copy.deepcopy(snapshot.resource.spec)
        try:
            saved = parse({"metadata": {"name": self._old_name, "namespace": ""}, "spec": self._spec})
        except NotReady as cause:
            raise invalid(f"has a malformed resource: {cause}") from None
        self._old_release = saved.release_name
        self._release = names.child_name(self._name) if self._is_renamed else saved.release_name

    def build(self, original_exists: bool) -> Rebuilt:
        unwanted = [*_OF_THE_OLD_ROLLOUT, *(_OF_THE_OLD_NAME if self._is_renamed else ())]
        if self._is_renamed and original_exists:
            unwanted += _OF_THE_ORIGINAL
        notes = []
        for path in unwanted:
            if _remove(self._spec, path):
                notes.append(f"Left out spec.{path}")
        fed = [dump.name for dump in self._restore.dumps]
        notes += [f"Dump {name} was not asked for" for name in self._snapshot.index.dumps if name not in fed]
        entries = self._snapshot.index.objects
        new_names = self._rename() if self._is_renamed else {}
        for entry in entries if self._is_renamed else ():
            if new_names.get((entry.api_kind, entry.name), entry.name) == entry.name:
                notes.append(
                    f"{entry.kind} {entry.name} keeps its name, and is shared with whatever else uses it"
                )
        named = [(each, new_names.get((each.api_kind, each.name), each.name)) for each in entries]
        of_the_chart = {name for entry, name in named if entry.made_by}
        saved = self._snapshot.resource.metadata
        return Rebuilt(
            self._shell(INSTALLER, self._name, saved.labels, saved.annotations) | {"spec": self._spec},
            [self._object(entry, name) for entry, name in named],
            {entry.name: name for entry, name in named if entry.api_kind == CLAIM},
            notes,
            [name for (kind, _), name in new_names.items() if kind == SECRET and name in of_the_chart],
        )

    def _rename(self) -> dict[Key, str]:
        """Gives the copy objects of its own, and points its spec at them. Returns their names."""
        entries = {(each.api_kind, each.name): each for each in self._snapshot.index.objects}
        new_names = {key: self._in_the_new_release(each) for key, each in entries.items() if each.made_by}
        places = [(each.kind, each.holder, each.field) for each in mentions.in_site(self._spec)]
        places += _named_in_values(dig(self._spec, "helm", "values"))
        for kind, holder, field in places:
            if (key := (kind, str(holder[field]))) in entries:
                holder[field] = new_names.setdefault(key, self._prefixed(key[1]))
        return new_names

    def _in_the_new_release(self, entry: Entry) -> str:
        if entry.made_by == "StatefulSet":
            # Such a claim's name starts with its template's.
            return self._release.join(entry.name.rsplit(self._old_release, 1))
        return entry.name.replace(self._old_release, self._release, 1)

    def _prefixed(self, name: str) -> str:
        prefixed = f"{self._name}-{name}"
        return prefixed if len(prefixed) <= _MAX_NAME else names.child_name(prefixed)

    def _shell(self, kind: Kind, name: str, labels: dict[str, str], annotations: dict[str, str]) -> Object:
        metadata = {
            "name": name,
            "namespace": self._owner.namespace,
            "labels": index.portable(labels),
            "annotations": index.portable(annotations) | {RESTORED_BY: self._owner.uid},
        }
        return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}

    def _object(self, entry: Entry, name: str) -> Object:
        # Whatever selects the original's objects by their labels must not find the copy's.
        marks = ({}, {}) if self._is_renamed else (entry.labels, entry.annotations)
        obj = self._shell(entry.api_kind, name, *marks)
        if entry.made_by == "Release":
            # Helm takes over an object with these.
            obj["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm"
            obj["metadata"]["annotations"]["meta.helm.sh/release-name"] = self._release
            obj["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = self._owner.namespace
        if entry.api_kind == CLAIM:
            return obj | {"spec": self._claim_spec(entry)}
        fields = _secret_fields if entry.api_kind == SECRET else _config_map_fields
        obj |= fields(entry, self._snapshot.data_of(entry))
        if entry.immutable:
            obj["immutable"] = True
        return obj

    def _claim_spec(self, entry: Entry) -> Object:
        spec = {"accessModes": list(entry.access_modes), "resources": {"requests": {"storage": entry.size}}}
        storage_class = self._restore.storage_class_name or entry.storage_class
        return spec | ({} if storage_class is None else {"storageClassName": storage_class})


def _secret_fields(entry: Entry, data: Data) -> Object:
    if entry.secret_type == TOKEN_TYPE:
        raise invalid(f"holds Secret {entry.name}, which asks Kubernetes for an account's token")
    return {"type": entry.secret_type, "data": {key: _base64(value) for key, value in data.items()}}


def _config_map_fields(entry: Entry, data: Data) -> Object:
    fields: Object = {"data": {}, "binaryData": {}}
    for key, value in data.items():
        # A key that was added after the index was written is not in `binary_keys`.
        if key in entry.binary_keys or not is_text(value):
            fields["binaryData"][key] = _base64(value)
        else:
            fields["data"][key] = value.decode()
    return fields


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _remove(spec: Object, path: str) -> bool:
    """Removes the field at a dotted path if it has a value, and returns whether it had."""
    *steps, field = path.split(".")
    holder = dig(spec, *steps)
    if not isinstance(holder, dict) or not holder.get(field):
        return False
    del holder[field]
    return True


def _named_in_values(values: Any, path: str = "") -> Iterator[tuple[Kind, Object, str]]:
    """Yields the values that may name an object, by keys such as `existingClaim` and `secretName`."""
    words = {"claim": CLAIM, "secret": SECRET, "configmap": CONFIG_MAP}
    if isinstance(values, list):
        for item in values:
            yield from _named_in_values(item, path)
    elif isinstance(values, dict):
        for field, value in values.items():
            inner = f"{path}.{field.lower()}"
            if isinstance(value, str):
                yield from ((kind, values, field) for word, kind in words.items() if word in inner)
            else:
                yield from _named_in_values(value, inner)
