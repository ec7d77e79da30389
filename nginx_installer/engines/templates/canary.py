"""The Deployment whose one pod has a new revision, and joins the site's Service beside the old pods.

It is no bare pod, since a disruption budget that selects one of those allows no eviction.
"""

from collections.abc import Mapping

from nginx_installer.engines.jinja import render_child
from nginx_installer.engines.templates import workload
from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec import names
from nginx_installer.spec.site import Site

_ID_LABEL = f"{names.GROUP}/canary"


def manifests(
    site: Site, revision: Revision, canary_id: str, lenders: Mapping[str, Revision], required: Required | None
) -> list[Object]:
    """Returns what the pod mounts, and then the Deployment."""
    made = workload.build_workload(site, revision, lenders, required, trial=canary_id)
    label = {_ID_LABEL: canary_id}
    made.template["metadata"]["labels"] |= label
    deployment = render_child("canary.yaml.j2", site, f"{site.name}-{canary_id}-canary", own_label=label)
    deployment["spec"]["template"] = made.template
    return [*made.objects, deployment]


def id_of(deployment_or_pod: Object) -> str:
    """Empty unless it is a canary's."""
    return str(dig(deployment_or_pod, "metadata", "labels", _ID_LABEL, default=""))
