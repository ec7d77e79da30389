"""Hides dotfiles, and `_redirects` and `_headers` like them, in every location that could serve one.

The checks go through a `map`. A pattern in an `if` would clear the `$1` of the user's location.
"""

import re

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import other_paths
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Block, Http, Location, Node, Server, when

_DOTFILE = r"~/(?:\.(?!well-known(?:/|\z))|_(?:redirects|headers)(?:\.gz|\.br)?\z)"
# The kubelet's ..data and its dated folder are second paths to every file of a ConfigMap.
_SECOND_PATH = r"~/\.\."
_DOT_IN_A_PATH = re.compile(r"/\.(?!well-known)")
# A dot right after a slash, perhaps across the edge of a group, as in `(^|/)\.` and `/(\.git|...)`.
_DOT_IN_A_PATTERN = re.compile(r"/(\)|\|\^\)|\((\?:)?)?(\\\.|\[\.\])(?!well\\?-known)")


def hide(server: Server) -> None:
    http = server.http
    root = next((each for each in server.locations() if each.is_prefix and each.path == "/"), None)
    root_has_action = bool(root and root.route and not root.route.serves_content)
    for location in server.locations():
        # A backend's dotted paths are its own, unless its plain prefix lies within the site's files.
        is_among_files = (
            location.is_the_users and location.is_prefix and not location.modifier and not root_has_action
        )
        if not (location.may_reach_files or is_among_files) or _is_one_plain_path(location):
            continue
        rule = _SECOND_PATH if _names_dotfiles(location) else _DOTFILE
        checks: list[Node] = [_refuse(http, rule, _path_of_the_file(location))]
        for path in [*other_paths.tried(location, with_endings=False), *other_paths.rewritten(location)]:
            if location.may_reach_files and "/." not in path.arguments[1]:
                checks += [path, _refuse(http, rule, other_paths.VARIABLE)]
        location.first += checks
    if server.has_unread_part:
        _hide_from_unread_locations(server)


def _refuse(http: Http, rule: str, path: str) -> Block:
    kind = "dotfile" if rule == _DOTFILE else "second_path"
    return when(http.map(f"{kind}_in_{path[1:]}", path, [(rule, "1")]), directive("return", "404"))


def _is_one_plain_path(location: Location) -> bool:
    """Whether no request can make it serve a dotfile, so that it needs no check."""
    has_other_paths = location.set_here("try_files") or location.set_here("rewrite")
    return location.modifier == "=" and "/." not in location.path and not has_other_paths


def _names_dotfiles(location: Location) -> bool:
    own = [
        each.stands_for or each
        for each in location.outwards()
        if isinstance(each, Location) and each.is_the_users
    ]
    return any((_DOT_IN_A_PATTERN if each.is_pattern else _DOT_IN_A_PATH).search(each.path) for each in own)


def _path_of_the_file(location: Location) -> str:
    """With `alias`, a request can put a dot after a slash that is not in its URL."""
    alias = location.setting("alias")
    return "$request_filename" if alias and "/." not in alias else "$uri"


def _hide_from_unread_locations(server: Server) -> None:
    """Checks before any location is chosen, except on paths where a known location may allow dotfiles."""
    exceptions = []
    for location in server.locations():
        if location.is_named or (location.may_reach_files and not _names_dotfiles(location)):
            continue
        if location.is_pattern:
            exceptions.append(directive(location.modifier + location.path, "", made_from=location.head))
        elif location.path != "/":
            exceptions.append(directive(f"~^{patterns.literal(location.path)}", "", made_from=location.head))
        elif location.route:
            # The root is a backend's.
            return
    hidden = server.http.map("dotfile_anywhere", "$uri", [*exceptions, (_DOTFILE, "1")])
    server.first.append(when(hidden, directive("return", "404")))
