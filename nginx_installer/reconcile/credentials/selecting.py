"""Works out which credentials our Secret is to have for a site's revisions, and what is wrong with any."""

from collections.abc import Mapping
from datetime import timedelta

from msgspec.structs import replace

from nginx_installer.engines.templates.credentials import names
from nginx_installer.engines.templates.credentials.names import Credential
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.credentials import storing
from nginx_installer.reconcile.migrations import old_revisions
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store import history
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.model import Spec

# nginx's old workers go on reading the password files of their configuration.
_KEPT_AFTER_A_CHANGE = timedelta(minutes=1)


async def for_revisions(
    resource: Resource, spec: Spec, revisions: Mapping[str, Revision], of_the_pin: Mapping[Credential, str]
) -> Update:
    """Returns what our Secret has, with what these need besides. `of_the_pin` has its Secrets of today."""
    stored, in_spec = await storing.read(resource), names.in_spec(spec)
    # A renaming outlasts the pin, since the pinned revision serves until another has replaced it.
    earlier = {each: name for each, name in stored.renamed if spec.rollout.pin or each not in in_spec}
    wanted = _with_renamed(stored, earlier | dict(of_the_pin))

    entries, fields = stored.by_credential, {}
    for revision in revisions.values():
        entries = {each.credential: each for each in old_revisions.own_entries(revision)} | entries
        for each in names.in_revision(revision):
            fields[each] = in_spec.get(wanted.source_of(each), f"Revision {revision.id}")
    update = await storing.refreshed(resource, replace(wanted, entries=tuple(entries.values())), fields)
    # Until the new Secret is usable, `deliver` goes on following the one before it.
    usable = {each: name for each, name in of_the_pin.items() if each not in update.problems}
    update.credentials = _with_renamed(update.credentials, earlier | usable)
    return update


def _with_renamed(credentials: Credentials, sources: Mapping[Credential, str]) -> Credentials:
    pairs = tuple((each, name) for each, name in sources.items() if name != each.secret_name)
    return replace(credentials, renamed=pairs)


def without_unused(
    resource: Resource, held: Credentials, revisions: Mapping[str, Revision], deployment: Object | None
) -> Credentials:
    """Drops the entries that no pod can still need."""
    needed = held.only({each for revision in revisions.values() for each in names.in_revision(revision)})
    if deployment is None:
        # Every pod is yet to start, and so to find this version.
        return replace(needed, is_delivered=True)
    if needed == held or rollout.may_have_old_pods(deployment):
        return held
    entries = history.read(resource.body)
    since = next((each.served_from for each in entries if each.state is Standing.SERVING), None)
    if since and resource.now < since + _KEPT_AFTER_A_CHANGE:
        resource.wake_by(since + _KEPT_AFTER_A_CHANGE)
        return held
    return needed
