"""Serves an asset that the web root lacks from the content of the revision before, or of the one to come.

The location that got the request switches its `root`, as in static_files.py. No URL leads into the other
roots, so a kept file has the guards and the headers of its path.

An `if` that holds turns off its location's `try_files`. So none of these holds unless a kept file exists.
"""

from posixpath import normpath

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import captures, file_cache, static_files
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import INCOMING_ROOT, KEPT, PREVIOUS_ROOT, WEB_ROOT
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Http, Location, Node, Part, Server, when
from nginx_installer.spec.model.content import Content

# The path to look for in the other roots, or empty.
_PATH = "$ngi_kept_path"
# The location's own root, and the one that has the file.
_OWN_ROOT, _FOUND_ROOT = "$ngi_own_root", "$ngi_found_root"
# The web root's file of that path, once another root has one too.
_OWN_FILE, _RIVAL = "$ngi_own_file", "$ngi_rival"
# A path that is left to the location, as the web root has it.
_LEFT_ALONE = "$ngi_left_alone"


def serve(
    server: Server, locations: list[Location], is_asset: str, content: Content, preparation: Preparation
) -> list[Location]:
    """Returns those of the locations that can serve kept files."""
    able = [] if content.persistent_volume_claim else list(filter(_may_serve_the_web_root, locations))
    if not able:
        return []
    server.first.append(directive("set", _LEFT_ALONE, ""))
    search = Part("kept-files", _search(server, is_asset, preparation))
    for location in able:
        steps = [search, _prefer_the_web_root(location), *captures.restore(location)]
        static_files.choose_root_first(location, steps)
        _keep_the_root_under_conditions(location)
    return able


def _may_serve_the_web_root(location: Location) -> bool:
    """Whether a path may mean the file of that path in the web root. The request itself shows if it does."""
    if location.is_named or any("$uri" not in each.arguments[:-1] for each in location.set_here("try_files")):
        return False
    place = _root_or_alias(location)
    if place is None or "$" in place.subject:
        return True
    folder = f"{normpath(place.subject)}/"
    return folder.startswith(f"{WEB_ROOT}/") if place.name == "alias" else folder == f"{WEB_ROOT}/"


def _root_or_alias(location: Location) -> Directive | None:
    found = (each for at in location.outwards() for name in ("root", "alias") for each in at.set_here(name))
    return next(found, None)


def _has_alias(location: Location) -> bool:
    place = _root_or_alias(location)
    return place is not None and place.name == "alias"


def _search(server: Server, is_asset: str, preparation: Preparation) -> list[Node]:
    http, folder = server.http, server.host.folder
    # The suffix is that of the link which site_server.py uses.
    web_root = patterns.path(WEB_ROOT) + ("(?:-[0-9a-f]+)?" if preparation is Preparation.IN_PLACE else "")
    web_root += patterns.path(folder)
    in_web_root = server.map(
        "path_in_web_root",
        f"$uri\n{_LEFT_ALONE}\n$request_filename",
        [(rf"~^(.*)\n(?!\1\n).*\n{web_root}/*\1\z", "$uri")],
    )
    real_root = static_files.root_of_this_request(http, preparation)
    own_root = http.map("root_before_search", _PATH, [("", "$document_root"), ("default", real_root)])
    steps: list[Node] = [
        directive("set", _PATH, server.map("path_to_keep", is_asset, [("1", in_web_root)])),
        directive("set", _OWN_ROOT, own_root),
        directive("set", _FOUND_ROOT, _OWN_ROOT),
        directive("set", _OWN_FILE, "$request_filename"),
        directive("set", _RIVAL, ""),
    ]
    for number, slot in enumerate((PREVIOUS_ROOT, INCOMING_ROOT)):
        root = file_cache.kept_folder(server) + slot.removeprefix(KEPT) + http.text(folder)
        # An empty name costs no look at the disk.
        file = server.map(f"kept_file_{number}", _PATH, [("", ""), ("default", f"{root}{_PATH}")])
        use_it = [directive("set", _FOUND_ROOT, root), directive("root", _chosen_root(http))]
        steps.append(when(f"-f {file}", directive("set", _RIVAL, _OWN_FILE), *use_it))
    return steps


def _chosen_root(http: Http) -> str:
    """nginx reads it last, so the user's `rewrite ... break` can't lead to another file of a kept root."""
    entries = [(r"~^(.+)\n\1\z", _FOUND_ROOT), ("default", _OWN_ROOT)]
    return http.map("chosen_root", f"{_PATH}\n$uri", entries)


def _prefer_the_web_root(location: Location) -> Node:
    if _has_alias(location) or any(each.subject != "$uri" for each in location.set_here("try_files")):
        # Only a new start in the location brings these back into force.
        again = [directive("set", _LEFT_ALONE, "$uri"), directive("rewrite", "^", "$uri", "last")]
        return when(f"-e {_RIVAL}", *again)
    own_file = location.http.map("rival_in_own_root", _RIVAL, [("", ""), ("default", f"{_OWN_ROOT}$uri")])
    use_it = [directive("set", _FOUND_ROOT, _OWN_ROOT), directive("root", _chosen_root(location.http))]
    return when(f"-e {own_file}", *use_it)


def _keep_the_root_under_conditions(location: Location) -> None:
    """An `if` of the user's comes after ours, and would bring the web root back."""
    # We read the root before the user's steps have run.
    sets_its_root = "$" in (location.setting("root") or "") and any(
        each.name == "set" for each in location.own_directives
    )
    if sets_its_root or _has_alias(location):
        return
    for condition in static_files.conditions_that_serve(location):
        if not any(isinstance(each, Directive) and each.name == "root" for each in condition.last):
            condition.add("root", _chosen_root(location.http))
