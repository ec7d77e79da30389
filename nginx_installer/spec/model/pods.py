"""The pods: their settings, their number and their metrics."""

from typing import Annotated

import msgspec

from nginx_installer.spec.model.common import (
    Annotations,
    CountOrPercent,
    DefaultImage,
    DnsLabel,
    HostNames,
    Labels,
    NamedList,
    NullableNative,
    ObjectName,
    OptionalSecretName,
    Resources,
)
from nginx_installer.spec.schema import CheckedAs, Native, Part, Rule, Schema

PodCount = Annotated[int, Schema(minimum=1, maximum=10000)]


class PullSecret(Part, frozen=True):
    name: OptionalSecretName
    """Name of the Secret."""


_AutoscalingTargetCpu = Annotated[int, Schema(minimum=1)]


class Autoscaling(Part, frozen=True):
    min_replicas: PodCount = 1
    """The fewest pods."""
    max_replicas: PodCount = 10
    """The most pods."""
    target_cpu: _AutoscalingTargetCpu = msgspec.field(default=80, name="targetCPUUtilizationPercentage")
    """The average use of CPU to aim for, as a share of the request."""

    validations = (
        Rule(
            "self.minReplicas <= self.maxReplicas",
            "must not be greater than maxReplicas",
            field="minReplicas",
        ),
    )


class DisruptionBudget(Part, frozen=True):
    max_unavailable: CountOrPercent | None = None
    """Pods that may be missing, as a number or a percentage."""
    min_available: CountOrPercent | None = None
    """Pods that must remain, as a number or a percentage."""

    validations = (
        Rule(
            "!has(self.maxUnavailable) || !has(self.minAvailable)",
            "only one of maxUnavailable and minAvailable may be set",
        ),
    )


class PodMonitor(Part, frozen=True):
    labels: Labels = {}
    """The labels that your Prometheus selects."""


class Metrics(Part, frozen=True):
    requests: bool = True
    """Counts of requests by route, at `/metrics` on the pods' port 9114, named `requests`."""
    connections: bool = True
    """The nginx Prometheus exporter as a sidecar, on the pods' port 9113, named `metrics`. It needs a second
    image."""
    pod_monitor: PodMonitor | None = None
    """A PodMonitor for the Prometheus Operator."""
    image: DefaultImage = "docker.io/nginx/nginx-prometheus-exporter:1.5.1"
    """The exporter. Defaults to Docker Hub's `nginx/nginx-prometheus-exporter:1.5.1`."""
    resources: Resources | None = None
    """Requests and limits of the exporter."""

    validations = (
        Rule("self.requests || self.connections", "needs requests or connections"),
        Rule(
            "self.connections || !(has(self.image) || has(self.resources))",
            "image and resources are the exporter's, which connections false turns off",
        ),
    )

    @property
    def port_names(self) -> list[str]:
        """Those of the pods' ports that have metrics."""
        return [name for name, is_on in (("metrics", self.connections), ("requests", self.requests)) if is_on]


class HostAlias(Part, frozen=True):
    ip: Annotated[str, Schema(maxLength=45), Rule("isIP(self)", "must be an IP address")]
    """The address."""
    hostnames: HostNames
    """Its names."""


class _Mount(Part, frozen=True):
    name: str
    """The volume."""
    mount_path: str
    """Where it appears."""


Mounts = tuple[Annotated[Native, CheckedAs(_Mount)], ...]


class _Container(Part, frozen=True):
    name: DnsLabel
    """Its name."""
    env: NamedList = ()
    """Its variables."""
    env_from: tuple[Native, ...] = ()
    """Its sources of variables."""
    volume_mounts: Mounts = ()
    """Its mounts, which may include `content`."""


Containers = tuple[Annotated[Native, CheckedAs(_Container)], ...]


class _SecurityContext(Part, frozen=True):
    sysctls: NamedList = ()
    """These join ours, which opens port 80. An empty list removes it."""


class Pod(Part, frozen=True):
    labels: Labels = {}
    """More labels."""
    annotations: Annotations = {}
    """More annotations."""
    node_selector: Labels = {}
    """Labels that a node must have."""
    tolerations: tuple[Native, ...] = ()
    """Taints that the pods tolerate."""
    affinity: NullableNative = {}
    """Affinity. A `podAntiAffinity` replaces our soft one, and a `podAffinity` joins ours."""
    topology_spread_constraints: tuple[Native, ...] = ()
    """These replace our soft ones of the same `topologyKey`. `labelSelector` defaults to the site's pods."""
    priority_class_name: ObjectName | None = None
    """The PriorityClass."""
    dns_config: NullableNative = {}
    """More DNS settings."""
    host_aliases: Annotated[tuple[HostAlias, ...], Schema(maxItems=64)] = ()
    """Entries for `/etc/hosts`. Proxy routes follow them too."""
    service_account_name: ObjectName | None = None
    """The pods' account. Left out, they get no token."""
    termination_grace_period_seconds: Annotated[int, Schema(format="int64", minimum=0)] | None = None
    """How long a stopping pod may take, `rollout.drainSeconds` included. Defaults to 25 more than that."""
    env: NamedList = ()
    """Variables of the nginx container."""
    env_from: tuple[Native, ...] = ()
    """Sources of variables of the nginx container."""
    volumes: NamedList = ()
    """More volumes. With no content source, one named `content` is served."""
    volume_mounts: Mounts = ()
    """More mounts of the nginx container. One replaces ours at the same path."""
    init_containers: Containers = ()
    """Containers that run before nginx, once the content is there."""
    sidecars: Containers = ()
    """Containers that start before nginx and stop after it."""
    readiness_probe: NullableNative = {}
    """Replaces ours."""
    liveness_probe: NullableNative = {}
    """Replaces ours."""
    startup_probe: NullableNative = {}
    """Replaces ours."""
    security_context: Annotated[NullableNative, CheckedAs(_SecurityContext)] = {}
    """Merged over the pod's."""
    container_security_context: NullableNative = {}
    """Merged over the nginx container's."""
    helper_resources: Resources | None = None
    """Requests and limits of each container that the operator adds, unless it has a field of its own."""
