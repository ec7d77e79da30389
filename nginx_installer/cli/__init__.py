"""The `nginx-installer` command, also installed as `kubectl-ngi`."""

import re

import click
from click.shell_completion import get_completion_class

from nginx_installer import __version__
from nginx_installer.bundled import MANIFEST
from nginx_installer.cli import diff, render, run, status
from nginx_installer.cli.common import cluster_options, namespace_option


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@namespace_option
@cluster_options
def main(**flags: str | None) -> None:
    """Install, heal and remove nginx on Kubernetes."""
    # As with kubectl, these flags may also stand before the command.
    given: dict[str, object] = {name: value for name, value in flags.items() if value}
    for_run = given | ({"namespaces": [flags["namespace"]]} if flags["namespace"] else {})
    click.get_current_context().default_map = {**dict.fromkeys(main.commands, given), "run": for_run}


@main.command()
@click.option("--image", required=True, metavar="REF", help="The operator's image, where you pushed it.")
def manifests(image: str) -> None:
    """Print the manifest that deploys the operator, for `kubectl apply --server-side -f -`."""
    if not re.fullmatch(r"[A-Za-z0-9][-\w.:/@]*", image, re.ASCII):
        raise click.BadParameter(f"{image!r} is not an image reference", param_hint="--image")
    click.echo(
        MANIFEST.read_text("utf-8").replace(f"localhost:5000/nginx-installer:{__version__}", image), nl=False
    )


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell."""
    name = click.get_current_context().find_root().info_name or "nginx-installer"
    script = get_completion_class(shell)
    assert script
    click.echo(script(main, {}, name, f"_{name}_COMPLETE".replace("-", "_").upper()).source())


for _module in (run, render, diff, status):
    main.add_command(_module.command)
