"""One NginxInstaller, parsed."""

from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from nginx_installer.spec import schema
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import child_name

T = TypeVar("T")

# OpenShift's admission leaves these alone. The bundled chart has the same list.
NAMESPACES_WITHOUT_USER_IDS = frozenset(
    {"default", "kube-public", "kube-system", "openshift", "openshift-infra", "openshift-node"}
)


@dataclass(frozen=True)
class Site:
    namespace: str
    name: str  # the children's name, which is not always the resource's
    spec: Spec
    user_ids_assigned: bool = False  # by the cluster in this namespace, as on OpenShift

    @property
    def release_name(self) -> str:
        return (self.spec.helm and self.spec.helm.release_name) or self.name


def typed_spec(spec: Any, model: type[T]) -> T:
    """Converts the spec of any of our kinds, or stalls with the field that is wrong."""
    try:
        return msgspec.convert(_without_nulls(spec, model), model)
    except msgspec.ValidationError as error:
        raise NotReady(Reason.INVALID_SPEC, str(error).replace("`$", "`spec")) from None


def _without_nulls(given: Any, kind: Any) -> Any:
    """A server-side apply that empties a map leaves null, which the CRD allows where it means the same."""
    if not (isinstance(given, dict) and schema.is_struct(kind)):
        return given
    fields = schema.fields(kind)
    return {
        name: _without_nulls(value, schema.unwrap(fields[name].type)[0])
        for name, value in given.items()
        if value is not None and name in fields
    }


def has_assigned_ids(namespace: str, cluster_assigns_them: bool) -> bool:
    """Whether the cluster chooses the user ids of this namespace's pods."""
    return cluster_assigns_them and namespace not in NAMESPACES_WITHOUT_USER_IDS


def parse(resource: dict[str, Any], user_ids_assigned: bool = False) -> Site:
    spec = typed_spec(resource.get("spec") or {}, Spec)
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    return Site(namespace, child_name(name), spec, has_assigned_ids(namespace, user_ids_assigned))
