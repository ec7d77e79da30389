"""Gives each host a copy of the user's text that it shares with others.

Features write into the user's locations, and what they write differs between hosts.
"""

from collections.abc import Callable, Iterator
from posixpath import normpath

from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.nginx.syntax import Directive, Source, walk
from nginx_installer.engines.nginx.user_text import MAX_DEPTH, UserText
from nginx_installer.spec import hosts
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.model import Spec

# Says whether a directive stays, given how many blocks lie around it.
_Filter = Callable[[Directive, int], bool]


def add_copies(users: UserText, spec: Spec) -> None:
    shared = users.snippets.get("server.conf")
    for host in hosts.virtual_hosts(spec)[1:]:
        if shared:
            users.snippets[f"server{host.suffix}.conf"] = _copy(users, shared, _suits(users, host))
        for number in range(len(host.routes)):
            key = f"route-{number}{host.suffix}.conf"
            own = users.snippets.get(key)
            if own and any(users.followed([each]) != [each] for each in walk(own.directives)):
                users.snippets[key] = _copy(users, own, lambda found, depth: True)


def _suits(users: UserText, host: VirtualHost) -> _Filter:
    snippets = filter(None, map(users.snippets.get, ("server.conf", "http.conf")))
    roots = (
        each.subject
        for source in snippets
        for each in users.followed(source.directives)
        if each.name == "root"
    )
    top = normpath(next(roots, WEB_ROOT))

    def stays(found: Directive, depth: int) -> bool:
        # A pasted `root` that only repeats the top of the content must not undo the host's folder.
        if found.name == "root" and host.folder:
            return normpath(found.subject) != top
        return depth > 0 or found.name not in ("listen", "server_name")

    return stays


def _copy(users: UserText, source: Source, stays: _Filter) -> Source:
    """Returns a text with the user's own files written out in place of each `include`."""
    sources = set()

    def lines(directives: list[Directive], depth: int) -> Iterator[str]:
        # Reading the original reports blocks that are nested too deep.
        for each in users.followed(directives) if depth <= MAX_DEPTH + 1 else ():
            spend(len(each.text) // 3)
            if stays(each, depth):
                sources.add(each.source)
                yield "    " * depth + each.text
                if each.block is not None:
                    yield from lines(each.block, depth + 1)
                    yield "    " * depth + "}"

    text = "".join(f"{line}\n" for line in lines(source.directives, 0))
    return Source(text, is_template=any(each and each.is_template for each in sources))
