"""The site or the preview that is published to: what it has, and how its content is replaced."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from nginx_installer.cli.cluster import existing
from nginx_installer.cli.common import FIELD_MANAGER, Mistake
from nginx_installer.cli.verdicts import source_in
from nginx_installer.kube import discovery
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import INSTALLER, PREVIEW, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile.previews import is_of_a_preview
from nginx_installer.spec.model.content import SOURCES

# With these, a GitOps tool would take a preview for its own, and prune it.
_TRACKING_LABEL = re.compile(
    r"app\.kubernetes\.io/(instance|managed-by)|.*(fluxcd|argoproj)\.io/.*|applyset\..*"
)
_TRIES = 10


class Target(NamedTuple):
    ref: Ref
    # As they were before the upload. For a site, the two are the same.
    live: Object | None
    site: Object | None

    def annotation(self, key: str) -> str:
        found = (dig(each, "metadata", "annotations", key) for each in (self.site, self.live))
        return str(next(filter(None, found), ""))

    @property
    def nearest_source(self) -> Object:
        """A new preview probably shares most files with its site."""
        return source_in(self.live or self.site or {})


async def find(api: Api, site_ref: Ref, label: str | None) -> Target:
    site = await existing(api, site_ref) if label else await api.get(site_ref)
    if site is None and not await api.get_path(f"/apis/{INSTALLER.api_version}"):
        raise Mistake("This cluster does not have nginx-installer. Install the operator first.")
    if site and "helm" in site["spec"]:
        raise Mistake(f"{site_ref.name} is a Helm release, whose content is the chart's")
    if site and is_of_a_preview(site):
        raise Mistake(f"{site_ref.name} is a preview. Publish to its site, with --preview.")
    if not label:
        return Target(site_ref, site, site)
    if not await discovery.in_version(api, PREVIEW.api_version, PREVIEW.name):
        raise Mistake(f"This cluster lacks the CRD {PREVIEW.plural}.{PREVIEW.group}")
    ref = Ref(PREVIEW, site_ref.namespace, f"{site_ref.name}-{label}")
    live = await api.get(ref)
    if live and live["spec"]["site"] != site_ref.name:
        raise Mistake(f"{ref} is a preview of {live['spec']['site']}. Choose another label.")
    return Target(ref, live, site)


def of_preview(site: Object, label: str, seconds_to_live: float) -> Object:
    """Returns a new preview without its content. The site's labels keep it with the site's operator."""
    expires = datetime.now(UTC) + timedelta(seconds=seconds_to_live)
    labels = dig(site, "metadata", "labels", default={})
    return {
        "metadata": {"labels": {key: labels[key] for key in labels if not _TRACKING_LABEL.fullmatch(key)}},
        "spec": {
            "site": site["metadata"]["name"],
            "label": label,
            "expires": f"{expires:%Y-%m-%dT%H:%M:%SZ}",
        },
    }


async def write(
    api: Api, ref: Ref, new: Object, source: Object, annotations: dict[str, str | None]
) -> tuple[Object | None, Object]:
    """Sets the source, or creates `new` with it. Returns the resource just before, and after."""
    for _ in range(_TRIES):
        live = await api.get(ref)
        if live and is_deleting(live):
            raise Mistake(f"{ref} is being deleted")
        try:
            if live is None:
                return None, await api.create(ref.kind, _whole(ref, new, source, annotations), FIELD_MANAGER)
            spec = {"content": dict.fromkeys(SOURCES) | source}
            spec |= {"expires": new["spec"]["expires"]} if ref.kind == PREVIEW else {}
            patch = {"metadata": {"annotations": annotations}, "spec": spec}
            return live, await api.merge(ref, patch, live, FIELD_MANAGER)
        except ApiError as error:
            if error.code != 409:
                raise
    raise ApiError(409, f"{ref} kept changing, so nothing was published. Try again.")


def _whole(ref: Ref, new: Object, source: Object, annotations: dict[str, str | None]) -> Object:
    metadata = new.get("metadata", {}) | {"name": ref.name, "namespace": ref.namespace}
    metadata["annotations"] = {key: value for key, value in annotations.items() if value}
    spec = new["spec"] | {"content": new["spec"].get("content", {}) | source}
    return {"apiVersion": ref.kind.api_version, "kind": ref.kind.name, "metadata": metadata, "spec": spec}
