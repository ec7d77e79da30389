"""Turns a file, however it was saved, into YAML with the same line numbers."""

import json
import re
from typing import BinaryIO

from nginx_installer.cli.common import Mistake
from nginx_installer.kube.objects import escape_for_yaml

_MAX_BYTES = 8 * 2**20
_LOOKS_LIKE_JSON = re.compile(r'\s*[{\[][\s{]*"')
_GAP = re.compile(r"\s*")
# JSON writes an emoji as two escapes, which YAML does not read.
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")


def as_yaml(file: BinaryIO, name: str) -> str:
    data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise Mistake(f"{name} is larger than {_MAX_BYTES >> 20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Mistake(f"{name} is neither UTF-8 nor UTF-16") from None
    # Files that were joined keep a byte order mark each.
    text = text.replace("\n\ufeff", "\n")
    if not _LOOKS_LIKE_JSON.match(text):
        return text
    text = _ESCAPE.sub(lambda match: match[0] if match[0] == "\\\\" else json.loads(f'"{match[0]}"'), text)
    return escape_for_yaml(_one_document_each(text))


def _one_document_each(text: str) -> str:
    """kubectl and jq print several JSON values with nothing between them."""
    documents: list[str] = []
    decoder, end = json.JSONDecoder(), 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return text
        line_breaks = max(gap[0].count("\n"), 1 if documents else 0)
        documents.append("\n" * line_breaks + "--- " + text[start:end])
    return "".join(documents)
