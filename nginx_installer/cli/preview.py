"""The objects that the operator would apply, from the operator's own code."""

from typing import Any, NamedTuple

from nginx_installer.cli.common import warn
from nginx_installer.clients.helm import logins
from nginx_installer.clients.helm.charts import Charts
from nginx_installer.clients.helm.commands import Commands
from nginx_installer.clients.helm.program import HelmError
from nginx_installer.engines.helm import records
from nginx_installer.engines.helm.values import NO_VALUES, Values
from nginx_installer.engines.templates import inputs, render
from nginx_installer.kube.documents import BadDocument
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Reader
from nginx_installer.reconcile.ownership import marked_as_part_of
from nginx_installer.reconcile.release import access
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site

MASK = "***"


class Preview(NamedTuple):
    own: list[Object]
    of_release: list[Object]
    values: Values = NO_VALUES


async def of_templates(site: Site, read: Reader) -> Preview:
    given = await inputs.read_inputs(site.spec, read)
    return Preview(render.everything(site, given, lambda words: warn(f"{site.name}: {words}")), [])


async def manifest(
    source: Charts,
    site: Site,
    helm: Helm,
    wanted: Values,
    read: Reader,
    kubeconfig: Object,
    is_upgrade: bool = False,
) -> list[Object]:
    """With a kubeconfig, the chart sees the cluster."""
    chart = await source.fetch(helm, helm.version, await logins.read(helm, read))
    commands = Commands(source.program, kubeconfig, site.namespace, site.release_name, helm.seconds)
    try:
        return records.manifest_objects(
            await commands.template(chart, wanted.merged, is_upgrade), site.namespace
        )
    except (HelmError, BadDocument) as error:
        raise NotReady(Reason.HELM_FAILED, wanted.redact(f"Helm: {error}")) from None


def of_release(site: Site, helm: Helm, wanted: Values, objects: list[Object]) -> Preview:
    own = access.own_objects(site, helm)
    return Preview(
        own, [marked_as_part_of(obj, site.release_name, site.name, site.namespace) for obj in objects], wanted
    )


def masked(obj: Object, wanted: Values, other: Object | None = None, note: str = "") -> Object:
    """Without secret data. What differs from `other` gets the note, so that a diff still shows it."""

    def hide(value: Any, counterpart: Any, is_secret: bool) -> Any:
        if isinstance(value, dict):
            theirs = counterpart if isinstance(counterpart, dict) else {}
            secret_fields = ("data", "stringData") if value is obj and obj["kind"] == "Secret" else ()
            return {
                key: hide(inner, theirs.get(key), is_secret or key in secret_fields)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            items = (
                counterpart
                if isinstance(counterpart, list) and len(counterpart) == len(value)
                else [None] * len(value)
            )
            return [hide(inner, item, is_secret) for inner, item in zip(value, items, strict=True)]
        hidden = (
            MASK if is_secret else wanted.redact(str(value)) if isinstance(value, str | int | float) else None
        )
        return (
            value
            if hidden in (None, str(value)) or isinstance(value, bool)
            else f"{hidden}" + (note if other and counterpart != value else "")
        )

    result: Object = hide(obj, other, False)
    return result
