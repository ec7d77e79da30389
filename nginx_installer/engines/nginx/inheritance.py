"""Keeps what an outer block set when an inner one adds to it.

nginx does not merge lists: one `add_header` in a location hides every `add_header` around it. Features need
not know that. They add their entries, and `keep_outer_entries` then repeats the ones that would be hidden.
"""

from collections.abc import Callable

from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.syntax import Directive
from nginx_installer.engines.nginx.tree import Block


def _header(entry: Directive) -> str:
    return entry.subject.lower()


def _zone(entry: Directive) -> str:
    return next((each for each in entry.arguments if each.startswith("zone=")), entry.subject)


def _whole(entry: Directive) -> str:
    return " ".join([entry.name, *entry.arguments])


# The lists that an inner block replaces, each with the key by which an inner entry overrides an outer one.
# It lists more than today's features add to, so that the next one can't undo the user's either.
LISTS: dict[str, Callable[[Directive], str]] = {
    "add_header": _header,
    "add_trailer": _header,
    "proxy_set_header": _header,
    "proxy_hide_header": _header,
    "proxy_pass_header": _header,
    "grpc_set_header": _header,
    "grpc_hide_header": _header,
    "fastcgi_hide_header": _header,
    "uwsgi_hide_header": _header,
    "scgi_hide_header": _header,
    "proxy_redirect": _whole,
    "proxy_cookie_path": _whole,
    "proxy_cookie_domain": _whole,
    "error_page": _whole,
    "limit_req": _zone,
    "limit_conn": _zone,
    "allow": _whole,
}
# `allow` and `deny` make one list.
_SAME_LIST = {"deny": "allow"}

# A list's entries by key. A key may have several, as Set-Cookie does.
Entries = dict[str, list[Directive]]


def list_of(entry: Directive) -> str:
    return _SAME_LIST.get(entry.name, entry.name)


def keep_outer_entries(block: Block) -> None:
    """Completes the lists in this block and in all inside it. It runs once, after every feature."""
    _complete(block, {})


def _complete(block: Block, outer: dict[str, Entries]) -> None:
    users = _by_list(block.user_directives)
    ours = _by_list([node for node in (*block.first, *block.last) if isinstance(node, Directive)])
    in_effect = dict(outer)
    for name in LISTS:
        fallbacks = {key: [entry] for (of, key), entry in block.fallbacks.items() if of == name}
        if name not in users and name not in ours and not fallbacks:
            continue
        here = dict(users.get(name, {}))
        for key, entries in ours.get(name, {}).items():
            here[key] = here.get(key, []) + entries
        inherited = outer.get(name, {}) if _inherits(block, name, name in users) else {}
        spend(3 * sum(map(len, inherited.values())))
        added = {key: entries for key, entries in inherited.items() if key not in here}
        added |= {key: entries for key, entries in fallbacks.items() if key not in here and key not in added}
        block.last += [entry for entries in added.values() for entry in entries]
        in_effect[name] = here | added
    our_conditions = [node for node in block.before_user_text if isinstance(node, Block)]
    for inner in [*block.inner(), *our_conditions]:
        _complete(inner, in_effect)


def _inherits(block: Block, name: str, user_has_entries: bool) -> bool:
    if block.is_apart:
        return False
    if name == "add_header" and block.setting("add_header_inherit") in ("merge", "off"):
        return False
    # In the user's own blocks, the user's entries mean what they do in any nginx.
    return name in block.extends or not user_has_entries


def _by_list(directives: list[Directive]) -> dict[str, Entries]:
    found: dict[str, Entries] = {}
    for entry in directives:
        if key_of := LISTS.get(list_of(entry)):
            found.setdefault(list_of(entry), {}).setdefault(key_of(entry), []).append(entry)
    return found
