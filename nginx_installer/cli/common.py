"""What the commands share: kubectl's flags, and errors without a traceback."""

import re
from collections.abc import Callable, Sequence

import click
import durationpy

Function = Callable[..., None]


# Not kubectl's, since Flux takes away the fields that kubectl has set.
FIELD_MANAGER = "nginx-installer-cli"


class Mistake(click.ClickException):
    # As for `kubectl diff`, where 1 means that there are differences.
    exit_code = 2


class Duration(click.ParamType[float]):
    """Converts `90s`, `5m` or `7d` to seconds."""

    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value)
        if not re.fullmatch(r"([0-9]{1,4}[smhd]){1,4}", text):
            self.fail(f"{text!r} is not a duration such as 90s, 5m or 7d", param, ctx)
        return float(durationpy.from_str(text).total_seconds())


def timeout_option(function: Function) -> Function:
    about = "How long to wait for the change to go out."
    return click.option("--timeout", type=Duration(), default="10m", show_default=True, help=about)(function)


def namespace_option(function: Function) -> Function:
    return click.option("--namespace", "-n", metavar="NAME", help="The namespace, as for kubectl.")(function)


def cluster_options(function: Function) -> Function:
    function = click.option("--context", metavar="NAME", help="The kubeconfig context to use.")(function)
    return click.option("--kubeconfig", type=click.Path(), help="The kubeconfig file to use.")(function)


def resource_name(argument: str) -> str:
    """Takes `ngi/shop` too, as kubectl does."""
    name = argument.rpartition("/")[2]
    if not name.strip("."):
        raise click.BadParameter("must name a resource", param_hint="NAME")
    return name


def printable(text: str) -> str:
    """What pods and other users wrote must not drive the terminal."""
    return "".join(filter(str.isprintable, text.replace("\n", " ")))


def warn(words: str) -> None:
    click.echo(f"Warning: {words}", err=True)


def table(rows: Sequence[Sequence[str]]) -> str:
    shown = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in shown)
