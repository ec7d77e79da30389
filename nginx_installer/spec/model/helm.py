"""A Helm release in place of the templates: `spec.helm`."""

from typing import Annotated, Literal

import msgspec

from nginx_installer.spec.model.common import (
    DataKey,
    Duration,
    NullableNative,
    ObjectName,
    SecretName,
    seconds,
)
from nginx_installer.spec.schema import Part, Rule, Schema, matches


class ValuesSource(Part, frozen=True):
    kind: Literal["ConfigMap", "Secret"]
    """Kind of the object."""
    name: ObjectName
    """Name of the object."""
    key: DataKey = "values.yaml"
    """The key that holds the file."""
    optional: bool = False
    """Skips an object or key that is absent."""


_Chart = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        "^(oci://[A-Za-z0-9][-A-Za-z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9_.]*)+|[A-Za-z0-9][-A-Za-z0-9_.]*)$",
        "must be a chart's name or oci://host/path/name, with no version and no local path",
    ),
]
_Repository = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        r"^https?://([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9a-fA-F:]+\])(:[0-9]+)?"
        "(/[.]?[-A-Za-z0-9_~+@][-A-Za-z0-9_.~+@]*)*/?$",
        "must be an http or https address with no login, query or dot segment",
    ),
]
_Version = Annotated[str, Schema(maxLength=128, pattern="^[0-9vxX*^~<>=!][-+0-9A-Za-z.*^~<>=!|, ]*$")]
_ReplicasPath = Annotated[str, Schema(maxLength=253, pattern=r"^[-A-Za-z0-9_]+(\.[-A-Za-z0-9_]+)*$")]


class Helm(Part, frozen=True):
    chart: _Chart | None = None
    """A chart's name in `repository`, or `oci://host/path/name`. Left out, the bundled chart."""
    repository: _Repository | None = None
    """Address of an HTTP chart repository."""
    version: _Version | None = None
    """A version or a range. A range, or none, is resolved once and stays until this field changes."""
    plain_http: bool = msgspec.field(default=False, name="plainHTTP")
    """Reaches an OCI registry without TLS."""
    secret_name: SecretName | None = None
    """A Secret with `username` and `password` or a `.dockerconfigjson`, and `ca.crt` for a private CA."""
    release_name: Annotated[ObjectName, Schema(maxLength=53)] | None = None
    """Name of the release. Defaults to the children's name."""
    values: NullableNative = {}
    """Values for the chart. They win over `valuesFrom`."""
    values_from: Annotated[tuple[ValuesSource, ...], Schema(maxItems=32)] = ()
    """Values files in ConfigMaps and Secrets. A later one wins."""
    replicas_path: _ReplicasPath | None = None
    """The value that receives `spec.replicas`, such as `controller.replicaCount`."""
    timeout: Duration = "5m"
    """Time limit for each run of Helm, its hooks included."""
    service_account_name: ObjectName | None = None
    """The account that the release acts as. Left out, one with the `edit` role in this namespace."""
    crds: Literal["Create", "Update"] = "Create"
    """`Create` applies the chart's `crds/` on install alone, as Helm does. `Update` also applies them on each
    upgrade."""
    adopt: bool = False
    """Takes over a release of this name that already exists."""

    validations = (
        Rule(
            "has(self.repository) == (has(self.chart) && !self.chart.startsWith('oci://'))",
            "goes with a chart's name, and not with an oci:// chart or the bundled one",
            field="repository",
        ),
        Rule(
            "has(self.chart) || !(has(self.version) || has(self.secretName) || has(self.replicasPath))",
            "version, secretName and replicasPath need chart",
        ),
        Rule(
            "has(self.chart) || self.crds == 'Create'",
            "needs chart, as the bundled one has no CRDs",
            field="crds",
        ),
        Rule(
            "!self.plainHTTP || (has(self.chart) && self.chart.startsWith('oci://'))",
            "needs an oci:// chart",
            field="plainHTTP",
        ),
        Rule(
            "has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName) || "
            "self.releaseName == oldSelf.releaseName)",
            "can't be added, changed or removed on an existing resource",
            field="releaseName",
        ),
    )

    @property
    def source(self) -> str:
        """The chart's whole address."""
        return f"{self.repository.rstrip('/')}/{self.chart}" if self.repository else self.chart or ""

    @property
    def seconds(self) -> float:
        return seconds(self.timeout)

    @property
    def has_secret_values(self) -> bool:
        return any(source.kind == "Secret" for source in self.values_from)
