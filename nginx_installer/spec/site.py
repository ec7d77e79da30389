"""One NginxInstaller, parsed."""

from dataclasses import dataclass
from typing import Any

import msgspec

from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import child_name


@dataclass(frozen=True)
class Site:
    namespace: str
    name: str  # the children's name, which is not always the resource's
    spec: Spec
    user_ids_assigned: bool = False  # by the cluster, as on OpenShift

    @property
    def release_name(self) -> str:
        return (self.spec.helm and self.spec.helm.release_name) or self.name


def parse(resource: dict[str, Any], user_ids_assigned: bool = False) -> Site:
    try:
        spec = msgspec.convert(resource.get("spec") or {}, Spec)
    except msgspec.ValidationError as error:
        raise NotReady(Reason.INVALID_SPEC, str(error).replace("`$", "`spec")) from None
    metadata = resource["metadata"]
    return Site(metadata["namespace"], child_name(metadata["name"]), spec, user_ids_assigned)
