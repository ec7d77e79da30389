"""`nginx-installer list`."""

import click

from nginx_installer.cli import verdicts
from nginx_installer.cli.cluster import Lister, connect, perform
from nginx_installer.cli.common import table, warn
from nginx_installer.cli.status import state_of
from nginx_installer.kube.kinds import INSTALLER, PREVIEW, Object
from nginx_installer.kube.objects import condition, controller, dig

_HEADS = ("NAMESPACE", "NAME", "STATE", "REVISION", "NOTE", "ADDRESS", "ATTENTION")


def show(all_namespaces: bool, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    async def read() -> str:
        async with connect(kubeconfig, context) as api:
            scope = None if all_namespaces else namespace or api.connection.namespace
            sites = [each async for each in api.each(INSTALLER, scope)]
            lister = Lister(api, scope)
            rows = _rows(sites, await lister.each(PREVIEW))
            if lister.refused:
                warn("You may not list previews, so they are shown as sites")
            if not rows:
                return f"There is no site in {f'namespace {scope}' if scope else 'any namespace'}"
            return table([row if all_namespaces else row[1:] for row in [_HEADS, *rows]])

    click.echo(perform(read()))


def _rows(sites: list[Object], previews: list[Object]) -> list[tuple[str, ...]]:
    """A preview stands in for the NginxInstaller that it has made, and follows its site."""
    by_owner = {dig(controller(each), "uid"): each for each in sites}
    of_previews = [(each, by_owner.get(each["metadata"]["uid"], {})) for each in previews]
    uids = {each["metadata"]["uid"] for each in previews}
    pairs = [(each, each) for each in sites if dig(controller(each), "uid") not in uids] + of_previews
    return [_row(*pair) for pair in sorted(pairs, key=lambda pair: _place(pair[0]))]


def _place(resource: Object) -> tuple[str, str, bool, str]:
    metadata, site = resource["metadata"], resource["spec"].get("site")
    return metadata["namespace"], site or metadata["name"], bool(site), metadata["name"]


def _row(resource: Object, site: Object) -> tuple[str, ...]:
    metadata, status, state = resource["metadata"], resource.get("status", {}), state_of(resource)
    serving = verdicts.entry_of(site, "serving")
    needs = status["attention"].split(",") if "attention" in status else []
    if state in ("Stalled", "Waiting"):
        needs.insert(0, condition(resource, "Ready")["reason"])
    return (
        metadata["namespace"],
        f"ngp/{metadata['name']}" if resource["kind"] == PREVIEW.name else metadata["name"],
        state,
        serving.revision if serving else str(dig(status, "helm", "revision", default="-")),
        (serving and serving.note) or "-",
        status.get("url", "-"),
        ",".join(needs) or "-",
    )
