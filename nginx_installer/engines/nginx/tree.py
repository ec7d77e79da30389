"""The configuration as a tree of blocks, which features add to and printer.py writes out.

A block holds two things: what the user wrote for it, and what we add before and after that. So a feature can
ask what is in effect at any place, whoever set it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.places import RUNTIME, WEB_ROOT
from nginx_installer.engines.nginx.syntax import Directive, directive, walk, word
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.model.routes import Route

# nginx reads at most 4,096 bytes in an argument, and we join up to three texts in one.
_LONGEST_INLINE_TEXT = 1000
_CHARACTERS_IN_A_VARIABLE = 1000
# Files that images ship, and that set nothing which a feature asks about.
_STOCK_FILES = ("mime.types", "_params", "fastcgi.conf")


@dataclass(eq=False)
class Block:
    head: Directive
    parent: "Block | None" = None
    # What the user wrote for this block, with each `include` of the user's own files followed.
    user_directives: list[Directive] = field(default_factory=list)
    # What is printed for that: an `include` of the user's text, or copies of its directives.
    written: list["Node"] = field(default_factory=list)
    # Ours, in the order printed. `first` holds guards and whatever else must come before all the rest.
    first: list["Node"] = field(default_factory=list)
    before_user_text: list["Node"] = field(default_factory=list)
    last: list["Node"] = field(default_factory=list)
    # Entries of ours for lists such as `add_header`, by key. One of the user's with that key replaces it.
    fallbacks: dict[tuple[str, str], Directive] = field(default_factory=dict)
    # The lists that the user's directives here add to, where nginx would replace them.
    extends: frozenset[str] = frozenset()
    # If set, no list of the blocks around it, such as `error_page`, is repeated here.
    is_apart: bool = False
    # Blocks that stay in the user's own text. What we add to one is included from there.
    in_place: list["Block"] = field(default_factory=list)

    def __post_init__(self) -> None:
        spend(80)

    @property
    def http(self) -> "Http":
        return next(block for block in self.outwards() if isinstance(block, Http))

    @property
    def server(self) -> "Server":
        return next(block for block in self.outwards() if isinstance(block, Server))

    def outwards(self) -> Iterator["Block"]:
        """Yields this block, and then those around it."""
        yield self
        if self.parent:
            yield from self.parent.outwards()

    def inner(self) -> list["Block"]:
        spend(len(self.written) + len(self.last) + len(self.in_place))
        printed = [
            node for node in (*self.written, *self.last) if isinstance(node, Server | Location | Condition)
        ]
        return [*self.in_place, *printed]

    @property
    def users_locations(self) -> list["Location"]:
        """The locations that the user wrote directly in this block."""
        spend(len(self.in_place))
        return [each for each in self.in_place if isinstance(each, Location)]

    def locations(self) -> Iterator["Location"]:
        """Yields the locations inside this block, at any depth."""
        for block in self.inner():
            if isinstance(block, Location):
                yield block
            yield from block.locations()

    def inwards(self) -> Iterator["Block"]:
        """Yields this block, and then all those inside it."""
        yield self
        for block in self.inner():
            yield from block.inwards()

    @cached_property
    def _users_by_name(self) -> dict[str, list[Directive]]:
        found = defaultdict(list)
        for each in self.user_directives:
            found[each.name].append(each)
        return dict(found)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        return {
            name: sum(2 + len(each.text) // 50 for each in found)
            for name, found in self._users_by_name.items()
        }

    def add_user_directives(self, before: list[Directive], after: list[Directive]) -> None:
        """Repeats directives from elsewhere around the user's part, as if they had been written here."""
        spend(10 * (len(before) + len(after)))
        self.user_directives = [*before, *self.user_directives, *after]
        self.written = [*before, *self.written, *after]
        for cached in ("_users_by_name", "_sizes", "own_directives"):
            vars(self).pop(cached, None)

    def set_here(self, name: str) -> list[Directive]:
        """Returns the user's directives of this name in this block."""
        found = self._users_by_name.get(name, [])
        # The caller is about to read them.
        spend(1 + self._sizes.get(name, 0))
        return found

    def in_effect(self, name: str) -> list[Directive]:
        """Returns the user's directives of this name in the nearest block that has any, as nginx inherits."""
        return next(filter(None, (block.set_here(name) for block in self.outwards())), [])

    def setting(self, name: str) -> str | None:
        """Returns the value that the user has given a directive, here or further out."""
        return found[0].subject if (found := self.in_effect(name)) else None

    @cached_property
    def has_unread_part(self) -> bool:
        """Whether something is set here by a file that only the pod has, or by a template's variable."""
        is_filled_in = any(name.startswith("$") for name in self._users_by_name)
        return is_filled_in or any(
            not each.subject.endswith(_STOCK_FILES) for each in self.set_here("include")
        )

    def add(self, name: str, *arguments: str) -> None:
        self.last.append(directive(name, *arguments))

    def add_default(self, name: str, *arguments: str) -> None:
        """Adds a directive unless the user has set one of that name, here or further out."""
        if not self.in_effect(name):
            self.add(name, *arguments)

    def add_fallback(self, name: str, *arguments: str, key: str = "") -> None:
        """Adds an entry to a list such as `add_header`, unless the user has one for the same header."""
        self.fallbacks[name, key or arguments[0].lower()] = directive(name, *arguments)

    def add_throughout(self, name: str, *arguments: str, key: str = "") -> None:
        """As `add_fallback`, and also in each inner block where a list of the user's hides this one."""
        for block in self.inwards():
            if block is self or block.set_here(name) or block.has_unread_part:
                block.add_fallback(name, *arguments, key=key)


