"""Rebuilds the history of a site that an earlier resource of this name left running.

That resource took its status along, but the revisions are still in the archive.
"""

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.kube.kinds import DEPLOYMENT, Ref
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.delivery import live
from nginx_installer.reconcile.templated.store import last_good, revision_store
from nginx_installer.reconcile.templated.store.history import Entry, Standing
from nginx_installer.spec.site import Site

_MESSAGE = "It served under an earlier resource of this name. The times are when it was archived."


async def left_behind(resource: Resource, site: Site) -> tuple[dict[str, int], tuple[Entry, ...]]:
    """Returns the sizes of the archived revisions, and an entry for each that has served."""
    deployment = Children(resource).get(Ref(DEPLOYMENT, site.namespace, site.name))
    lineup = live.lineup_of(resource, deployment) or Lineup("")
    # A revision may be archived while it is still going out.
    unproven = {lineup.revision, lineup.incoming} - {last_good.stored_id(resource, site)}
    sizes, entries = {}, list[Entry]()
    first_parts = [
        part for part in await revision_store.listed(resource) if part["metadata"]["name"].endswith(".0")
    ]
    for part in sorted(first_parts, key=revision_store.time_of):
        saved = await revision_store.read(resource, revision_store.revision_in(resource, part))
        if saved is None:
            continue
        sizes[saved.id] = len(saved.packed)
        if saved.id not in unproven:
            time = revision_store.time_of(part).replace(microsecond=0)
            number = len(entries) + 1
            entries.append(
                Entry(saved.id, Standing.SUPERSEDED, time, time, time, message=_MESSAGE, number=number)
            )
    return sizes, tuple(reversed(entries))
