"""Names and labels. Users' objects carry them, so they never change."""

import hashlib
import re

GROUP = "nginxinstaller.dev"
FINALIZER = f"{GROUP}/cleanup"
INSTALLER_LABEL = f"{GROUP}/installer"
# On what is ours, and which that label would put behind the Service or into the operator's memory.
TRIAL_OF_LABEL = f"{GROUP}/trial-of"
HISTORY_OF_LABEL = f"{GROUP}/history-of"
# On the ConfigMap that `publish` makes. It is no child, but goes with its site.
PUBLISHED_FOR_LABEL = f"{GROUP}/published-for"
REFRESH_ANNOTATION = f"{GROUP}/refresh"
CHANGE_CAUSE_ANNOTATION = "kubernetes.io/change-cause"
FIELD_MANAGER = "nginx-installer"

# Helm's limit for a release. It also leaves room for a revision's suffix.
MAX_CHILD_NAME = 53
HASH_DIGITS = 10
DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


def child_name(resource_name: str, max_length: int = MAX_CHILD_NAME) -> str:
    """A name that every kind of child accepts, and that differs between resources."""
    if len(resource_name) <= max_length and re.fullmatch(r"[a-z]([-a-z0-9]*[a-z0-9])?", resource_name):
        return resource_name
    prefix = re.sub(r"[^a-z0-9]+", "-", resource_name)
    if not prefix[0].isalpha():
        prefix = f"n{prefix}"
    prefix = prefix[: max_length - HASH_DIGITS - 1].rstrip("-")
    return f"{prefix}-{hashlib.sha256(resource_name.encode()).hexdigest()[:HASH_DIGITS]}"


def owner_label(kind: str, resource_name: str) -> str:
    """Returns the value of INSTALLER_LABEL on a resource's children. No site's has a dot."""
    suffix = {"NginxBackup": ".backup", "NginxRestore": ".restore", "NginxPreview": ".preview"}.get(kind, "")
    return child_name(resource_name) + suffix


def selector_labels(name: str) -> dict[str, str]:
    return {INSTALLER_LABEL: name}


def common_labels(name: str) -> dict[str, str]:
    return {
        "app.kubernetes.io/name": "nginx",
        "app.kubernetes.io/instance": name,
        "app.kubernetes.io/managed-by": FIELD_MANAGER,
        **selector_labels(name),
    }
