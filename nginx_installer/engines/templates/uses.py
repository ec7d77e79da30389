"""The ConfigMaps and Secrets that the user's part of a pod reads by itself.

They are not copied into a revision. nginx reads neither variables nor files again, so a change to a key in
use replaces the pods. A ConfigMap's makes a new revision, whose pod template has a digest of those keys. A
digest of a Secret would let anyone test guesses, so a Secret is one of the site's credentials instead.
"""

from collections.abc import Iterable, Iterator

import msgspec

from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, Kind, Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import ALL_KEYS, Data
from nginx_installer.spec import names
from nginx_installer.spec.model.pods import Pod

_ANNOTATION = f"{names.GROUP}/references"


class Use(msgspec.Struct, frozen=True):
    """It is stored with a revision, so a field is only ever added, and with a default."""

    is_secret: bool
    name: str
    keys: tuple[str, ...]  # or ALL_KEYS alone
    optional: bool
    fingerprint: str = ""  # A Secret has none, but in a revision of an earlier release.

    @property
    def source(self) -> tuple[Kind, str]:
        return SECRET if self.is_secret else CONFIG_MAP, self.name

    def lacks(self, digests: Data | None) -> str:
        """Says what a pod would wait for in vain, given the object's digests. Empty if nothing."""
        if self.optional:
            return ""
        if digests is None:
            return "does not exist"
        return next((f"has no key {key}" for key in self.keys if key not in digests), "")

    def with_fingerprint(self, digests: Data | None) -> "Use":
        in_use = [(digests or {}).get(key) for key in self.keys]
        return msgspec.structs.replace(self, fingerprint=digest(in_use)[: names.HASH_DIGITS])


def in_pod(pod: Pod) -> Iterator[Use]:
    for container in ({"env": pod.env, "envFrom": pod.env_from}, *pod.init_containers, *pod.sidecars):
        for variable in container.get("env", ()):
            yield from _among(variable.get("valueFrom"), "configMapKeyRef", "secretKeyRef")
        for source in container.get("envFrom", ()):
            yield from _among(source, "configMapRef", "secretRef")
    for volume in pod.volumes:
        projected = dig(volume, "projected", "sources")
        for source in [volume, *(projected if isinstance(projected, list) else ())]:
            yield from _among(source, "configMap", "secret")


def stamp(template: Object, uses: Iterable[Use]) -> None:
    """Makes a pod template depend on the fingerprints."""
    if fingerprints := [use.fingerprint for use in uses if not use.is_secret]:
        template["metadata"]["annotations"][_ANNOTATION] = digest(fingerprints)[: names.HASH_DIGITS]


def _among(holder: Object | None, config_map_field: str, secret_field: str) -> Iterator[Use]:
    for field in (config_map_field, secret_field):
        reference = dig(holder, field)
        name = dig(reference, "name") or dig(reference, "secretName")
        if not isinstance(name, str):
            continue
        items = reference.get("items")
        selectors = items if isinstance(items, list) else [reference]
        keys = tuple(str(key) for each in selectors if (key := dig(each, "key")))
        yield Use(field == secret_field, name, keys or (ALL_KEYS,), bool(reference.get("optional")))
