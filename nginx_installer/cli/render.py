"""`nginx-installer render`."""

from typing import BinaryIO

import click

from nginx_installer.cli import input_file, preview, schema
from nginx_installer.cli.common import Mistake, cluster_options, namespace_option, perform
from nginx_installer.cli.input_file import InputFile
from nginx_installer.engines.helm import values
from nginx_installer.kube.documents import dump_all
from nginx_installer.kube.kinds import SERVICE, Kind, Object, Ref
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.site import parse


@click.command("render")
@click.argument("file", type=click.File("rb"))
@namespace_option
@cluster_options
def command(file: BinaryIO, namespace: str | None, **unused: str | None) -> None:
    """Print the objects that the operator would apply. Needs no cluster.

    FILE, or - for standard input, may also hold the ConfigMaps and Secrets that its resources refer to.
    """
    given = input_file.read(file, namespace)
    objects = [obj for resource in given.resources for obj in perform(_objects(resource, given))]
    click.echo("".join(f"---\n{dump_all([obj])}" for obj in objects).encode(), nl=False)


async def _objects(resource: Object, given: InputFile) -> list[Object]:
    async def read(kind: Kind, name: str) -> Data | None:
        ref = Ref(kind, resource["metadata"]["namespace"], name)
        if ref.kind == SERVICE and ref not in given.referable:
            click.echo(
                f"Warning: {ref} is not in the input, so routes to its named ports answer 502", err=True
            )
        return given.referable.get(ref)

    try:
        site = parse({**resource, "spec": schema.with_defaults(resource.get("spec"))})
        if helm := site.spec.helm:
            wanted = await values.collect(helm, site.spec.replicas, read)
            result = preview.of_release(
                site, helm, wanted, await preview.manifest(site, helm, wanted, read, {})
            )
        else:
            result = await preview.of_templates(site, read)
    except NotReady as cause:
        advice = ". Add it to the input." if cause.reason is Reason.MISSING_REFERENCE else ""
        raise Mistake(f"{resource['metadata']['name']}: {cause}{advice}") from None
    return [preview.masked(obj, result.values) for obj in result.own + result.of_release]
