"""The ConfigMaps, Secrets and Services that a site refers to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from nginx_installer.engines.templates import uses
from nginx_installer.engines.templates.uses import Use
from nginx_installer.kube import service_ports
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, SERVICE, Kind
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data, Reader, digests_of
from nginx_installer.spec import hosts
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.content import ConfigMapFiles

MAX_BYTES = 2**20
# A revision holds 3 MiB at most, which `items` may select from more.
_MAX_READ_BYTES = 8 * 2**20

Source = tuple[Kind, str]


@dataclass(frozen=True)
class Inputs:
    # None stands for an object that does not exist.
    found: Mapping[Source, Data | None]
    # Of the objects that only the pod reads.
    digests: Mapping[Source, Data | None] = field(default_factory=dict)
    # The numbers that backends' ports last had, by "SERVICE:PORT".
    earlier_ports: Mapping[str, int] = field(default_factory=dict)
    # What the git ref points at, with `pinCommits`.
    commit: str = ""
    # The claims that are known to allow pods on several nodes.
    shared_claims: frozenset[str] = frozenset()
    # `_redirects` and `_headers`, as a pod has read them from content that the operator can't see.
    rule_files: Mapping[str, bytes] = field(default_factory=dict)

    def data(self, kind: Kind, name: str, field: str, *keys: str) -> Data:
        data = self.found.get((kind, name))
        if data is None:
            raise NotReady(Reason.MISSING_REFERENCE, f"{field}: {kind.name} {name} does not exist")
        for key in keys:
            if key not in data:
                raise NotReady(Reason.MISSING_REFERENCE, f"{field}: {kind.name} {name} has no key {key}")
        return data

    def files(self, source: ConfigMapFiles, field: str) -> Data:
        data = self.data(CONFIG_MAP, source.name, field, *(item.key for item in source.items))
        return (
            {item.path: data[item.key] for item in source.items}
            if source.items
            else dict(sorted(data.items()))
        )

    def digests_for(self, use: Use) -> Data | None:
        if use.source in self.digests:
            return self.digests[use.source]
        return digests_of(self.found.get(use.source), use.keys)

    def port(self, service: str, port: int | str, field: str = "spec.routes") -> int | None:
        """Returns the number at which a Service answers for a port, or None for a name that is not known.

        A backend may come later, but one that is there must have a port that is given by name.
        """
        ports = self.found.get((SERVICE, service))
        listed = service_ports.look_up(ports or {}, port)
        if listed is None and ports is not None and isinstance(port, str):
            raise NotReady(Reason.INVALID_REFERENCE, f"{field}: Service {service} has no port named {port}")
        # A backend that is being recreated, or has no pods just now, should roll none of ours.
        is_unknown = ports is None or (listed and listed.is_guess)
        if is_unknown and f"{service}:{port}" in self.earlier_ports:
            return self.earlier_ports[f"{service}:{port}"]
        if listed:
            return listed.number
        return port if isinstance(port, int) else None

    def ports_to_remember(self, spec: Spec) -> dict[str, int]:
        """Returns the next pass's `earlier_ports`: those whose number only the backend can tell."""
        numbers = {}
        for service, port in backends(spec):
            try:
                number = self.port(service, port)
            except NotReady:
                continue
            if number and number != port:
                numbers[f"{service}:{port}"] = number
        return numbers


def backends(spec: Spec) -> list[tuple[str, int | str]]:
    """Returns each Service that a route leads to, with the port."""
    proxies = (route.proxy for route in spec.all_routes if route.proxy)
    return list(dict.fromkeys((proxy.service, proxy.port or 80) for proxy in proxies if proxy.service))


def claims(spec: Spec) -> list[str]:
    """Returns the PersistentVolumeClaims that the pods mount."""
    of_content = spec.content.persistent_volume_claim
    of_pod = [dig(volume, "persistentVolumeClaim", "claimName") for volume in spec.pod.volumes]
    return [
        name for name in [of_content and of_content.claim_name, *of_pod] if name and isinstance(name, str)
    ]


def field_with(spec: Spec, service: str) -> str:
    """Names the first list of routes that leads to a Service."""
    for host in hosts.virtual_hosts(spec):
        if any(route.proxy and route.proxy.service == service for route in host.routes):
            return f"{host.field}.routes"
    return "spec.routes"


async def read_inputs(spec: Spec, read: Reader, earlier_ports: Mapping[str, int] | None = None) -> Inputs:
    """Reads the ConfigMaps, Secrets and Services that a spec refers to."""
    return await gather(_sources(spec), uses.in_pod(spec.pod), read, earlier_ports)


async def gather(
    sources: Iterable[Source],
    used: Iterable[Use],
    read: Reader,
    earlier_ports: Mapping[str, int] | None = None,
) -> Inputs:
    """Reads `sources` whole, and of the objects that pods use only the digests. Stops at the limit."""
    found: dict[Source, Data | None] = {}
    size = 0
    for kind, name in dict.fromkeys(sources):
        found[kind, name] = data = await read(kind, name)
        size += size_of(data)
        if size > _MAX_READ_BYTES:
            raise NotReady(
                Reason.INVALID_REFERENCE,
                f"With {kind.name} {name}, the objects that content, config, tls and routes refer to "
                f"hold more than {_MAX_READ_BYTES >> 20} MiB",
            )
    keys: dict[Source, set[str]] = defaultdict(set)
    for use in used:
        keys[use.source].update(use.keys)
    digests = {source: await read(*source, frozenset(wanted)) for source, wanted in keys.items()}
    return Inputs(found, digests, earlier_ports or {})


def size_of(data: Data | None) -> int:
    # An empty entry costs memory too.
    return sum(len(key) + len(value) + 100 for key, value in (data or {}).items())


def _sources(spec: Spec) -> Iterator[Source]:
    for service, _ in backends(spec):
        yield SERVICE, service
    for source in filter(None, [spec.content.config_map, *spec.config.config_maps]):
        yield CONFIG_MAP, source.name
    if spec.content.login_secret:
        yield SECRET, spec.content.login_secret
    for certificate in spec.tls.certificates if spec.tls else ():
        yield SECRET, certificate.secret_name
    for route in spec.all_routes:
        if route.basic_auth:
            yield SECRET, route.basic_auth.secret_name


def check_fits(files: Data, field: str, advice: str) -> None:
    if (size := sum(map(len, files.values()))) > MAX_BYTES:
        raise NotReady(
            Reason.INVALID_SPEC, f"{field} comes to {size} bytes, and one object holds 1 MiB. {advice}"
        )


def check_paths(files: Data, field: str) -> None:
    for path in files:
        segments = path.split("/")
        if any("/".join(segments[:length]) in files for length in range(1, len(segments))):
            raise NotReady(Reason.INVALID_SPEC, f"{field}: {path} is inside something that is a file")
        if any(len(segment.encode()) > 255 for segment in segments):
            raise NotReady(Reason.INVALID_SPEC, f"{field}: a name in {path} is longer than 255 bytes")
