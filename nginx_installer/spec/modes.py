"""Which field works in which mode.

Each mode leaves more to the user than the one before it, and so loses more fields. The CRD's rules, the
operator's own check and the table in the reference are all made from `_LOSSES`.
"""

from enum import Enum

from nginx_installer.spec import schema
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec


class Mode(Enum):
    GENERATED = "the generated configuration"
    SERVERS = "your own *.conf files"
    WHOLE_FILE = "your own nginx.conf"
    IMAGE = "config.fromImage"
    HELM = "helm"


KEPT_WITH_HELM = ("replicas", "suspend")
# The fields that work in neither this mode nor a later one.
_LOSSES = {
    Mode.GENERATED: (),
    Mode.SERVERS: (
        "routes",
        "content.spa",
        "tls.redirect",
        "config.server",
        "hosts",
        "responseHeaders",
        "errorPages",
        "maintenance",
        "content.cleanUrls",
        "content.rules",
    ),
    Mode.WHOLE_FILE: (
        "metrics",
        "trustedProxies",
        "rollout.canary",
        "content.types",
        "accessLog",
        "config.main",
        "config.http",
        "config.stream",
    ),
    Mode.IMAGE: ("content.assets", "content.allowNoIndex", "config.configMaps"),
    Mode.HELM: tuple(name for name in Spec.__struct_encode_fields__ if name not in (*KEPT_WITH_HELM, "helm")),
}


def fields_lost_in(mode: Mode) -> list[str]:
    """Returns their dotted paths."""
    modes = list(Mode)
    return list(dict.fromkeys(path for each in modes[: modes.index(mode) + 1] for path in _LOSSES[each]))


def check(spec: Spec, mode: Mode) -> None:
    """Stalls on a field that the mode would ignore. The CRD can't see which files a ConfigMap has."""
    if fields := [f"spec.{path}" for path in fields_lost_in(mode) if _is_set(spec, path)]:
        raise NotReady(Reason.INVALID_SPEC, f"{', '.join(fields)} can't be used with {mode.value}")


def _is_set(part: schema.Part, path: str) -> bool:
    name, _, rest = path.partition(".")
    field = schema.fields(type(part))[name]
    value = getattr(part, field.name)
    if rest:
        return value is not None and _is_set(value, rest)
    # An empty map has no default to compare with, since each part gets its own.
    return bool(value != field.default and value != {})
