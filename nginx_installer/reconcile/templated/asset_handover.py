"""Decides which earlier revision's assets the pods keep, for browsers that still hold its pages."""

from msgspec.structs import replace

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.facts import Candidate, Facts
from nginx_installer.reconcile.templated.store.state import State


def with_donor(facts: Facts, state: State) -> State:
    """Records whose assets the good revision keeps, and whose the pods have failed to get."""
    good, live = facts.good, facts.deployment
    if good is None:
        return state
    state = replace(state, lost_assets=live.asset_donor) if live and live.lacks_donated_assets else state
    kept = lineup_of(facts, state, good).asset_donor
    still_matters = state.lost_assets in (good.id, kept, facts.stored.asset_donor, live and live.asset_donor)
    return replace(state, asset_donor=kept, lost_assets=state.lost_assets if still_matters else "")


def lineup_of(facts: Facts, state: State, host: Candidate) -> Lineup:
    """Returns a revision with the last one before it that had other content, if its assets can be kept."""
    live, superseded, earlier = facts.deployment, facts.superseded, [facts.good, facts.asset_donor]
    # A change that is undone half-way has had visitors, unless its pods fail.
    is_undone = host is facts.good and live and superseded and live.revision == superseded.id
    if is_undone and not (live and live.cause and live.cause.stalled):
        earlier.insert(0, superseded)
    donor = next((each for each in earlier if each and each.assets.content != host.assets.content), None)
    can_lend = donor and donor.id != state.lost_assets and donor.assets.lends_to(host.assets)
    return Lineup(host.id, donor.id if donor and can_lend else "")
