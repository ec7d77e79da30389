"""Why a resource is not Ready. docs/troubleshooting.md explains each reason."""

from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    PROGRESSING = "Progressing"
    API_ERROR = "APIError"
    DELETING = "Deleting"
    SUSPENDED = "Suspended"
    INVALID_SPEC = "InvalidSpec"
    NAME_TAKEN = "NameTaken"
    NODE_PORT_TAKEN = "NodePortTaken"
    QUOTA_EXCEEDED = "QuotaExceeded"
    REFUSED = "Refused"
    UNSCHEDULABLE = "Unschedulable"
    WAITING_FOR_NODE = "WaitingForNode"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    CONTAINER_FAILED = "ContainerFailed"
    POD_NOT_READY = "PodNotReady"
    ROLLOUT_STUCK = "RolloutStuck"
    CONTESTED = "Contested"
    MISSING_REFERENCE = "MissingReference"
    INVALID_REFERENCE = "InvalidReference"
    INVALID_RULES = "InvalidRules"
    FORBIDDEN = "Forbidden"
    RELEASE_TAKEN = "ReleaseTaken"
    SOURCE_NOT_ALLOWED = "SourceNotAllowed"
    CHART_UNAVAILABLE = "ChartUnavailable"
    CHART_TOO_LARGE = "ChartTooLarge"
    HELM_FAILED = "HelmFailed"
    HELM_MISSING = "HelmMissing"
    MISSING_CRD = "MissingCRD"
    ROUTE_NOT_ACCEPTED = "RouteNotAccepted"
    MISSING_INGRESS_CLASS = "MissingIngressClass"
    HOST_TAKEN = "HostTaken"
    AUTOSCALER_INACTIVE = "AutoscalerInactive"
    MISSING_BACKEND = "MissingBackend"
    CLIENT_ADDRESS_UNKNOWN = "ClientAddressUnknown"
    PASSWORD_LINE_UNUSABLE = "PasswordLineUnusable"
    ARCHIVE_ADDRESS_EXPIRES = "ArchiveAddressExpires"
    CERTIFICATE_EXPIRING = "CertificateExpiring"
    CERTIFICATE_INVALID = "CertificateInvalid"
    CONTENT_UNUSABLE = "ContentUnusable"
    CRDS_DIFFER = "CRDsDiffer"
    NOT_RESTORED = "NotRestored"
    AWAITING_TURN = "AwaitingTurn"
    AWAITING_CHANGE = "AwaitingChange"
    AWAITING_PROMOTION = "AwaitingPromotion"
    CHECK_FAILED = "CheckFailed"
    CANARY_FAILED = "CanaryFailed"
    PIN_WOULD_OPEN = "PinWouldOpen"
    PIN_LACKS_GUARD = "PinLacksGuard"
    GIT_UNAVAILABLE = "GitUnavailable"
    BACKUP_FAILED = "BackupFailed"
    NODE_LOST = "NodeLost"
    DATA_SHRUNK = "DataShrunk"
    NOT_PRUNED = "NotPruned"
    SPEC_NOT_SERVING = "SpecNotServing"
    RESTORE_FAILED = "RestoreFailed"
    INVALID_SNAPSHOT = "InvalidSnapshot"
    DUMP_REPEATED = "DumpRepeated"
    INTERNAL_ERROR = "InternalError"


_PASSES_BY_ITSELF = {Reason.PROGRESSING, Reason.WAITING_FOR_NODE, Reason.API_ERROR, Reason.DELETING}
_ASKED_FOR = {Reason.SUSPENDED, Reason.AWAITING_PROMOTION}


class NotReady(Exception):
    """A cause, in the words of whatever failed. Raised to end a pass, or kept as a value."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message

    def __reduce__(self) -> tuple[type["NotReady"], tuple[Reason, str]]:
        return NotReady, (self.reason, self.message)

    def without_traceback(self) -> "NotReady":
        """Returns a copy to keep. One that was raised holds on to every local variable of its callers."""
        return NotReady(self.reason, self.message)

    @property
    def reconciling(self) -> bool:
        return self.reason in _PASSES_BY_ITSELF

    @property
    def stalled(self) -> bool:
        """Whether something outside the operator has to change first."""
        return not self.reconciling and self.reason not in _ASKED_FOR


def shortened(message: str, length: int) -> str:
    """Cuts from the middle, since Kubernetes names the object first and the cause last."""
    if len(message) <= length:
        return message
    start = length // 3
    return f"{message[:start]} ... {message[start + 5 - length :]}"


def refusal(subject: str, words: str) -> NotReady:
    """Classifies the API server's refusal to admit an object."""
    if "exceeded quota" in words or "failed quota" in words:
        reason = Reason.QUOTA_EXCEEDED
    elif "port is already allocated" in words:
        reason = Reason.NODE_PORT_TAKEN
    elif 'is forbidden: User "' in words or "attempting to grant RBAC permissions" in words:
        reason = Reason.FORBIDDEN
    else:
        reason = Reason.REFUSED
    return NotReady(reason, f"{subject}: {words}")


def internal_error(error: Exception) -> NotReady:
    return NotReady(Reason.INTERNAL_ERROR, f"{type(error).__name__}: see the operator's log")


class Caution(NamedTuple):
    """Something that a spec may say, and that its author is unlikely to mean."""

    reason: str  # of its Event
    words: str
