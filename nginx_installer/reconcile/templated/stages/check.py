"""Starts the revision in a trial pod, which gets no traffic, and asks it the site's checks."""

from dataclasses import dataclass

from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.reconcile.templated.stages import failures
from nginx_installer.reconcile.templated.stages.stage import (
    Failed,
    Passed,
    Rollout,
    TrialPodSpec,
    Verdict,
    Waiting,
)
from nginx_installer.spec.causes import NotReady, Reason


@dataclass(frozen=True)
class Check:
    checks: str  # their digest, or empty if the pod only has to start
    required: Required | None = None
    is_previewed: bool = False

    def assess(self, rollout: Rollout) -> Verdict:
        revision = rollout.revision
        # Whether a pod starts does not depend on inline content. So its verdict holds for later edits,
        # which would otherwise each replace the pod before it has one.
        subject = revision.id if self.checks or self.is_previewed else revision.startup
        spec = TrialPodSpec(revision.id, subject, self.checks, rollout.failures, self.required)
        words = f"Revision {revision.id} is being tried in a pod of its own"
        if (pod := rollout.facts.trial_pods.get(spec.id)) is None:
            return Waiting(rollout.last_failure or NotReady(Reason.PROGRESSING, words), trial_pod=spec)
        if pod.cause is None:
            return Passed(spec)
        verdict = failures.while_starting(rollout, pod.cause, pod.since, words)
        if isinstance(verdict, Failed):
            return verdict._replace(in_trial_pod=True)
        return verdict._replace(trial_pod=spec)


def needs_startup_check(rollout: Rollout) -> bool:
    """Whether running pods would be given something that no pod has yet started with."""
    facts, new = rollout.facts, rollout.revision
    running = [each for each in (facts.good, facts.superseded) if each and each.stable_template]
    has_pods = new.stable_template in [each.stable_template for each in running]
    return has_pods and new.startup not in [each.startup for each in running]
