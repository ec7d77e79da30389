"""`nginx-installer render`."""

from typing import BinaryIO

from nginx_installer.cli import offline, preview, schema
from nginx_installer.cli.cluster import perform
from nginx_installer.cli.common import warn
from nginx_installer.cli.input_file import InputFile
from nginx_installer.clients.helm.charts import Charts
from nginx_installer.clients.helm.program import Program
from nginx_installer.engines.backup import pods, restoring, saving
from nginx_installer.engines.backup.contents import Source
from nginx_installer.engines.backup.pods import Owner
from nginx_installer.engines.helm import values
from nginx_installer.engines.preview import spec_for
from nginx_installer.engines.templates import inputs, render
from nginx_installer.engines.templates.content import rule_files
from nginx_installer.kube.kinds import INSTALLER, PREVIEW, RESTORE, SERVICE, Object, Ref
from nginx_installer.kube.references import Data, data_of
from nginx_installer.spec.backups import BackupSpec, RestoreSpec, parse_spec
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.previews import PreviewSpec
from nginx_installer.spec.site import Site, typed_spec

# The API server gives a resource its own.
_UID_TO_COME = "00000000-0000-0000-0000-000000000000"


def show(file: BinaryIO, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    offline.print_objects(perform(_all_objects(offline.read(file, namespace, kubeconfig, context))))


async def _all_objects(given: InputFile) -> list[Object]:
    sites, referable, objects = [], dict(given.referable), []
    for resource in given.resources:
        with offline.blaming(resource):
            sites.append(site := offline.site_of(resource))
            if not site.spec.helm:
                # One site may proxy to another.
                service, *_ = render.unversioned_children(site)
                referable[Ref.for_object(SERVICE, service)] = data_of(service)
    charts = Charts(Program())
    sources = {}
    for resource, site in zip(given.resources, sites, strict=True):
        with offline.blaming(resource):
            children = await _objects(site, referable, charts)
        objects += children
        sources[Ref.for_object(INSTALLER, resource)] = Source({"spec": {}} | resource, children)
    for resource in given.others:
        with offline.blaming(resource):
            if resource["kind"] == PREVIEW.name:
                objects.append(_of_preview(resource, sources))
            else:
                objects += _of_backup_or_restore(resource, sources)
    return objects


def _of_preview(resource: Object, sources: dict[Ref, Source]) -> Object:
    metadata = {field: resource["metadata"][field] for field in ("name", "namespace")}
    spec = typed_spec(schema.with_defaults(resource["spec"], PREVIEW.name), PreviewSpec)
    site = _source(Ref(INSTALLER, metadata["namespace"], spec.site), sources).resource
    made = spec_for(site | {"spec": schema.with_defaults(site["spec"])}, metadata["name"], spec)
    return {"apiVersion": INSTALLER.api_version, "kind": INSTALLER.name, "metadata": metadata, "spec": made}


def _source(site: Ref, sources: dict[Ref, Source]) -> Source:
    if site not in sources:
        raise NotReady(Reason.MISSING_REFERENCE, f"spec.site: {site} does not exist")
    return sources[site]


def _of_backup_or_restore(resource: Object, sources: dict[Ref, Source]) -> list[Object]:
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    owner = Owner(resource["kind"], namespace, name, resource["metadata"].get("uid", _UID_TO_COME))
    resource = resource | {"spec": schema.with_defaults(resource["spec"], owner.kind)}
    if owner.kind == RESTORE.name:
        warn(f"{name}: this shows the Job that reads the snapshot. What follows depends on what that holds.")
        restore = parse_spec(resource, RestoreSpec)
        return [pods.scripts_for(owner, "restore.sh"), restoring.reader(owner, restore, restore.snapshot)]
    spec = parse_spec(resource, BackupSpec)
    source = _source(Ref(INSTALLER, namespace, spec.site), sources)
    children = saving.children(owner, spec, source.contents_by_name())
    return [preview.masked(obj, values.NO_VALUES) for obj in children]


async def _objects(site: Site, referable: dict[Ref, Data], charts: Charts) -> list[Object]:
    with_named_ports = [service for service, port in inputs.backends(site.spec) if isinstance(port, str)]
    for service in dict.fromkeys(with_named_ports):
        if (ref := Ref(SERVICE, site.namespace, service)) not in referable:
            warn(f"{ref} is not in the input, so routes to its named ports answer 502")
    read = offline.reader(site, referable)
    if helm := site.spec.helm:
        wanted = values.merge_sources(helm, site.spec.replicas, await values.read_sources(helm, read))
        objects = await preview.manifest(charts, site, helm, wanted, read, {})
        result = preview.of_release(site, helm, wanted, objects)
    else:
        if site.spec.content.pins_commits:
            warn(f"{site.name}: the commit is not looked up, so this shows pods that follow the ref")
        if rule_files.needs_a_pod(site.spec):
            warn(f"{site.name}: only a pod can read _redirects and _headers, so this shows no rules")
        result = await preview.of_templates(site, read)
    return [preview.masked(obj, result.values) for obj in result.own + result.of_release]
