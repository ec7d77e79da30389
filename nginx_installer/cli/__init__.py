"""The `nginx-installer` command, also installed as `kubectl-ngi`.

Each command imports its work when it runs, because completion loads this module at every Tab.
"""

import re
import sys
from pathlib import Path
from typing import Any

import click
from click.shell_completion import ShellComplete, get_completion_class

from nginx_installer import __version__
from nginx_installer.bundled import MANIFEST
from nginx_installer.cli import run
from nginx_installer.cli.common import Duration, cluster_options, namespace_option, timeout_option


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


main.add_command(run.command)


@main.command("publish", short_help="Make a folder a site's content.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name", required=False)
@click.option(
    "--registry", metavar="REPOSITORY", help="Where a large folder is pushed. The site remembers it."
)
@click.option("--plain-http", is_flag=True, help="The registry has no TLS.")
@click.option("--message", "-m", metavar="TEXT", help="A note for the history.")
@click.option("--preview", metavar="LABEL", help="Publish to the NginxPreview NAME-LABEL.")
@click.option("--expires", type=Duration(), help="When that preview is deleted.  [default: 7d]")
@click.option(
    "--print", "print_only", is_flag=True, help="Only push, and print the content. Needs no cluster."
)
@timeout_option
@namespace_option
@cluster_options
def publish_command(**given: Any) -> None:
    """Make FOLDER the content of the site NAME, and create that site if there is none.

    Exits with 0 once visitors get these files or they wait for promotion, and with 1 if they don't go out.
    """
    from nginx_installer.cli.publishing import command

    command.run(command.Options(**given))


@main.command("wait", short_help="Wait until visitors get what a site's spec asks for.")
@click.argument("name")
@click.option("--commit", metavar="HASH", help="The git commit that must be served.")
@timeout_option
@namespace_option
@cluster_options
def wait_command(commit: str | None, **given: Any) -> None:
    """Wait until visitors get what the spec of a site or a preview asks for. Exits with 1 if they don't."""
    from nginx_installer.cli import waiting

    if commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", commit):
        raise click.BadParameter("must be at least 7 digits of a commit's hash", param_hint="--commit")
    waiting.wait(commit=(commit or "").lower(), **given)


@main.command("list")
@click.option("--all-namespaces", "-A", is_flag=True, help="Those of every namespace.")
@namespace_option
@cluster_options
def list_command(**given: Any) -> None:
    """List sites and previews, with what needs attention."""
    from nginx_installer.cli import listing

    listing.show(**given)


@main.command("render")
@click.argument("file", type=click.File("rb"))
@namespace_option
@cluster_options
def render_command(**given: Any) -> None:
    """Print the objects that the operator would apply. Needs no cluster.

    FILE, or - for standard input, may also hold the ConfigMaps and Secrets that its resources refer to.
    """
    from nginx_installer.cli import render

    render.show(**given)


@main.command("diff", short_help="Show what applying a file would change.")
@click.argument("file", type=click.File("rb"))
@namespace_option
@cluster_options
def diff_command(**given: Any) -> None:
    """Show what applying FILE would do to its sites' objects, by a server-side dry run.

    Exits with 0 if nothing would change, 1 if something would, and 2 on an error.
    """
    from nginx_installer.cli import diff

    sys.exit(diff.show(**given))


@main.command("rbac", short_help="Print the rights that a Helm chart needs.")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--operator",
    default="nginx-installer/nginx-installer",
    show_default=True,
    metavar="NAMESPACE/NAME",
    help="The operator's ServiceAccount.",
)
@click.option(
    "--api-version",
    "api_versions",
    multiple=True,
    metavar="GROUP/VERSION",
    help="One that the cluster serves, for a chart that asks. Repeatable.",
)
@namespace_option
@cluster_options
def rbac_command(operator: str, **given: Any) -> None:
    """Print a ServiceAccount with the least rights that a resource's chart needs. Needs no cluster."""
    from nginx_installer.cli import rbac

    if not (parts := re.fullmatch(r"([-a-z0-9]+)/([-.a-z0-9]+)", operator)):
        raise click.BadParameter(f"{operator!r} is not NAMESPACE/NAME", param_hint="--operator")
    rbac.show(operator=(parts[1], parts[2]), **given)


@main.command("import", short_help="Turn a folder of nginx configuration into a resource.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--name", metavar="NAME", help="The resource's name. Left out, the folder's.")
@click.option(
    "--also",
    multiple=True,
    metavar="PATH[=COPY]",
    help="Also read what the configuration names under PATH, from there or from COPY. Repeatable.",
)
@namespace_option
def import_command(folder: Path, name: str | None, also: tuple[str, ...], namespace: str | None) -> None:
    """Print a resource, with its ConfigMaps and Secrets, for a tree of nginx configuration. Needs no cluster.

    FOLDER stands for /etc/nginx. Nothing outside it is read, unless --also allows it.
    """
    from nginx_installer.cli.importing import command, options

    options.check_names(name, namespace)
    command.show(folder, name, namespace, options.other_folders(also))


