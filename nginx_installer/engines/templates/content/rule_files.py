"""Which content can have `content.rules`, and where the render gets its `_redirects` and `_headers`."""

from nginx_installer.engines import rules
from nginx_installer.engines.rules import Rules
from nginx_installer.engines.templates import content
from nginx_installer.engines.templates.content.files import Files
from nginx_installer.engines.templates.content.in_the_pod import has_a_volume_as_web_root
from nginx_installer.engines.templates.content.source import PodParts
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec


def obstacle(spec: Spec) -> str:
    """Says why the files may change under a running pod. Empty if they can't."""
    if spec.content.persistent_volume_claim:
        return "a claim"
    if spec.content.git and not spec.content.pins_commits:
        return "git without pinCommits"
    if has_a_volume_as_web_root(spec.pod):
        return "a volume of spec.pod"
    return "a sidecar" if content.has_writing_sidecar(spec.pod) and not Files.from_spec(spec) else ""


def needs_a_pod(spec: Spec) -> bool:
    """Whether the site obeys rules that only a pod can read."""
    return spec.content.rules and not (obstacle(spec) or Files.from_spec(spec))


def rules_of(spec: Spec, parts: PodParts, inputs: Inputs) -> Rules:
    if not spec.content.rules:
        return Rules()
    if source := obstacle(spec):
        words = f"needs files that can't change under a pod, and these come from {source}"
        raise NotReady(Reason.INVALID_SPEC, f"spec.content.rules {words}")
    return rules.parse(inputs.rule_files if needs_a_pod(spec) else parts.source.files(parts.data))
