"""What a `Delivery` is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.reconcile.confirmations import Confirmations
from nginx_installer.reconcile.templated.facts import DeploymentState


@dataclass(frozen=True)
class Live:
    """The Deployment and its pods."""

    deployment: Object | None = None
    state: DeploymentState | None = None
    # The revisions and stable templates that still have pods, and so need their objects.
    in_use: frozenset[str] = frozenset()
    # The revisions whose assets those pods mount.
    lent: frozenset[str] = frozenset()
    confirmations: Confirmations | None = None
    # Of the Secrets that deliver changes in place, by name.
    versions: Mapping[str, str] = field(default_factory=dict)
    # Its pods on lost nodes, and those of them that would hold up a rollout.
    lost: Sequence[Object] = ()
    blocking: Sequence[Object] = ()


class Plan(NamedTuple):
    # The hash in the names of the objects that the pods mount.
    owner: str
    mounted: list[Object]
    deployment: Object
    # Of the delivery, for pods that change in place.
    version: str = ""
    keeps_the_pods: bool = False
    # A new value replaces pods that were to take something while they run.
    restart_for: str = ""
    is_deployment_first: bool = False

    @property
    def in_order(self) -> list[Object]:
        return (
            [self.deployment, *self.mounted] if self.is_deployment_first else [*self.mounted, self.deployment]
        )
