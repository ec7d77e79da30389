"""Looks into a chart's archive before Helm is let near it."""

import gzip
import io
import json
import re
import tarfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from nginx_installer.kube.documents import BadDocument, load_all
from nginx_installer.spec.causes import NotReady, Reason

MAX_PACKED = 5 * 2**20
MAX_UNPACKED = 32 * 2**20
_MAX_NESTING = 8
_BUILT_IN_DRAFTS = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")


class Chart(NamedTuple):
    path: Path
    name: str
    version: str
    # Helm would follow such a reference, to a file of the operator's or into its network.
    schema_refers_outside: bool = False
    has_crds: bool = False


def too_large() -> NotReady:
    limits = f"{MAX_PACKED >> 20} MiB packed and {MAX_UNPACKED >> 20} MiB unpacked"
    return NotReady(Reason.CHART_TOO_LARGE, f"The chart is over the limit of {limits}")


def inspect(path: Path) -> Chart:
    if path.stat().st_size > MAX_PACKED:
        raise too_large()
    try:
        files, _ = _unpack(path.read_bytes(), MAX_UNPACKED, _MAX_NESTING)
        (about,) = load_all(next(data for name, data in files if re.fullmatch(r"[^/]+/Chart\.yaml", name)))
        name, version = str(about["name"]), str(about["version"])
    except (
        OSError,
        EOFError,
        zlib.error,
        tarfile.TarError,
        BadDocument,
        StopIteration,
        ValueError,
        LookupError,
        TypeError,
    ):
        raise NotReady(Reason.CHART_UNAVAILABLE, "The download is not a Helm chart") from None
    outside = any(_refers_outside(data) for name, data in files if "values.schema.json" in name)
    return Chart(path, name, version, outside, has_crds=any("/crds/" in path for path, _ in files))


def _unpack(packed: bytes, allowance: int, levels: int) -> tuple[list[tuple[str, bytes]], int]:
    """The files, those of packed subcharts included, and what is left of the allowance."""
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(allowance + 1)
    allowance -= len(unpacked)
    if allowance < 0 or not levels:
        raise too_large()
    files = []
    with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as archive:
        for member in archive:
            if member.issparse():
                raise too_large()
            if not member.isfile() or not (reader := archive.extractfile(member)):
                continue
            if "charts" in member.name and ".tgz" in member.name and not member.name.endswith(".prov"):
                inner, allowance = _unpack(reader.read(), allowance, levels - 1)
                files += [(f"{member.name}/{name}", data) for name, data in inner]
            else:
                files.append((member.name, reader.read()))
    return files, allowance


def _refers_outside(schema: bytes) -> bool:
    targets: list[str] = []

    def collect(pairs: list[tuple[str, Any]]) -> None:
        keywords = ("$ref", "$dynamicRef", "$recursiveRef", "$schema")
        targets.extend(value for key, value in pairs if key in keywords and isinstance(value, str))

    try:
        json.loads(schema, object_pairs_hook=collect)
    except (ValueError, RecursionError):
        return True
    return not all(target.startswith("#") or _BUILT_IN_DRAFTS.fullmatch(target) for target in targets)
