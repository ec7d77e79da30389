"""The typed spec. The CRD owns bounds and rules; a test holds the two together."""

from decimal import Decimal
from ipaddress import ip_network
from typing import Any

import durationpy
import msgspec

# A part in Kubernetes' own schema, handed on as it is.
Native = dict[str, Any]
# The fields of `spec.content` of which only one may be set.
SOURCES = ("files", "configMap", "persistentVolumeClaim", "image", "git", "archive")
# The `appProtocol` for HTTP/2 without TLS.
H2C = "kubernetes.io/h2c"


def seconds(duration: str) -> float:
    return float(durationpy.from_str(duration).total_seconds())


def size_in_bytes(size: int | str) -> int:
    """Reads a size as the CRD admits it, such as `1.5Mi`."""
    number = str(size).rstrip("kKMGTi")
    unit = str(size).removeprefix(number).upper()
    power = "KMGT".index(unit[0]) + 1 if unit else 0
    return int(Decimal(number) * (1024 if unit.endswith("I") else 1000) ** power)


def covers(prefix: str, path: str) -> bool:
    """Whether a path is this prefix, or under it by whole segments."""
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")


def _check_networks(networks: tuple[str, ...], field: str) -> None:
    """The CRD has this rule too, but `render` has no API server to apply it."""
    for network in networks:
        try:
            ip_network(network, strict=False)
        except ValueError:
            raise ValueError(f"{field} has {network!r}, which is no address or network") from None


class Part(msgspec.Struct, frozen=True, rename="camel"):
    """Settings shared by every part of the spec."""


class Named(Part, frozen=True):
    name: str


class ExtraPort(Part, frozen=True):
    name: str
    port: int
    target_port: int | str | None = None
    protocol: str = "TCP"


class Service(Part, frozen=True):
    type: str = "ClusterIP"
    port: int = 80
    node_port: int | None = None
    https_port: int = 443
    https_node_port: int | None = None
    extra_ports: tuple[ExtraPort, ...] = ()
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    external_traffic_policy: str | None = None
    load_balancer_class: str | None = None
    load_balancer_source_ranges: tuple[str, ...] = ()
    ip_family_policy: str | None = None
    session_affinity: str | None = None
    app_protocol: str | None = None


class RollingUpdate(Part, frozen=True):
    max_surge: int | str = "25%"
    max_unavailable: int | str = 0


class Strategy(Part, frozen=True):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()

    @property
    def keeps_every_pod(self) -> bool:
        return self.type == "RollingUpdate" and self.rolling_update.max_unavailable in (0, "0%")


class Check(Part, frozen=True):
    path: str
    host: str | None = None
    status: int = 200
    body_contains: str = ""


class Canary(Part, frozen=True):
    duration: str = "2m"
    min_requests: int = 50
    when_unsure: str = "Promote"


class Rollout(Part, frozen=True):
    drain_seconds: int | None = None
    checks: tuple[Check, ...] = ()
    promotion: str = "Automatic"
    canary: Canary | None = None
    approve: str | None = None
    pin: str | None = None
    pin_may_open: str | None = None
    history_limit: int = 5
    in_place: bool = False


class KeyToPath(Part, frozen=True):
    key: str
    path: str


class ConfigMapFiles(Part, frozen=True):
    name: str
    items: tuple[KeyToPath, ...] = ()


class Claim(Part, frozen=True):
    claim_name: str
    sub_path: str | None = None


class ContentImage(Part, frozen=True):
    reference: str
    path: str = "/usr/share/nginx/html"
    copy_with: str | None = None


class Archive(Part, frozen=True):
    url: str
    sha256: str
    path: str = ""
    secret_name: str | None = None
    image: str = "docker.io/library/python:3.13-slim"
    resources: Native | None = None


class Git(Part, frozen=True):
    url: str
    ref: str = "HEAD"
    path: str = ""
    secret_name: str | None = None
    interval: str = "60s"
    image: str = "docker.io/alpine/git:v2.49.1"
    resources: Native | None = None
    pin_commits: bool = True

    @property
    def seconds(self) -> int:
        return int(seconds(self.interval))


class Content(Part, frozen=True):
    files: dict[str, str] | None = None
    config_map: ConfigMapFiles | None = None
    persistent_volume_claim: Claim | None = None
    image: ContentImage | None = None
    git: Git | None = None
    spa: bool = False
    assets: tuple[str, ...] = ()
    archive: Archive | None = None
    clean_urls: bool = False
    types: dict[str, str] = {}
    allow_no_index: bool = False
    rules: bool = False

    @property
    def pins_commits(self) -> bool:
        """Pods that follow a ref by themselves can't have each other's assets in time."""
        return self.git is not None and (self.git.pin_commits or bool(self.assets))

    @property
    def login_secret(self) -> str:
        """The Secret with which the files are fetched, or empty."""
        source = self.archive or self.git
        return (source and source.secret_name) or ""


