"""Gives the revision to the Deployment, and waits until its pods have taken over."""

from dataclasses import dataclass

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.reconcile.templated import asset_handover
from nginx_installer.reconcile.templated.stages import failures
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting


@dataclass(frozen=True)
class Serve:
    required: Required | None = None

    def assess(self, rollout: Rollout) -> Verdict:
        facts, live = rollout.facts, rollout.facts.deployment
        if live and live.revision == rollout.revision.id and facts.is_rolled_out:
            return Passed()
        lineup = asset_handover.lineup_of(facts, rollout.state, rollout.revision)
        if facts.good is None:
            # There is nothing to go back to, so it is never given up.
            return Waiting(None, lineup)
        return failures.while_deploying(rollout, lineup, self.required)
