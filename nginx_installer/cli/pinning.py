"""Chooses the revision for `nginx-installer rollback`, and finds what it would open before it is pinned."""

from nginx_installer.cli.common import Mistake, warn
from nginx_installer.engines.templates.credentials.names import in_revision
from nginx_installer.engines.templates.credentials.secret import Credentials, secret_name
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.cache import Cache
from nginx_installer.kube.kinds import SECRET, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile.credentials import selecting
from nginx_installer.reconcile.environment import Environment
from nginx_installer.reconcile.memory import Memory
from nginx_installer.reconcile.migrations import old_revisions, stored_status
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.desired import pin
from nginx_installer.reconcile.templated.store import history, last_good, revision_store
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.site import Site, parse


async def choose(api: Api, body: Object, asked_for: str | None) -> str:
    entries = history.read(body)
    have_served = history.have_served(entries)
    choice = f"These can be pinned: {', '.join(have_served) or 'none'}"
    if asked_for in have_served:
        return asked_for
    if asked_for:
        raise Mistake(f"No revision {asked_for} has served. {choice}")
    pinned, desired = dig(body, "spec", "rollout", "pin"), dig(body, "status", "revision", "desired")
    earlier = history.to_go_back_to(entries, pinned, desired)
    for entry in earlier:
        if not (entry.maintenance or await _is_archived_in_maintenance(api, body, entry.revision)):
            return entry.revision
    raise Mistake(f"There is no earlier revision{' without maintenance' if earlier else ''}. {choice}")


async def would_open(api: Api, body: Object, revision: str) -> tuple[str, ...]:
    """Names the guards for which the operator would refuse this pin."""
    resource, serving = _resource(api, body), history.serving(history.read(body))
    if revision == serving:
        return ()
    try:
        site = parse(body)
        archived = await pin.from_the_archive(resource, revision)
        good = await last_good.fetch(resource, site, serving)
        stored = stored_status.read_state(body, resource.now)
        opened = old_revisions.opened(archived.packed)
        in_use = good and old_revisions.opened(good.packed)
        compared = await pin.compare(resource, site, stored, opened, in_use)
        await _check_secrets(resource, site, opened, compared)
    except NotReady as cause:
        raise Mistake(f"Nothing is changed, as the pin would stall. {cause}") from None
    except ApiError as error:
        if error.code != 403:
            raise
        warn(f"Only the operator can check whether this opens a guarded route, so look at `status`. {error}")
        return ()
    if site.spec.maintenance and not opened.is_maintenance:
        warn(f"Revision {revision} lacks maintenance, so visitors will get the site again")
    return compared.lacking_guards


async def _check_secrets(
    resource: Resource, site: Site, revision: Revision, compared: pin.Comparison
) -> None:
    """Raises NotReady for a Secret that is unusable, unless the operator still has what it contained."""
    if not (needed := in_revision(revision)):
        return
    ours = await resource.api.get(Ref(SECRET, site.namespace, secret_name(site.name)))
    resource.memory.credentials = Credentials.from_data(data_of(ours) if ours else {})
    update = await selecting.for_revisions(
        resource, site.spec, {revision.id: revision}, compared.secrets_today
    )
    update.raise_if_lacking(needed)


async def _is_archived_in_maintenance(api: Api, body: Object, revision: str) -> bool:
    """The history of an earlier release does not say."""
    try:
        archived = await revision_store.read(_resource(api, body), revision)
    except ApiError as error:
        if error.code != 403:
            raise
        return False
    return archived is not None and old_revisions.opened(archived.packed).is_maintenance


def _resource(api: Api, body: Object) -> Resource:
    env = Environment(api, Cache(lambda *change: None), wake=lambda key: None)
    return Resource(env, body, Memory(body["metadata"]["uid"]))