class Cache(Part, frozen=True):
    ttl: str | None = None
    serve_stale: bool = False
    max_size: int | str = "256Mi"


class Proxy(Part, frozen=True):
    service: str | None = None
    port: int | str | None = None
    url: str | None = None
    strip_prefix: bool = False
    grpc: bool = False
    # Left out, these two yield to the user's own directives.
    timeout: str | None = None
    max_body_size: int | str | None = None
    streaming: bool = False
    host_header: str = "Client"
    request_headers: dict[str, str] = {}
    cache: Cache | None = None


class Redirect(Part, frozen=True):
    to: str
    code: int = 302


class Respond(Part, frozen=True):
    code: int = 200
    body: str = ""


class BasicAuth(Part, frozen=True):
    secret_name: str
    forward: bool = True


class ForwardAuth(Part, frozen=True):
    url: str
    sign_in: str | None = None
    copy_headers: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()


class RateLimit(Part, frozen=True):
    per_second: int
    burst: int | None = None


class Cors(Part, frozen=True):
    origins: tuple[str, ...]
    methods: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    credentials: bool = False


class Route(Part, frozen=True):
    path: str
    proxy: Proxy | None = None
    redirect: Redirect | None = None
    respond: Respond | None = None
    basic_auth: BasicAuth | None = None
    response_headers: dict[str, str] = {}
    config: str = ""
    spa: bool = False
    allow_from: tuple[str, ...] = ()
    forward_auth: ForwardAuth | None = None
    rate_limit: RateLimit | None = None
    public: bool = False
    cors: Cors | None = None
    exact: bool = False
    listing: bool = False

    def __post_init__(self) -> None:
        _check_networks(self.allow_from, "allowFrom")

    @property
    def prefix(self) -> str:
        """The path with no slash at its end, so empty for the root."""
        return self.path.rstrip("/")

    @property
    def covers_every_path(self) -> bool:
        return not self.prefix and not self.exact

    @property
    def serves_content(self) -> bool:
        return not (self.proxy or self.redirect or self.respond)

    def covers(self, path: str) -> bool:
        return path.rstrip("/") == self.prefix if self.exact else covers(self.path, path)


class Host(Part, frozen=True):
    names: tuple[str, ...]
    folder: str = ""
    spa: bool = False
    routes: tuple[Route, ...] = ()


class ErrorPage(Part, frozen=True):
    codes: tuple[int, ...]
    path: str


class Maintenance(Part, frozen=True):
    body: str = ""
    retry_after_seconds: int | None = None
    allow_from: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_networks(self.allow_from, "allowFrom")


class AccessLog(Part, frozen=True):
    format: str = "Text"


class Certificate(Part, frozen=True):
    secret_name: str
    hosts: tuple[str, ...] = ()


class Tls(Part, frozen=True):
    certificates: tuple[Certificate, ...]
    redirect: bool = False


class Config(Part, frozen=True):
    main: str = ""
    http: str = ""
    server: str = ""
    stream: str = ""
    config_maps: tuple[ConfigMapFiles, ...] = ()
    from_image: bool = False
    port: int = 80
    https_port: int | None = None


class IngressTls(Part, frozen=True, omit_defaults=True):
    hosts: tuple[str, ...] = ()
    secret_name: str | None = None


class Ingress(Part, frozen=True):
    ingress_class_name: str | None = None
    hosts: tuple[str, ...] = ()
    path: str = "/"
    tls: tuple[IngressTls, ...] = ()
    annotations: dict[str, str] = {}


class ParentRef(Part, frozen=True, omit_defaults=True):
    name: str
    namespace: str | None = None
    section_name: str | None = None
    port: int | None = None
    group: str | None = None
    kind: str | None = None


class HttpRoute(Part, frozen=True):
    parent_refs: tuple[ParentRef, ...]
    hostnames: tuple[str, ...] = ()


class PreviewPassword(Part, frozen=True):
    secret_name: str


class Previews(Part, frozen=True):
    domain: str = ""
    tls_secret_name: str = ""
    basic_auth: PreviewPassword | None = None


class Autoscaling(Part, frozen=True):
    min_replicas: int = 1
    max_replicas: int = 10
    target_cpu: int = msgspec.field(default=80, name="targetCPUUtilizationPercentage")


class DisruptionBudget(Part, frozen=True):
    max_unavailable: int | str | None = None
    min_available: int | str | None = None


class NetworkPolicy(Part, frozen=True):
    peers: tuple[Native, ...] = msgspec.field(default=(), name="from")


class PodMonitor(Part, frozen=True):
    labels: dict[str, str] = {}


class Metrics(Part, frozen=True):
    requests: bool = True
    connections: bool = True
    pod_monitor: PodMonitor | None = None
    image: str = "docker.io/nginx/nginx-prometheus-exporter:1.5.1"
    resources: Native | None = None

    @property
    def port_names(self) -> list[str]:
        """Those of the pods' ports that have metrics."""
        return [name for name, is_on in (("metrics", self.connections), ("requests", self.requests)) if is_on]


