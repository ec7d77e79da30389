"""`nginx-installer run`."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import click

from nginx_installer.cli.common import Function, cluster_options
from nginx_installer.clients.git import addresses
from nginx_installer.runtime.options import Address, Options
from nginx_installer.waits import Waits


def _address(context: click.Context, parameter: click.Parameter, text: str | None) -> Address | None:
    if not text:
        return None
    host, colon, port = text.rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise click.BadParameter(f"{text!r} is not HOST:PORT or :PORT")
    return Address(host.strip("[]") or None, int(port))


def _each_like(pattern: str, example: str) -> Callable[..., tuple[str, ...]]:
    def check(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
        for text in texts:
            if not re.fullmatch(pattern, text):
                raise click.BadParameter(f"{text!r} is not like {example}")
        return texts

    return check


def _git_hosts(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    for text in texts:
        try:
            addresses.parse_allowed(text)
        except ValueError:
            raise click.BadParameter(f"{text!r} is not like example.com or example.com:2222") from None
    return texts


def _option(flag: str, *names: str, **settings: Any) -> Callable[[Function], Function]:
    variable = "NGINX_INSTALLER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


@click.command("run")
@_option(
    "--namespace",
    "-n",
    "namespaces",
    multiple=True,
    metavar="NAME",
    help="Serve this namespace. Repeatable. Default: all.",
)
@_option(
    "--listen", metavar="[HOST]:PORT", callback=_address, help="Serve /healthz, /readyz and /metrics here."
)
@_option("--selector", "-l", default="", metavar="SELECTOR", help="Serve only resources with these labels.")
@_option(
    "--leader-elect", is_flag=True, help="Work only while holding a Lease, so that replicas can stand by."
)
@_option("--lease-name", metavar="NAME", help="Default: nginx-installer, plus a hash of what is served.")
@_option("--log-format", type=click.Choice(["text", "json"]), default="text", help="The form of log lines.")
@_option(
    "--allowed-chart-source",
    "allowed_chart_sources",
    multiple=True,
    metavar="URL",
    callback=_each_like(
        r"(https?|oci)://[^/\s]+(/\S*)?", "https://example.com/charts or oci://example.com/team"
    ),
    help="Install only charts at or under this address, and the bundled one. Repeatable. Default: any.",
)
@_option(
    "--allowed-git-host",
    "allowed_git_hosts",
    multiple=True,
    metavar="HOST[:PORT]",
    callback=_git_hosts,
    help="Ask only git repositories on this host. Repeatable. Default: any.",
)
@_option(
    "--extra-kind",
    "extra_kinds",
    multiple=True,
    metavar="PLURAL.GROUP",
    callback=_each_like(r"[A-Za-z0-9]+(\.[-a-z0-9]+)*", "certificates.cert-manager.io"),
    help="Also heal this kind in Helm releases. Repeatable.",
)
@_option(
    "--updates-at-once",
    type=click.IntRange(min=0),
    default=Options.updates_at_once,
    show_default=True,
    metavar="NUMBER",
    help="How many sites may roll at a time because this release renders them differently. 0 rolls none.",
)
@cluster_options
@click.make_pass_decorator(Waits, ensure=True)
def command(waits: Waits, /, **flags: Any) -> None:
    """Run the operator against the current kubeconfig, or in a pod."""
    from nginx_installer.runtime import process

    try:
        process.run(Options(**flags, waits=waits))
    except process.StartupError as error:
        raise click.ClickException(str(error)) from None


def register_with_kopf_cli() -> None:
    """Under `kopf run` the flags are kopf's, so ours come from their variables."""
    from nginx_installer.runtime import process

    kopf_command = click.get_current_context(silent=True)
    options = Options(**command.make_context("run", []).params)
    if kopf_command and (namespaces := kopf_command.params.get("namespaces")):
        options = dataclasses.replace(options, namespaces=tuple(namespaces))
    process.register(options)
