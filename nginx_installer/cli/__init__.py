"""The `nginx-installer` command."""

import click

from nginx_installer import __version__
from nginx_installer.cli import run


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Install, heal and remove nginx on Kubernetes."""


main.add_command(run.command)
