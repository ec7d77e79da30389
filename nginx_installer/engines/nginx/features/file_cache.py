"""Keeps files open between requests, where that can't make an answer stale.

nginx's cache goes by a file's path, and can't be told of a swap. So a pod that takes content in place has two
links to it, and switches between them. Each request asks the disk one thing: which of them is active.
"""

from posixpath import normpath

from nginx_installer.engines.nginx.defaults import from_the_pod
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import KEPT, WEB_ROOT
from nginx_installer.engines.nginx.tree import Http, Location, Server
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import covers

# 0 or 1, as the end of the link's name. in-place-switch.sh writes the steps that set it.
_ACTIVE_LINK = "active_link"


def add(http: Http, spec: Spec, preparation: Preparation, users: UserText) -> None:
    # A network file system shows a change for certain only to one who opens the file again.
    has_other_volumes = preparation is Preparation.LINKS_ONLY or spec.pod.volume_mounts
    if has_other_volumes or any(each.name.startswith("open_file_cache") for each in users.everywhere()):
        return
    if any(block.has_unread_part for block in http.inwards()):
        return
    http.add("open_file_cache", "max=1000", "inactive=20s")
    # With no time, nginx asks on each use whether the path still leads to the file that it has open.
    http.add("open_file_cache_valid", "0")
    # Other revisions' assets may be lent to a running pod.
    never_changes = preparation is Preparation.AT_START and not (
        spec.rollout.in_place and spec.content.assets
    )
    for location in filter(_reads_only_the_content, http.locations()):
        if never_changes or location.uses_the_active_link:
            # This lasts until the clock's next second. in-place-switch.sh waits for that to reuse a link.
            location.add("open_file_cache_valid", "1s")
            location.add("open_file_cache_errors", "on")


def choose_the_active_link(server: Server) -> None:
    server.http.note(_ACTIVE_LINK)
    server.first.append(from_the_pod("active-link"))


def kept_folder(server: Server) -> str:
    """Returns the folder with other revisions' assets, spelled anew with each switch."""
    if not server.root_suffix:
        return KEPT
    return server.http.map(
        "kept_folder", server.http.note(_ACTIVE_LINK), [("1", f"{KEPT}/."), ("default", KEPT)]
    )


def _reads_only_the_content(location: Location) -> bool:
    root = location.setting("root") or WEB_ROOT
    is_in_the_content = "$" not in root and covers(WEB_ROOT, normpath(root))
    # An `if` may test any file, and inner locations inherit the setting.
    may_read_others = any(location.in_effect(name) for name in ("alias", "if"))
    has_inner_blocks = bool(location.inner())
    return location.serves_files and is_in_the_content and not (may_read_others or has_inner_blocks)
