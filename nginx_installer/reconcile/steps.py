"""What a pass over a Helm release can decide, and the rules that it shares with other passes."""

from datetime import timedelta
from enum import StrEnum

from nginx_installer.spec.causes import NotReady, Reason

_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 600


class Action(StrEnum):
    INSTALL = "Install"  # Run the desired revision, as there is no good one to protect.
    KEEP = "Keep"  # It runs already, so only heal and scale.
    TRY = "Try"  # Roll a revision out, with the good one to go back to.
    REVERT = "Revert"  # Go back to the good one.
    HOLD = "Hold"  # Stay as it is, although the spec asks for something else.


def pause_after(failures: int) -> timedelta:
    """Returns how long a costly attempt rests after failing this often."""
    return timedelta(seconds=min(_FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS))


def update_must_wait(keeps_every_pod: bool, has_turn: bool, is_suspended: bool) -> NotReady | None:
    """Returns why pods may not roll now for a change that comes from the operator and not from the user."""
    subject = "An update from the operator waits"
    if is_suspended:
        return NotReady(Reason.SUSPENDED, f"{subject}, as spec.suspend is true")
    if not keeps_every_pod:
        why = "as its strategy stops pods first"
        return NotReady(Reason.AWAITING_CHANGE, f"{subject} for this site's next change, {why}")
    return None if has_turn else NotReady(Reason.AWAITING_TURN, f"{subject} until other sites have rolled")
