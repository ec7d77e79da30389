"""Works out what belongs to a site, and so into its snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from nginx_installer.engines import mentions, selinux
from nginx_installer.engines.backup import index
from nginx_installer.engines.backup.index import Entry, User
from nginx_installer.kube.kinds import CLAIM, CONFIG_MAP, Kind, Object
from nginx_installer.kube.objects import dig, kind_and_name
from nginx_installer.spec.causes import NotReady, Reason

Key = tuple[Kind, str]

# Kubernetes makes these, and they hold only for the cluster that they are in.
_CLUSTERS_OWN_CONFIG_MAP = "kube-root-ca.crt"
TOKEN_TYPE = "kubernetes.io/service-account-token"


@dataclass(frozen=True)
class Contents:
    resource: Object
    entries: tuple[Entry, ...]
    user: User
    # Workloads that hold a claim which only one node can mount.
    holders: tuple[Object, ...]
    # The one that all workloads with a claim name, if there is one.
    selinux_level: str


@dataclass(frozen=True)
class Source:
    """A site, and what runs it: its Deployment, or its release's objects."""

    resource: Object
    children: Sequence[Object]

    @property
    def is_release(self) -> bool:
        return "helm" in self.resource["spec"]

    def wanted(self) -> dict[Key, bool]:
        """Returns the objects to look up, each with whether the site needs it to exist."""
        # A templated site's pods mount copies, which the operator makes again.
        manifest = self.children if self.is_release else ()
        found = list(mentions.in_site(self.resource["spec"]))
        for child in manifest:
            found += mentions.in_manifest(child)
        wanted: dict[Key, bool] = {}
        for each in found:
            wanted[each.kind, each.name] = wanted.get((each.kind, each.name)) or each.is_needed
        for child in manifest:
            wanted |= {(CLAIM, name): True for name in mentions.claims_from_templates(child)}
            kind, name = index.KINDS.get(child["kind"]), child["metadata"]["name"]
            # A chart makes its ConfigMaps again, but perhaps not the passwords in its Secrets.
            if kind == CONFIG_MAP:
                wanted.pop((CONFIG_MAP, name), None)
            elif kind:
                wanted[kind, name] = True
        wanted.pop((CONFIG_MAP, _CLUSTERS_OWN_CONFIG_MAP), None)
        return dict(sorted(wanted.items()))

    def contents(self, live: Mapping[Key, Object | None]) -> Contents:
        """Returns what a snapshot is to hold. `live` has what was found for each key of `wanted`."""
        entries = []
        for key, is_needed in self.wanted().items():
            obj = live[key]
            if obj and obj.get("type") != TOKEN_TYPE:
                _check_readable(obj)
                entry = index.entry_for(obj)
                may_be_empty = entry.may_be_empty or not is_needed
                entries.append(
                    msgspec.structs.replace(entry, made_by=self._maker(obj), may_be_empty=may_be_empty)
                )
            elif not obj and key[0] == CLAIM:
                raise NotReady(Reason.MISSING_REFERENCE, f"The site's {CLAIM.name} {key[1]} does not exist")
            elif not obj and is_needed:
                # The run then fails and names it, unless it has come by then.
                entries.append(_by_name(*key))
        return self._contents_with(entries)

    def contents_by_name(self) -> Contents:
        """For a preview with no cluster. Each object is taken to exist, and each claim as ReadWriteOnce."""
        return self._contents_with([_by_name(*key) for key in self.wanted()])

    def _contents_with(self, entries: list[Entry]) -> Contents:
        claims = {each.name: each for each in entries if each.kind == CLAIM.name}
        of_one_node = {name for name, each in claims.items() if each.access_modes == ("ReadWriteOnce",)}
        workloads = [each for each in self.children if dig(each, "spec", "selector", "matchLabels")]
        with_claims = [each for each in workloads if claims_of(each) & claims.keys()]
        holders = [
            each for each in workloads if claims_of(each) & of_one_node and each["spec"].get("replicas") != 0
        ]
        user = index.user_of(next(iter(with_claims), None))
        levels = {selinux.level_of(each["spec"]["template"]["spec"]) for each in with_claims}
        level = levels.pop() if len(levels) == 1 else ""
        return Contents(self._saved_resource(), tuple(entries), user, tuple(holders), level)

    def _maker(self, obj: Object) -> str:
        if not self.is_release:
            return ""
        if kind_and_name(obj) in map(kind_and_name, self.children):
            return "Release"
        from_templates = [name for each in self.children for name in mentions.claims_from_templates(each)]
        if obj["kind"] == CLAIM.name and obj["metadata"]["name"] in from_templates:
            return "StatefulSet"
        return ""

    def _saved_resource(self) -> Object:
        metadata = {"name": self.resource["metadata"]["name"], **index.marks_of(self.resource)}
        kept = {field: self.resource[field] for field in ("apiVersion", "kind", "spec")}
        return kept | {"metadata": metadata}


def claims_of(workload: Object) -> set[str]:
    named = {each.name for each in mentions.in_manifest(workload) if each.kind == CLAIM}
    return named | set(mentions.claims_from_templates(workload))


def _by_name(kind: Kind, name: str) -> Entry:
    try:
        return msgspec.convert({"kind": kind.name, "name": name}, Entry)
    except msgspec.ValidationError:
        raise NotReady(
            Reason.INVALID_SPEC, f"The site refers to {name!r}, which no {kind.name} can be named"
        ) from None


def _check_readable(obj: Object) -> None:
    if "ReadWriteOncePod" in dig(obj, "spec", "accessModes", default=[]):
        why = "is ReadWriteOncePod, so no backup can read it beside the site's pod"
    elif dig(obj, "spec", "volumeMode") == "Block":
        why = "is a block device, and has no files to save"
    else:
        return
    raise NotReady(Reason.INVALID_REFERENCE, f"{kind_and_name(obj)} {why}")
