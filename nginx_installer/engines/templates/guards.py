"""What keeps visitors out of a site, in a form in which two revisions can be compared."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network

import msgspec

from nginx_installer.spec import hosts
from nginx_installer.spec.model import Route, Spec

_PUBLIC = "public"
# Starts the path of an exact route.
_EXACT = "="
# Each of a route's locks by its field, with the networks of `allowFrom`.
Locks = dict[str, tuple[str, ...]]


class Guards(msgspec.Struct, frozen=True):
    """It is stored with a revision, so a field is only ever added, and with a default."""

    # By a host's name, which is empty for the top level, and then by the path of a route.
    routes: dict[str, dict[str, Locks]] = {}
    # The rest, each in words: TLS, and the guards in the user's own nginx text.
    others: tuple[str, ...] = ()

    def holding_for(self, host: str, path: str) -> Locks:
        """Returns the locks of the innermost routes around a path, up to one that is public."""
        labels = host.split(".")
        wildcards = (".".join(["*", *labels[start:]]) for start in range(1, len(labels)))
        table = next((self.routes[name] for name in (host, *wildcards, "") if name in self.routes), {})
        segments = path.removeprefix(_EXACT).split("/")
        found: Locks = {}
        for prefix in (path, *("/".join(segments[:end]) for end in range(len(segments), 0, -1))):
            found = table.get(prefix, {}) | found
            if found.pop(_PUBLIC, None) is not None:
                break
        return found


def of_spec(spec: Spec, own: Iterable[str] = ()) -> Guards:
    """`own` are those in the user's nginx text, which only a render finds."""
    routes: dict[str, dict[str, Locks]] = {}
    for host in hosts.of(spec):
        table = {_EXACT * route.exact + route.prefix: _locks_of(route) for route in host.routes}
        for name in host.names or [""]:
            routes[name] = {path: locks for path, locks in table.items() if locks}
    tls = ["TLS"] if spec.https_port else []
    redirect = ["tls.redirect"] if spec.tls and spec.tls.redirect else []
    return Guards(routes, (*tls, *redirect, *own))


def lacking(pinned: Guards, *newer: Guards) -> list[str]:
    """Names each guard that one of the `newer` has, and that a pinned revision does not."""
    return list(dict.fromkeys(words for each in newer for words in _lacking(pinned, each)))


def _lacking(pinned: Guards, newer: Guards) -> Iterator[str]:
    both = [*newer.routes.items(), *pinned.routes.items()]
    paths = sorted({path for _, table in both for path in table})
    for host in dict.fromkeys(name for name, _ in both):
        for path in paths:
            had = pinned.holding_for(host, path)
            for lock, networks in newer.holding_for(host, path).items():
                if lock not in had or not _are_within(had[lock], networks):
                    yield f"{lock} on {host}{path.removeprefix(_EXACT) or '/'}"
    yield from (each for each in newer.others if each not in pinned.others)


def _locks_of(route: Route) -> Locks:
    given = {"basicAuth": route.basic_auth, "forwardAuth": route.forward_auth, _PUBLIC: route.public}
    locks: Locks = {field: () for field, value in given.items() if value}
    return locks | ({"allowFrom": route.allow_from} if route.allow_from else {})


def _are_within(networks: Iterable[str], allowed: Iterable[str]) -> bool:
    outer = [ip_network(each, strict=False) for each in allowed]
    for inner in (ip_network(each, strict=False) for each in networks):
        if not any(inner.network_address in each and inner.broadcast_address in each for each in outer):
            return False
    return True
