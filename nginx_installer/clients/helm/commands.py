"""The Helm commands that act on a release."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass

from nginx_installer.clients.helm.chart_file import Chart
from nginx_installer.clients.helm.program import Program, workspace
from nginx_installer.engines.helm import records
from nginx_installer.engines.helm.contents import Contents, definitions_among
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, flow_yaml

HISTORY = 10
# Helm's own limit ends first, so that it can record why.
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Commands:
    program: Program
    kubeconfig: Object
    namespace: str
    release: str
    seconds: float

    async def deploy(self, chart: Chart, values: Object, labels: Mapping[str, str], first: bool) -> None:
        """Readiness is the pass's job, so Helm waits for hooks alone."""
        # Unlike `upgrade --install`, `install` can't take over a release that appeared a moment ago.
        # With --replace it follows a failed first try, and runs the install hooks again.
        upgrade = ["upgrade", "--reset-values", "--cleanup-on-fail", f"--history-max={HISTORY}"]
        arguments = [
            *(["install", "--replace"] if first else upgrade),
            *(["--skip-schema-validation"] if chart.schema_refers_outside else []),
            "--server-side=true",
            "--force-conflicts",
            # The API server checks each apply. Helm would read megabytes of schemas to find that out.
            "--disable-openapi-validation",
            "--hide-notes",
            "--values=values.yaml",
            f"--labels={','.join(f'{key}={value}' for key, value in labels.items())}",
        ]
        await self._run(arguments, [str(chart.path)], values)

    async def template(self, chart: Chart, values: Object, is_upgrade: bool) -> str:
        """The manifest. With a kubeconfig, the chart sees the cluster, and its release if there is one."""
        arguments = ["upgrade", "--reset-values", "--output=json"] if is_upgrade else ["template"]
        arguments += ["--no-hooks", "--values=values.yaml"]
        arguments += ["--dry-run=server", "--take-ownership"] if self.kubeconfig or is_upgrade else []
        arguments += ["--skip-schema-validation"] if chart.schema_refers_outside else []
        output = await self._run(arguments, [str(chart.path)], values)
        return str(json.loads(output).get("manifest", "")) if is_upgrade else output

    async def contents(self, chart: Chart, values: Object, *flags: str) -> Contents:
        """`flags` go to `helm template`. Its output does not reliably tell the folder of an object."""
        found = Contents([], [], [])
        templated = await self._objects_with_hooks(chart, values, *flags)
        for obj in templated:
            is_hook = dig(obj, "metadata", "annotations", "helm.sh/hook")
            (found.hooks if is_hook else found.manifest).append(obj)
        if chart.has_crds:
            known = {each["metadata"]["name"] for each in definitions_among(templated)}
            with_crds = await self._objects_with_hooks(chart, values, *flags, "--include-crds")
            found.crds.extend(
                each for each in definitions_among(with_crds) if each["metadata"]["name"] not in known
            )
        return found

    async def _objects_with_hooks(self, chart: Chart, values: Object, *flags: str) -> list[Object]:
        """With a kubeconfig, the chart sees the cluster, but not its release."""
        arguments = ["template", "--skip-tests", "--values=values.yaml", *flags]
        arguments += ["--dry-run=server", "--take-ownership"] if self.kubeconfig else []
        arguments += ["--skip-schema-validation"] if chart.schema_refers_outside else []
        output = await self._run(arguments, [str(chart.path)], values)
        return await asyncio.to_thread(records.manifest_objects, output, self.namespace, may_lack_name=True)

    async def uninstall(self, hooks: bool = True) -> None:
        await self._run(["uninstall", "--cascade=foreground", *([] if hooks else ["--no-hooks"])], [], {})

    async def _run(self, arguments: list[str], operands: list[str], values: Object) -> str:
        with workspace() as folder:
            (folder / "kubeconfig").write_text(flow_yaml(self.kubeconfig), "utf-8")
            (folder / "values.yaml").write_text(flow_yaml(values), "utf-8")
            flags = [f"--namespace={self.namespace}", f"--timeout={self.seconds}s"]
            seconds = self.seconds + _GRACE_SECONDS
            return await self.program.run(
                folder, *arguments, *flags, "--", self.release, *operands, seconds=seconds
            )
