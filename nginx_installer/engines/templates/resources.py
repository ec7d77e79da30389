"""The requests and limits of the containers that we add to a site's pod."""

from typing import NamedTuple

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.quantities import as_number
from nginx_installer.spec.model import Spec

SMALL: Object = {"requests": {"cpu": "10m", "memory": "32Mi"}}


class Size(NamedTuple):
    """What a kind of container needs."""

    requests: Object
    # Set only where nginx has that limit too, since a quota may demand it.
    limits: Object
    # Both its requests and its limits, in a pod whose QoS class is to stay Guaranteed.
    guaranteed: Object


FETCHER = Size(SMALL["requests"], {}, {"cpu": "250m", "memory": "256Mi"})
EXPORTER = Size(SMALL["requests"], {}, {"cpu": "50m", "memory": "64Mi"})
REPORTER = Size(
    {"cpu": "1m", "memory": "4Mi"}, {"cpu": "200m", "memory": "32Mi"}, {"cpu": "50m", "memory": "32Mi"}
)
COUNTER = Size(
    {"cpu": "5m", "memory": "4Mi"}, {"cpu": "500m", "memory": "64Mi"}, {"cpu": "100m", "memory": "64Mi"}
)
CHECKER = Size(
    {"cpu": "5m", "memory": "16Mi"}, {"cpu": "500m", "memory": "128Mi"}, {"cpu": "100m", "memory": "128Mi"}
)


def for_nginx(spec: Spec) -> Object:
    return SMALL if spec.resources is None else spec.resources


def for_helper(spec: Spec, size: Size | None = None, own: Object | None = None) -> Object:
    """`own` is the container's own field. One with no `size` ends before nginx starts, and gets as much."""
    for given in (own, spec.pod.helper_resources):
        if given is not None:
            return given
    nginx = for_nginx(spec)
    if size is None:
        return nginx
    if _is_guaranteed(nginx):
        return {"requests": size.guaranteed, "limits": size.guaranteed}
    return beside(nginx, size)


def beside(nginx: Object, size: Size) -> Object:
    """Returns a helper's resources in a pod that is not Guaranteed. `nginx` are those of nginx."""
    limits = {name: amount for name, amount in size.limits.items() if name in nginx.get("limits", {})}
    return {"requests": size.requests, **({"limits": limits} if limits else {})}


def _is_guaranteed(resources: Object) -> bool:
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    # A request that is left out equals the limit.
    return all(
        name in limits and as_number(requests.get(name, limits[name])) == as_number(limits[name])
        for name in ("cpu", "memory")
    )
