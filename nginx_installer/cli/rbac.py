"""`nginx-installer rbac`."""

import itertools
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from nginx_installer.cli import offline
from nginx_installer.cli.cluster import perform
from nginx_installer.cli.common import Mistake, warn
from nginx_installer.cli.input_file import InputFile
from nginx_installer.clients.helm import logins
from nginx_installer.clients.helm.charts import Charts
from nginx_installer.clients.helm.commands import Commands
from nginx_installer.clients.helm.program import HelmError, Program
from nginx_installer.engines.helm import contents, rights, values
from nginx_installer.engines.helm.contents import Contents
from nginx_installer.engines.helm.rights import RBAC, Right
from nginx_installer.kube.documents import BadDocument
from nginx_installer.kube.kinds import Kind, Object
from nginx_installer.kube.references import Reader
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site


def show(
    file: BinaryIO,
    operator: tuple[str, str],
    api_versions: Sequence[str],
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """`operator` is the namespace and the name of the operator's ServiceAccount."""
    offline.print_objects(
        perform(_all_grants(offline.read(file, namespace, kubeconfig, context), operator, api_versions))
    )


async def _all_grants(
    given: InputFile, operator: tuple[str, str], api_versions: Sequence[str]
) -> list[Object]:
    charts = Charts(Program())
    grants: list[Object] = []
    for resource in given.resources:
        with offline.blaming(resource):
            site = offline.site_of(resource)
            if helm := site.spec.helm:
                found = await _contents(
                    charts, site, helm, offline.reader(site, given.referable), api_versions
                )
                grants += _grant(site, helm, _rights(found, site), operator)
    if not grants:
        raise Mistake("Only a resource with spec.helm needs rights of its own, and the input has none")
    return grants


async def _contents(
    charts: Charts, site: Site, helm: Helm, read: Reader, api_versions: Sequence[str]
) -> Contents:
    """Of an install and of an upgrade together, since a template can tell them apart."""
    wanted = values.merge_sources(helm, site.spec.replicas, await values.read_sources(helm, read))
    chart = await charts.fetch(helm, helm.version, await logins.read(helm, read))
    commands = Commands(charts.program, {}, site.namespace, site.release_name, helm.seconds)
    flags = [f"--api-versions={each}" for each in api_versions]
    try:
        install = await commands.contents(chart, wanted.merged, *flags)
        upgrade = await commands.contents(chart, wanted.merged, *flags, "--is-upgrade")
        return Contents(install.manifest + upgrade.manifest, install.hooks + upgrade.hooks, install.crds)
    except (HelmError, BadDocument) as error:
        raise NotReady(Reason.HELM_FAILED, wanted.redact(f"Helm: {error}")) from None


def _rights(found: Contents, site: Site) -> list[Right]:
    defined = {each["spec"].get("group") for each in contents.definitions_among(itertools.chain(*found))}
    guessed: dict[Kind, None] = {}

    def kind_of(obj: Object) -> Kind:
        kind = rights.guessed_kind(obj, found)
        if "." in kind.group and not kind.group.endswith(".k8s.io") and kind.group not in defined:
            guessed[kind] = None
        return kind

    needed = rights.needed(found, site.namespace, kind_of)
    for kind in guessed:
        scope = "namespaced" if kind.namespaced else "cluster-wide"
        advice = "Check with `kubectl api-resources`."
        warn(f"{kind.name} is taken to be the {scope} {kind.plural}.{kind.group}. {advice}")
    if any(not right.namespace and (right.verb == "escalate" or right.resource == "*") for right in needed):
        why = "a ClusterRole of the chart's is aggregated, or has a wildcard"
        warn(f"{site.name}: this grant may be as good as cluster-admin, since {why}")
    return needed


def _grant(site: Site, helm: Helm, needed: list[Right], operator: tuple[str, str]) -> Iterator[Object]:
    account = helm.service_account_name or f"{site.name}-deployer"
    if not helm.service_account_name:
        warn(f"{site.name}: set spec.helm.serviceAccountName to {account}")
    yield {
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"name": account, "namespace": site.namespace},
    }
    # No namespace or site has a colon in its name, so two sites never share a role.
    name = f"nginx-installer:{site.namespace}:{site.name}"
    for place, some in itertools.groupby(needed, lambda right: right.namespace):
        yield from _role(name, place, list(some), (site.namespace, account))
    acting_as = Right(site.namespace, "", "serviceaccounts", "impersonate", account)
    yield from _role(f"{name}:impersonate", site.namespace, [acting_as], operator)


def _role(name: str, place: str, granted: list[Right], account: tuple[str, str]) -> Iterator[Object]:
    """Yields a role and its binding."""
    kind = "Role" if place else "ClusterRole"
    metadata = {"name": name, **({"namespace": place} if place else {})}
    yield {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": metadata, "rules": rights.as_rules(granted)}
    yield {
        "apiVersion": f"{RBAC}/v1",
        "kind": f"{kind}Binding",
        "metadata": metadata,
        "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "namespace": account[0], "name": account[1]}],
    }
