"""Tells what to do when the container that copies `content.image` can't run its `cp`."""

import re

from nginx_installer.engines.templates import kept_assets
from nginx_installer.engines.templates.content.image import (
    BUSYBOX,
    CONTAINER,
    LENT_CP,
    STATIC_BUSYBOX,
    TOOL_SUFFIX,
)

# With `content.assets`, a new image first runs in the pods of the revision before it.
_COPIER = f"container (?:{CONTAINER}|{kept_assets.container_name(kept_assets.INCOMING)})"


def _not_found(program: str) -> str:
    """Matches runc's words and crun's, which containerd and CRI-O pass on, at times with escaped quotes."""
    return (
        rf'exec: \\*"{program}\\*": (?:executable file not found|stat )|executable file `{program}` not found'
    )


# The program is there, but its loader or a library is not.
_NOT_STATIC = "|".join(
    [
        rf"exec {LENT_CP}: no such file or directory",  # runc
        r"missing dynamic library",  # crun
        r"error while loading shared libraries|version `GLIBC_[\d.]+' not found",  # glibc
        r"Error loading shared library|Error relocating",  # musl
    ]
)
_ADVICE = {
    rf"{_COPIER}[ :].*(?:{_not_found('cp')})": (
        f"spec.content.image has no cp. Set spec.content.image.copyWith to {STATIC_BUSYBOX}, "
        "which lends it one."
    ),
    rf"{_COPIER}{TOOL_SUFFIX}[ :].*(?:{_not_found(BUSYBOX)})": (
        f"spec.content.image.copyWith has no {BUSYBOX}. Use an image such as {STATIC_BUSYBOX}."
    ),
    rf"{_COPIER}[ :](?=.*{LENT_CP}).*(?:{_NOT_STATIC})": (
        f"spec.content.image.copyWith has a BusyBox that is not static. "
        f"Use an image such as {STATIC_BUSYBOX}."
    ),
}


def for_failure(message: str) -> str:
    """Returns the advice for a pod's failure, or nothing if that is not about `cp`."""
    return next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, message)), "")
