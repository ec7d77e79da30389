"""Waits for `rollout.approve` to name the revision. Its trial pod is the preview meanwhile."""

from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.causes import NotReady, Reason


class Approve:
    def assess(self, rollout: Rollout) -> Verdict:
        revision, approved = rollout.revision.id, rollout.facts.policy.approved
        if approved == revision:
            return Passed()
        command = f"nginx-installer promote {rollout.facts.name}"
        how = f'Set spec.rollout.approve to "{revision}", or run `{command}`.'
        how += f" The approval of {approved} does not cover it." if approved else ""
        cause = NotReady(Reason.AWAITING_PROMOTION, f"Revision {revision} waits. {how}")
        return Waiting(cause, standing=Standing.WAITING)
