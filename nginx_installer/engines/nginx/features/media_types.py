"""The Content-Type of files: our table, `content.types` and the user's `types` blocks, and UTF-8 for text.

configure.sh adds the extensions that only the image's own mime.types has.
"""

import functools
from collections.abc import Iterable

from nginx_installer.bundled import TEMPLATES
from nginx_installer.engines.nginx.places import ROOT, RUNTIME
from nginx_installer.engines.nginx.syntax import Directive, directive, parse
from nginx_installer.engines.nginx.tree import Block, Http, Location
from nginx_installer.engines.nginx.user_text import UserText, included_path
from nginx_installer.spec.model.content import Content
from nginx_installer.text import KEEP_BYTES

FILE = "mime.types"
# Apple's devices ask for this file, which has no extension and has to be JSON.
APPLE_APP_LINKS = "/.well-known/apple-app-site-association"

_USUAL_PATH = f"{ROOT}/{FILE}"
_TEXT_BY_ANOTHER_NAME = (
    "application/javascript",
    "application/rss+xml",
    "application/yaml",
    "application/toml",
)
# nginx refuses a longer one in `charset_types`.
_LONGEST_LISTED_TYPE = 40


def file_for_the_pod(content: Content, users: UserText) -> bytes:
    """Returns the table, with one extension in each line."""
    table = _table(content, users)
    # Most entries are ours, and quoting each would be much of a small site's render.
    shipped = _shipped()
    lines = [
        f"{kind} {ending};" if shipped.get(ending) == kind else directive(kind, ending).text
        for ending, kind in table.items()
    ]
    return "".join(f"{line}\n" for line in lines).encode(errors=KEEP_BYTES)


def replace_includes(users: UserText) -> None:
    """Points the user's `include mime.types` at the table, unless that file is the user's too."""
    if _USUAL_PATH in users.files:
        return
    for each in users.everywhere():
        if each.source and each.text.endswith(";") and included_path(each) == _USUAL_PATH:
            each.source.replace(each, _include_table().text)


def add(http: Http, content: Content, users: UserText) -> None:
    if not _includes_table(http):
        http.first.append(_include_table())
    if not users.has("charset_types"):
        own = [
            entry.name for each in users.everywhere() if each.name == "types" for entry in each.block or ()
        ]
        http.add("charset_types", *_text_types([*_table(content, users).values(), *own]))
    for block in http.inwards():
        if block is not http and _adds_types(block):
            _keep_outer_types(block)
        if isinstance(block, Location) and block.serves_files:
            _complete(block)


def _include_table() -> Directive:
    return directive("include", f"{RUNTIME}/mime-types.conf")


def _includes_table(block: Block) -> bool:
    return any(included_path(each) == _USUAL_PATH for each in block.set_here("include"))


def _adds_types(block: Block) -> bool:
    """An empty `types` block is how one says that no table holds."""
    found = block.set_here("types")
    return bool(found) and all(each.block for each in found)


def _keep_outer_types(block: Block) -> None:
    """In nginx, a block's own types replace those around it."""
    kept: list[Directive] = []
    for outer in list(block.outwards())[1:]:
        kept[:0] = outer.set_here("types")
        if outer.set_here("types") and not _adds_types(outer):
            break
    else:
        kept[:0] = [] if _includes_table(block) else [_include_table()]
    block.first += kept


def _complete(location: Location) -> None:
    # A route's location has its charset already. One that we can't read may be set in an include.
    if not location.route and not location.has_unread_part:
        location.add_default("charset", "utf-8")
    if location.path == APPLE_APP_LINKS and not location.is_the_users:
        is_given = location.route and "content-type" in map(str.lower, location.route.response_headers)
        if not is_given and not location.set_here("default_type"):
            location.add("default_type", "application/json")


def _table(content: Content, users: UserText) -> dict[str, str]:
    own_file = users.files[_USUAL_PATH].directives if _USUAL_PATH in users.files else []
    given = {ending.lower(): kind for ending, kind in content.types.items()}
    return _shipped() | _by_extension(own_file) | given


@functools.cache
def _shipped() -> dict[str, str]:
    return _by_extension(parse((TEMPLATES / FILE).read_text()))


def _by_extension(directives: Iterable[Directive]) -> dict[str, str]:
    entries = [entry for each in directives if each.name == "types" for entry in each.block or ()]
    return {ending.lower(): entry.name for entry in entries for ending in entry.arguments}


def _text_types(kinds: Iterable[str]) -> list[str]:
    """nginx always has text/html in the list. A type that names its charset needs none."""
    found = {kind.lower() for kind in kinds if kind.lower().startswith("text/")} - {"text/html"}
    plain = [kind for kind in sorted(found) if ";" not in kind and len(kind) <= _LONGEST_LISTED_TYPE]
    return [*plain, *_TEXT_BY_ANOTHER_NAME]
