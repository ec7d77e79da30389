"""What a pass does for an NginxPreview. It only makes an NginxInstaller, and repeats what that reports."""

import re

from nginx_installer.engines import preview
from nginx_installer.engines.preview import addresses
from nginx_installer.kube.api import any_version_of
from nginx_installer.kube.kinds import INSTALLER, PREVIEW, Object, Ref
from nginx_installer.kube.objects import (
    condition,
    controller,
    dig,
    has_current_status,
    is_controlled_by,
    is_deleting,
    owner_reference,
)
from nginx_installer.reconcile.children import refusal_as_cause
from nginx_installer.reconcile.ownership import ByReference, describe_owner, is_of_predecessor
from nginx_installer.reconcile.reconciler import Work
from nginx_installer.reconcile.resource import Gone, Resource
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import CHANGE_CAUSE_ANNOTATION
from nginx_installer.spec.previews import PreviewSpec
from nginx_installer.spec.site import typed_spec


def is_of_a_preview(site: Object) -> bool:
    return bool(dig(controller(site), "kind") == PREVIEW.name)


async def _converge(resource: Resource) -> Outcome:
    spec = typed_spec(resource.body["spec"], PreviewSpec)
    if spec.expires and spec.expires <= resource.now:
        await resource.api.delete(resource.ref, resource.body)
        resource.record("Expired", f"Deleted, as it expired at {spec.expires.isoformat()}")
        raise Gone
    resource.wake_by(spec.expires)
    resource.env.site_followers.follow(resource.ref, spec.site, resource.ref.name)
    ref = Ref(INSTALLER, resource.ref.namespace, resource.ref.name)
    live = await resource.api.get(ref)
    if live and not is_controlled_by(live, resource.uid):
        if is_of_predecessor(live, resource):
            raise NotReady(Reason.PROGRESSING, f"{ref} belongs to an earlier preview, and is about to go")
        advice = "Give this preview another name."
        raise NotReady(Reason.NAME_TAKEN, f"{ref} already exists and {describe_owner(live)}. {advice}")
    try:
        with refusal_as_cause(ref):
            written = await _write(resource, ref, await _wanted_spec(resource, spec), live)
    except NotReady as cause:
        # It would go on serving without a guard that the site may have gained.
        if live and not is_deleting(live):
            await resource.api.delete(ref, any_version_of(live))
        return Outcome(cause, details={"url": None})
    if _serves_an_outdated_revision(written):
        # The same holds for its last good revision. Made anew, it has none.
        await resource.api.delete(ref, any_version_of(written))
    return _outcome(written)


def _serves_an_outdated_revision(site: Object) -> bool:
    revision, stalled = dig(site, "status", "revision", default={}), condition(site, "Stalled")
    is_stalled = stalled.get("observedGeneration") == site["metadata"]["generation"]
    return is_stalled and revision.get("serving") not in (None, revision.get("desired"))


async def _wanted_spec(resource: Resource, spec: PreviewSpec) -> Object:
    site_ref = Ref(INSTALLER, resource.ref.namespace, spec.site)
    site = resource.env.cache.get(site_ref)
    if site is None or is_deleting(site):
        raise NotReady(Reason.MISSING_REFERENCE, f"spec.site: {site_ref} does not exist")
    if is_of_a_preview(site):
        raise NotReady(Reason.INVALID_SPEC, f"spec.site: {site_ref} is itself a preview")
    await _end_with(resource, site)
    return preview.spec_for(site, resource.ref.name, spec)


async def _end_with(resource: Resource, site: Object) -> None:
    """Has Kubernetes delete the preview with its site, also while no operator runs."""
    owners = resource.body["metadata"].get("ownerReferences", [])
    if all(each["uid"] != site["metadata"]["uid"] for each in owners):
        patch = {"metadata": {"ownerReferences": [*owners, owner_reference(site)]}}
        await resource.api.merge(resource.ref, patch, resource.body)


async def _write(resource: Resource, ref: Ref, spec: Object, live: Object | None) -> Object:
    if live and is_deleting(live):
        raise NotReady(Reason.PROGRESSING, f"{ref} is being deleted, and comes back once it is gone")
    if live is None or addresses.names_of(live["spec"]) != addresses.names_of(spec):
        await _refuse_taken_names(resource, spec)
    metadata: Object = live["metadata"] if live else {"name": ref.name, "namespace": ref.namespace}
    annotations = {
        key: value for key, value in metadata.get("annotations", {}).items() if key != CHANGE_CAUSE_ANNOTATION
    }
    if note := dig(resource.body, "metadata", "annotations", CHANGE_CAUSE_ANNOTATION):
        annotations[CHANGE_CAUSE_ANNOTATION] = note
    if live is None:
        await resource.confirm_alive()
        metadata |= {"annotations": annotations, "labels": _selected_labels(resource)}
        new = {
            "apiVersion": INSTALLER.api_version,
            "kind": INSTALLER.name,
            "metadata": metadata,
            "spec": spec,
        }
        return await resource.api.create(INSTALLER, ByReference(resource).mark(new))
    if spec == live["spec"] and annotations == metadata.get("annotations", {}):
        return live
    # The whole spec, so that nothing stays of what someone else has set. The version guards the annotations.
    values = {
        "/spec": spec,
        "/metadata/annotations": annotations,
        "/metadata/resourceVersion": metadata["resourceVersion"],
    }
    steps = [{"op": "add", "path": path, "value": value} for path, value in values.items()]
    return await resource.api.edit(ref, metadata["uid"], steps)


def _selected_labels(resource: Resource) -> dict[str, str]:
    """Returns the labels that keep the NginxInstaller with this operator. Others may mean more to a tool."""
    words = set(re.findall(r"[-\w./]+", resource.env.selector))
    return {key: value for key, value in resource.body["metadata"].get("labels", {}).items() if key in words}


async def _refuse_taken_names(resource: Resource, spec: Object) -> None:
    if not (wanted := set(addresses.names_of(spec))):
        return
    async for other in resource.api.each(INSTALLER, resource.ref.namespace):
        taken = wanted.intersection(addresses.names_of(other["spec"]))
        if taken and other["metadata"]["name"] != resource.ref.name:
            owner = Ref.for_object(INSTALLER, other)
            words = f"{min(taken)} is a name of {owner}. Give this preview another label."
            raise NotReady(Reason.NAME_TAKEN, words)


def _outcome(site: Object) -> Outcome:
    details = {"url": dig(site, "status", "url")}
    if not has_current_status(site):
        return Outcome(
            NotReady(Reason.PROGRESSING, f"{Ref.for_object(INSTALLER, site)} has changed"), details=details
        )
    return Outcome(
        _cause(site, "Ready", "False"),
        details=details,
        degradation=_cause(site, "Degraded", "True"),
        pending_update=_cause(site, "UpdatePending", "True"),
    )


def _cause(site: Object, name: str, status: str) -> NotReady | None:
    found = condition(site, name)
    return NotReady(Reason(found["reason"]), found["message"]) if found.get("status") == status else None


WORK = Work(_converge)
