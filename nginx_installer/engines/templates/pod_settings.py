"""Lays `spec.pod` over our pod template."""

import msgspec

from nginx_installer.engines import selinux
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import merge
from nginx_installer.spec import names
from nginx_installer.spec.site import Site

_TAKEN_AS_GIVEN = ("nodeSelector", "tolerations", "priorityClassName", "dnsConfig", "hostAliases")
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_TAKEN_BY_NGINX = ("envFrom", "readinessProbe", "livenessProbe", "startupProbe")


def lay_over(template: Object, site: Site) -> None:
    pod = site.spec.pod
    given = {field: value for field, value in msgspec.to_builtins(pod).items() if value}
    metadata, spec = template["metadata"], template["spec"]
    nginx = spec["containers"][0]
    selector = names.selector_labels(site.name)

    metadata["labels"] |= pod.labels | selector
    metadata["annotations"] |= pod.annotations

    spec |= {field: given[field] for field in _TAKEN_AS_GIVEN if field in given}
    if pod.service_account_name:
        # The old field would otherwise bring the name back after its removal.
        spec["serviceAccountName"] = spec["serviceAccount"] = pod.service_account_name
        del spec["automountServiceAccountToken"]
    spec["affinity"] = _affinity(spec["affinity"], pod.affinity)
    theirs = [
        {"labelSelector": {"matchLabels": selector}, **each} for each in pod.topology_spread_constraints
    ]
    spec["topologySpreadConstraints"] = _joined(spec["topologySpreadConstraints"], theirs, "topologyKey")
    spec["securityContext"] = _security(spec["securityContext"], pod.security_context)
    spec["volumes"] += pod.volumes

    helpers = [*pod.init_containers, *({"restartPolicy": "Always", **sidecar} for sidecar in pod.sidecars)]
    if helpers:
        spec["initContainers"] = spec.get("initContainers", []) + [_helper(each, nginx) for each in helpers]
    nginx |= {field: given[field] for field in _TAKEN_BY_NGINX if field in given}
    if pod.env:
        nginx["env"] = _joined(nginx.get("env", []), list(pod.env), "name")
    nginx["volumeMounts"] = _joined(nginx["volumeMounts"], list(pod.volume_mounts), "mountPath")
    nginx["securityContext"] = _security(nginx["securityContext"], pod.container_security_context)
    if any("persistentVolumeClaim" in volume for volume in spec["volumes"]):
        sharing = selinux.to_share_claims(selinux.level_of(spec), site.user_ids_assigned)
        spec["securityContext"] = merge(spec["securityContext"], sharing)


def _joined(ours: list[Object], theirs: list[Object], key: str) -> list[Object]:
    taken = [item.get(key) for item in theirs]
    return [item for item in ours if item[key] not in taken] + theirs


def _affinity(ours: Object, theirs: Object) -> Object:
    """The user's `podAntiAffinity` replaces ours, and the user's `podAffinity` joins ours."""
    joined = ours | theirs
    # No schema has checked it yet. The API server refuses a Deployment with a wrong one.
    given = theirs.get("podAffinity") or {}
    if isinstance(given, dict) and isinstance(preferred := given.get(_PREFERRED) or [], list):
        joined["podAffinity"] = given | {_PREFERRED: [*preferred, *ours["podAffinity"][_PREFERRED]]}
    return joined


def _security(ours: Object, theirs: Object) -> Object:
    merged: Object = merge(ours, theirs)
    if theirs.get("runAsUser") == 0:
        merged["runAsNonRoot"] = theirs.get("runAsNonRoot", False)
    # An empty list removes ours. Any other must not cost nginx its right to port 80.
    if "sysctls" in ours and theirs.get("sysctls"):
        merged["sysctls"] = _joined(ours["sysctls"], theirs["sysctls"], "name")
    return merged


def _helper(container: Object, nginx: Object) -> Object:
    """A sidecar is an init container that keeps running, so it starts before nginx and stops after it."""
    confined = {
        key: value for key, value in nginx["securityContext"].items() if key != "readOnlyRootFilesystem"
    }
    defaults = {"securityContext": confined, "terminationMessagePolicy": "FallbackToLogsOnError"}
    # An autoscaler gives up on a pod in which any container lacks a request.
    defaults["resources"] = {"requests": {"cpu": "10m"}}
    mounts = [_as_nginx_sees_it(mount, nginx) for mount in container.get("volumeMounts", ())]
    return {**defaults, **container, **({"volumeMounts": mounts} if mounts else {})}


def _as_nginx_sees_it(mount: Object, nginx: Object) -> Object:
    """Whatever the source, `content` mounted at the web root shows the same files as in nginx."""
    ours = next((each for each in nginx["volumeMounts"] if each["name"] == "content"), None)
    if not ours or (mount["name"], mount["mountPath"]) != ("content", WEB_ROOT) or "subPath" in mount:
        return mount
    return mount | {key: ours[key] for key in ("mountPath", "subPath") if key in ours}
