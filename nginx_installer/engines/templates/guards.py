"""What keeps visitors out of a site, in a form in which two revisions can be compared."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from itertools import product

import msgspec

from nginx_installer.spec import hosts
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.routes import Route

_PUBLIC = "public"
# Starts the path of an exact route.
_EXACT = "="
# Each of a route's locks by its field, with the networks of `allowFrom` or the Secret of `basicAuth`.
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


def guards_in(spec: Spec, own: Iterable[str] = ()) -> Guards:
    """`own` are those in the user's nginx text, which only a render finds."""
    routes: dict[str, dict[str, Locks]] = {}
    for host in hosts.virtual_hosts(spec):
        table = {_EXACT * route.exact + route.prefix: _locks_of(route) for route in host.routes}
        for name in host.names or [""]:
            routes[name] = {path: locks for path, locks in table.items() if locks}
    tls = ["TLS"] if spec.https_port else []
    redirect = ["tls.redirect"] if spec.tls and spec.tls.redirect else []
    return Guards(routes, (*tls, *redirect, *own))


def lacking(pinned: Guards, of_spec: Guards, serving: Guards | None = None) -> list[str]:
    """Names each guard that the spec or the serving revision has, and that a pinned revision does not."""
    newer = [of_spec, serving] if serving else [of_spec]
    found = [words for each in newer for words in _lacking(pinned, each)]
    renamed = password_secrets_today(pinned, of_spec, serving)
    for place, name, today in _passwords(pinned, newer):
        if renamed.get(name, name) != today:
            found.append(f"basicAuth with Secret {today} on {place}")
    return list(dict.fromkeys(found))


def password_secrets_today(pinned: Guards, of_spec: Guards, serving: Guards | None = None) -> dict[str, str]:
    """Maps each Secret of a pinned revision to the one that guards all its routes today, if there is one."""
    newer = [of_spec, serving] if serving else [of_spec]
    today: dict[str, set[str]] = {}
    for _, name, other in _passwords(pinned, newer):
        today.setdefault(name, set()).add(other)
    # Two revisions that name one Secret share its entry in ours, so it must suit the serving one too.
    for _, name, other in _passwords(serving, newer) if serving else ():
        today.get(name, set()).add(other)
    return {name: others.pop() for name, others in today.items() if len(others) == 1}


def _lacking(pinned: Guards, newer: Guards) -> Iterator[str]:
    for host, path in _places(newer, pinned):
        had = pinned.holding_for(host, path)
        for lock, networks in newer.holding_for(host, path).items():
            if lock not in had:
                yield f"{lock} on {_in_words(host, path)}"
            elif lock == "allowFrom" and not _are_within(had[lock], networks):
                yield f"the narrower allowFrom on {_in_words(host, path)}"
    yield from (each for each in newer.others if each not in pinned.others)


def _passwords(older: Guards, newer: list[Guards]) -> Iterator[tuple[str, str, str]]:
    """Yields each place that has passwords, their Secret, and that of the first of `newer` with any there."""
    for host, path in _places(*newer, older):
        had, *have = (each.holding_for(host, path).get("basicAuth") for each in (older, *newer))
        if had and (today := next(filter(None, have), None)):
            yield _in_words(host, path), had[0], today[0]


def _places(*all_guards: Guards) -> Iterator[tuple[str, str]]:
    """Yields every host with every path at which a lock begins or ends."""
    tables = [item for each in all_guards for item in each.routes.items()]
    paths = sorted({path for _, table in tables for path in table})
    return product(dict.fromkeys(host for host, _ in tables), paths)


def _in_words(host: str, path: str) -> str:
    return host + (path.removeprefix(_EXACT) or "/")


def _locks_of(route: Route) -> Locks:
    locks: Locks = {"basicAuth": (route.basic_auth.secret_name,)} if route.basic_auth else {}
    locks |= {name: () for name, on in (("forwardAuth", route.forward_auth), (_PUBLIC, route.public)) if on}
    return locks | ({"allowFrom": route.allow_from} if route.allow_from else {})


def _are_within(networks: Iterable[str], allowed: Iterable[str]) -> bool:
    outer = [ip_network(each, strict=False) for each in allowed]
    for inner in (ip_network(each, strict=False) for each in networks):
        if not any(inner.network_address in each and inner.broadcast_address in each for each in outer):
            return False
    return True
