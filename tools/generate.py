"""Writes the files that derive from the typed specs and the chart: `make generate`."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from nginx_installer.bundled import CRDS
from nginx_installer.engines import child_kinds
from nginx_installer.kube.documents import dump_all
from nginx_installer.kube.kinds import BACKUP, INSTALLER, PREVIEW, RESTORE
from tests.harness import tools
from tools import crds, golden, olm, reference

ROOT = Path(__file__).parent.parent
CHART = ROOT / "deploy" / "chart"

NAMESPACE = """\
apiVersion: v1
kind: Namespace
metadata:
  name: nginx-installer
  labels:
    pod-security.kubernetes.io/enforce: restricted
"""


def _child_rules() -> str:
    plurals = defaultdict(list)
    for row in child_kinds.TABLE:
        plurals[row.kind.group].append(row.kind.plural)
    lines = [
        "{{- /* Generated from nginx_installer/engines/child_kinds.py by `make generate`. */}}",
        '{{- define "nginx-installer.childRules" }}',
    ]
    for group, resources in plurals.items():
        lines.append(f'  - apiGroups: ["{group}"]')
        lines.append(f"    resources: [{', '.join(resources)}]")
        lines.append("    verbs: [get, list, watch, create, patch, delete]")
    return "\n".join([*lines, "{{- end }}", ""])


def files() -> Iterator[tuple[Path, str]]:
    """Each generated file with its right content. A later one may depend on an earlier one."""
    definitions = {kind: crds.crd_for(kind) for kind in crds.SPECS}
    origin = "# Generated from nginx_installer/spec and tools/crds by `make generate`.\n"
    for kind, crd in definitions.items():
        yield CRDS[kind.name], origin + dump_all([crd], sort_keys=False)
    yield CHART / "files" / "crd.yaml", origin + dump_all(definitions.values(), sort_keys=False)
    backups = [definitions[BACKUP], definitions[RESTORE]]
    yield (
        ROOT / "docs" / "reference.md",
        reference.page(definitions[INSTALLER], definitions[PREVIEW], backups),
    )

    yield CHART / "templates" / "_child_rules.tpl", _child_rules()

    yield from golden.files(ROOT)

    command = [tools.helm(), "template", "nginx-installer", CHART, "--namespace", "nginx-installer"]
    rendered = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    header = "# Generated from deploy/chart by `make generate`.\n"
    yield ROOT / "deploy" / "install.yaml", header + NAMESPACE + rendered
    yield from olm.files(ROOT, rendered)


if __name__ == "__main__":
    for path, content in files():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
