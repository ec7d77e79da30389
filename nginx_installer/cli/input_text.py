"""Turns a file of YAML or JSON into YAML with the same line numbers."""

import json
import re
from typing import BinaryIO

from nginx_installer.cli.common import Mistake
from nginx_installer.kube.objects import flow_yaml
from nginx_installer.text import decoded

_MAX_BYTES = 8 * 2**20
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_NOT_SPACE = re.compile(r"\S")


def as_yaml(file: BinaryIO, name: str) -> str:
    data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise Mistake(f"{name} is larger than {_MAX_BYTES >> 20} MiB")
    try:
        text = decoded(data)
    except UnicodeDecodeError:
        raise Mistake(f"{name} is neither UTF-8 nor UTF-16") from None
    try:
        return _from_json(text)
    except (ValueError, RecursionError):
        return text


def _from_json(text: str) -> str:
    """Raises ValueError unless the text is JSON.

    docs/cli.md promises JSON as kubectl and jq print it, and PyYAML alone would refuse some of that: several
    values in a row, and an emoji that is written as two escapes.
    """
    documents: list[str] = []
    end = 0
    while found := _NOT_SPACE.search(text, end):
        line_breaks = max(text.count("\n", end, found.start()), 1 if documents else 0)
        _, end = json.JSONDecoder().raw_decode(text, found.start())
        value = _JSON_STRING.sub(lambda string: flow_yaml(json.loads(string[0])), text[found.start() : end])
        documents.append("\n" * line_breaks + "--- " + value)
    return "".join(documents)