@dataclass(eq=False)
class Part:
    """Nodes that are printed to a file of their own, so that many blocks can include them."""

    name: str
    nodes: list["Node"]


Node = Directive | Block | Part
# A line of a `map`: a key with its value, or a directive.
Entry = tuple[str, str] | Directive


def block(head: Directive, *body: Node) -> Block:
    """Makes a block in which the user has no part."""
    return Block(head, last=list(body))


def when(condition: str, *body: Directive) -> Block:
    """Makes an `if`. The condition is nginx syntax."""
    return block(Directive("if", [], f"if ({condition});"), *body)


@dataclass(eq=False)
class Server(Block):
    # The names of the locations that features have added once for all their uses.
    helpers: set[str] = field(default_factory=set)
    # The paths of the stops that an error or a subrequest leads to.
    entrances: list[str] = field(default_factory=list)
    # A regular expression for what the pod may add to the name of the web root.
    root_suffix: str = ""
    # What it serves. A server of the user's has none of a host's fields.
    host: VirtualHost = field(default_factory=VirtualHost)
    # The top of the content, which the host's folder lies in.
    content_root: Directive = field(default_factory=lambda: Directive("root", [WEB_ROOT], ""))

    def root_at(self, folder: str) -> Directive:
        """Returns the `root` for a folder of the content."""
        top = self.content_root.subject.rstrip("/")
        if self.root_suffix:
            # The pod's file has `root PATH;`, which a map reads as a key and its value.
            link = directive("include", f"{RUNTIME}/web-root.conf")
            top = self.http.map("web_root", "root", [link], cached=True)
        return directive("root", top + self.http.text(folder) or "/", made_from=self.content_root)

    def map(self, name: str, key: str, entries: Sequence["Entry"], cached: bool = False) -> str:
        """As `Http.map`, for a variable that differs between hosts."""
        return self.http.map(name + self.host.suffix, key, entries, cached)

    def add_stop(self, path: str, skips_the_server: bool = False) -> "Location":
        """Adds a location that only nginx itself can send a request to. No route's path has a `#`."""
        stop = Location(directive("location", "=", path), self)
        stop.add("internal")
        self.last.append(stop)
        if skips_the_server:
            self.entrances.append(path)
        return stop


class Condition(Block):
    """An `if` of the user's in a location. While it holds, its settings are the ones that count."""


