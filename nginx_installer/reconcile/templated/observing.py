"""Reads what `decide` goes by. It writes nothing to the cluster, so `diff` runs it too."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from nginx_installer.engines.templates.credentials.names import in_revision
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.engines.templates.in_place.pod import stable_template_id
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.kube.kinds import DEPLOYMENT, SERVICE, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.reconcile import service_addresses
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.credentials import selecting
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.migrations import old_revisions, stored_status
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.service_addresses import Address
from nginx_installer.reconcile.templated import candidates, ingress, wording
from nginx_installer.reconcile.templated.delivery import canary_pods, live, trial_pods
from nginx_installer.reconcile.templated.delivery.model import Live
from nginx_installer.reconcile.templated.desired import from_spec, pin
from nginx_installer.reconcile.templated.desired.desired_revision import DesiredRevision
from nginx_installer.reconcile.templated.facts import Facts
from nginx_installer.reconcile.templated.store import adopting, history, last_good, revision_store
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.names import CHANGE_CAUSE_ANNOTATION
from nginx_installer.spec.site import Site


@dataclass(frozen=True)
class Observed:
    site: Site
    facts: Facts
    desired: DesiredRevision
    # Of each Candidate among the facts, by id.
    revisions: Mapping[str, Revision]
    saved: Mapping[str, Saved]
    # What our Secret is to have, and what is wrong with the user's.
    credentials: Credentials
    credentials_update: Update
    # Their version when running pods can't take it. A new value restarts the pods.
    restart_for: str
    live: Live
    lost_trial_pods: Sequence[Object]  # a canary among them
    service: Address | None
    of_ingress: ingress.References
    # Of the spec, and of the serving revision unless that is the pinned one.
    guards_that_the_pin_lacks: tuple[str, ...]
    # The id of the last good revision as it is stored.
    stored_good: str | None
    # Whether the archive is one that an earlier resource of this name left behind.
    is_adopting: bool


async def observe(resource: Resource, site: Site, restart_for: str = "") -> Observed:
    stored, entries = stored_status.read_state(resource.body, resource.now), history.read(resource.body)
    if is_adopting := bool(not entries and last_good.stored_id(resource, site)):
        sizes, entries = await adopting.left_behind(resource, site)
        stored = replace(stored, archived=sizes)
    desired, good = await _desired_and_good(resource, site, stored, entries)
    deployment = Children(resource).get(Ref(DEPLOYMENT, site.namespace, site.name))
    lineup = live.lineup_of(resource, deployment) or _lineup_by_template(
        deployment, stored, good, desired.saved
    )
    superseded = await _superseded(resource, site, stored, deployment, lineup, [good, desired.saved])

    saved = {each.id: each for each in (superseded, good, desired.saved) if each}
    revisions = {name: old_revisions.opened(each.packed) for name, each in saved.items()}
    of_pin = pin.Comparison((), {})
    if site.spec.rollout.pin and desired.saved:
        # Where the good revision is pinned, this very pass may find that the superseded one has replaced it.
        others = (revisions[each.id] for each in (good, superseded) if each and each.id != desired.saved.id)
        of_pin = await pin.compare(resource, site, stored, revisions[desired.saved.id], next(others, None))
    update = await selecting.for_revisions(resource, site.spec, revisions, of_pin.secrets_today)
    for name, revision in revisions.items():
        current = old_revisions.with_credentials(revision, update.credentials, site.name)
        if current is not revision:
            revisions[name], saved[name] = current, Saved(name, current.pack())
    try:
        update.raise_if_lacking(in_revision(revisions[desired.saved.id]) if desired.saved else ())
    except NotReady as cause:
        desired = desired._replace(result=cause.without_traceback())
    running = await live.read(resource, site, deployment, lineup, revisions)
    credentials = selecting.without_unused(resource, update.credentials, revisions, deployment)

    donor = lineup.asset_donor if good and lineup.revision == good.id else stored.asset_donor
    if donor and donor not in saved and (archived := await revision_store.read(resource, donor)):
        saved[donor], revisions[donor] = archived, old_revisions.opened(archived.packed)
    revision_store.forget_all_but(resource, {*saved})
    known = candidates.candidates_of(site.spec, saved, revisions, good, credentials)

    has_new_content = bool(
        good and desired.saved and revisions[good.id].content != revisions[desired.saved.id].content
    )
    stored = stored_status.with_digests(stored, desired.hashed, has_new_content)
    secrecy = wording.secrecy_of(revisions.values())
    on_trial, lost_trial_pods = await trial_pods.read(resource, site, secrecy)
    canaries, lost_canaries = await canary_pods.read(resource, site, deployment, secrecy)
    is_pin_reinstalled = good is None and site.spec.rollout.pin == history.serving(entries)
    of_ingress = await ingress.read(resource, site.spec.ingress)
    facts = Facts(
        desired=desired.result if isinstance(desired.result, NotReady) else known[desired.result.id],
        good=good and known[good.id],
        deployment=running.state,
        stored=replace(
            stored, backend_ports=desired.inputs.ports_to_remember(site.spec), commit=desired.commit
        ),
        input=desired.hashed,
        keeps_every_pod=site.spec.strategy.keeps_every_pod,
        is_suspended=site.spec.suspend,
        policy=candidates.policy_of(site.spec),
        waits=resource.env.waits,
        recreates_pods=site.spec.strategy.type == "Recreate",
        trial_pods=on_trial,
        canaries=canaries,
        history=entries,
        name=resource.ref.name,
        note="" if site.spec.rollout.pin else _change_cause(resource),
        pin_would_open=() if is_pin_reinstalled else of_pin.lacking_guards,
        superseded=superseded and known[superseded.id],
        asset_donor=known.get(donor),
        # Read last, so that no other pass can take the turn before this one acts.
        has_turn=resource.env.turns.is_free_for(resource.ref),
    )
    return Observed(
        site,
        facts,
        desired,
        revisions,
        saved,
        credentials,
        update,
        restart_for,
        running,
        [*lost_trial_pods, *lost_canaries],
        _service(resource, site),
        of_ingress,
        of_pin.lacking_guards,
        last_good.stored_id(resource, site),
        is_adopting,
    )


def _change_cause(resource: Resource) -> str:
    return str(dig(resource.body, "metadata", "annotations", CHANGE_CAUSE_ANNOTATION, default=""))


async def _desired_and_good(
    resource: Resource, site: Site, stored: State, entries: Sequence[Entry]
) -> tuple[DesiredRevision, Saved | None]:
    if site.spec.rollout.pin:
        good = await last_good.read(resource, site, None)
        try:
            result: Saved | NotReady = await pin.pinned(resource, site, entries, good)
        except NotReady as cause:
            result = cause.without_traceback()
        desired = DesiredRevision.without_inputs(result, resource.generation, stored)
    else:
        desired = await from_spec.read(resource, site, stored)
        good = await last_good.read(resource, site, desired.saved)
    served = history.serving(entries)
    if good is None and served in stored.archived and not (desired.saved and desired.saved.id == served):
        # The last good revision has been deleted. This stands in, so that no unchecked one is installed.
        with contextlib.suppress(NotReady):
            good = await pin.from_the_archive(resource, served)
    return desired, good


async def _superseded(
    resource: Resource,
    site: Site,
    stored: State,
    deployment: Object | None,
    lineup: Lineup,
    known: list[Saved | None],
) -> Saved | None:
    """Returns the revision that the Deployment has, if that is none of the `known`."""
    newest = lineup.incoming or lineup.revision
    if deployment is None or newest in ["", *(each.id for each in known if each)]:
        return None
    if newest in stored.archived and (archived := await revision_store.read(resource, newest)):
        return archived
    # It may have been rolled out, and the spec have moved on, before a pass could promote it.
    return await last_good.from_the_cluster(resource, site, deployment)


def _lineup_by_template(
    deployment: Object | None, stored: State, good: Saved | None, desired: Saved | None
) -> Lineup:
    """Says what pods that change in place are at, when the Secret that would tell has been deleted."""
    stable = live.stable_template_id(deployment) if deployment else ""
    for each in filter(None, (good, desired) if stable else ()):
        revision = old_revisions.opened(each.packed)
        if revision.in_place and stable_template_id(revision) == stable:
            return Lineup(each.id, stored.asset_donor)
    return Lineup("")


def _service(resource: Resource, site: Site) -> Address | None:
    """Returns the Service as we last applied it. The live one may have been tampered with since."""
    if recorded := service_addresses.recorded(resource.body).get(site.name):
        return recorded
    found = Children(resource).get(Ref(SERVICE, site.namespace, site.name))
    return service_addresses.address_of(found) if found else None
