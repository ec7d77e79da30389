"""Serves files as browsers and CDNs need them: compressed once, with an ETag that follows their bytes.

nginx makes an ETag from a file's time and size. prepare-files.sh keeps three trees that mirror the content:
`plain`, with each file's time made from its hash, and `gzip` and `br`, with compressed twins under the same
names. A location switches its `root` to the best tree that has the file.

No URL leads into these trees, so a twin has its file's guards. A file that they lack, and a location that
does more than serve files, use the web root as it is. file_cache.py makes these tests cheap.
"""

import re
from enum import Enum

from nginx_installer.engines.nginx.features import bad_range, captures, headers
from nginx_installer.engines.nginx.places import PREPARED
from nginx_installer.engines.nginx.syntax import directive, word
from nginx_installer.engines.nginx.tree import (
    Block,
    Condition,
    Http,
    Location,
    Node,
    Part,
    Server,
    when,
)
from nginx_installer.engines.nginx.user_text import UserText


class Preparation(Enum):
    """How the content's copies are made, which depends on when the content changes."""

    AT_START = "It never changes in a pod."
    FOR_EACH_COMMIT = (
        "The web root is a link that is swapped, and each folder that it leads to never changes."
    )
    IN_PLACE = "As for each commit, but the link is swapped by in-place.sh."
    LINKS_ONLY = "It may change at any time, so there are only links to the twins that it ships."


_STEPS = "prepared-files"
_NO_TREE = "/absent"
_OF_BROWSERS = "gzip, deflate, br, zstd"
_VARY = "vary"
# The directives that nginx runs in order, before it looks for the file.
REWRITE_STEPS = ("set", "if", "rewrite", "return", "break")
# These read or write the file that they find under `root`.
_NEED_THE_REAL_FILE = ("alias", "disable_symlinks", "dav_methods", "mp4", "flv")
# These change a response's body, which they can't do once it is compressed.
_BODY_FILTERS = ("sub_filter", "source_charset", "xslt_stylesheet", "image_filter", "js_body_filter")
# These paste one response into another, from any location.
_SUBREQUESTS = ("ssi", "add_before_body", "add_after_body")
# A test of whether the requested file exists gives the same answer in a mirror.
_PLACE_ON_DISK = re.compile(r"\$\{?(?:document_root|realpath_root|request_filename(?!\s*\)))")


def add(http: Http, preparation: Preparation, users: UserText, gzip_by_default: bool) -> None:
    for server in http.in_place:
        if isinstance(server, Server) and server.head.source:
            _give_a_location(server)
    pastes_responses = any(each.name in _SUBREQUESTS and each.subject != "off" for each in users.everywhere())
    for location in list(http.locations()):
        if not location.serves_files or not headers.can_be_added(location):
            continue
        for each in [location, *conditions_that_serve(location)]:
            _revalidate_pages(each)
        if not _serves_files_as_they_are(location):
            continue
        bad_range.send_headers_once(location)
        _use_prepared_files(
            location, preparation, not pastes_responses and _compresses(location, gzip_by_default)
        )


def _compresses(location: Location, by_default: bool) -> bool:
    is_on = location.setting("gzip") == "on" or (by_default and not location.in_effect("gzip"))
    types = " ".join(each.text for each in location.in_effect("gzip_types")) or "*"
    covers_the_usual = "*" in types or ("javascript" in types and "css" in types)
    return is_on and covers_the_usual and not sets_header(location, "content-encoding")


def conditions_that_serve(location: Location) -> list[Block]:
    conditions = [each for each in location.inner() if isinstance(each, Condition)]
    return [each for each in conditions if not any(map(each.set_here, ("return", "root", "proxy_pass")))]


def _give_a_location(server: Server) -> None:
    """A server of the user's may serve files with no location, and ours need one."""
    if lacks_a_location(server) and not server.set_here("try_files"):
        head = directive("location", "/", made_from=server.head)
        server.last.append(Location(head, server))


