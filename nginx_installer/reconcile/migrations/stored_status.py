"""Reads the state of a rollout from a status that any release wrote."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile.templated.store.state import Failure, Input, Origin, PendingRevision, State
from nginx_installer.spec.causes import Reason


def read_state(resource: Object, now: datetime) -> State:
    stored = dig(resource, "status", "rollout")
    return _from_conditions(resource, now) if stored is None else msgspec.convert(_migrated(stored), State)


def with_digests(stored: State, today: Input, has_new_content: bool) -> State:
    """Migrates a status from before digests were stored. Of what its spec refers to, only content tells."""
    if stored.input is None or stored.input.references or (has_new_content and not stored.pending):
        return stored
    return replace(stored, input=replace(today, generation=stored.input.generation, spec=""))


def _migrated(stored: Object) -> Object:
    """Earlier releases kept a first revision apart, and made a revision of new credentials."""
    pending = [each for each in stored.get("trials", []) if each["origin"] != "Renewal"]
    first = [stored["first"] | {"origin": Origin.FIRST}] if "first" in stored else []
    return stored | {"trials": pending + first}


def _from_conditions(resource: Object, now: datetime) -> State:
    """Migrates a status from before `status.rollout`."""
    revisions = dig(resource, "status", "revision", default={})
    if "desired" not in revisions:
        return State()
    given = Input(resource["status"].get("observedGeneration", 0))
    if revisions["desired"] == revisions.get("serving"):
        return State(given)
    stalled, failure = condition(resource, "Stalled"), None
    if stalled.get("reason") in list(Reason):
        failure = Failure(Reason(stalled["reason"]), stalled["message"], now, count=1)
    return State(given, pending=(PendingRevision(revisions["desired"], Origin.CHANGE, failure),))
