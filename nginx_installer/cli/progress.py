"""Tells what a command is at: in one changing line on a terminal, and in a few plain lines anywhere else."""

import shutil
import sys
import time

import click

from nginx_installer.cli.common import printable, warn

_ERASE_THE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, keeps_stdout_clean: bool = False) -> None:
        self._to_stderr = keeps_stdout_clean
        self._is_terminal = sys.stderr.isatty()
        self._told: dict[str, str] = {}
        self._start = time.monotonic()
        self._is_showing = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        self._erase()

    def show(self, topic: str, words: str) -> None:
        """A log gets only the first words on each topic, and no line twice."""
        if self._is_terminal:
            line = f"[{time.monotonic() - self._start:.0f}s] {printable(words)}"
            sys.stderr.write(_ERASE_THE_LINE + line[: shutil.get_terminal_size().columns - 1])
            sys.stderr.flush()
            self._is_showing = True
        elif topic not in self._told and words not in self._told.values():
            self._told[topic] = words
            click.echo(printable(words), err=True)

    def say(self, words: str) -> None:
        """Prints a line that stays."""
        self._erase()
        click.echo(printable(words), err=self._to_stderr)

    def warn(self, words: str) -> None:
        self._erase()
        warn(printable(words))

    def _erase(self) -> None:
        if self._is_showing:
            sys.stderr.write(_ERASE_THE_LINE)
            sys.stderr.flush()
            self._is_showing = False
