"""What a rollout has to remember across a restart of the operator. It is stored as `status.rollout`."""

from datetime import datetime
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from nginx_installer.engines.templates.content.expectations import Findings
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.spec.causes import NotReady, Reason


class Origin(StrEnum):
    """Why a revision is pending."""

    CHANGE = "Change"  # The user has edited the spec, or what it refers to.
    UPDATE = "Update"  # A new operator renders the same input differently.
    PIN = "Pin"
    SUPERSEDED = "Overtaken"  # It was going out when the spec moved on.
    FIRST = "First"  # There is no good one, or it has become that and has yet to pass its checks.


class _Stored(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """A field is only ever added, with a default, and to the CRD too."""


class Failure(_Stored, frozen=True):
    reason: Reason
    message: str
    time: datetime
    count: int
    # `Policy.fingerprint`, if it failed in a trial pod.
    checks: str = ""
    # `Candidate.credentials` at the time. None in a failure from before this field.
    credentials: int | None = None

    @property
    def was_in_trial_pod(self) -> bool:
        return bool(self.checks)

    @property
    def cause(self) -> NotReady:
        return NotReady(self.reason, self.message)


class CanaryResult(StrEnum):
    PASSED = "Passed"
    FAILED = "Failed"
    UNSURE = "Unsure"


class CanaryVerdict(_Stored, frozen=True):
    result: CanaryResult
    message: str
    # `rollout.approve` has named the revision since before this verdict, and so does not overrule it.
    was_approved: bool = False


class PendingRevision(_Stored, frozen=True):
    """A revision that has not passed all its stages."""

    revision: str
    origin: Origin
    failure: Failure | None = None
    # The good revision's own pods were failing when it began, so a lack of pods is not held against it.
    is_rescue: bool = False
    # For people to read. No decision goes by it.
    stage: str = ""
    canary: CanaryVerdict | None = None


class Clock(_Stored, frozen=True):
    """How long the Deployment has been at one revision. Kubernetes' own deadline misses a scale-up."""

    revision: str
    progress_time: datetime
    updated_replicas: int = 0
    short_since: datetime | None = None


class Input(_Stored, frozen=True):
    """What a revision is rendered from. While it stays, only an update of the operator changes it."""

    generation: int
    # Digests, which are empty in a status from before they were stored.
    spec: str = ""  # less the scale
    references: str = ""


class Commit(_Stored, frozen=True):
    """What the git ref last pointed at. It stands while the repository can't be asked."""

    source: str  # a digest of the address and the ref
    id: str
    failure: str = ""  # of the last lookup


class State(_Stored, frozen=True):
    # Of `status.revision.desired`. None while there is no such revision, or no good one to compare it with.
    input: Input | None = None
    pending: tuple[PendingRevision, ...] = msgspec.field(default=(), name="trials")
    # The desired one, kept while the spec can't be rendered, in case the same one comes back.
    shelved: PendingRevision | None = None
    clock: Clock | None = None
    # The `Findings` of the good revision's pods, which outlast those.
    content_flaw: str = ""
    content_indexes: tuple[str, ...] = ()
    content_missing: str = ""
    backend_ports: dict[str, int] = {}
    commit: Commit | None = None
    # The revision whose assets the good one keeps, and one whose assets can no longer be had.
    asset_donor: str = msgspec.field(default="", name="previous")
    lost_assets: str = ""
    # The sizes of the revisions in the archive.
    archived: dict[str, int] = {}
    reload_obstacle: str = ""

    @property
    def findings(self) -> Findings:
        return Findings(self.content_flaw, self.content_indexes, self.content_missing)

    def with_findings(self, found: Findings) -> "State":
        return replace(
            self, content_flaw=found.flaw, content_indexes=found.indexes, content_missing=found.missing
        )


def read(resource: Object, now: datetime) -> State:
    stored = dig(resource, "status", "rollout")
    if stored is None:
        return _from_conditions(resource, now)
    try:
        return msgspec.convert(_migrated(stored), State)
    except msgspec.ValidationError:
        # A later operator's, after a downgrade. Forgetting it repeats a trial at worst.
        return State()


def as_status(state: State) -> Object:
    return {"rollout": msgspec.json.decode(msgspec.json.encode(state))}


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
