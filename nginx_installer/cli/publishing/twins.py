"""Makes the compressed copies of text, which nginx sends in place of their file."""

import re
from collections.abc import Container

import brotli

# zlib's output depends on the machine, as some have zlib-ng in its place. This package has its own.
import deflate

# As in prepare-files.sh, which uses no other file's twins.
TEXT = re.compile(
    r"[.](html?|css|[cm]?js|json|map|svg|txt|xml|rss|atom|webmanifest|wasm|ico|[ot]tf|md|csv|ics|vtt|ya?ml|"
    r"xhtml|jsonld|geojson)$"
)
_SMALLEST = 256
# Brotli's last two levels save a tenth more, and take twenty times as long.
_LEVEL = 9


def wanted_for(path: str, shipped: Container[str]) -> list[str]:
    """Returns the paths of the twins that a file lacks."""
    return [twin for twin in (f"{path}.br", f"{path}.gz") if TEXT.search(path) and twin not in shipped]


def make(twins: list[str], data: bytes) -> dict[str, bytes]:
    """Returns those of these twins that are worth having."""
    made = {twin: _compressed(twin, data) for twin in twins if len(data) >= _SMALLEST}
    return {twin: packed for twin, packed in made.items() if len(packed) < len(data)}


def _compressed(twin: str, data: bytes) -> bytes:
    if twin.endswith(".br"):
        return bytes(brotli.compress(data, quality=_LEVEL))
    return bytes(deflate.gzip_compress(data, _LEVEL))
