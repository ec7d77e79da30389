"""How a change goes out: `spec.strategy` and `spec.rollout`."""

from typing import Annotated, Literal

from nginx_installer.spec.model.common import CountOrPercent
from nginx_installer.spec.schema import Part, Rule, Schema, matches

RevisionId = Annotated[
    str,
    Schema(maxLength=10),
    matches("^[0-9a-f]{10}$", "must be the 10 characters of a revision, as status.history lists them"),
]


class RollingUpdate(Part, frozen=True):
    max_surge: CountOrPercent = "25%"
    """Extra pods during an update, as a number or a percentage."""
    max_unavailable: CountOrPercent = 0
    """Pods that may be missing during an update, as a number or a percentage."""

    validations = (
        Rule(
            "!(string(self.maxSurge) in ['0', '0%'] && string(self.maxUnavailable) in ['0', '0%'])",
            "maxSurge and maxUnavailable can't both be 0",
        ),
    )


class Strategy(Part, frozen=True):
    type: Literal["RollingUpdate", "Recreate"] = "RollingUpdate"
    """`Recreate` stops every old pod before a new one starts, so the site is down in between."""
    rolling_update: RollingUpdate = RollingUpdate()
    """The pace of a rolling update."""

    validations = (
        Rule(
            "self.type == 'RollingUpdate' || !has(self.rollingUpdate)",
            "needs type RollingUpdate",
            field="rollingUpdate",
        ),
    )

    @property
    def keeps_every_pod(self) -> bool:
        return self.type == "RollingUpdate" and self.rolling_update.max_unavailable in (0, "0%")


_CheckPath = Annotated[
    str,
    Schema(maxLength=1024),
    matches('^/[!-"$-~]*$', "must start with '/', with spaces, '#' and letters outside ASCII written as %XX"),
]
_CheckHost = Annotated[
    str, Schema(maxLength=253, pattern="^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?$")
]


class Check(Part, frozen=True):
    path: _CheckPath
    """What to ask for, as in a URL, with any query."""
    host: _CheckHost | None = None
    """The Host header, and the name asked for over TLS. Defaults to `localhost`."""
    status: Annotated[int, Schema(minimum=200, maximum=598)] = 200
    """The status code that must come. A redirect is not followed."""
    body_contains: Annotated[str, Schema(minLength=1, maxLength=1024, pattern=r"^[^\x00]*$")] = ""
    """Text that the first 8 MiB of the body must have."""


_CanaryDuration = Annotated[
    str,
    Schema(maxLength=16, pattern="^([0-9]{1,5}[hms])+$"),
    Rule("duration(self) >= duration('1s') && duration(self) <= duration('1h')", "must be between 1s and 1h"),
]


class Canary(Part, frozen=True):
    duration: _CanaryDuration = "2m"
    """For how long it shares the traffic."""
    min_requests: Annotated[int, Schema(minimum=1)] = 50
    """How many requests it must have answered for the verdict `Passed`."""
    when_unsure: Literal["Promote", "Wait"] = "Promote"
    """What happens if it had too little traffic. `Wait` holds the revision until `approve` names it."""


class Rollout(Part, frozen=True):
    drain_seconds: Annotated[int, Schema(minimum=0, maximum=3600)] | None = None
    """How long a stopping pod still takes new connections. Defaults to 5. Raise it for a load balancer that
    targets pods."""
    checks: Annotated[tuple[Check, ...], Schema(maxItems=16)] = ()
    """Requests that a new revision must answer, in a pod of its own, before it gets traffic."""
    promotion: Literal["Automatic", "Manual"] = "Automatic"
    """`Manual` keeps a new revision behind the Service `NAME-preview` until `approve` names it."""
    canary: Canary | None = None
    """One pod of a new revision first shares the traffic, and is taken out if it gives more 5xx or 404 than
    the old pods."""
    approve: RevisionId | None = None
    """The revision that may go out. It also overrules a canary's verdict. `nginx-installer promote` sets
    it."""
    pin: RevisionId | None = None
    """Serves this revision from the history, whatever the rest says. `nginx-installer rollback` sets it."""
    pin_may_open: RevisionId | None = None
    """The pin that may serve although it lacks a guard or TLS. `nginx-installer rollback --open` sets it."""
    history_limit: Annotated[int, Schema(minimum=0, maximum=20)] = 5
    """How many revisions that can be pinned are kept, besides the serving one."""
    in_place: bool = False
    """Changes the running pods wherever no new pod is needed."""

    validations = (
        # `promote` leaves its approval behind, which must not block a manifest that drops Manual.
        Rule(
            "!has(self.approve) || self.promotion == 'Manual' || has(self.canary) || "
            "(oldSelf.hasValue() && has(oldSelf.value().approve) && "
            "oldSelf.value().approve == self.approve)",
            "needs promotion Manual, or a canary",
            field="approve",
            optional_old_self=True,
        ),
    )
