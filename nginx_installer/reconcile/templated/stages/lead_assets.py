"""Gives the good revision's pods the new revision's assets, before any pod has its pages.

While pods of two revisions serve, a browser may get its page from one and its files from the other.
"""

from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.stages import failures
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict
from nginx_installer.spec.causes import NotReady, Reason


class LeadAssets:
    def assess(self, rollout: Rollout) -> Verdict:
        facts, new = rollout.facts, rollout.revision
        good, live, donor = facts.good, facts.deployment, facts.asset_donor
        assert good and live
        lineup = Lineup(good.id, rollout.state.asset_donor, incoming=new.id)
        if live.revision == new.id:
            return Passed()
        if live.revision == good.id:
            # As in a rollback, the pods may have these assets from before.
            if donor and live.asset_donor == donor.id and donor.assets.content == new.assets.content:
                return Passed()
            has_arrived = facts.is_rolled_out and not live.has_leaving_pods
            # A pod that starts or stops later, as when the site scales, must not end the canary.
            if live.incoming == new.id and (has_arrived or facts.has_canary(new.id)):
                return Passed()
        when_done = NotReady(Reason.PROGRESSING, "The new pages follow when every pod has their assets")
        return failures.while_deploying(rollout, lineup, when_done=when_done)


def can_lead(rollout: Rollout) -> bool:
    facts, new = rollout.facts, rollout.revision
    if not (facts.good and facts.deployment and facts.deployment.wanted):
        return False
    # It would take a rollout of its own, which is an outage under Recreate and never ends in a rescue.
    is_too_costly = facts.recreates_pods or rollout.pending.is_rescue
    return new.assets.lends_to(facts.good.assets) and (
        facts.keeps_the_pods(new.stable_template) or not is_too_costly
    )
