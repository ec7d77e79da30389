"""The fields of `spec.service` whose defaults follow from what the pods do."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from nginx_installer.engines.templates.revision import Revision
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import H2C
from nginx_installer.spec.site import Site


def fill_in(site: Site, running: Sequence[Revision]) -> Site:
    """Returns the site with a Service that suits the pods of all these revisions."""
    service = site.spec.service
    # With `Cluster`, a node passes a request on under its own address.
    if service.type != "ClusterIP" and decides_by_address(site.spec, running):
        service = replace(service, external_traffic_policy=service.external_traffic_policy or "Local")
    # A gateway then sends every request as HTTP/2, which a pod without a gRPC route does not speak.
    if service.app_protocol is None and running and all(each.has_grpc_without_tls for each in running):
        service = replace(service, app_protocol=H2C)
    return dataclasses.replace(site, spec=replace(site.spec, service=service))


def decides_by_address(spec: Spec, running: Sequence[Revision]) -> bool:
    """The spec counts too, since a revision that an earlier release stored does not tell."""
    return spec.decides_by_address or any(each.decides_by_address for each in running)
