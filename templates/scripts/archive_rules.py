"""Decides from an archive's entries what is served, and refuses the archive if any of them is unsafe."""

import os
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from archive_formats import Entry, Kind
from archive_refusal import Refusal, quoted

MAX_UNPACKED_BYTES = 2**30
MAX_ENTRIES = 100_000
MAX_PATH_BYTES = 1024

_MAX_NAME_BYTES = 255
# As in Linux.
_MAX_LINKS_IN_A_ROW = 40
_NAMES_IN_A_MESSAGE = 8

Segments = tuple[str, ...]


class Tree(NamedTuple):
    """By their path in the served folder."""

    folders: set[Segments]
    # All that is no folder, in the archive's order. A hard link's target is such a path too.
    leaves: dict[Segments, Entry]


def served_tree(entries: Iterable[Entry], folder: str) -> Tree:
    """`folder` is the one in the archive to serve, or empty for its top."""
    whole, top = _whole_tree(entries), _split(folder)
    if top not in whole.folders:
        top = next((each for each in sorted(whole.folders) if _composed(each) == _composed(top)), top)
    if top not in whole.folders:
        raise Refusal(f"the archive has no folder {quoted(folder)}. {_describe_top(whole)}", "path")
    depth = len(top)
    served = Tree(
        {path[depth:] for path in whole.folders if path[:depth] == top},
        {path[depth:]: entry for path, entry in whole.leaves.items() if path[:depth] == top},
    )
    for path, entry in served.leaves.items():
        if entry.kind is Kind.HARD_LINK:
            served.leaves[path] = entry._replace(target=_hard_links_file(entry, top, whole))
    _add_composed_spellings(served)
    # Last, since a link may lead through another spelling.
    for path, entry in served.leaves.items():
        if entry.kind is Kind.LINK:
            _check_link(path, served)
    return served


def _composed(path: Segments) -> Segments:
    return tuple(unicodedata.normalize("NFC", segment) for segment in path)


def _add_composed_spellings(tree: Tree) -> None:
    """macOS may store é as e and an accent, and people type it as one character. Pages may link to either."""
    for path, entry in list(tree.leaves.items()):
        usual = _composed(path)
        folders = {usual[:length] for length in range(len(usual))}
        is_taken = (
            usual in tree.leaves or usual in tree.folders or any(each in tree.leaves for each in folders)
        )
        if is_taken or not _can_be_stored("/".join(usual)):
            continue
        tree.folders.update(folders)
        is_file = entry.kind is Kind.FILE
        tree.leaves[usual] = entry._replace(kind=Kind.HARD_LINK, target="/".join(path)) if is_file else entry


def _whole_tree(entries: Iterable[Entry]) -> Tree:
    tree, size = Tree({()}, {}), 0
    for count, entry in enumerate(entries, start=1):
        _add(entry, tree)
        size += entry.size
        if size > MAX_UNPACKED_BYTES:
            raise Refusal(f"unpacked, it is past the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        # A path implies folders, which need not be entries. The top is not counted.
        if max(count, len(tree.folders) - 1 + len(tree.leaves)) > MAX_ENTRIES:
            raise Refusal(f"it is past the limit of {MAX_ENTRIES} files and folders")
    for path, entry in tree.leaves.items():
        # This also keeps anything from being written through a link.
        if path in tree.folders:
            raise Refusal(f"{quoted(entry.name)} is a folder, and also a file or a link")
    return tree


def _add(entry: Entry, tree: Tree) -> None:
    path = _split(entry.name)
    # Dropbox writes an entry for the top, named `/`.
    if (entry.name.startswith("/") and (path or entry.kind is not Kind.FOLDER)) or ".." in path:
        raise Refusal(f"the path {quoted(entry.name)} leaves the folder")
    if not _can_be_stored(entry.name):
        raise Refusal(f"the path {quoted(entry.name)} is too long, or has a null byte")
    if entry.kind is Kind.SPECIAL:
        raise Refusal(f"{quoted(entry.name)} is a device, a pipe or a socket")
    tree.folders.update(path[:length] for length in range(len(path)))
    if entry.kind is Kind.FOLDER:
        tree.folders.add(path)
    elif not _repeats_a_file(entry, tree):
        # The later of two entries wins, as with tar.
        tree.leaves.pop(path, None)
        tree.leaves[path] = entry


def _repeats_a_file(entry: Entry, tree: Tree) -> bool:
    """GNU tar stores a file that it is given twice as a hard link to itself."""
    path = _split(entry.name)
    return entry.kind is Kind.HARD_LINK and _split(entry.target) == path and path in tree.leaves


def _split(path: str) -> Segments:
    return tuple(segment for segment in path.split("/") if segment not in ("", "."))


def _can_be_stored(path: str) -> bool:
    raw = os.fsencode(path)
    longest_name = max(map(len, raw.split(b"/")))
    return len(raw) <= MAX_PATH_BYTES and longest_name <= _MAX_NAME_BYTES and b"\0" not in raw


def _describe_top(tree: Tree) -> str:
    folders = sorted(f"{path[0]}/" for path in tree.folders if len(path) == 1)
    names = folders + sorted(path[0] for path in tree.leaves if len(path) == 1)
    shown = ", ".join(map(quoted, names[:_NAMES_IN_A_MESSAGE])) or "nothing"
    others = len(names) - _NAMES_IN_A_MESSAGE
    return f"Its top has {shown}" + (f" and {others} more" if others > 0 else "")


def _check_link(path: Segments, tree: Tree) -> None:
    """Follows a link as the kernel will. One that leaves could serve the pod's certificates.

    The disk can't be asked, since nginx has the folder at another path: a link that leaves and comes back
    here would lead elsewhere there.
    """
    link = tree.leaves[path]
    subject = f"the link {quoted(link.name)} to {quoted(link.target)}"
    if not link.target or not _can_be_stored(link.target):
        raise Refusal(f"{subject} is empty or too long, or has a null byte")
    place, ahead, followed = path[:-1], [path[-1]], 0
    while ahead:
        step = ahead.pop()
        if step == ".." and not place:
            raise Refusal(f"{subject} leaves the served folder")
        place = place[:-1] if step == ".." else (*place, step)
        found = tree.leaves.get(place)
        if found and found.kind is Kind.LINK:
            followed += 1
            if found.target.startswith("/"):
                raise Refusal(f"{subject} leaves the served folder")
            if followed > _MAX_LINKS_IN_A_ROW:
                raise Refusal(f"{subject} goes round in a circle")
            place = place[:-1]
            ahead += reversed(_split(found.target))


def _hard_links_file(link: Entry, top: Segments, whole: Tree) -> str:
    """Returns its path in the served folder. In the archive, it is named from the top."""
    subject = f"the link {quoted(link.name)} to {quoted(link.target)}"
    target = _split(link.target)
    if link.target.startswith("/") or ".." in target or target[: len(top)] != top:
        raise Refusal(f"{subject} leaves the served folder")
    if target not in whole.leaves or whole.leaves[target].kind is not Kind.FILE:
        raise Refusal(f"{subject} is a hard link to something that is no file")
    return "/".join(target[len(top) :])
