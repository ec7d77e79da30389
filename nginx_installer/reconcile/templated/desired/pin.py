"""The revision that `rollout.pin` names, and the guards that it lacks."""

from collections.abc import Sequence

from nginx_installer.engines.templates import guards, old_guards, old_revisions
from nginx_installer.engines.templates.credentials import successors
from nginx_installer.engines.templates.revision import LOGIN_VOLUME, Revision
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.desired import from_spec
from nginx_installer.reconcile.templated.store import history, revision_store
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import Site


async def pinned(resource: Resource, site: Site, entries: Sequence[Entry], good: Saved | None) -> Saved:
    pin = site.spec.rollout.pin or ""
    if good and good.id == pin:
        return good
    have_served = history.have_served(entries)
    if pin not in have_served:
        choice = f"These have: {', '.join(have_served)}" if have_served else "None has yet"
        raise _invalid(f"no revision {pin} in the history has served. {choice}.")
    return await from_the_archive(resource, pin)


async def from_the_archive(resource: Resource, name: str) -> Saved:
    archived = await revision_store.read(resource, name)
    if archived is None:
        raise _invalid(f"the ControllerRevision that held revision {name} is gone")
    revision = old_revisions.opened(archived.packed)
    if revision.secret_files(LOGIN_VOLUME) and not revision.login_secret:
        raise _invalid("this revision is too old to name its login")
    return archived


async def lacking_guards(
    resource: Resource, site: Site, stored: State, pin: Revision, serving: Revision | None
) -> tuple[str, ...]:
    """Names the guards of the spec and of the `serving` revision that a pinned one lacks."""
    rendered = (await from_spec.read(resource, site, stored, follows_git=False)).saved
    of_spec = Revision.unpack(rendered.packed).guards if rendered else None
    newer = [of_spec or guards.of_spec(site.spec), *([old_guards.guards_of(serving)] if serving else [])]
    lacking = await resource.env.lanes.small(lambda: guards.lacking(old_guards.guards_of(pin), *newer))
    return (*lacking, *successors.lacking(site.spec, pin))


def _invalid(words: str) -> NotReady:
    return NotReady(Reason.INVALID_SPEC, f"spec.rollout.pin: {words}")
