"""Tells text from other bytes, and decodes it."""

import json
import re

# The error handler with which any bytes come back from text as they were.
KEEP_BYTES = "surrogateescape"
_MARK_AT_A_LINES_START = re.compile(r"(?<=[\r\n])\ufeff")


def is_text(data: bytes) -> bool:
    """Whether it is UTF-8 with no zero byte, and so goes into a ConfigMap's `data`."""
    return b"\0" not in data and data.decode(errors="ignore").encode() == data


def decoded(data: bytes) -> str:
    """Reads a file in UTF-8 or UTF-16, or raises UnicodeDecodeError."""
    # Files that were joined keep a byte order mark each.
    return _MARK_AT_A_LINES_START.sub("", data.decode(json.detect_encoding(data)))
