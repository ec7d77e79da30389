"""The objects that the operator would apply, from the operator's own code."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import yaml

from nginx_installer.engines.helm import charts, records, values
from nginx_installer.engines.helm.commands import Commands
from nginx_installer.engines.helm.program import HelmError, Program
from nginx_installer.engines.helm.values import Values
from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.documents import BadDocument, Loader
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET, Object, Ref
from nginx_installer.kube.references import Data
from nginx_installer.reconcile.ownership import marked_as_part_of
from nginx_installer.reconcile.release import access
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Helm
from nginx_installer.spec.site import Site

Reader = Callable[[Ref], Awaitable[Data | None]]

MASK = "***"
NO_VALUES = Values({}, frozenset())


class Preview(NamedTuple):
    own: list[Object]
    of_release: list[Object]
    values: Values = NO_VALUES


async def of_templates(site: Site, read: Reader) -> Preview:
    found = {
        (kind, name): await read(Ref(kind, site.namespace, name))
        for kind, name in render.references(site.spec)
    }
    revision = render.revision(site, Inputs(found))
    return Preview(
        [*revision.copies(site), render.deployment(site, revision), *render.surroundings(site)], []
    )


async def helm_values(site: Site, helm: Helm, read: Reader) -> Values:
    sources = {
        (source.kind, source.name): await read(
            Ref(SECRET if source.kind == "Secret" else CONFIG_MAP, site.namespace, source.name)
        )
        for source in helm.values_from
    }
    return values.collect(helm, site.spec.replicas, sources)


async def manifest(
    site: Site, helm: Helm, wanted: Values, read: Reader, kubeconfig: Object, is_upgrade: bool = False
) -> list[Object]:
    """With a kubeconfig, the chart sees the cluster."""
    login = await read(Ref(SECRET, site.namespace, helm.secret_name)) if helm.secret_name else {}
    if login is None:
        raise NotReady(
            Reason.MISSING_REFERENCE, f"spec.helm.secretName: Secret {helm.secret_name} does not exist"
        )
    program = Program()
    source = charts.Charts(program)
    chart = await source.fetch(helm, helm.version, login)
    commands = Commands(program, kubeconfig, site.namespace, site.release_name, helm.seconds)
    try:
        return records.manifest_objects(
            await commands.template(chart, wanted.merged, is_upgrade), site.namespace
        )
    except (HelmError, BadDocument) as error:
        raise NotReady(Reason.HELM_FAILED, wanted.redact(f"Helm: {error}")) from None


def of_release(site: Site, helm: Helm, wanted: Values, objects: list[Object]) -> Preview:
    own = [access.marker(site), *([] if helm.service_account_name else [access.binding(site)])]
    return Preview(own, [marked_as_part_of(obj, site.release_name, site.name) for obj in objects], wanted)


class _Dumper(yaml.SafeDumper):
    # Text is quoted if either kind of YAML reader would take it for something else.
    yaml_implicit_resolvers = {**yaml.SafeDumper.yaml_implicit_resolvers, **Loader.yaml_implicit_resolvers}  # noqa: RUF012

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(obj: Object) -> str:
    return yaml.dump(obj, Dumper=_Dumper, allow_unicode=True, width=200)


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
