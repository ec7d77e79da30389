"""Kinds of object, and references to single objects."""

from typing import Any, NamedTuple
from urllib.parse import quote

from nginx_installer.spec.names import GROUP

Object = dict[str, Any]


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    def path(self, namespace: str | None) -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{api_root(self.api_version)}{scope}/{self.plural}"


class Ref(NamedTuple):
    kind: Kind
    namespace: str
    name: str

    @classmethod
    def for_object(cls, kind: Kind, obj: Object) -> "Ref":
        return cls(kind, obj["metadata"].get("namespace", ""), obj["metadata"]["name"])

    @property
    def path(self) -> str:
        return f"{self.kind.path(self.namespace)}/{quote(self.name, safe='')}"

    def __str__(self) -> str:
        return f"{self.kind.name} {self.name}"


def api_root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


INSTALLER = Kind(f"{GROUP}/v1", "NginxInstaller", "nginxinstallers")
BACKUP = Kind(f"{GROUP}/v1", "NginxBackup", "nginxbackups")
RESTORE = Kind(f"{GROUP}/v1", "NginxRestore", "nginxrestores")
PREVIEW = Kind(f"{GROUP}/v1", "NginxPreview", "nginxpreviews")
RESOURCES = {kind.name: kind for kind in (INSTALLER, BACKUP, RESTORE, PREVIEW)}
CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
CRON_JOB = Kind("batch/v1", "CronJob", "cronjobs")
CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
CRD = Kind(
    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False
)
CONTROLLER_REVISION = Kind("apps/v1", "ControllerRevision", "controllerrevisions")
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
EVENT = Kind("v1", "Event", "events")
INGRESS = Kind("networking.k8s.io/v1", "Ingress", "ingresses")
INGRESS_CLASS = Kind("networking.k8s.io/v1", "IngressClass", "ingressclasses", namespaced=False)
NODE = Kind("v1", "Node", "nodes", namespaced=False)
POD = Kind("v1", "Pod", "pods")
REPLICA_SET = Kind("apps/v1", "ReplicaSet", "replicasets")
SECRET = Kind("v1", "Secret", "secrets")
SERVICE = Kind("v1", "Service", "services")
LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
JOB = Kind("batch/v1", "Job", "jobs")
ROLE_BINDING = Kind("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
SELF_REVIEW = Kind("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", namespaced=False)

# The kinds that are watched, and so healed, because a chart may make them. child_kinds.py has our own.
RELEASE_ONLY = (
    JOB,
    POD,
    REPLICA_SET,
    CLAIM,
    Kind("v1", "ReplicationController", "replicationcontrollers"),
    Kind("v1", "ServiceAccount", "serviceaccounts"),
    Kind("apps/v1", "DaemonSet", "daemonsets"),
    Kind("apps/v1", "StatefulSet", "statefulsets"),
    CRON_JOB,
    Kind("rbac.authorization.k8s.io/v1", "Role", "roles"),
)
