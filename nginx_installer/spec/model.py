"""The typed spec. The CRD owns bounds and rules; a test holds the two together."""

from typing import Any

import durationpy
import msgspec

# A part in Kubernetes' own schema, handed on as it is.
Native = dict[str, Any]


def seconds(duration: str) -> float:
    return float(durationpy.from_str(duration).total_seconds())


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
    extra_ports: tuple[ExtraPort, ...] = ()
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    external_traffic_policy: str | None = None
    load_balancer_class: str | None = None
    load_balancer_source_ranges: tuple[str, ...] = ()
    ip_family_policy: str | None = None
    session_affinity: str | None = None


class RollingUpdate(Part, frozen=True):
    max_surge: int | str = "25%"
    max_unavailable: int | str = 0


class Strategy(Part, frozen=True):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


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
    image: str = "nginx:stable-alpine"
    image_pull_policy: str | None = None
    image_pull_secrets: tuple[Named, ...] = ()
    resources: Native | None = None
    strategy: Strategy = Strategy()
    service: Service = Service()
    helm: Helm | None = None
