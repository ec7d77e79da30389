"""The pod template that runs a revision and keeps others' assets, and the objects that it mounts."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from nginx_installer.engines.templates import kept_assets
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content import check
from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.content.git import COMMITS_KEY, Git
from nginx_installer.engines.templates.in_place import bundle as bundles
from nginx_installer.engines.templates.in_place import pod as in_place_pod
from nginx_installer.engines.templates.in_place.bundle import Bundle
from nginx_installer.engines.templates.in_place.delivered_files import bundle_of
from nginx_installer.engines.templates.kept_assets import INCOMING, PREVIOUS
from nginx_installer.engines.templates.placeholders import CONFIG, CONTENT, LIVE, MARKER
from nginx_installer.engines.templates.revision import ANNOTATION, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec import names
from nginx_installer.spec.site import Site

# On the template of pods that take changes in place: its hash, before any assets are mounted.
STABLE_TEMPLATE_ANNOTATION = f"{names.GROUP}/shape"
_SLOT_ANNOTATIONS = {slot: f"{names.GROUP}/{slot}-assets" for slot in kept_assets.SLOTS}


class Lineup(NamedTuple):
    """The revisions that a pod has, by id."""

    revision: str
    asset_donor: str = ""  # the one before it, whose assets it keeps
    incoming: str = ""

    @classmethod
    def from_annotations(cls, metadata: Object | None) -> "Lineup":
        """Reads it from a pod template, or from a head Secret."""
        keys = (ANNOTATION, _SLOT_ANNOTATIONS[PREVIOUS], _SLOT_ANNOTATIONS[INCOMING])
        return cls(*(dig(metadata, "annotations", key, default="") for key in keys))


@dataclass(frozen=True)
class Workload:
    # The hash in the names of its objects: the revision's, a stable template's or a trial's.
    owner: str
    template: Object
    # In the order in which they must be written.
    objects: list[Object]


def build_workload(
    site: Site,
    revision: Revision,
    lenders: Mapping[str, Revision] | None = None,
    required: Required | None = None,
    versions: Mapping[str, str] | None = None,
    trial: str = "",
) -> Workload:
    """`lenders` are the revisions whose assets it has too, by slot.

    `versions` are those of the head Secrets that exist, by name. A pod on `trial` shares none of these
    objects with the Deployment.
    """
    if revision.in_place:
        made = _in_place(site, revision, lenders or {}, versions or {}, trial)
    else:
        made = _with_copies(site, revision, lenders or {}, trial or revision.id)
    if required is not None and check.is_in(revision.template):
        made.objects.insert(0, revisions.marker(site, made.owner, revision, required))
    return made


def _with_copies(site: Site, revision: Revision, lenders: Mapping[str, Revision], owner: str) -> Workload:
    template, objects = revision.pod_template(site, owner), revision.copies(site, owner)
    for slot, lender in lenders.items():
        objects += kept_assets.mount(site, template, slot, lender, revision)
    template["metadata"]["annotations"] |= _slot_annotations(lenders)
    return Workload(owner, template, objects)


def _in_place(
    site: Site, revision: Revision, lenders: Mapping[str, Revision], versions: Mapping[str, str], trial: str
) -> Workload:
    stable, bundle = in_place_pod.stable_template_id(revision), bundle_of(revision)
    template, annotations = copy.deepcopy(revision.template), {STABLE_TEMPLATE_ANNOTATION: stable}
    # No pod mounts these. They are what status and `diff` show, and what a later operator finds it by.
    objects = [] if trial else revision.copies(site)
    for slot, lender in lenders.items():
        if larger := _with_lent(bundle, slot, lender, revision):
            bundle = larger
        else:
            objects += kept_assets.mount(site, template, slot, lender, revision)
            annotations |= _slot_annotations({slot: lender})

    owner = trial or in_place_pod.stable_template_id(replace(revision, template=template))
    template, mounted = _named_after(site, revision, template, owner)
    template["metadata"]["annotations"] |= {**annotations, ANNOTATION: revision.id if trial else owner}
    lineup = {ANNOTATION: revision.id, **_slot_annotations(lenders)}
    before = versions.get(bundles.head_name(site.name, owner), "")
    return Workload(owner, template, [*objects, *mounted, *bundle.secrets(site, owner, lineup, before)])


def _with_lent(bundle: Bundle, slot: str, lender: Revision, revision: Revision) -> Bundle | None:
    """Returns the bundle with the lender's assets, or None if only a new pod can get them."""
    larger = copy.deepcopy(bundle)
    if lender.content is not None:
        larger.manifest[slot] = larger.add(kept_assets.files_under(lender, revision.assets))
    elif COMMITS_KEY in bundle.named and lender.commit and _have_same_folder(lender, revision):
        larger.manifest[slot] = f"commit-{lender.commit}"
        larger.named[COMMITS_KEY] = bundle.named[COMMITS_KEY].strip() + f" {lender.commit}\n".encode()
    else:
        return None
    return larger if larger.fits else None


def _have_same_folder(one: Revision, other: Revision) -> bool:
    return isinstance(one.source, Git) and one.source.has_same_folder_as(other.source)


def _named_after(site: Site, revision: Revision, template: Object, owner: str) -> tuple[Object, list[Object]]:
    """Returns the stable template with real names in it, and the ConfigMaps of those names."""
    assert revision.in_place_files
    scripts, content = revision.in_place_files.scripts, in_place_pod.mounted_content(revision)
    config_maps = {CONFIG: f"{site.name}-{owner}.scripts", CONTENT: f"{site.name}-{owner}.files"}
    objects = [
        revisions.config_map(site, config_maps[placeholder], data, immutable=True)
        for placeholder, data in ((CONFIG, scripts), (CONTENT, content))
        if data is not None
    ]
    config_maps[MARKER] = revisions.copy_name(site, owner, MARKER)
    template = revisions.with_volume_sources(
        template, config_maps, {LIVE: bundles.head_name(site.name, owner)}
    )
    for volume in template["spec"]["volumes"]:
        if volume["name"] == in_place_pod.LIVE_VOLUME:
            del volume["secret"]
            volume |= bundles.volume_source(site, owner)
    return template, objects


def _slot_annotations(lenders: Mapping[str, Revision]) -> dict[str, str]:
    return {_SLOT_ANNOTATIONS[slot]: lender.id for slot, lender in lenders.items()}
