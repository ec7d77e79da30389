"""What users have set in a block and around it. Theirs wins, so our defaults ask here first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from posixpath import join, normpath

from nginx_installer.engines.nginx.syntax import Directive, parse

ROOT = "/etc/nginx"


def included_path(directive: Directive) -> str | None:
    if directive.name != "include" or not directive.arguments:
        return None
    return normpath(join(ROOT, directive.arguments[0]))


def _expanded(directives: list[Directive], files: dict[str, str]) -> Iterator[Directive]:
    for directive in directives:
        yield directive
        if pattern := included_path(directive):
            for path in [p for p in files if fnmatchcase(p, pattern) and p.count("/") == pattern.count("/")]:
                # Each file counts once, so files that include each other end.
                yield from _expanded(parse(files.pop(path, "")), files)


@dataclass(frozen=True)
class Scope:
    directives: list[Directive]
    files: Mapping[str, str]  # the user's, by path, for following `include`
    outer: "Scope | None" = None

    @classmethod
    def of(
        cls, directives: list[Directive], files: Mapping[str, str], outer: "Scope | None" = None
    ) -> "Scope":
        return cls(list(_expanded(directives, dict(files))), files, outer)

    def inner(self, text: str) -> "Scope":
        return Scope.of(parse(text), self.files, self)

    def here(self, name: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.name == name]

    def nearest(self, name: str) -> list[Directive]:
        """nginx inherits a directive only into blocks that have none of that name."""
        return self.here(name) or (self.outer.nearest(name) if self.outer else [])

    def defaults(self, lines: str) -> str:
        """Those of our lines, one directive each, that the user has not set."""
        kept = [line for line in lines.split("\n") if line.strip() and not self.nearest(line.split()[0])]
        return "".join(f"{line}\n" for line in kept)

    def has_location(self, path: str) -> bool:
        return any(directive.arguments in ([path], ["^~", path]) for directive in self.here("location"))

    def listens_on(self, port: int) -> bool:
        addresses = [directive.arguments[0] for directive in self.here("listen") if directive.arguments]
        return any(address.rpartition(":")[2] == str(port) for address in addresses)
