"""The scripts that run in a site's pod, and the settings that they read."""

import ast
import functools
import re
import shlex
from posixpath import normpath

from nginx_installer.bundled import TEMPLATES
from nginx_installer.engines.nginx.configuration import Configuration
from nginx_installer.engines.nginx.features import grpc
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import HEALTH_PORT, REQUESTS_PORT, WEB_ROOT
from nginx_installer.engines.templates.content.source import PodParts
from nginx_installer.kube.references import Data
from nginx_installer.spec.model import Spec

# The job of prepare-files.sh that start.sh runs. Content that is swapped is prepared by what swaps it.
_JOBS = {Preparation.AT_START: "copy", Preparation.LINKS_ONLY: "link"}


def for_site(spec: Spec, content: PodParts) -> Data:
    """Returns those that stay the same when the configuration changes."""
    if spec.config.from_image:
        return {name: text_of(name) for name in content.scripts}
    settings = {
        "http_port": str(spec.config.port),
        "https_port": str(spec.https_port or 443),
        "health_port": str(HEALTH_PORT),
        "has_cpu_limit": "yes" if "cpu" in (spec.resources or {}).get("limits", {}) else "",
        "prepare_by": _JOBS.get(content.preparation, ""),
        "other_volumes": "\n".join(_mounts_in_the_web_root(spec)),
    }
    if spec.metrics and spec.metrics.requests:
        settings["requests_port"] = str(REQUESTS_PORT)
    lines = "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
    names = ["start.sh", "configure.sh", "prepare-files.sh", "copy-with-times.sh", *content.scripts]
    return {"settings.sh": lines.encode(), **{name: text_of(name) for name in names}}


def for_configuration(spec: Spec, config: Configuration) -> Data:
    """Returns what configure.sh reads if it is there."""
    found = {"template-keys": " ".join(config.templates).encode()} if config.templates else {}
    if grpc.is_verified_anywhere(spec):
        found["configure-grpc.sh"] = text_of("configure-grpc.sh")
    return found


@functools.cache
def text_of(name: str) -> bytes:
    """Returns a script without comments, so that rewording one rolls no site."""
    text = (TEMPLATES / "scripts" / name).read_bytes()
    lines = _without_docstrings(text) if name.endswith(".py") else text.splitlines(keepends=True)
    return b"".join(line for line in lines if line.strip() and not line.lstrip().startswith(b"#"))


def _without_docstrings(python: bytes) -> list[bytes]:
    """Returns a script's lines, with those of its docstrings left empty."""
    # `ast.unparse` would make a revision's id depend on the version of Python.
    lines = python.splitlines(keepends=True)
    for node in ast.walk(ast.parse(python)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            docstring = node.body[0]
            for number in range(docstring.lineno - 1, docstring.end_lineno or 0):
                lines[number] = b""
            if len(node.body) == 1:
                lines[docstring.lineno - 1] = b" " * docstring.col_offset + b"pass\n"
    return lines


def _mounts_in_the_web_root(spec: Spec) -> list[str]:
    """Returns patterns for `find -path`. What the user mounts there may change, so it is not copied."""
    paths = [normpath(mount["mountPath"]) for mount in spec.pod.volume_mounts]
    inside = [path.removeprefix(WEB_ROOT) for path in paths if path.startswith(f"{WEB_ROOT}/")]
    return ["." + re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in inside]
