"""Which host and which certificate a name gets. An exact name wins, and then the longest wildcard."""

from collections.abc import Sequence

from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import Ingress
from nginx_installer.spec.model.server import Certificate


def _best(name: str, lists: Sequence[Sequence[str]]) -> int | None:
    """Returns the index of the list that matches a name best. The name may be a wildcard itself."""
    labels = name.split(".")
    for wanted in [name, *(".".join(["*", *labels[start:]]) for start in range(1, len(labels)))]:
        for index, names in enumerate(lists):
            if wanted in names:
                return index
    return None


def host_for(spec: Spec, name: str) -> int | None:
    """Returns a place in `spec.hosts`, or None for the top level."""
    return _best(name, [host.names for host in spec.hosts])


def left_to_the_top(spec: Spec, certificate: Certificate) -> list[str]:
    return [name for name in certificate.hosts if host_for(spec, name) is None]


def by_certificate(spec: Spec, host: int) -> dict[str, list[str]]:
    """Groups a host's names by their certificate's Secret. A certificate may have part of a wildcard."""
    certificates = spec.tls.certificates if spec.tls else ()
    within = [name for each in certificates for name in each.hosts if host_for(spec, name) == host]
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys([*spec.hosts[host].names, *within]):
        index = _best(name, [each.hosts for each in certificates]) or 0
        groups.setdefault(certificates[index].secret_name if certificates else "", []).append(name)
    return groups


def declared_for_the_top(spec: Spec) -> list[str]:
    """Returns the names that the spec leads to the top level."""
    ingress = spec.ingress or Ingress()
    routed = [*ingress.hosts, *(spec.http_route.hostnames if spec.http_route else ())]
    certified = [name for each in ingress.tls for name in each.hosts]
    certified += [name for each in (spec.tls.certificates if spec.tls else ()) for name in each.hosts]
    # A wildcard certificate is usually shared with other sites.
    names = dict.fromkeys([*routed, *(name for name in certified if not name.startswith("*"))])
    return [name for name in names if host_for(spec, name) is None]
