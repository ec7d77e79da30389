"""A folder with no index is 404, as any other missing page, unless its route has `listing`."""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.tree import Block, Location, Server
from nginx_installer.spec.hosts import INDEX_FILES

# nginx goes to a last, absolute name without testing it. So the answer is that of the missing index.html,
# with the error page and the headers of its path.
_MISSING_INDEX = "${uri}index.html"
_WAYS_TO_THE_INDEX = ("/", "/index.html")
_OTHER_ANSWERS = ("index", "random_index", "try_files", "rewrite", "return", "if", "root", "alias")


def add(server: Server) -> None:
    for location in server.locations():
        has_listing = location.route and location.route.listing
        if has_listing and location.serves_files and not location.set_here("autoindex"):
            location.add("autoindex", "on")
    for block in server.inwards():
        if not isinstance(block, Server | Location) or block.in_effect("index"):
            continue
        lists = _lists_files(block)
        if block is server or (block.parent and lists != _lists_files(block.parent)):
            block.add("index", *INDEX_FILES, *([] if lists else [_MISSING_INDEX]))


def _lists_files(block: Block) -> bool:
    """Whether it may. What an include of the pod's says is not known."""
    for each in block.outwards():
        if each.set_here("autoindex"):
            return each.setting("autoindex") == "on"
        if each.has_unread_part or (isinstance(each, Location) and each.route and each.route.listing):
            return True
    return False


def needing_an_index(servers: list[Server]) -> list[str]:
    """Returns the folders of those hosts whose `/` nothing but an index file can answer."""
    # Where hosts have folders, the top of the content need be no site.
    has_folders = any(server.host.folder for server in servers)
    sites = [server for server in servers if server.host.number is not None or not has_folders]
    return [server.host.folder for server in sites if _needs_an_index(server)]


def _needs_an_index(server: Server) -> bool:
    locations = [each for each in server.inner() if isinstance(each, Location)]
    answering = [each for each in locations if each.path in _WAYS_TO_THE_INDEX and each.modifier == "="]
    answering += [each for each in locations if each.is_pattern and patterns.may_match(each.path, "/")]
    if not any(each.path == "/" for each in answering):
        answering += [each for each in locations if each.is_prefix and each.path == "/"]
    return all(
        each.serves_files and not _lists_files(each) and not any(map(each.in_effect, _OTHER_ANSWERS))
        for each in answering
    )
