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
from nginx_installer.engines.nginx.syntax import directive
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
# The directives that nginx runs in order, before it looks for the file.
_REWRITE_STEPS = ("set", "if", "rewrite", "return", "break")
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
    return http.map("page_cache_control", key, [(is_page, "no-cache")])


def root_of_this_request(http: Http, preparation: Preparation) -> str:
    """Returns a variable with the location's root, or with where that leads now if it is a link."""
    if preparation in (Preparation.FOR_EACH_COMMIT, Preparation.IN_PLACE):
        return http.map("real_root", "$realpath_root", [("", _NO_TREE), ("default", "$realpath_root")])
    return "$document_root"


def choose_root_first(location: Location, steps: list[Node]) -> None:
    """Adds steps that may change the root, for a file that the prepared trees lack."""
    nodes = location.before_user_text
    ours = (index for index, each in enumerate(nodes) if isinstance(each, Part) and each.name == _STEPS)
    position = len(nodes) if _may_skip_later_steps(location) else next(ours, len(nodes))
    nodes[position:position] = steps


def _may_skip_later_steps(location: Location) -> bool:
    """Whether the location's other steps matter only for a file that does not exist, as ours do."""
    return not any(map(location.set_here, _REWRITE_STEPS)) and not captures.restore(location)


def _use_prepared_files(location: Location, preparation: Preparation, has_twins: bool) -> None:
    http = location.http
    best_first: list[Block] = []
    if has_twins:
        best_first += [
            _twin(http, "br", for_a_range=f"{PREPARED}/plain"),
            _twin(http, "gzip", for_a_range=""),
        ]
        _label_twins(location)
    # A link is read once, so that a new commit can't come between the test and the answer.
    root = "$document_root" if location.uses_the_active_link else root_of_this_request(http, preparation)
    steps: list[Node] = [directive("set", "$ngi_root", root)]
    if preparation is not Preparation.LINKS_ONLY:
        best_first.append(_plain_copy(location, steps))
    if not best_first:
        return
    if _may_skip_later_steps(location):
        for each in best_first:
            each.add("break")
        location.before_user_text.insert(0, Part(_STEPS, [*steps, *best_first]))
    else:
        # Of the `if`s that hold, the last one counts.
        location.before_user_text += [Part(_STEPS, [*steps, *best_first[::-1]]), *captures.restore(location)]


def _plain_copy(location: Location, earlier_steps: list[Node]) -> Block:
    copy = f"{PREPARED}/plain$ngi_root"
    entries = [(f"~^{PREPARED}/", ""), ("default", "$sent_http_last_modified")]
    last_modified = location.http.map("last_modified", "$document_root", entries)
    conditions = conditions_that_serve(location)
    for each in [location, *conditions]:
        each.add_fallback("add_header", "Last-Modified", last_modified)
    found = when(f"-f {copy}$uri", directive("root", copy))
    if conditions:
        # An `if` of the user's comes after ours, and would bring the web root back.
        earlier_steps.append(directive("set", "$ngi_plain_root", "$ngi_root"))
        found.add("set", "$ngi_plain_root", copy)
        for condition in conditions:
            condition.add("root", "$ngi_plain_root")
    return found


def _label_twins(location: Location) -> None:
    http = location.http
    # Only a file has an ETag. An error or a redirect from the same `if` is not compressed.
    is_twin = rf"~^\S+ {PREPARED}/(gzip|br)/"
    encoding = http.map("encoding", "$sent_http_etag $document_root", [(is_twin, "$1")], cached=True)
    vary = http.map("vary", encoding, [("", ""), ("default", "Accept-Encoding")])
    location.add_fallback("add_header", "Content-Encoding", encoding, "always")
    location.add_fallback("add_header", "Vary", vary, "always", key="vary by encoding")


def _twin(http: Http, encoding: str, for_a_range: str) -> Block:
    """`for_a_range` is the tree to use in its place. A player or a PDF viewer can't unpack a slice."""
    accepts = rf"~*^\|(?:.*,)?\s*{encoding}\s*(?:,|$|;\s*q=(?:1|0\.\d*[1-9]))"
    entries = [(accepts, f"{PREPARED}/{encoding}"), ("~^[^|]", for_a_range), ("default", _NO_TREE)]
    tree = http.map(f"{encoding}_tree", "$http_range|$http_accept_encoding", entries, cached=True)
    return when(f"-f {tree}$ngi_root$uri", directive("root", f"{tree}$ngi_root"), directive("gzip", "off"))
