"""How the operator was asked to run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nginx_installer.waits import Waits


class Address(NamedTuple):
    host: str | None
    port: int


@dataclass(frozen=True)
class Options:
    namespaces: tuple[str, ...] = ()
    listen: Address | None = None
    allowed_chart_sources: tuple[str, ...] = ()
    allowed_git_hosts: tuple[str, ...] = ()
    extra_kinds: tuple[str, ...] = ()
    updates_at_once: int = 5
    log_format: str = "text"
    selector: str = ""
    leader_elect: bool = False
    lease_name: str | None = None
    kubeconfig: str | None = None
    context: str | None = None
    # No flag sets these.
    waits: Waits = field(default_factory=Waits)
