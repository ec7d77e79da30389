"""Keeps the last revision that was fully rolled out, so that it outlives its own objects.

It is stored in Secrets, since one of an earlier release has key material. The head, `NAME.last-good`, names
the revision, and further parts carry that name. So a single write replaces the old revision, once the new
one's parts exist.
"""

import logging

from nginx_installer.engines.nginx.features import access_log
from nginx_installer.engines.templates import placeholders
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.revision import ANNOTATION, Revision, copy_name
from nginx_installer.engines.templates.workload import STABLE_TEMPLATE_ANNOTATION, Lineup
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data, data_of
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store import parts
from nginx_installer.spec.site import Site

log = logging.getLogger(__name__)

# A revision holds up to three objects' worth of data.
_PART_BYTES = 900_000
_MAX_PARTS = 8


def head_name(site: Site) -> str:
    return f"{site.name}.last-good"


def stored_id(resource: Resource, site: Site) -> str | None:
    found: str | None = dig(Children(resource).get(_part(site)), "metadata", "annotations", ANNOTATION)
    return found


def parts_of(site: Site, revision: str) -> list[Ref]:
    """Returns every Secret that may hold a part of this stored revision, the head first."""
    return [_part(site, revision, number) for number in range(_MAX_PARTS)]


async def read(resource: Resource, site: Site, desired: Saved | None) -> Saved | None:
    """Returns the last good revision. It is fetched only after a restart, and if the spec has moved on."""
    if resource.memory.saved:
        return resource.memory.saved
    stored = stored_id(resource, site)
    if desired and desired.id == stored:
        return desired
    return await fetch(resource, site, stored) if stored else None


def objects(site: Site, saved: Saved) -> list[Object]:
    """Returns the Secrets in the order in which they must be written."""
    secrets = [
        revisions.secret(site, _part(site, saved.id, number).name, {"revision": part}, immutable=False)
        for number, part in parts.split(saved.packed, _PART_BYTES)
    ]
    secrets[-1]["metadata"]["annotations"] = {ANNOTATION: saved.id}
    return secrets


async def from_the_cluster(resource: Resource, site: Site, deployment: Object) -> Saved | None:
    """Puts together a revision that finished before it was stored, from its Deployment and its copies.

    The template now has Kubernetes' defaults in it, which makes no other pods.
    """
    revision, metadata = revisions.id_of(deployment) or "", deployment["spec"]["template"]["metadata"]
    if (
        Lineup.from_annotations(metadata) != Lineup(revision)
        or STABLE_TEMPLATE_ANNOTATION in metadata["annotations"]
    ):
        # Its template is more than the revision's.
        return None
    if not (rollout.is_complete(deployment) and deployment["spec"]["replicas"]):
        return None
    config_maps = {
        copy_name(site, revision, placeholder): placeholder
        for placeholder in (placeholders.CONFIG, placeholders.CONTENT, placeholders.MARKER)
    }
    secrets = {copy_name(site, revision, placeholders.SECRETS): placeholders.SECRETS}
    template = revisions.with_volume_sources(deployment["spec"]["template"], config_maps, secrets)
    template["metadata"].pop("creationTimestamp", None)
    volumes = template["spec"].get("volumes", [])
    mounted = {dig(each, "configMap", "name") or dig(each, "secret", "secretName") for each in volumes}

    config = await _copy(resource, site, revision, placeholders.CONFIG)
    content = await _copy(resource, site, revision, placeholders.CONTENT)
    secret_data = await _copy(resource, site, revision, placeholders.SECRETS)
    found = {placeholders.CONFIG: config, placeholders.CONTENT: content, placeholders.SECRETS: secret_data}
    if config is None or any(data is None and name in mounted for name, data in found.items()):
        return None
    config = access_log.with_revision("", config)
    return Saved(revision, Revision(revision, template, config, content, secret_data or {}).pack())


async def _copy(resource: Resource, site: Site, revision: str, placeholder: str) -> Data | None:
    kind = SECRET if placeholder == placeholders.SECRETS else CONFIG_MAP
    ref = Ref(kind, site.namespace, copy_name(site, revision, placeholder))
    live = await resource.api.get(ref) if Children(resource).get(ref) else None
    return data_of(live) if live else None


def _part(site: Site, revision: str = "", number: int = 0) -> Ref:
    return Ref(SECRET, site.namespace, head_name(site) + (f".{revision}.{number}" if number else ""))


async def fetch(resource: Resource, site: Site, stored: str) -> Saved | None:
    async def read_part(number: int) -> bytes:
        secret = await resource.api.get(_part(site, stored, number)) if number < _MAX_PARTS else None
        return data_of(secret).get("revision", b"") if secret else b""

    saved = await parts.join(stored, _PART_BYTES, read_part)
    if saved is None:
        log.warning("The stored revision %s is damaged, so there is none to fall back on", stored)
    return saved
