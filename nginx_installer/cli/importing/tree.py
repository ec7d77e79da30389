"""What was found in a tree of configuration."""

import bisect
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from posixpath import join

from nginx_installer.cli.common import Mistake, printable
from nginx_installer.engines.nginx.own_files import as_text
from nginx_installer.engines.nginx.places import ROOT
from nginx_installer.engines.nginx.syntax import Directive, Source
from nginx_installer.text import KEEP_BYTES


@dataclass(eq=False)
class ConfigFile:
    shown: str  # its name in messages
    data: bytes
    is_template: bool = False

    @cached_property
    def source(self) -> Source:
        return Source(as_text(self.data), self.is_template)

    @cached_property
    def line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.source.text)]

    def edited(self) -> bytes:
        """Returns the very bytes that were read, unless the source has changes."""
        text = self.source.edited()
        return self.data if text == self.source.text else text.encode(errors=KEEP_BYTES)


@dataclass(frozen=True)
class Statement:
    """A directive, and where it stands."""

    file: ConfigFile
    directive: Directive
    section: str  # http, stream or mail, or empty outside them
    parent: str  # the name of the block around it

    @property
    def path(self) -> str:
        """Its last argument, as an absolute path."""
        return join(ROOT, self.directive.arguments[-1])

    def says(self, words: str) -> str:
        line = bisect.bisect_left(self.file.line_ends, self.directive.start) + 1
        return printable(f"{self.file.shown}:{line}: {words}")

    def mistake(self, words: str) -> Mistake:
        return Mistake(self.says(words))


@dataclass
class Tree:
    # These two are by path in the pod.
    files: dict[str, ConfigFile] = field(default_factory=dict)
    secrets: dict[str, bytes] = field(default_factory=dict)
    # Each `include`, with the paths in the pod of the files that it has to load, in order.
    includes: list[tuple[Statement, list[str]]] = field(default_factory=list)
    naming_secrets: list[Statement] = field(default_factory=list)
    servers_without_listen: list[Statement] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    read: set[Path] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
