"""What is remembered between passes. Losing it costs a few requests and nothing else."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nginx_installer.kube.kinds import Ref


class Applied(NamedTuple):
    """A child as the last apply left it."""

    uid: str
    desired: str
    live: str


@dataclass
class Memory:
    uid: str
    applied: dict[Ref, Applied] = field(default_factory=dict)
    api_errors: int = 0
