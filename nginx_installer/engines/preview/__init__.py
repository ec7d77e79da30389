"""Makes the spec of a preview's NginxInstaller from that of its site.

What is not named here is copied, so that a guard of any kind also covers previews.
"""

import copy

from nginx_installer.engines.preview import addresses, guards
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec import names
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.content import SOURCES
from nginx_installer.spec.previews import PreviewSpec
from nginx_installer.spec.site import Site, parse

_ROBOTS = "X-Robots-Tag"
_LEFT_OUT = ("previews", "autoscaling", "disruptionBudget", "metrics")
# Checks keep a bad change from visitors, and would here only keep a new guard out.
_KEPT_OF_ROLLOUT = ("drainSeconds", "historyLimit", "inPlace")
# These belong to one pod, and go with it.
_OWN_VOLUMES = {"emptyDir", "ephemeral"}


def spec_for(site_resource: Object, name: str, preview: PreviewSpec) -> Object:
    """`site_resource` has the API server's defaults, and `name` is the preview's."""
    site, site_spec = parse(site_resource), site_resource["spec"]
    if site.spec.helm:
        raise NotReady(
            Reason.INVALID_SPEC, f"spec.site: {site.name} is a Helm release, which has no previews"
        )
    spec = {field: copy.deepcopy(value) for field, value in site_spec.items() if field not in _LEFT_OUT}
    spec |= {"replicas": 1, "suspend": False}
    settings = {field: value for field, value in spec.get("content", {}).items() if field not in SOURCES}
    spec["content"] = settings | preview.content
    if "rollout" in spec:
        kept = {field: value for field, value in spec["rollout"].items() if field in _KEPT_OF_ROLLOUT}
        spec["rollout"] = kept | {"promotion": "Automatic"}
    if "pod" in spec:
        _keep_apart(spec["pod"], site)
    _keep_out_of_search_engines(spec)
    addresses.replace(spec, site.spec, preview.label or addresses.dns_label(name))
    guards.add(spec, site.spec)
    return spec


def _keep_out_of_search_engines(spec: Object) -> None:
    routes = [route for host in [spec, *spec.get("hosts", [])] for route in host.get("routes", [])]
    for holder in [spec, *routes]:
        given = holder.get("responseHeaders", {})
        for name in [name for name in given if name.lower() == _ROBOTS.lower()]:
            del given[name]
    spec.setdefault("responseHeaders", {})[_ROBOTS] = "noindex"


def _keep_apart(pod: Object, site: Site) -> None:
    # A Service of the user's that selects these would send it the site's visitors.
    pod.pop("labels", None)
    # A volume of this name is the site's source.
    volumes = [each for each in pod.get("volumes", []) if each["name"] != "content"]
    if "volumes" in pod:
        pod["volumes"] = volumes
    shared = {each["name"] for each in volumes if not each.keys() & _OWN_VOLUMES}
    for container in [pod, *pod.get("initContainers", []), *pod.get("sidecars", [])]:
        for mount in container.get("volumeMounts", []):
            if mount["name"] in shared:
                mount["readOnly"] = True
    claims = [claim for each in volumes if isinstance(claim := each.get("persistentVolumeClaim"), dict)]
    for claim in claims:
        claim["readOnly"] = True
    if claims and not dig(pod, "affinity", "podAffinity"):
        # A claim may be attached to one node alone.
        selector = {"matchLabels": names.selector_labels(site.name)}
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": selector}
        beside_the_site = [{"weight": 100, "podAffinityTerm": term}]
        affinity = {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": beside_the_site}}
        pod["affinity"] = (pod.get("affinity") or {}) | affinity
