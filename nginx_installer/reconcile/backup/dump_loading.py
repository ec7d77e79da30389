"""Runs the Jobs that load a restore's dumps, and records each start, so that a repeat is reported.

A dump's Job is created suspended, and is let go only once status holds its UID. So whenever the operator or
the Job is killed, status has counted each time that the command may have begun.
"""

from enum import Enum, auto

import msgspec

from nginx_installer.engines.backup.pods import DUMP_PREFIX
from nginx_installer.reconcile.backup.runs import Run, State
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.schema import Part

# A command that is killed this often is likely the cause of it.
_MOST_STARTS_UNASKED = 3


class DumpLoad(Part, frozen=True, omit_defaults=True):
    """An item of `status.dumps`."""

    name: str
    """Its name."""
    job_uid: str = ""
    """The Job that was last allowed to load it."""
    starts: int = msgspec.field(default=0, name="feedings")
    """How often its command may have begun."""
    is_loaded: bool = msgspec.field(default=False, name="fed")
    """Whether its command has succeeded."""
    failure: str = ""
    """Why that Job failed."""


class Move(Enum):
    """What to do with a dump's Job, once the `DumpLoad` that comes with it is in status."""

    START = auto()
    WAIT = auto()
    REPEAT = auto()
    STALL = auto()
    GO_ON = auto()


def decide(load: DumpLoad, run: Run, is_due_again: bool) -> tuple[DumpLoad, Move]:
    """Returns what status is to say of the dump, and what to do next.

    `is_due_again` says whether a failed Job would be repeated now, had it done no harm.
    """
    uid, is_suspended = run.job["metadata"]["uid"], run.job["spec"].get("suspend")
    if uid != load.job_uid:
        if run.state is State.FAILED:
            # An earlier pass took this Job out of status to repeat it, and has not deleted it yet.
            return load, Move.REPEAT
        load = DumpLoad(load.name, uid, load.starts + 1)
    if run.state is State.ACTIVE:
        return load, Move.START if is_suspended else Move.WAIT
    if run.state is State.SUCCEEDED:
        return msgspec.structs.replace(load, is_loaded=True), Move.GO_ON
    if not run.may_have_started(DUMP_PREFIX + load.name):
        if is_due_again:
            return DumpLoad(load.name, starts=load.starts - 1), Move.REPEAT
    elif run.was_killed and not load.failure and load.starts < _MOST_STARTS_UNASKED:
        return load, Move.REPEAT
    # The first words stay, as they were masked with the Secrets of then.
    return msgspec.structs.replace(load, failure=load.failure or run.words), Move.STALL


def failure(load: DumpLoad) -> NotReady:
    return NotReady(Reason.RESTORE_FAILED, f"{load.failure} (Delete the Job to feed the dump again.)")


def repetition(loads: list[DumpLoad]) -> NotReady | None:
    repeated = [f"dump {each.name} was begun {each.starts} times" for each in loads if each.starts > 1]
    if not repeated:
        return None
    return NotReady(Reason.DUMP_REPEATED, f"Check for data that was loaded twice: {', '.join(repeated)}")
