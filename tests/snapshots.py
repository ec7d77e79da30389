"""A site's objects in a form that two runs can be compared in."""

import json
import re

from tests.sites import children

EVERY_KIND = ["ConfigMap", "Secret", "Deployment", "Service", "Ingress", "PodDisruptionBudget", "RoleBinding"]
# Node ports from 30180 to 30189 and 30440 to 30449 are the ones that tests ask for.
ALLOCATED = r'"(clusterIP|healthCheckNodePort)": [^,}]+|"clusterIPs": \[.*?]|"nodePort": (?!30(18|44)\d)\d+'


def snapshot(ns, name="shop", kinds=EVERY_KIND):
    """The children, less what Kubernetes allocates and counts, and less Helm's history."""
    found = {}
    for obj in children(ns, name, kinds):
        metadata = obj.pop("metadata")
        if metadata["labels"].get("owner") == "helm":
            continue
        obj |= {
            "status": None,
            "labels": metadata["labels"],
            "annotations": {
                k: v for k, v in metadata.get("annotations", {}).items() if "deployment.kub" not in k
            },
            "owners": [owner["name"] for owner in metadata.get("ownerReferences", [])],
            "deleting": "deletionTimestamp" in metadata,
        }
        found[f"{obj['kind']} {metadata['name']}"] = json.loads(
            re.sub(ALLOCATED, '"allocated": true', json.dumps(obj))
        )
    return found


def anonymous(ns, name):
    """For comparing sites of different names, whose hashes differ too."""
    found = snapshot(ns, name)
    found.get(f"Secret {name}.last-good", {}).pop("data", None)
    # Two revisions must not collapse into one.
    entries = [
        re.sub(r"\b[0-9a-f]{10}\b", "HASH", json.dumps(entry).replace(name, "NAME"))
        for entry in found.items()
    ]
    return sorted(entries)
