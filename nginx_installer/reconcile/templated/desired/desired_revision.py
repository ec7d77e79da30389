"""The revision that a resource asks for, with what it was made from."""

from typing import NamedTuple

from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.templated.desired.rules import Reading
from nginx_installer.reconcile.templated.store.state import Commit, Input, State
from nginx_installer.spec.causes import Caution, NotReady


class DesiredRevision(NamedTuple):
    result: Saved | NotReady
    inputs: Inputs
    hashed: Input
    commit: Commit | None
    warnings: tuple[Caution, ...] = ()
    # Set while the render waits for a pod to print the content's rules.
    reading: Reading | None = None

    @property
    def saved(self) -> Saved | None:
        return self.result if isinstance(self.result, Saved) else None

    @classmethod
    def without_inputs(cls, result: Saved | NotReady, generation: int, stored: State) -> "DesiredRevision":
        """For one that no render has made. What the last one found out stays."""
        return cls(result, Inputs({}, {}, stored.backend_ports), Input(generation), stored.commit)
