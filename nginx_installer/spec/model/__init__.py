"""The spec of an NginxInstaller. This is the one definition of its fields, which `schema.py` explains."""

from typing import Annotated, Literal

from nginx_installer.spec.model.common import DefaultImage, Networks, Resources
from nginx_installer.spec.model.content import Content
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.model.network import HttpRoute, Ingress, NetworkPolicy, Previews, Service
from nginx_installer.spec.model.pods import Autoscaling, DisruptionBudget, Metrics, Pod, PullSecret
from nginx_installer.spec.model.rollout import Check, Rollout, Strategy
from nginx_installer.spec.model.routes import Host, ResponseHeaders, Route
from nginx_installer.spec.model.server import AccessLog, Config, ErrorPage, Maintenance, Tls
from nginx_installer.spec.schema import Part, Rule, Schema, unique_by

_HAS_A_PORT = "!has(self.config) || self.config.port != 0 || has(self.tls) || has(self.config.httpsPort)"


class Spec(Part, frozen=True):
    replicas: Annotated[int, Schema(minimum=0, maximum=10000)] = 1
    """Number of nginx pods. `kubectl scale` sets it. Ignored while `autoscaling` is set."""
    suspend: bool = False
    """Stops changes and healing. Status is still reported, and deletion still works."""
    image: DefaultImage = "docker.io/library/nginx:stable-alpine"
    """The nginx image. Defaults to Docker Hub's `library/nginx:stable-alpine`."""
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    """When the kubelet pulls the image. Left out, Kubernetes chooses."""
    image_pull_secrets: Annotated[tuple[PullSecret, ...], Schema(maxItems=16), unique_by("name")] = ()
    """Secrets in this namespace with logins to image registries."""
    resources: Resources | None = None
    """Requests and limits of the nginx container. Left out, it requests 10m of CPU and 32Mi of memory."""
    rollout: Rollout = Rollout()
    """How a change goes out."""
    strategy: Strategy = Strategy()
    """How pods are replaced. By default new pods start first and none becomes unavailable."""
    service: Service = Service()
    """The Service in front of the pods. Left out, it is a ClusterIP on port 80."""
    content: Content = Content()
    """What is served from `/usr/share/nginx/html`. With no source, the image's own files."""
    routes: Annotated[tuple[Route, ...], Schema(maxItems=128), unique_by("path")] = ()
    """What happens under a path. Paths match on whole segments, and the longest wins. With no action, content
    is served."""
    hosts: Annotated[tuple[Host, ...], Schema(maxItems=64)] = ()
    """Names with a folder and routes of their own. Other names get the top-level routes."""
    response_headers: ResponseHeaders = {}
    """Headers for the responses of every host and route. A route's own wins by name."""
    error_pages: Annotated[tuple[ErrorPage, ...], Schema(maxItems=32)] = ()
    """Pages of the content for errors that nginx answers. The status code is kept."""
    maintenance: Maintenance | None = None
    """While it is set, every host and route answers 503. The pods stay Ready."""
    trusted_proxies: Annotated[Networks, Schema(minItems=0)] | None = None
    """The load balancers and ingress controllers whose X-Forwarded-For names the client. Address lists refuse
    a request that another proxy has forwarded. Empty says that there is no proxy, unless the site has
    `ingress` or `httpRoute`."""
    access_log: AccessLog = AccessLog()
    """The line that is written to the pod's log for each request."""
    tls: Tls | None = None
    """Serves HTTPS, with TLS 1.2, TLS 1.3 and HTTP/2."""
    config: Config = Config()
    """Your own nginx configuration. It wins over the defaults."""
    ingress: Ingress | None = None
    """An Ingress in front of the Service."""
    http_route: HttpRoute | None = None
    """A Gateway API HTTPRoute in front of the Service."""
    previews: Previews | None = None
    """How this site's NginxPreviews are reached."""
    autoscaling: Autoscaling | None = None
    """A HorizontalPodAutoscaler for the Deployment. It needs a metrics server, and a CPU request."""
    disruption_budget: DisruptionBudget | None = None
    """A PodDisruptionBudget. Empty, it lets one pod be evicted at a time."""
    network_policy: NetworkPolicy | None = None
    """A NetworkPolicy that admits traffic only to the Service's ports, and to the ports for metrics from any
    pod."""
    metrics: Metrics | None = None
    """Prometheus metrics from each pod."""
    pod: Annotated[Pod, Schema(nullable=True)] = Pod()
    """Settings of the pods, in Kubernetes' own schema. A mistake inside one is reported in status, with its
    path."""
    helm: Helm | None = None
    """Installs a Helm release instead of the templates. Empty, it installs the bundled chart."""

    # `modes.py` has the table from which the rules for `helm` and `config.fromImage` are made.
    validations = (
        Rule(
            "has(self.helm) == has(oldSelf.helm)",
            "can't be added to or removed from an existing resource",
            field="helm",
        ),
        Rule(
            "!has(self.rollout) || !has(self.rollout.drainSeconds) || self.rollout.drainSeconds == 0 || "
            "!has(self.pod) || !has(self.pod.terminationGracePeriodSeconds) || "
            "self.pod.terminationGracePeriodSeconds > self.rollout.drainSeconds",
            "must be more than rollout.drainSeconds",
            field="pod.terminationGracePeriodSeconds",
        ),
        Rule(
            "!has(self.helm) || !has(self.helm.chart) || has(self.helm.replicasPath) || self.replicas == 1",
            "reaches a chart other than the bundled one only through helm.replicasPath",
            field="replicas",
        ),
        Rule(
            "has(self.tls) || (has(self.config) && has(self.config.httpsPort)) || !has(self.service) || "
            "(!has(self.service.httpsNodePort) && self.service.httpsPort == 443)",
            "service.httpsPort and service.httpsNodePort need tls or config.httpsPort",
        ),
        Rule(
            "!(has(self.tls) || (has(self.config) && has(self.config.httpsPort))) || "
            "!has(self.service) || (self.service.httpsPort != self.service.port && "
            "(!has(self.service.extraPorts) || "
            "self.service.extraPorts.all(p, p.port != self.service.httpsPort || p.protocol != 'TCP')))",
            "service.httpsPort must differ from the Service's other TCP ports",
        ),
        Rule(
            "!has(self.config) || self.config.port != 0 || has(self.tls) || "
            "has(self.config.httpsPort) || (has(self.config.stream) && has(self.service) && "
            "has(self.service.extraPorts))",
            "config.port 0 needs tls, config.httpsPort, or config.stream with service.extraPorts",
            field="config.port",
        ),
        Rule(
            "!has(self.config) || self.config.port != 0 || (!has(self.httpRoute) && (!has(self.tls) || "
            "!self.tls.redirect) && (!has(self.service) || (!has(self.service.nodePort) && "
            "!has(self.service.appProtocol) && self.service.port == 80)))",
            "service.appProtocol, service.port, service.nodePort, httpRoute and tls.redirect need plain "
            "HTTP, which config.port 0 turns off",
        ),
        Rule(
            f"!has(self.rollout) || !has(self.rollout.checks) || {_HAS_A_PORT}",
            "rollout.checks need a port for HTTP or HTTPS",
        ),
        Rule(f"!has(self.ingress) || {_HAS_A_PORT}", "ingress needs a port for HTTP or HTTPS"),
        Rule(
            "!has(self.metrics) || !has(self.config) || !self.metrics.connections || "
            "(self.config.port != 9113 && (!has(self.config.httpsPort) || self.config.httpsPort != 9113))",
            "with metrics, port 9113 is the exporter's",
        ),
        Rule(
            "!has(self.metrics) || !has(self.config) || !self.metrics.requests || "
            "(self.config.port != 9114 && (!has(self.config.httpsPort) || self.config.httpsPort != 9114))",
            "with metrics.requests, port 9114 is taken",
        ),
        Rule(
            f"!has(self.rollout) || !has(self.rollout.canary) || {_HAS_A_PORT}",
            "rollout.canary needs a port for HTTP or HTTPS",
        ),
        Rule(
            "!has(self.previews) || !has(self.previews.tlsSecretName) || has(self.ingress) || "
            "!has(self.httpRoute)",
            "does nothing with httpRoute alone, whose Gateway has the certificates",
            field="previews.tlsSecretName",
        ),
        Rule(
            "!has(self.tls) || !has(self.config) || has(self.config.httpsPort) || self.config.port != 443",
            "config.port must differ from the port for TLS, which is 443",
        ),
    )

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
