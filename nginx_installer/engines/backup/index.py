"""A snapshot's index.json, which says what its files were in the cluster.

Snapshots outlive the operator that made them, so a field is only ever added, and with a default.
"""

from typing import Annotated, Literal

import msgspec

from nginx_installer.kube.kinds import CLAIM, CONFIG_MAP, SECRET, Kind, Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec.names import GROUP
from nginx_installer.spec.schema import Part

FORMAT = 1
# Of the tar file with the resource, its ConfigMaps and its Secrets, which passes through the operator.
MAX_SITE_BYTES = 16 * 2**20
KINDS = {kind.name: kind for kind in (CONFIG_MAP, SECRET, CLAIM)}
# The user and the group of the official nginx image.
_NGINX_ID = 101
# These tie an object to whoever manages it in this cluster. One of them repeats a Secret's data.
_NOT_SAVED = (f"{GROUP}/", "meta.helm.sh/", "kubectl.kubernetes.io/", "argocd.argoproj.io/")

Name = Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\Z")]
# Never root's.
UserId = Annotated[int, msgspec.Meta(gt=0)]


class Entry(Part, frozen=True):
    """A ConfigMap, a Secret or a claim, less its data."""

    kind: Literal["ConfigMap", "Secret", "PersistentVolumeClaim"]
    name: Name
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    annotations: dict[str, str] = msgspec.field(default_factory=dict)
    # `Release` if the chart makes it, and `StatefulSet` if one of the chart's does.
    made_by: Literal["", "Release", "StatefulSet"] = ""
    # If false, an empty volume fails the run, since that is how a missing object looks from the pod.
    may_be_empty: bool = False
    immutable: bool = False
    binary_keys: tuple[str, ...] = ()
    secret_type: str = "Opaque"
    access_modes: tuple[str, ...] = ("ReadWriteOnce",)
    size: str = ""
    storage_class: str | None = None

    @property
    def api_kind(self) -> Kind:
        return KINDS[self.kind]


class User(Part, frozen=True):
    """Who the site's pods run as, and so who can read its files."""

    id: UserId = _NGINX_ID
    group: int = _NGINX_ID
    other_groups: tuple[int, ...] = ()


class Index(Part, frozen=True):
    format: int
    objects: Annotated[tuple[Entry, ...], msgspec.Meta(max_length=2000)] = ()
    dumps: tuple[Name, ...] = ()
    user: User = User()


def entry_for(live: Object) -> Entry:
    fields: Object = {"kind": live["kind"], "name": live["metadata"]["name"]}
    if live["kind"] == CLAIM.name:
        # Its annotations are about the volume that it is bound to.
        fields |= {
            "labels": portable(dig(live, "metadata", "labels", default={})),
            "access_modes": tuple(live["spec"]["accessModes"]),
            "size": live["spec"]["resources"]["requests"]["storage"],
            "storage_class": live["spec"].get("storageClassName"),
        }
    else:
        fields |= marks_of(live) | {
            "may_be_empty": not (live.get("data") or live.get("binaryData")),
            "immutable": bool(live.get("immutable")),
            "binary_keys": tuple(live.get("binaryData", ())),
            "secret_type": live.get("type", "Opaque"),
        }
    return Entry(**fields)


def marks_of(obj: Object) -> Object:
    """Returns the labels and the annotations that hold in another cluster too."""
    return {field: portable(dig(obj, "metadata", field, default={})) for field in ("labels", "annotations")}


def portable(marks: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in marks.items() if not key.startswith(_NOT_SAVED)}


def user_of(workload: Object | None) -> User:
    pod = dig(workload, "spec", "template", "spec", default={})
    first_container: Object = next(iter(pod.get("containers", ())), {})
    given = (pod.get("securityContext") or {}) | (first_container.get("securityContext") or {})
    groups = [*(given.get("supplementalGroups") or ()), *filter(None, [given.get("fsGroup")])]
    # A Job never runs as root unless its own spec says so.
    return User(given.get("runAsUser") or _NGINX_ID, given.get("runAsGroup") or _NGINX_ID, tuple(groups))
