"""Reads the user's snippets and files into the tree."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import join, normpath

from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.places import FOLDER, ROOT, RUNTIME
from nginx_installer.engines.nginx.syntax import Directive, Source, as_saved, directive, walk
from nginx_installer.engines.nginx.tree import Block, Condition, Location, Server
from nginx_installer.spec import hosts
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

MAX_DEPTH = 30


def included_path(found: Directive) -> str | None:
    return normpath(join(ROOT, found.subject)) if found.name == "include" and found.arguments else None


def snippets_of(spec: Spec) -> dict[str, str]:
    """Returns the raw fields by file name. In a file of its own, nginx's errors count a field's lines."""
    texts = {f"{name}.conf": getattr(spec.config, name) for name in ("main", "http", "server", "stream")}
    for host in hosts.virtual_hosts(spec):
        texts |= {f"route-{number}{host.suffix}.conf": each.config for number, each in enumerate(host.routes)}
    return {key: as_saved(text) + "\n" for key, text in texts.items() if text}


class UserText:
    def __init__(self, snippets: dict[str, Source], files: dict[str, Source]) -> None:
        self.snippets = snippets  # by key
        self.files = files  # by path

    def everywhere(self) -> Iterator[Directive]:
        """Yields every directive that the user wrote, in use or not."""
        for source in dict.fromkeys([*self.snippets.values(), *self.files.values()]):
            yield from walk(source.directives)

    def has(self, name: str) -> bool:
        return any(each.name == name for each in self.everywhere())

    def fill(self, block: Block, key: str) -> None:
        """Makes a snippet, if there is one of this key, the user's part of a block."""
        if key in self.snippets:
            folder = RUNTIME if self.snippets[key].is_template else FOLDER
            block.written = [directive("include", f"{folder}/{key}")]
            self.read(block, self.snippets[key].directives)

    def read(self, block: Block, directives: list[Directive]) -> None:
        """Makes these directives the user's part of a block, with a node for each block among them."""
        if sum(1 for _ in block.outwards()) > MAX_DEPTH:
            raise NotReady(Reason.INVALID_SPEC, f"spec.config: blocks are nested more than {MAX_DEPTH} deep")
        block.user_directives = self.followed(directives)
        for each in block.user_directives:
            if each.block is not None and (inner := _node_for(each, block)):
                block.in_place.append(inner)
                self.read(inner, each.block)

    def copy(self, location: Location, directives: list[Directive]) -> None:
        """Makes directives from elsewhere the user's part of a location, to be printed again in it."""
        spend(10 * len(directives))
        location.user_directives = directives
        for each in directives:
            if each.block is not None and (inner := _node_for(each, location)):
                inner.user_directives = self.followed(each.block)
                inner.written = [*inner.user_directives]
                location.written.append(inner)
            else:
                location.written.append(each)

    def followed(self, directives: list[Directive]) -> list[Directive]:
        """Returns the directives with the user's own files in place of the `include`s that name them."""
        found = []
        # Each file counts once, so files that include each other end.
        seen = set()
        pending = directives[::-1]
        while pending:
            each = pending.pop()
            paths = self._named_by(each)
            found += [] if paths else [each]
            for path in paths[::-1]:
                pending += [] if path in seen else self.files[path].directives[::-1]
                seen.add(path)
            spend(10 + len(each.text) // 50)
        return found

    def _named_by(self, include: Directive) -> list[str]:
        pattern = included_path(include)
        if pattern is None or not re.search(r"[*?\[]", pattern):
            return [pattern] if pattern and pattern in self.files else []
        spend(len(self.files) * (5 + len(pattern)))
        as_deep = [path for path in self.files if path.count("/") == pattern.count("/")]
        return sorted(path for path in as_deep if fnmatchcase(path, pattern))


def _node_for(head: Directive, parent: Block) -> Block | None:
    # A route's headers hold in the blocks of its own `config` too.
    extends = parent.extends & {"add_header"}
    route = parent.route if isinstance(parent, Location) else None
    if head.name == "location":
        return Location(head, parent, extends=extends, route=route)
    if head.name == "if" and isinstance(parent, Location):
        return Condition(head, parent, extends=extends)
    return Server(head, parent) if head.name == "server" else None