@main.command("status", short_help="Show a resource's state, and the cause of any trouble.")
@click.argument("name")
@click.option("--watch", "-w", is_flag=True, help="Follow the rollout. Exits with 1 unless it ends Ready.")
@namespace_option
@cluster_options
def status_command(**given: Any) -> None:
    """Show a resource, its objects and its pods, with the cause of any trouble.

    NAME is a site, or else a preview, a backup or a restore. ngp/NAME, ngb/NAME and ngr/NAME say which.
    """
    from nginx_installer.cli import status

    sys.exit(status.show(**given))


@main.command("traffic", short_help="Show requests, errors and latency by route.")
@click.argument("name")
@click.option("--watch", "-w", is_flag=True, help="Show them again every two seconds.")
@click.option(
    "--since", type=Duration(), default="1m", show_default=True, help="How far back to look, up to 10m."
)
@click.option(
    "--output", "-o", type=click.Choice(["json"]), help="Print one line of JSON in place of a table."
)
@namespace_option
@cluster_options
def traffic_command(since: float, **given: Any) -> None:
    """Show requests a second, errors and latency for each route and revision of a site.

    The counts come from the pods' logs, so this needs no Prometheus and no route to the pods.
    """
    from nginx_installer.cli import traffic

    if not 1 <= since <= 600:
        raise click.BadParameter("must be between 1s and 10m", param_hint="--since")
    traffic.show(seconds=int(since), **given)


@main.command("backup")
@click.argument("name")
@namespace_option
@cluster_options
def backup_command(**given: Any) -> None:
    """Run an NginxBackup now, and follow it. Exits with 1 if the run fails."""
    from nginx_installer.cli import backup

    sys.exit(backup.run_now(**given))


@main.command("history", short_help="List a site's revisions.")
@click.argument("name")
@namespace_option
@cluster_options
def history_command(**given: Any) -> None:
    """List the revisions that are kept, when each served, and what changed in it."""
    from nginx_installer.cli import revisions

    revisions.show(revisions.Target(**given))


@main.command("rollback", short_help="Serve an earlier revision until `resume`.")
@click.argument("name")
@click.argument("revision", required=False)
@click.option("--open", "may_open", is_flag=True, help="Serve it even if it lacks a guard or TLS.")
@namespace_option
@cluster_options
def rollback_command(revision: str | None, may_open: bool, **given: Any) -> None:
    """Serve an earlier revision until `resume`, by default the one before."""
    from nginx_installer.cli import revisions

    revisions.roll_back(revisions.Target(**given), revision, may_open)


@main.command("resume")
@click.argument("name")
@namespace_option
@cluster_options
def resume_command(**given: Any) -> None:
    """Follow the spec again after a rollback."""
    from nginx_installer.cli import revisions

    revisions.resume(revisions.Target(**given))


@main.command("promote", short_help="Approve the revision that waits for promotion.")
@click.argument("name")
@namespace_option
@cluster_options
def promote_command(**given: Any) -> None:
    """Approve the revision that waits for promotion, or whose canary has failed, so that it goes out."""
    from nginx_installer.cli import revisions

    revisions.promote(revisions.Target(**given))


@main.command(short_help="Print the manifest that deploys the operator.")
@click.option(
    "--image", metavar="REF", help="The operator's image, where you pushed it. A release defaults to its own."
)
def manifests(image: str | None) -> None:
    """Print the manifest that deploys the operator, for `kubectl apply --server-side -f -`."""
    manifest = MANIFEST.read_text("utf-8")
    (shipped,) = re.findall(r'^ +image: "(.+)"$', manifest, re.MULTILINE)
    if image is None:
        if shipped == f"localhost:5000/nginx-installer:{__version__}":
            raise click.UsageError("Missing option '--image'. This is no release, so no image is published.")
        image = shipped
    if not re.fullmatch(r"[A-Za-z0-9][-\w.:/@]*", image, re.ASCII):
        raise click.BadParameter(f"{image!r} is not an image reference", param_hint="--image")
    click.echo(manifest.replace(shipped, image), nl=False)


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell."""
    name = click.get_current_context().find_root().info_name or "nginx-installer"
    script = get_completion_class(shell)
    assert script
    click.echo(script(main, {}, name, f"_{name}_COMPLETE".replace("-", "_").upper()).source())


def complete_for_kubectl() -> None:
    """kubectl completes `kubectl ngi ...` by running `kubectl_complete-ngi ...`."""
    *words, incomplete = sys.argv[1:] or [""]
    found = ShellComplete(main, {}, "kubectl-ngi", "").get_completions(words, incomplete)
    offers = [item.value for item in found if item.type == "plain"]
    # The last line tells the shell whether to offer file names.
    click.echo("\n".join([*offers, ":0" if len(offers) < len(found) else ":4"]))