def lacks_a_location(server: Server) -> bool:
    """Whether the server serves some files outside any location."""
    # A template's variable may stand for the root.
    has_root = any(each.is_prefix and (each.path == "/" or "$" in each.path) for each in server.locations())
    return not (has_root or server.has_unread_part or server.set_here("return"))


def _serves_files_as_they_are(location: Location) -> bool:
    if any(location.setting(name) not in (None, "off") for name in (*_NEED_THE_REAL_FILE, *_BODY_FILTERS)):
        return False
    # These would show the made-up time, or compare with it.
    settings = {name: location.setting(name) for name in ("etag", "if_modified_since", "expires")}
    if (
        settings["etag"] == "off"
        or settings["if_modified_since"] == "before"
        or settings["expires"] == "modified"
    ):
        return False
    if any(each.subject != "$uri" for each in location.set_here("try_files")):
        return False
    own = location.own_directives
    changes_path = any(each.name == "break" or each.arguments[2:] == ["break"] for each in own)
    looks_at_files = any(_PLACE_ON_DISK.search(each.text) for each in own)
    # We read the root before the user's steps have run.
    sets_its_root = "$" in (location.setting("root") or "") and any(each.name == "set" for each in own)
    return not (sets_its_root or changes_path or captures.are_used(own) or looks_at_files)


def sets_header(location: Location, name: str) -> bool:
    of_route = location.route.response_headers if location.route else ()
    raw = [each.subject for outer in location.outwards() for each in outer.set_here("add_header")]
    return name in map(str.lower, [*of_route, *raw])


def _revalidate_pages(location: Block) -> None:
    """With no header, a browser keeps an old page, which asks for files that a deploy has removed."""
    location.add_fallback("add_header", "Cache-Control", page_cache_control(location.http))


def page_cache_control(http: Http) -> str:
    """Returns a variable that is `no-cache` for a page with no header about caching yet."""
    # By name too, since a 304 has no type.
    key = "$sent_http_cache_control$sent_http_expires|$status|$sent_http_content_type|$uri"
    is_page = r"~^\|(?:200|206|304)\|(?:text/html|.*\.html?$)"
    if_page = http.map("revalidate_if_page", key, [(is_page, "no-cache")])
    # The type alone rules most files out, at less cost.
    return http.map(
        "page_cache_control", "$sent_http_content_type", [("", if_page), ("~^text/html", if_page)]
    )


def root_of_this_request(http: Http, preparation: Preparation) -> str:
    """Returns a variable with the location's root, or with where that leads now if it is a link."""
    if preparation in (Preparation.FOR_EACH_COMMIT, Preparation.IN_PLACE):
        return http.map("real_root", "$realpath_root", [("", _NO_TREE), ("default", "$realpath_root")])
    return "$document_root"


def choose_root_first(location: Location, steps: list[Node]) -> None:
    """Adds steps that may change the root, for a file that the prepared trees lack."""
    nodes = location.before_user_text
    ours = (index for index, each in enumerate(nodes) if isinstance(each, Part) and each.name == _STEPS)
    position = len(nodes) if may_skip_later_steps(location) else next(ours, len(nodes))
    nodes[position:position] = steps


def may_skip_later_steps(location: Location) -> bool:
    """Whether the location's other steps matter only for a file that does not exist, as ours do."""
    return not any(map(location.set_here, REWRITE_STEPS)) and not captures.restore(location)


def _use_prepared_files(location: Location, preparation: Preparation, has_twins: bool) -> None:
    http = location.http
    root, steps = _root_to_mirror(location, preparation)
    best_first: list[Block] = []
    if has_twins:
        best_first += [_twin(tree, root) for tree in _trees_for_this_client(http)]
        _label_twins(location)
    if preparation is not Preparation.LINKS_ONLY:
        best_first.append(_plain_copy(location, root, steps))
    if not best_first:
        return
    if not may_skip_later_steps(location):
        # Of the `if`s that hold, the last one counts.
        location.before_user_text += [Part(_STEPS, [*steps, *best_first[::-1]]), *captures.restore(location)]
        return
    if preparation is not Preparation.LINKS_ONLY:
        # This spares the request that variable's map. A tree in between may be the web root itself.
        for each in dict.fromkeys([best_first[0], best_first[-1]]):
            each.add("set", _last_modified(http), "")
    for each in best_first:
        each.add("break")
    location.before_user_text.insert(0, Part(_STEPS, [*steps, *best_first]))


