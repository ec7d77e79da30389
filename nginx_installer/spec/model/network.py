"""How visitors reach the pods: the Service, an Ingress, an HTTPRoute, a NetworkPolicy, and previews."""

from typing import Annotated, Literal

import msgspec

from nginx_installer.spec.model.common import (
    QUALIFIED_NAME,
    Annotations,
    DnsLabel,
    HostNames,
    Labels,
    ObjectName,
    OptionalSecretName,
    Port,
    PortOrName,
)
from nginx_installer.spec.schema import Native, Part, Rule, Schema, unique_by

# The `appProtocol` for HTTP/2 without TLS.
H2C = "kubernetes.io/h2c"


class ExtraPort(Part, frozen=True):
    name: DnsLabel
    """Name of the port."""
    port: Port
    """The Service's port."""
    target_port: PortOrName | None = None
    """The pod's port, by number or name. Defaults to `port`."""
    protocol: Literal["TCP", "UDP", "SCTP"] = "TCP"
    """Protocol of the port."""

    validations = (
        Rule("!(self.name in ['http', 'https'])", "the names http and https are taken", field="name"),
    )


_ExtraPorts = Annotated[
    tuple[ExtraPort, ...],
    Schema(maxItems=32),
    unique_by("name"),
    Rule(
        "self.all(a, self.exists_one(b, a.port == b.port && a.protocol == b.protocol))",
        "each pair of port and protocol may appear once",
    ),
]
_LoadBalancerSourceRanges = Annotated[
    tuple[
        Annotated[str, Schema(maxLength=43), Rule("isCIDR(self)", "must be a network, such as 192.0.2.0/24")],
        ...,
    ],
    Schema(maxItems=256),
]
_AppProtocol = Annotated[str, Schema(maxLength=317, pattern=f"^({QUALIFIED_NAME})?$")]


class Service(Part, frozen=True):
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    """How the Service is exposed."""
    port: Port = 80
    """The Service's port for plain HTTP."""
    node_port: Port | None = None
    """The node port for plain HTTP. Left out, Kubernetes picks one."""
    https_port: Port = 443
    """The Service's port for TLS. It is exposed with `tls` or `config.httpsPort`."""
    https_node_port: Port | None = None
    """The node port for TLS. Left out, Kubernetes picks one."""
    extra_ports: _ExtraPorts = ()
    """More ports of the Service."""
    labels: Labels = {}
    """Labels of the Service."""
    annotations: Annotations = {}
    """Annotations of the Service."""
    external_traffic_policy: Literal["Cluster", "Local"] | None = None
    """`Local` keeps the client's address, and answers only on nodes that run a pod. It is the default for a
    site that decides by address."""
    load_balancer_class: Annotated[str, Schema(minLength=1, maxLength=253)] | None = None
    """Which load balancer implementation serves the Service. Kubernetes can't change it on a live load
    balancer."""
    load_balancer_source_ranges: _LoadBalancerSourceRanges = ()
    """Client networks that the load balancer admits."""
    ip_family_policy: Literal["SingleStack", "PreferDualStack", "RequireDualStack"] | None = None
    """Whether the Service gets an address in both IP families."""
    session_affinity: Literal["None", "ClientIP"] | None = None
    """`ClientIP` sends each client to one pod."""
    app_protocol: _AppProtocol | None = None
    """What gateways speak to the port for plain HTTP, or empty for none. Defaults to `kubernetes.io/h2c` with
    a gRPC route and no `tls`."""

    validations = (
        Rule(
            "self.type != 'ClusterIP' || !has(self.nodePort)",
            "needs type NodePort or LoadBalancer",
            field="nodePort",
        ),
        Rule(
            "self.type != 'ClusterIP' || !has(self.httpsNodePort)",
            "needs type NodePort or LoadBalancer",
            field="httpsNodePort",
        ),
        Rule(
            "self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)",
            "needs type NodePort or LoadBalancer",
            field="externalTrafficPolicy",
        ),
        Rule(
            "self.type == 'LoadBalancer' || !has(self.loadBalancerClass)",
            "needs type LoadBalancer",
            field="loadBalancerClass",
        ),
        Rule(
            "self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)",
            "needs type LoadBalancer",
            field="loadBalancerSourceRanges",
        ),
        Rule(
            "!has(self.extraPorts) || self.extraPorts.all(p, p.port != self.port || p.protocol != 'TCP')",
            "a TCP port must differ from service.port",
            field="extraPorts",
        ),
    )


class IngressTls(Part, frozen=True, omit_defaults=True):
    hosts: HostNames = ()
    """The names that the certificate is for."""
    secret_name: OptionalSecretName | None = None
    """The Secret that holds it."""


class Ingress(Part, frozen=True):
    ingress_class_name: ObjectName | None = None
    """The controller. Left out, the cluster's default."""
    hosts: HostNames = ()
    """The names that reach the site, with those of `spec.hosts`. Left out, all."""
    path: Annotated[str, Schema(maxLength=255, pattern="^/[[:graph:]]*$")] = "/"
    """The path prefix that reaches the site. It is passed on as it is."""
    tls: Annotated[tuple[IngressTls, ...], Schema(maxItems=64)] = ()
    """Certificates with which the controller ends TLS."""
    annotations: Annotations = {}
    """Annotations of the Ingress."""


class ParentRef(Part, frozen=True, omit_defaults=True):
    name: ObjectName
    """Name of the Gateway."""
    namespace: DnsLabel | None = None
    """Its namespace, if not this one."""
    section_name: ObjectName | None = None
    """One of its listeners, by name."""
    port: Port | None = None
    """Its listeners on this port."""
    group: Annotated[str, Schema(maxLength=253)] | None = None
    """API group of a parent that is not a Gateway."""
    kind: Annotated[str, Schema(maxLength=63)] | None = None
    """Kind of a parent that is not a Gateway."""


class HttpRoute(Part, frozen=True):
    parent_refs: Annotated[tuple[ParentRef, ...], Schema(minItems=1, maxItems=32)]
    """The Gateways to attach to."""
    hostnames: Annotated[HostNames, Schema(maxItems=16)] = ()
    """The names that reach the site, with those of `spec.hosts`. Left out, the listener's."""


class NetworkPolicy(Part, frozen=True):
    peers: Annotated[tuple[Native, ...], Schema(minItems=1)] = msgspec.field(default=(), name="from")
    """Who may reach the Service's ports, as NetworkPolicy peers. Left out, anyone."""


class PreviewPassword(Part, frozen=True):
    secret_name: OptionalSecretName
    """A Secret with an htpasswd file under the key `auth`."""


class Previews(Part, frozen=True):
    domain: Annotated[ObjectName, Schema(maxLength=189)] = ""
    """A preview is served at `LABEL.DOMAIN`, through an Ingress or the site's Gateway. Left out, it has only
    a Service."""
    tls_secret_name: OptionalSecretName = ""
    """A Secret with a certificate for `*.DOMAIN`."""
    basic_auth: PreviewPassword | None = None
    """Asks for a password wherever the site asks for none. The site's other guards hold too."""

    validations = (
        Rule("!has(self.tlsSecretName) || has(self.domain)", "needs domain", field="tlsSecretName"),
    )
