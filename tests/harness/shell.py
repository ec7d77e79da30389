"""Running programs."""

import shlex
import subprocess
from pathlib import Path
from typing import Any


def run(
    *command: str | Path, stdin: str | None = None, check: bool = True, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Run to the end with captured output, which a failure's message includes."""
    __tracebackhide__ = True
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin or "", capture_output=True, text=True, **options)
    if check and done.returncode:
        # An AssertionError, so that `until` tries a failed command again.
        raise AssertionError(f"{shlex.join(words)} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def spawn(log: Path, *command: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    """Start in the background, with all output appended to `log`."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with log.open("ab") as output:
        return subprocess.Popen([str(word) for word in command], stdout=output, stderr=output, **options)


def tail(text: str, lines: int = 30) -> str:
    return "\n".join(text.splitlines()[-lines:])
