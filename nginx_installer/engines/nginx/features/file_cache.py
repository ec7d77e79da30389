"""Keeps files open between requests, where that can't make an answer stale."""

from posixpath import normpath

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.nginx.tree import Http, Location
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.model import Spec, covers

# Compressed copies that are made after nginx has started go unnoticed for this long.
_TRUSTED_FOR = "5s"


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
    # A running pod is lent other revisions' assets.
    if preparation is not Preparation.AT_START or (spec.rollout.in_place and spec.content.assets):
        return
    for location in filter(_reads_only_the_content, http.locations()):
        location.add("open_file_cache_valid", _TRUSTED_FOR)
        location.add("open_file_cache_errors", "on")


def _reads_only_the_content(location: Location) -> bool:
    root = location.setting("root") or WEB_ROOT
    is_in_the_content = "$" not in root and covers(WEB_ROOT, normpath(root))
    # An `if` may test any file, and inner locations inherit the setting.
    may_read_others = any(location.in_effect(name) for name in ("alias", "if"))
    has_inner_blocks = bool(location.inner())
    return location.serves_files and is_in_the_content and not (may_read_others or has_inner_blocks)
