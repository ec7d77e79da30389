"""The specs of an NginxBackup and an NginxRestore."""

from typing import Annotated, Any, TypeVar

import msgspec

from nginx_installer.spec.model.common import (
    NOT_OUR_KEYS,
    Annotations,
    DefaultImage,
    DnsLabel,
    ImageReference,
    Labels,
    NamedList,
    ObjectName,
)
from nginx_installer.spec.schema import Native, OperatorDefault, Part, Rule, Schema, unique_by
from nginx_installer.spec.site import typed_spec

_Count = Annotated[int, Schema(minimum=0, maximum=10000)]


_S3Endpoint = Annotated[
    str,
    Schema(
        maxLength=300, pattern=r"^https?://([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?$"
    ),
    OperatorDefault(),
]


class S3(Part, frozen=True):
    bucket: Annotated[str, Schema(pattern="^[A-Za-z0-9][-A-Za-z0-9._]{1,61}[A-Za-z0-9]$")]
    """The bucket, which must exist."""
    prefix: Annotated[str, Schema(maxLength=512, pattern="^/?([-A-Za-z0-9_=+@][-A-Za-z0-9_=+@.]*/?)*$")] = ""
    """The folder in the bucket. Give each site its own."""
    endpoint: _S3Endpoint = "https://s3.amazonaws.com"
    """The server, as `https://HOST[:PORT]`. Left out, Amazon's."""
    region: Annotated[str, Schema(maxLength=63, pattern="^[A-Za-z0-9][-A-Za-z0-9_]*$")] = ""
    """The bucket's region. Left out, the server is asked."""


class Repository(Part, frozen=True):
    s3: S3
    """Where it is."""
    secret_name: ObjectName
    """A Secret with `RESTIC_PASSWORD`, and any of `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`,
    `AWS_SESSION_TOKEN` and `ca.crt`."""

    @property
    def address(self) -> str:
        """As restic names it."""
        parts = (self.s3.endpoint, self.s3.bucket, self.s3.prefix)
        return "s3:" + "/".join(filter(None, (part.strip("/") for part in parts)))


class Keep(Part, frozen=True):
    last: _Count = 7
    """This many of the newest."""
    daily: _Count = 0
    """The last of each of this many days that have one."""
    weekly: _Count = 0
    """The same for weeks."""
    monthly: _Count = 0
    """The same for months."""

    validations = (
        Rule("self.last + self.daily + self.weekly + self.monthly > 0", "must keep at least one snapshot"),
    )


class Dump(Part, frozen=True):
    name: Annotated[DnsLabel, Schema(maxLength=40)]
    """The dump's name in a snapshot."""
    image: ImageReference
    """An image with the command, and with `sh`."""
    command: Annotated[tuple[Annotated[str, Schema(maxLength=65536)], ...], Schema(minItems=1, maxItems=64)]
    """The program and its arguments, taken as they are. For variables, use `sh -c`."""
    env: NamedList = ()
    """Its variables."""
    env_from: tuple[Native, ...] = ()
    """Its sources of variables."""


class JobPod(Part, frozen=True):
    labels: Labels = {}
    """More labels. Ours stay."""
    annotations: Annotated[Annotations, NOT_OUR_KEYS] = {}
    """More annotations. They replace ours for Istio, Linkerd and Karpenter."""
    service_account_name: ObjectName | None = None
    """Their account. Left out, they get no token."""
    node_selector: dict[str, str] = {}
    """Labels that their node must have."""
    tolerations: tuple[Native, ...] = ()
    """Taints that they tolerate."""
    security_context: Native = {}
    """Merged over the pod's, which has the site's user and groups."""
    resources: Native | None = None
    """Requests and limits of each container. Left out, each requests 10m of CPU and 32Mi of memory."""


class ResticSpec(Part, frozen=True, kw_only=True):
    """What both kinds have."""

    repository: Repository
    """A restic repository."""
    image: DefaultImage = "docker.io/restic/restic:0.18.1"
    """An image with restic 0.18 or later, jq and a shell. Defaults to Docker Hub's `restic/restic:0.18.1`."""
    dumps: Annotated[tuple[Dump, ...], Schema(maxItems=8), unique_by("name")] = ()
    """Commands whose output a backup saves, such as a database's dump. In a restore, each gets the dump of
    its name as its input."""
    pod: JobPod = JobPod()
    """Settings of the Jobs' pods."""


class BackupSpec(ResticSpec, frozen=True, kw_only=True):
    site: ObjectName
    """An NginxInstaller in this namespace."""
    schedule: Annotated[str, Schema(minLength=1, maxLength=200)] | None = None
    """As a CronJob's. Left out, it runs once, and then on demand."""
    time_zone: Annotated[str, Schema(minLength=1, maxLength=64)] | None = None
    """As a CronJob's, such as `Europe/Paris`."""
    suspend: bool = False
    """Starts no run but those that you ask for."""
    verify: bool = True
    """Restores each snapshot to the node's disk and compares it before it counts."""
    keep: Annotated[Keep, Schema(default=msgspec.to_builtins(Keep()))] = Keep()
    """Which of this backup's snapshots stay. One stays if any rule keeps it."""

    validations = (Rule("has(self.schedule) || !has(self.timeZone)", "needs a schedule", field="timeZone"),)


class RestoreSpec(ResticSpec, frozen=True, kw_only=True):
    snapshot: Annotated[str, Schema(pattern="^(latest|[0-9a-f]{8,64})$")] = "latest"
    """An id, or `latest`."""
    site: ObjectName | None = None
    """The name to create. Left out, the one that was saved."""
    storage_class_name: ObjectName | None = None
    """For the new claims. Left out, each has the class that it had."""

    validations = (Rule("self == oldSelf", "can't change, so create another NginxRestore"),)


T = TypeVar("T", bound=ResticSpec)


def parse_spec(resource: dict[str, Any], model: type[T]) -> T:
    return typed_spec(resource.get("spec"), model)
