"""Holds back a revision that would be worse than the good one, even with all its pods ready."""

from dataclasses import dataclass

from nginx_installer.engines.templates.content.expectations import Required, obstacle
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.causes import NotReady, Reason


@dataclass(frozen=True)
class Validate:
    required: Required | None

    def assess(self, rollout: Rollout) -> Verdict:
        new, good, now = rollout.revision, rollout.facts.good, rollout.now
        if (
            new.findings is not None
            and self.required is not None
            and (words := obstacle(new.expected, new.findings, self.required))
        ):
            return Waiting(NotReady(Reason.INVALID_SPEC, words), standing=Standing.FAILED)
        # Both revisions get the same certificate from a Secret that both name.
        served = good.certificates if good else {}
        has_valid_one = any(not validity.fault(now) for validity in served.values())
        for name, validity in new.certificates.items():
            if name not in served and has_valid_one and (fault := validity.fault(now)):
                cause = NotReady(
                    Reason.INVALID_REFERENCE, f"spec.tls: the certificate in Secret {name} {fault}"
                )
                return Waiting(cause, standing=Standing.FAILED, wake_at=(validity.start,))
        return Passed()