def _root_to_mirror(location: Location, preparation: Preparation) -> tuple[str, list[Node]]:
    """Returns the location's root as a part of a path, and the steps that must come before its use."""
    is_ours = not location.is_the_users and not location.in_effect("root") and may_skip_later_steps(location)
    if is_ours and preparation is Preparation.AT_START:
        return location.server.root_at(location.server.host.folder).subject, []
    # A link is read once, so that a new commit can't come between the test and the answer.
    root = (
        "$document_root"
        if location.uses_the_active_link
        else root_of_this_request(location.http, preparation)
    )
    return "${ngi_root}", [directive("set", "$ngi_root", root)]


def _last_modified(http: Http) -> str:
    entries = [(f"~^{PREPARED}/", ""), ("default", "$sent_http_last_modified")]
    return http.map("last_modified", "$document_root", entries)


def _plain_copy(location: Location, root: str, earlier_steps: list[Node]) -> Block:
    copy = f"{PREPARED}/plain{root}"
    conditions = conditions_that_serve(location)
    for each in [location, *conditions]:
        each.add_fallback("add_header", "Last-Modified", _last_modified(location.http))
    found = when(f"-f {word(f'{copy}$uri')}", directive("root", copy))
    if conditions:
        # An `if` of the user's comes after ours, and would bring the web root back.
        earlier_steps.append(directive("set", "$ngi_plain_root", root))
        found.add("set", "$ngi_plain_root", copy)
        for condition in conditions:
            condition.add("root", "$ngi_plain_root")
    return found


def _label_twins(location: Location) -> None:
    http = location.http
    # Only a file has an ETag. An error or a redirect from the same `if` is not compressed.
    by_tree = [(rf"~^\S+ {PREPARED}/{name}/", name) for name in ("gzip", "br")]
    encoding = http.map("encoding", "$sent_http_etag $document_root", by_tree)
    location.add_fallback("add_header", "Content-Encoding", encoding, "always")
    location.add_fallback("add_header", "Vary", http.note(_VARY), "always", key="vary by encoding")


def _trees_for_this_client(http: Http) -> list[str]:
    """Returns variables with the best tree of twins that the client accepts, and the next best."""

    def accepts(encoding: str) -> str:
        return rf"(?=(?:.*,)?\s*{encoding}\s*(?:,|$|;\s*q=(?:1|0\.\d*[1-9])))"

    br, gzip, plain = (f"{PREPARED}/{name}" for name in ("br", "gzip", "plain"))
    # A player or a PDF viewer can't unpack a slice. So a range is of the plain copy, or of the file itself.
    has_range = "~^[^|]"
    best = [(rf"~*^\|{accepts('br')}", br), (rf"~*^\|{accepts('gzip')}", gzip), (has_range, plain)]
    next_best = [(rf"~*^\|{accepts('br')}{accepts('gzip')}", gzip), (has_range, "")]
    # The commonest headers need no regular expression.
    best += [("|gzip", gzip), (f"|{_OF_BROWSERS}", br)]
    next_best += [("|gzip", _NO_TREE), (f"|{_OF_BROWSERS}", gzip)]
    key = "$http_range|$http_accept_encoding"
    return [
        http.map(name, key, [*entries, ("default", _NO_TREE)], cached=True)
        for name, entries in (("best_tree", best), ("next_best_tree", next_best))
    ]


def _twin(tree: str, root: str) -> Block:
    mirror = f"${{{tree[1:]}}}{root}"
    steps = [
        directive("root", mirror),
        directive("gzip", "off"),
        directive("set", f"$ngi_{_VARY}", "Accept-Encoding"),
    ]
    return when(f"-f {word(f'{mirror}$uri')}", *steps)
