"""Takes a file of rules apart into lines, however it was saved, and names the line of a mistake."""

import re
from collections.abc import Callable

from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.text import decoded

MAX_BYTES = 512 * 1024
MAX_RULES = 10_000
_MOST_MISTAKES_TOLD = 10
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class BadLine(Exception):
    """Says why a line can't be obeyed."""


def read_each(name: str, data: bytes, read_line: Callable[[str], None]) -> None:
    """Hands over each line that is neither empty nor a comment, without the space around it."""
    if len(data) > MAX_BYTES:
        raise NotReady(Reason.INVALID_RULES, f"{name}: the file is larger than {MAX_BYTES >> 10} KiB")
    try:
        text = decoded(data)
    except UnicodeDecodeError:
        raise NotReady(Reason.INVALID_RULES, f"{name}: the file is neither UTF-8 nor UTF-16") from None
    mistakes: list[str] = []
    for number, as_saved in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = as_saved.strip()
        if not line or line.startswith("#"):
            continue
        try:
            if CONTROL_CHARACTER.search(line):
                raise BadLine("the line has a control character")
            read_line(line)
        except BadLine as cause:
            mistakes.append(f"{name}:{number}: {cause}")
            if len(mistakes) == _MOST_MISTAKES_TOLD:
                break
    if mistakes:
        raise NotReady(Reason.INVALID_RULES, "\n".join(mistakes))


def check_count(rules_so_far: int) -> None:
    if rules_so_far >= MAX_RULES:
        raise BadLine(f"the file has more than {MAX_RULES:,} rules")


def quoted(word: str) -> str:
    return repr(word if len(word) <= 60 else f"{word[:60]}...")
