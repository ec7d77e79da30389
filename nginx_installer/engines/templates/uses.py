"""The ConfigMaps and Secrets that the user's part of a pod reads by itself.

They are not copied into a revision. nginx reads neither variables nor files again, so a change to a key in
use replaces the pods. A ConfigMap's makes a new revision, whose pod template has a digest of those keys. A
digest of a Secret would let anyone test guesses, so a Secret is one of the site's credentials instead.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from nginx_installer.engines import mentions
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
    containers = ({"env": pod.env, "envFrom": pod.env_from}, *pod.init_containers, *pod.sidecars)
    found = chain(*map(mentions.in_container, containers), *map(mentions.in_volume, pod.volumes))
    for mention in found:
        items = mention.holder.get("items")
        selectors = items if isinstance(items, list) else [mention.holder]
        keys = tuple(str(key) for each in selectors if (key := dig(each, "key")))
        yield Use(mention.kind == SECRET, mention.name, keys or (ALL_KEYS,), not mention.is_needed)


def stamp(template: Object, uses: Iterable[Use]) -> None:
    """Makes a pod template depend on the fingerprints."""
    if fingerprints := [use.fingerprint for use in uses if not use.is_secret]:
        template["metadata"]["annotations"][_ANNOTATION] = digest(fingerprints)[: names.HASH_DIGITS]
