"""The Operator Lifecycle Manager bundle, from the same objects as the manifest."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from nginx_installer import __version__
from nginx_installer.kube.documents import dump_all

Object = dict[str, Any]

NAME = "nginx-installer"
EXAMPLES = ("two-replicas.yaml", "backup/backup.yaml", "backup/restore.yaml", "preview/preview.yaml")
HEADER = "# Generated from deploy/chart by `make generate`.\n"
LABELS = {
    f"operators.operatorframework.io.bundle.{key}.v1": value
    for key, value in [
        ("mediatype", "registry+v1"),
        ("manifests", "manifests/"),
        ("metadata", "metadata/"),
        ("package", NAME),
        ("channels", "alpha"),
    ]
}


def files(root: Path, manifest: str) -> Iterator[tuple[Path, str]]:
    objects = {(obj["kind"], obj["metadata"]["name"]): obj for obj in yaml.safe_load_all(manifest) if obj}
    crds = [obj for (kind, _), obj in objects.items() if kind == "CustomResourceDefinition"]
    examples = [yaml.safe_load((root / "examples" / name).read_text()) for name in EXAMPLES]
    contents = {
        f"manifests/{NAME}.clusterserviceversion.yaml": _service_version(objects, crds, examples),
        "manifests/crd.yaml": crds[0],
        **{f"manifests/{crd['metadata']['name']}.yaml": crd for crd in crds[1:]},
        "metadata/annotations.yaml": {"annotations": LABELS},
    }
    for name, content in contents.items():
        yield root / "deploy/olm" / name, HEADER + dump_all([content], sort_keys=False)
    labels = "".join(f"LABEL {key}={value}\n" for key, value in LABELS.items())
    copies = "COPY manifests /manifests/\nCOPY metadata /metadata/\n"
    yield root / "deploy/olm/Dockerfile", f"{HEADER}FROM scratch\n{labels}{copies}"


def _owned(crd: Object) -> Object:
    version, kind = crd["spec"]["versions"][0], crd["spec"]["names"]["kind"]
    about = version["schema"]["openAPIV3Schema"]["description"]
    names = {"name": crd["metadata"]["name"], "version": version["name"], "kind": kind}
    return names | {"displayName": kind, "description": about}


def _service_version(
    objects: dict[tuple[str, str], Object], crds: list[Object], examples: list[Object]
) -> Object:
    deployment = objects["Deployment", NAME]["spec"]
    owned = [_owned(crd) for crd in crds]
    annotations = {
        # The next level, Seamless Upgrades, needs a test of an upgrade under OLM.
        "capabilities": "Basic Install",
        "categories": "Networking",
        "containerImage": deployment["template"]["spec"]["containers"][0]["image"],
        "alm-examples": json.dumps(examples),
    }
    modes = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": f"{NAME}.v{__version__}", "annotations": annotations},
        "spec": {
            "displayName": NAME,
            "description": owned[0]["description"],
            "version": __version__,
            "maturity": "alpha",
            "minKubeVersion": "1.31.0",
            "provider": {"name": NAME},
            "installModes": [{"type": mode, "supported": mode == "AllNamespaces"} for mode in modes],
            "customresourcedefinitions": {"owned": owned},
            "install": {
                "strategy": "deployment",
                "spec": {
                    "clusterPermissions": [
                        {"serviceAccountName": NAME, "rules": objects["ClusterRole", NAME]["rules"]}
                    ],
                    "permissions": [
                        {"serviceAccountName": NAME, "rules": objects["Role", f"{NAME}-lease"]["rules"]}
                    ],
                    "deployments": [{"name": NAME, "spec": deployment}],
                },
            },
        },
    }
