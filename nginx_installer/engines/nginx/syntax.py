"""Just enough of nginx's syntax to see what users have set, and to keep their text as text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""\#[^\n]*|(?P<mark>[;{}])|"(?P<double>(?:\\.|[^"\\])*+)"|'(?P<single>(?:\\.|[^'\\])*+)'"""
    r"""|(?P<bare>(?:\\.|\$\{|[^\s;{\\])++)""",
    re.DOTALL,
)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_MAX_DEPTH = 50


@dataclass
class Directive:
    name: str
    arguments: list[str]
    text: str  # as written, up to its `;` or `{`
    start: int
    end: int  # after its `;` or its `}`
    block: list["Directive"] | None = None


def parse(text: str) -> list[Directive]:
    """Never fails. What is wrong with the text is for nginx to say."""
    blocks: list[list[Directive]] = [[]]
    words: list[str] = []
    start = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup is None:
            continue
        if token.lastgroup != "mark":
            start = start if words else token.start()
            words.append(token[token.lastgroup])
            continue
        if token[0] != "}" and words:
            blocks[-1].append(
                directive := Directive(words[0], words[1:], text[start : token.end()], start, token.end())
            )
            if token[0] == "{" and len(blocks) < _MAX_DEPTH:
                directive.block = []
                blocks.append(directive.block)
        elif token[0] == "}" and len(blocks) > 1:
            blocks.pop()
            blocks[-1][-1].end = token.end()
        words = []
    return blocks[0]


def walk(directives: Iterable[Directive]) -> Iterator[Directive]:
    for directive in directives:
        yield directive
        yield from walk(directive.block or ())


def without(text: str, directives: Iterable[Directive]) -> str:
    """Blanks these directives out. Line numbers stay as the user knows them."""
    for directive in directives:
        blank = re.sub(r"[^\n]", " ", text[directive.start : directive.end])
        text = text[: directive.start] + blank + text[directive.end :]
    return text


def as_saved(text: str) -> str:
    """Less what editors on Windows add."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def quote(text: str) -> str:
    """One argument, for a place where nginx expands no variables."""
    return f'"{text.translate(_ESCAPES)}"'


def literal(text: str) -> str:
    """For a place where it does. nginx has no escape for `$`, so a variable holds one."""
    return text.replace("$", "${ngi_dollar}")
