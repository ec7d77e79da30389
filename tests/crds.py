"""CRDs of other projects, with their names and without their schemas."""

from contextlib import contextmanager

from tests.harness.wait import until

GATEWAY_API = "gateway.networking.k8s.io"
PROMETHEUS = "monitoring.coreos.com"


def definition(group, kind):
    plural = kind.lower().replace("policy", "policie") + ("es" if kind.endswith("s") else "s")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": schema,
        "subresources": {"status": {}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": group,
            "scope": "Cluster" if kind.endswith("Class") else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            # Traefik still reads ReferenceGrants in their older version.
            "versions": [version, {**version, "name": "v1beta1", "storage": False}],
        },
    }


@contextmanager
def installed(ns, group, *kinds):
    names = [ns.apply(definition(group, kind))["metadata"]["name"] for kind in kinds]
    try:
        until(lambda: all(ns.connection.resource(kind) for kind in kinds))
        yield
    finally:
        for name in names:
            ns.delete("CustomResourceDefinition", name)
        until(lambda: not any(ns.get("CustomResourceDefinition", name) for name in names))
        ns.connection.kinds.clear()
