"""Makes the CRDs from the typed specs, the table of modes, and `resources.yaml`."""

from pathlib import Path
from typing import Any

import yaml

from nginx_installer.kube.kinds import BACKUP, INSTALLER, PREVIEW, RESTORE, Kind, Object
from nginx_installer.kube.objects import merge
from nginx_installer.reconcile.backup.dump_loading import DumpLoad
from nginx_installer.reconcile.service_addresses import Address
from nginx_installer.reconcile.templated.store.history import Entry
from nginx_installer.reconcile.templated.store.state import State
from nginx_installer.spec import modes, schema
from nginx_installer.spec.backups import BackupSpec, RestoreSpec
from nginx_installer.spec.model import Spec
from nginx_installer.spec.modes import Mode
from nginx_installer.spec.previews import PreviewSpec
from nginx_installer.spec.schema import Rule
from tools.crds.openapi import schema_for, with_rules

SPECS = {INSTALLER: Spec, BACKUP: BackupSpec, RESTORE: RestoreSpec, PREVIEW: PreviewSpec}
# The parts of a status that the operator reads back into a type.
_TYPED_STATUS: dict[Kind, dict[str, Any]] = {
    INSTALLER: {"history": tuple[Entry, ...], "rollout": State, "services": tuple[Address, ...]},
    RESTORE: {"dumps": tuple[DumpLoad, ...]},
}


def crd_for(kind: Kind) -> Object:
    written = yaml.safe_load(Path(__file__).with_name("resources.yaml").read_text())[kind.name]
    spec = written["spec"] | schema_for(SPECS[kind])
    if kind == INSTALLER:
        spec = with_rules(spec, _rules_of_modes())
    status = written["status"]
    for name, annotation in _TYPED_STATUS.get(kind, {}).items():
        status["properties"][name] = merge(schema_for(annotation, is_status=True), status["properties"][name])
    usual = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    top = {"description": written["description"], "type": "object"}
    top |= {} if "default" in spec else {"required": ["spec"]}
    version = {
        "name": kind.version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}, **written.get("subresources", {})},
        "additionalPrinterColumns": written["additionalPrinterColumns"],
        "schema": {"openAPIV3Schema": top | {"properties": usual | {"spec": spec, "status": status}}},
    }
    names = {
        "kind": kind.name,
        "listKind": f"{kind.name}List",
        "plural": kind.plural,
        "singular": kind.name.lower(),
        "shortNames": written["shortNames"],
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        # Deleting a CRD deletes every resource, so `helm uninstall` must leave it.
        "metadata": {
            "name": f"{kind.plural}.{kind.group}",
            "annotations": {"helm.sh/resource-policy": "keep"},
        },
        "spec": {"group": kind.group, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def _rules_of_modes() -> list[Rule]:
    """Returns those of the two modes that a spec shows by itself."""
    beside_helm = " || ".join(_is_set(path) for path in modes.fields_lost_in(Mode.HELM) if "." not in path)
    kept = " and ".join(modes.KEPT_WITH_HELM)
    rules = [
        Rule(
            f"!has(self.helm) || !({beside_helm})",
            f"only {kept} may be set beside helm; put the rest in helm.values",
        )
    ]
    for path in modes.fields_lost_in(Mode.IMAGE):
        cel = f"!({_is_set('config.fromImage')} && {_is_set(path)})"
        rules.append(Rule(cel, f"can't be used with {Mode.IMAGE.value}", field=path))
    return rules


def _is_set(path: str) -> str:
    """Returns CEL. A boolean always has its default, so its value tells."""
    steps = path.split(".")
    tests = [f"has(self.{'.'.join(steps[:length])})" for length in range(1, len(steps) + 1)]
    if {each: kind for each, kind, _ in schema.walk(Spec)}[path] is bool:
        tests[-1] = f"self.{path}"
    return " && ".join(tests)