class HostAlias(Part, frozen=True):
    ip: str
    hostnames: tuple[str, ...]


class Pod(Part, frozen=True):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    node_selector: dict[str, str] = {}
    tolerations: tuple[Native, ...] = ()
    affinity: Native = {}
    topology_spread_constraints: tuple[Native, ...] = ()
    priority_class_name: str | None = None
    dns_config: Native = {}
    host_aliases: tuple[HostAlias, ...] = ()
    service_account_name: str | None = None
    termination_grace_period_seconds: int | None = None
    env: tuple[Native, ...] = ()
    env_from: tuple[Native, ...] = ()
    volumes: tuple[Native, ...] = ()
    volume_mounts: tuple[Native, ...] = ()
    init_containers: tuple[Native, ...] = ()
    sidecars: tuple[Native, ...] = ()
    readiness_probe: Native = {}
    liveness_probe: Native = {}
    startup_probe: Native = {}
    security_context: Native = {}
    container_security_context: Native = {}
    helper_resources: Native | None = None


class ValuesSource(Part, frozen=True):
    kind: str
    name: str
    key: str = "values.yaml"
    optional: bool = False


class Helm(Part, frozen=True):
    chart: str | None = None
    repository: str | None = None
    version: str | None = None
    plain_http: bool = msgspec.field(default=False, name="plainHTTP")
    secret_name: str | None = None
    release_name: str | None = None
    values: Native = {}
    values_from: tuple[ValuesSource, ...] = ()
    replicas_path: str | None = None
    timeout: str = "5m"
    service_account_name: str | None = None
    adopt: bool = False
    crds: str = "Create"

    @property
    def source(self) -> str:
        """The chart's whole address."""
        return f"{self.repository.rstrip('/')}/{self.chart}" if self.repository else self.chart or ""

    @property
    def seconds(self) -> float:
        return seconds(self.timeout)

    @property
    def has_secret_values(self) -> bool:
        return any(source.kind == "Secret" for source in self.values_from)


class Spec(Part, frozen=True):
    replicas: int = 1
    suspend: bool = False
    image: str = "docker.io/library/nginx:stable-alpine"
    image_pull_policy: str | None = None
    image_pull_secrets: tuple[Named, ...] = ()
    resources: Native | None = None
    strategy: Strategy = Strategy()
    rollout: Rollout = Rollout()
    service: Service = Service()
    content: Content = Content()
    routes: tuple[Route, ...] = ()
    tls: Tls | None = None
    config: Config = Config()
    ingress: Ingress | None = None
    http_route: HttpRoute | None = None
    autoscaling: Autoscaling | None = None
    disruption_budget: DisruptionBudget | None = None
    network_policy: NetworkPolicy | None = None
    metrics: Metrics | None = None
    pod: Pod = Pod()
    helm: Helm | None = None
    hosts: tuple[Host, ...] = ()
    response_headers: dict[str, str] = {}
    error_pages: tuple[ErrorPage, ...] = ()
    maintenance: Maintenance | None = None
    trusted_proxies: tuple[str, ...] | None = None
    access_log: AccessLog = AccessLog()
    previews: Previews | None = None

    def __post_init__(self) -> None:
        _check_networks(self.trusted_proxies or (), "spec.trustedProxies")

    @property
    def known_proxies(self) -> tuple[str, ...] | None:
        """`trustedProxies`, or None if the spec does not say which proxies there are."""
        # An Ingress and an HTTPRoute are served by a proxy, whatever an empty list says.
        if not self.trusted_proxies and (self.ingress or self.http_route):
            return None
        return self.trusted_proxies

    @property
    def decides_by_address(self) -> bool:
        """Whether a field tells clients apart by their address."""
        has_guard = any(route.allow_from or route.rate_limit for route in self.all_routes)
        return has_guard or bool(self.maintenance and self.maintenance.allow_from)

    @property
    def checks_to_ask(self) -> tuple[Check, ...]:
        """`rollout.checks`, or none in maintenance, where their 503 would hold back that very change."""
        return () if self.maintenance else self.rollout.checks

    @property
    def counts_requests(self) -> bool:
        return bool(self.rollout.canary or (self.metrics and self.metrics.requests))

    @property
    def certificate_secrets(self) -> list[str]:
        return [each.secret_name for each in self.tls.certificates] if self.tls else []

    @property
    def all_routes(self) -> list[Route]:
        """Those of the top level and of every host."""
        return [*self.routes, *(route for host in self.hosts for route in host.routes)]

    def with_host_names(self, names: tuple[str, ...]) -> list[str]:
        """Returns these names, and then those of `hosts`."""
        return list(dict.fromkeys([*names, *(name for host in self.hosts for name in host.names)]))

    @property
    def https_port(self) -> int | None:
        """Where nginx listens for TLS, if it does."""
        return self.config.https_port or (443 if self.tls else None)
