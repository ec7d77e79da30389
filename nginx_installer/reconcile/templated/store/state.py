"""What a rollout has to remember across a restart of the operator. It is stored as `status.rollout`."""

from datetime import datetime
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from nginx_installer.engines.templates.content.expectations import Findings
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.causes import NotReady, Reason


class Origin(StrEnum):
    """Why a revision is pending."""

    CHANGE = "Change"  # The user has edited the spec, or what it refers to.
    UPDATE = "Update"  # A new operator renders the same input differently.
    PIN = "Pin"
    SUPERSEDED = "Overtaken"  # It was going out when the spec moved on.
    FIRST = "First"  # There is no good one, or it has become that and has yet to pass its checks.


class _Stored(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """A field is only ever added, and with a default. Its docstring describes it in the CRD."""


class Failure(_Stored, frozen=True):
    reason: Reason
    """As in a condition."""
    message: str
    """As in a condition."""
    time: datetime
    """When it was given up."""
    count: int
    """How often it has failed."""
    checks: str = ""
    """A hash of the checks, if it failed in a trial pod."""
    # None in a failure from before this field.
    credentials: int | None = None
    """The version of the credentials that it failed with."""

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
    """`Passed`, `Failed` or `Unsure`."""
    message: str
    """The counts that led to it."""
    was_approved: bool = False
    """Whether `approve` has named the revision since before the verdict, and so does not overrule it."""


class PendingRevision(_Stored, frozen=True):
    """A revision that has not passed all its stages."""

    revision: str
    """Its hash."""
    origin: Origin
    """`Change` by a user, `Pin`, `Update` of the operator, `Overtaken` by a later change, or the site's
    `First`."""
    failure: Failure | None = None
    """How it last failed."""
    is_rescue: bool = False
    """Whether the serving revision's pods were failing when it began. A lack of pods is then no failure."""
    stage: str = ""
    """The stage that it is at, such as `Check` or `Serve`. No decision goes by this."""
    canary: CanaryVerdict | None = None
    """What its canary has shown."""


class Clock(_Stored, frozen=True):
    """How long the Deployment has been at one revision. Kubernetes' own deadline misses a scale-up."""

    revision: str
    """Its hash."""
    progress_time: datetime
    """When it last got another pod."""
    updated_replicas: int = 0
    """The most pods that it has had."""
    short_since: datetime | None = None
    """Since when the site lacks available pods."""


class Input(_Stored, frozen=True):
    """What a revision is rendered from. While it stays, only an update of the operator changes it."""

    generation: int
    """The resource's generation."""
    # Digests, which are empty in a status from before they were stored.
    spec: str = ""
    """A hash of the spec without its scale."""
    references: str = ""
    """A hash of the ConfigMaps and ports that it refers to."""


class Commit(_Stored, frozen=True):
    """What the git ref last pointed at. It stands while the repository can't be asked."""

    source: str
    """A hash of the repository's address and the ref."""
    id: str
    """The commit's hash."""
    failure: str = ""
    """Why the last lookup failed."""


class State(_Stored, frozen=True):
    # None while there is no such revision, or no good one to compare it with.
    input: Input | None = None
    """What `revision.desired` was rendered from."""
    pending: tuple[PendingRevision, ...] = msgspec.field(default=(), name="trials")
    """The revisions that are to replace the serving one."""
    shelved: PendingRevision | None = None
    """The desired revision while the spec can't be rendered, in case the same one comes back."""
    clock: Clock | None = None
    """How long the Deployment has been at work on one revision."""
    # The `Findings` of the good revision's pods, which outlast those.
    content_flaw: str = ""
    """What is wrong with the serving revision's content."""
    content_indexes: tuple[str, ...] = ()
    """The hosts for which its pods found an index there, with `/` for the top level."""
    content_missing: str = ""
    """What else they missed there."""
    backend_ports: dict[str, int] = {}
    """The numbers last seen for ports of backends, by `SERVICE:PORT`."""
    commit: Commit | None = None
    """What the git ref last pointed at, with `pinCommits`."""
    asset_donor: str = msgspec.field(default="", name="previous")
    """The revision whose assets the serving one keeps."""
    lost_assets: str = ""
    """A revision whose assets can no longer be had."""
    archived: dict[str, int] = {}
    """The sizes in bytes of the revisions that are stored for `pin` and `assets`."""
    reload_obstacle: str = ""
    """Why the pods can't take new configuration in place."""

    @property
    def findings(self) -> Findings:
        return Findings(self.content_flaw, self.content_indexes, self.content_missing)

    def with_findings(self, found: Findings) -> "State":
        return replace(
            self, content_flaw=found.flaw, content_indexes=found.indexes, content_missing=found.missing
        )


def as_status(state: State) -> Object:
    return {"rollout": msgspec.json.decode(msgspec.json.encode(state))}
