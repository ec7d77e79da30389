"""Finds the guards of a revision that does not list them, in what an earlier release wrote."""

import re
from collections.abc import Iterator

from nginx_installer.engines.nginx import raw_guards
from nginx_installer.engines.nginx.syntax import Directive, parse, walk
from nginx_installer.engines.templates.guards import Guards, Locks
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.text import KEEP_BYTES

# The maps that lead from a path to the route whose lock holds there.
_MAPS = {"allowFrom": "$ngi_is_refused_by_uri", "forwardAuth": "$ngi_gate_by_uri"}
_PATH_IN_A_PATTERN = re.compile(r"~\^(.*?)\(\?:/\|")


def guards_of(revision: Revision) -> Guards:
    if revision.guards is not None:
        return revision.guards
    files = {
        key: parse(data.decode(errors=KEEP_BYTES))
        for key, data in revision.config.items()
        if _is_configuration(key)
    }
    ours = list(walk(files.pop("nginx.conf", [])))
    variables = {each.arguments[-1]: each.block or [] for each in ours if each.name in ("map", "geo")}
    ports = [port["name"] for port in revision.template["spec"]["containers"][0].get("ports", [])]
    others = ["TLS"] if "https" in ports else []
    others += (
        ["tls.redirect"]
        if any(each.name == "return" and "$ngi_https_port" in each.text for each in ours)
        else []
    )
    for key, directives in files.items():
        others += [] if key.startswith("route-") else raw_guards.described(directives)

    routes: dict[str, dict[str, Locks]] = {}
    for server in (each for each in ours if each.name == "server" and each.block):
        names = [name for each in server.block or () if each.name == "server_name" for name in each.arguments]
        # The first server is the top level's, whatever names it has.
        names = [""] if not routes else names
        table: dict[str, Locks] = {
            path: {"basicAuth": (revision.password_secrets.get(file, file),)}
            for path, file in _password_files(revision, server, names).items()
        }
        for path, locks in _in_maps(server, variables):
            table[path] = table.get(path, {}) | locks
        for name in names:
            routes.setdefault(name, table)
        others += _in_routes_config(server, files, "".join(names[:1]))
    return Guards(routes, tuple(others))


def _is_configuration(key: str) -> bool:
    return key in ("nginx.conf", "http.conf", "server.conf", "stream.conf") or key.startswith(
        ("own-", "route-")
    )


def _password_files(revision: Revision, server: Directive, names: list[str]) -> dict[str, str]:
    """Returns their names by path."""
    known = {place.partition("/"): file for place, file in (revision.password_routes or {}).items()}
    if found := {slash + path: file for (host, slash, path), file in known.items() if host in names}:
        return found
    # The oldest revisions name no routes, and have a file in each guarded location or in the server.
    for each in walk([server]):
        for inner in each.block or ():
            if inner.name == "auth_basic_user_file" and "$" not in inner.text:
                paths = [""] if each is server else _path_of(each)
                found |= dict.fromkeys(paths, inner.subject.rpartition("/")[2])
    return found


def _in_maps(server: Directive, variables: dict[str, list[Directive]]) -> Iterator[tuple[str, Locks]]:
    for lock, name in _MAPS.items():
        used = re.search(rf"{re.escape(name)}\w*", server.whole)
        for entry in variables.get(used[0], []) if used else ():
            if not (pattern := _PATH_IN_A_PATTERN.match(entry.name)):
                continue
            path = re.sub(r"\\(.)", r"\1", pattern[1].replace("/+", "/"))
            networks = variables.get(entry.subject.removesuffix("refuses") + "lists_the_client", [])
            if not entry.subject:
                yield path, {"public": ()}
            elif networks or lock == "forwardAuth":
                yield path, {lock: tuple(each.name for each in networks)}


def _in_routes_config(server: Directive, files: dict[str, list[Directive]], host: str) -> Iterator[str]:
    for location in walk(server.block or []):
        included = [
            each.subject.rpartition("/")[2] for each in location.block or () if each.name == "include"
        ]
        for key in (each for each in included if each.startswith("route-")):
            for path in _path_of(location):
                yield from raw_guards.described(files.get(key, []), raw_guards.place_of_route(host, path))


def _path_of(location: Directive) -> list[str]:
    """Returns nothing for a pattern, a named location or another block."""
    is_plain = location.name == "location" and not location.subject.startswith(("~", "@"))
    return [location.arguments[-1].rstrip("/")] if is_plain and location.arguments else []
