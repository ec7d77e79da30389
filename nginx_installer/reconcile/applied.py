"""What is known of a child's last apply, in memory and in `status.applied`."""

from collections.abc import Iterable
from typing import NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest, without_bookkeeping

# Enough to tell two states of one child apart, and a fleet keeps tens of thousands.
_DIGITS = 20
_DIGITS_IN_STATUS = 10


class Applied(NamedTuple):
    """A child as the last apply left it."""

    uid: str
    desired: str
    live: str
    only_verified: bool

    @classmethod
    def from_live(cls, desired: str, live: Object, only_verified: bool) -> "Applied":
        return cls(live["metadata"]["uid"], desired, _digest_of(live), only_verified)

    @property
    def fingerprint(self) -> str:
        """Its first half depends on the live object alone, and so can be checked before any render."""
        return self.live[:_DIGITS_IN_STATUS] + digest(self)[:_DIGITS_IN_STATUS]


def desired_digest(desired: Object, autoscaled: bool) -> str:
    return digest([desired, autoscaled])[:_DIGITS]


def as_status(children: Iterable[Applied]) -> str:
    return " ".join(sorted(each.fingerprint for each in children))


def recorded(resource: Object) -> list[str]:
    """Returns the fingerprints that spare the next operator its writes."""
    return str(dig(resource, "status", "applied", default="")).split()


def are_untouched(resource: Object, children: Iterable[Object]) -> bool:
    """Whether each child that the status knows of is among these, as its last apply left it."""
    found = {_digest_of(child)[:_DIGITS_IN_STATUS] for child in children}
    return all(fingerprint[:_DIGITS_IN_STATUS] in found for fingerprint in recorded(resource))


def _digest_of(live: Object) -> str:
    return digest(without_bookkeeping(live))[:_DIGITS]
