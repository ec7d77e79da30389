"""Holds back a pin that would open what is guarded today, until `pinMayOpen` names it too."""

from collections.abc import Sequence

from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Verdict, Waiting
from nginx_installer.spec.causes import NotReady, Reason

_MOST_NAMED = 20


class KeepGuards:
    def assess(self, rollout: Rollout) -> Verdict:
        facts, pin = rollout.facts, rollout.revision.id
        if not facts.pin_would_open or facts.policy.pin_may_open == pin:
            return Passed()
        how = f'To serve it anyway, set spec.rollout.pinMayOpen to "{pin}".'
        words = f"spec.rollout.pin: {lacks(pin, facts.pin_would_open)}. {how}"
        return Waiting(NotReady(Reason.PIN_WOULD_OPEN, words), standing=None)


def lacks(revision: str, guards: Sequence[str]) -> str:
    more = f", and {len(guards) - _MOST_NAMED} more" if len(guards) > _MOST_NAMED else ""
    return f"revision {revision} lacks {', '.join(guards[:_MOST_NAMED])}{more}"
