"""The revision that `rollout.pin` names, and how it differs from what the site has today."""

from collections.abc import Sequence
from typing import NamedTuple

from nginx_installer.engines.templates import guards
from nginx_installer.engines.templates.credentials import renaming
from nginx_installer.engines.templates.credentials.names import Credential
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.migrations import old_revisions
from nginx_installer.reconcile.migrations.old_revisions.guards import guards_of
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.desired import from_spec
from nginx_installer.reconcile.templated.store import history, revision_store
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import Site


class Comparison(NamedTuple):
    lacking_guards: tuple[str, ...]
    secrets_today: dict[Credential, str]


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


async def compare(
    resource: Resource, site: Site, stored: State, pin: Revision, serving: Revision | None
) -> Comparison:
    """Compares it with the spec, and with the `serving` revision if that is another."""
    rendered = (await from_spec.read(resource, site, stored, asks_the_source=False)).saved
    of_spec = (rendered and Revision.unpack(rendered.packed).guards) or guards.guards_in(site.spec)
    # The spec's certificate may be the mistake that is being undone, so the serving one goes first.
    certificates = [*serving.certificate_sources.values()] if serving else site.spec.certificate_secrets

    def work() -> Comparison:
        compared = guards_of(pin), of_spec, guards_of(serving) if serving else None
        today = renaming.secrets_today(pin, guards.password_secrets_today(*compared), certificates)
        return Comparison(tuple(guards.lacking(*compared)), today)

    return await resource.env.executors.small(work)


def _invalid(words: str) -> NotReady:
    return NotReady(Reason.INVALID_SPEC, f"spec.rollout.pin: {words}")