@dataclass(eq=False)
class Location(Block):
    # The route whose paths it answers, if any.
    route: Route | None = None
    # The user's location that it is a copy of, if it can't have the same head.
    stands_for: "Location | None" = None

    @cached_property
    def _match(self) -> tuple[str, str]:
        *modifier, path = self.head.arguments or [""]
        # nginx also takes these modifiers with no space after them.
        attached = next((each for each in ("=", "~*", "~") if path.startswith(each)), "")
        return (modifier[0], path) if modifier else (attached, path.removeprefix(attached))

    @property
    def modifier(self) -> str:
        return self._match[0]

    @property
    def path(self) -> str:
        return self._match[1]

    @property
    def is_pattern(self) -> bool:
        return self.modifier in ("~", "~*")

    @property
    def is_named(self) -> bool:
        return not self.modifier and self.path.startswith("@")

    @property
    def is_prefix(self) -> bool:
        return self.modifier in ("", "^~") and not self.is_named

    @property
    def is_the_users(self) -> bool:
        """Whether the user chose what it matches. That holds for a copy of the user's location too."""
        return self.head.source is not None

    @cached_property
    def own_directives(self) -> list[Directive]:
        """The user's directives here and in `if` blocks, without those of inner locations."""
        return list(walk(each for each in self.user_directives if each.name != "location"))

    @cached_property
    def answers_itself(self) -> bool:
        """Whether the user's directives here answer in place of a file."""
        return any(gives_an_answer(each) for each in self.user_directives)

    @property
    def may_reach_files(self) -> bool:
        """False for a route's action, for our own helpers, and for a backend that is asked by URL."""
        if not self.is_the_users:
            return self.route is not None and self.route.serves_content
        return not (self.set_here("proxy_pass") or self.set_here("grpc_pass"))

    @property
    def uses_the_active_link(self) -> bool:
        """Whether its root is one of the two links of features/file_cache.py, which stay while in use."""
        servers = [each for each in self.outwards() if isinstance(each, Server)]
        return any(each.root_suffix for each in servers) and not self.in_effect("root")

    @property
    def serves_files(self) -> bool:
        return self.may_reach_files and not self.answers_itself


def is_error_return(found: Directive) -> bool:
    return found.name == "return" and found.subject.startswith(("4", "5"))


def gives_an_answer(found: Directive) -> bool:
    handlers = ("return", "stub_status", "empty_gif", "js_content", "perl")
    return found.name in handlers or found.name.endswith("_pass") or found.name.startswith("content_by_lua")


@dataclass(eq=False)
class Http(Block):
    # By variable. They are printed last, as nginx refuses `map_hash_bucket_size` after a `map`.
    definitions: dict[str, Block] = field(default_factory=dict)
    # As `Spec.known_proxies`.
    trusted_proxies: tuple[str, ...] | None = None
    # Whether the user's own text trusts a proxy, anywhere.
    has_own_real_ip: bool = False
    _numbers: dict[str, int] = field(default_factory=dict)

    def map(self, name: str, key: str, entries: Sequence[Entry], cached: bool = False) -> str:
        """Defines a variable whose value `key` selects, unless it is defined already, and returns it.

        A cached one keeps its first value through the request, also after an internal redirect.
        """
        variable = f"$ngi_{name}"
        if variable not in self.definitions:
            volatile = [] if cached else [directive("volatile")]
            body = map(_as_directive, entries)
            self.definitions[variable] = block(directive("map", key, variable), *volatile, *body)
        return variable

    def unique_map(self, name: str, key: str, entries: Sequence[Entry]) -> str:
        """As `map`, with a number after the name for each different definition."""
        definition = " ".join([key, *(_as_directive(each).text for each in entries)])
        number = self._numbers.setdefault(definition, len(self._numbers))
        return self.map(f"{name}_{number}", key, entries)

    def constant(self, name: str, value: Directive) -> str:
        """Defines a variable in the one kind of block where `$` is an ordinary character."""
        self.definitions.setdefault(f"$ngi_{name}", block(directive("geo", f"$ngi_{name}"), value))
        return f"${{ngi_{name}}}"

    def note(self, name: str) -> str:
        """Defines a variable that is empty until a `set`, and keeps its value after an internal redirect."""
        self.constant(name, directive("default", ""))
        return f"$ngi_{name}"

    def empty(self) -> str:
        """Returns a variable with no text, for where nginx acts differently on any variable."""
        return self.constant("nothing", directive("default", ""))

    def text(self, text: str) -> str:
        """Returns an argument that nginx expands to exactly this text, however long it is."""
        inline = text.replace("$", "${ngi_dollar}")
        if len(word(inline).encode()) <= _LONGEST_INLINE_TEXT:
            if "$" in text:
                # nginx has no escape for it.
                self.constant("dollar", directive("default", "$"))
            return inline
        step = _CHARACTERS_IN_A_VARIABLE
        return "".join(self._variable_for(text[start : start + step]) for start in range(0, len(text), step))

    def _variable_for(self, text: str) -> str:
        number = self._numbers.setdefault(text, len(self._numbers))
        return self.constant(f"text_{number}", directive("default", text))


def _as_directive(entry: Entry) -> Directive:
    return entry if isinstance(entry, Directive) else directive(*entry)
