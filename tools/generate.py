"""Writes the files that derive from the CRD and the chart: `make generate`."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from nginx_installer.bundled import CRDS
from nginx_installer.engines import child_kinds
from nginx_installer.kube.documents import dump_all
from nginx_installer.kube.kinds import BACKUP, INSTALLER, PREVIEW, RESTORE
from tests.harness import tools
from tools import golden, olm, preview_crd, reference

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
    site_crd, *backup_crds = [
        yaml.safe_load(CRDS[each.name].read_text()) for each in (INSTALLER, BACKUP, RESTORE)
    ]
    of_previews = preview_crd.from_that_of_sites(site_crd)
    origin = "# Generated from crd/nginxinstallers.yaml and tools/preview_crd.py by `make generate`.\n"
    yield CRDS[PREVIEW.name], origin + dump_all([of_previews], sort_keys=False)
    expanded = dump_all([site_crd, *backup_crds, of_previews], sort_keys=False)
    yield CHART / "files" / "crd.yaml", f"# Generated from crd/ by `make generate`.\n{expanded}"
    yield ROOT / "docs" / "reference.md", reference.page(site_crd, of_previews, backup_crds)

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
