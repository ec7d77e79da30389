"""Works out which credentials our Secret is to have for a site's revisions, and what is wrong with any."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from nginx_installer.engines.templates import old_revisions
from nginx_installer.engines.templates.credentials import names
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile.credentials import storing
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.facts import DeploymentState
from nginx_installer.reconcile.templated.store.history import Entry, Standing
from nginx_installer.spec.model import Spec

# nginx's old workers go on reading the password files of their configuration.
_KEPT_AFTER_A_CHANGE = timedelta(minutes=1)


async def for_revisions(resource: Resource, spec: Spec, revisions: Iterable[Revision]) -> Update:
    """Returns what our Secret has, with what these need besides."""
    before, in_spec = await storing.read(resource), names.in_spec(spec)
    entries, fields = before.by_credential, dict[names.Credential, str]()
    for revision in revisions:
        entries = {each.credential: each for each in old_revisions.own_entries(revision)} | entries
        fields |= {each: in_spec.get(each, f"Revision {revision.id}") for each in names.in_revision(revision)}
    return await storing.refreshed(resource, replace(before, entries=tuple(entries.values())), fields)


def without_unused(
    update: Update,
    revisions: Iterable[Revision],
    live: DeploymentState | None,
    history: Iterable[Entry],
    now: datetime,
) -> Credentials:
    """Drops the entries that no pod can still need. It adds to the update's `moments` when more can go."""
    needed = update.credentials.only({each for revision in revisions for each in names.in_revision(revision)})
    if live is None:
        # Every pod is yet to start, and so to find this version.
        return replace(needed, is_delivered=True)
    if live.has_other_pods or not live.is_observed:
        return update.credentials
    since = next((each.served_from for each in history if each.state is Standing.SERVING), None)
    if since and now < since + _KEPT_AFTER_A_CHANGE and needed != update.credentials:
        update.moments.append(since + _KEPT_AFTER_A_CHANGE)
        return update.credentials
    return needed
