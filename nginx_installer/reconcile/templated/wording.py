"""Puts what Kubernetes and nginx say about the children into the terms of the spec."""

import re
from collections.abc import Iterable

from nginx_installer.engines.nginx.places import RUNTIME
from nginx_installer.engines.templates import content, kept_assets, reporter, request_counter, trial_pod
from nginx_installer.engines.templates.content import check, image
from nginx_installer.engines.templates.credentials.volumes import WHOLE_VOLUME
from nginx_installer.engines.templates.in_place.pod import LIVE_VOLUME
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME, SECRET_VOLUMES
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.templated import copy_advice
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

_POD_PATHS = {
    'containers[name="nginx"].securityContext': "containerSecurityContext",
    'containers[name="nginx"].': "",
    "": "",
}
# How start.sh and nginx name one of the user's templates.
_FILLED_IN = re.compile(rf"(?:{RUNTIME}/|(?<=is not set, and ))own-\d+-([-.\w]+)")
_LENDERS = [kept_assets.container_name(slot) for slot in kept_assets.SLOTS]
_FETCHERS = [*content.CONTAINERS, *_LENDERS, *(name + image.TOOL_SUFFIX for name in _LENDERS)]
_OWN_CONTAINERS = frozenset(
    {*_FETCHERS, check.CONTAINER, trial_pod.CONTAINER, request_counter.CONTAINER, *reporter.NAMES}
)
_OWN_VOLUMES = frozenset(
    {
        *SECRET_VOLUMES,
        WHOLE_VOLUME,
        LIVE_VOLUME,
        *content.VOLUMES,
        *(f"{name}-{LOGIN_VOLUME}" for name in _LENDERS),
    }
)


def secrecy_of(known: Iterable[Revision]) -> Secrecy:
    """Says what of the output of these revisions' pods may be quoted."""
    return Secrecy(
        tuple(text for each in known for text in each.config.values()), _OWN_CONTAINERS, _OWN_VOLUMES
    )


def of_refusal(cause: NotReady, spec: Spec) -> NotReady:
    """The API server checks `spec.pod`, and names a mistake by its path in the Deployment."""
    _, found, words = cause.message.partition("Kind=Deployment): ")
    if not found:
        return cause
    sidecars = [f'[name="{sidecar["name"]}"]' for sidecar in spec.pod.sidecars]
    paths = {f"initContainers{sidecar}": f"sidecars{sidecar}" for sidecar in sidecars} | _POD_PATHS
    for in_deployment, in_spec in paths.items():
        words = words.replace(f".spec.template.spec.{in_deployment}", f"spec.pod.{in_spec}")
    return NotReady(Reason.INVALID_SPEC, " ".join(words.split()))


def of_rollout(cause: NotReady, spec: Spec) -> NotReady:
    message = _FILLED_IN.sub(r"\1.template", cause.message)
    for field, port in (("port", spec.config.port), ("httpsPort", spec.https_port)):
        if re.search(rf"probe failed: dial tcp \S+:{port}: connect: connection refused", message):
            message = f"nginx runs, but does not listen on spec.config.{field} ({port}). {message}"
    if spec.content.image and (advice := copy_advice.for_failure(message)):
        message = f"{advice} {message}"
    return NotReady(cause.reason, message)
