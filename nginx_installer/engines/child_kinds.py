"""The one table of the kinds of object that a resource owns.

A row makes its kind rendered, watched, healed and pruned, and `make generate` writes the RBAC for it.
"""

from collections.abc import Callable
from typing import NamedTuple

from nginx_installer.kube.kinds import CONFIG_MAP, DEPLOYMENT, INGRESS, ROLE_BINDING, SECRET, SERVICE, Kind
from nginx_installer.spec.model import Spec


class ChildKind(NamedTuple):
    kind: Kind
    # The template of a site's one object of this kind. Empty where a revision or a release makes the objects.
    template: str = ""
    is_wanted: Callable[[Spec], object] = lambda spec: True
    # Who ships the kind's CRD, if Kubernetes does not. Such a kind may be absent, or come later.
    crd_from: str = ""


TABLE = (
    ChildKind(CONFIG_MAP),
    ChildKind(DEPLOYMENT),
    ChildKind(ROLE_BINDING),
    ChildKind(SECRET),
    ChildKind(SERVICE, "service.yaml.j2"),
    ChildKind(INGRESS, "ingress.yaml.j2", lambda spec: spec.ingress),
    ChildKind(
        Kind("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes"),
        "httproute.yaml.j2",
        lambda spec: spec.http_route,
        crd_from="the Gateway API",
    ),
    ChildKind(
        Kind("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
        "hpa.yaml.j2",
        lambda spec: spec.autoscaling,
    ),
    ChildKind(
        Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
        "pdb.yaml.j2",
        lambda spec: spec.disruption_budget,
    ),
    ChildKind(
        Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"),
        "networkpolicy.yaml.j2",
        lambda spec: spec.network_policy,
    ),
    ChildKind(
        Kind("monitoring.coreos.com/v1", "PodMonitor", "podmonitors"),
        "podmonitor.yaml.j2",
        lambda spec: spec.metrics and spec.metrics.pod_monitor,
        crd_from="the Prometheus Operator",
    ),
)
BUILT_IN = tuple(row.kind for row in TABLE if not row.crd_from)
# As kubectl names them, since the cluster decides which version is served.
FROM_CRDS = tuple(f"{row.kind.plural}.{row.kind.group}" for row in TABLE if row.crd_from)
