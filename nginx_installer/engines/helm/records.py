"""Helm's release records: one Secret for each revision. The namespace's users can edit them."""

import base64
import gzip
import io
import zlib
from dataclasses import dataclass
from datetime import datetime

import msgspec

from nginx_installer.kube.documents import BadDocument, load_all
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import GROUP, INSTALLER_LABEL

INPUTS_LABEL = f"{GROUP}/inputs"
SOURCE_LABEL = f"{GROUP}/source"
# Helm copies labels to the revisions that others make. This one then no longer matches.
REVISION_LABEL = f"{GROUP}/helm-revision"
# The number of the revision that we began to uninstall. Helm's record does not say who did.
UNINSTALL_LABEL = f"{GROUP}/uninstalls-revision"
INTERRUPTED = "Interrupted"
_MAX_RECORD = 48 * 2**20


@dataclass(frozen=True)
class Revision:
    """What a record's metadata tells."""

    secret: Object

    def label(self, name: str) -> str:
        return str(dig(self.secret, "metadata", "labels", name, default=""))

    @property
    def number(self) -> int:
        return int(self.label("version")) if self.label("version").isdecimal() else 0

    @property
    def status(self) -> str:
        return self.label("status")

    @property
    def in_progress(self) -> bool:
        return self.status.startswith("pending-") or self.status == "uninstalling"

    @property
    def installer(self) -> str:
        return self.label(INSTALLER_LABEL)

    @property
    def made_by_us(self) -> bool:
        return self.label(REVISION_LABEL) == self.label("version")

    @property
    def uninstalled_by_us(self) -> bool:
        return self.label(UNINSTALL_LABEL) == self.label("version")

    def made_from(self, inputs: str) -> bool:
        return self.made_by_us and self.label(INPUTS_LABEL) == inputs

    @property
    def modified_at(self) -> float:
        """In seconds since 1970."""
        created = datetime.fromisoformat(self.secret["metadata"]["creationTimestamp"]).timestamp()
        return int(self.label("modifiedAt")) if self.label("modifiedAt").isdecimal() else created


class _About(msgspec.Struct):
    name: str
    version: str


class _File(msgspec.Struct):
    name: str
    data: bytes | None = None


class _Chart(msgspec.Struct):
    metadata: _About
    values: Object | None = None
    files: list[_File] | None = None


class _Info(msgspec.Struct):
    description: str = ""


class Record(msgspec.Struct):
    chart: _Chart
    info: _Info
    manifest: str = ""
    config: Object | None = None


def _unreadable(secret: Object, problem: object) -> NotReady:
    subject = f"Helm's record in Secret {secret['metadata']['name']}"
    return NotReady(Reason.HELM_FAILED, f"{subject} can't be read: {problem}")


def _unwrap(secret: Object) -> bytes:
    try:
        packed = base64.b64decode(base64.b64decode(dig(secret, "data", "release", default="")))
        # One that is cut short here fails as JSON.
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(_MAX_RECORD)
    except (ValueError, OSError, EOFError, zlib.error):
        raise _unreadable(secret, "it is damaged") from None


def decode(secret: Object) -> Record:
    try:
        return msgspec.json.decode(_unwrap(secret), type=Record)
    except (msgspec.DecodeError, RecursionError):
        raise _unreadable(secret, "it is damaged") from None


def objects_in(secret: Object, record: Record) -> list[Object]:
    try:
        return manifest_objects(record.manifest, secret["metadata"]["namespace"])
    except BadDocument as error:
        raise _unreadable(secret, error) from None


def manifest_objects(manifest: str | bytes, namespace: str, may_lack_name: bool = False) -> list[Object]:
    """Each with a namespace, which means nothing for a cluster-wide kind."""
    objects = []
    for document in load_all(manifest):
        is_list = str(dig(document, "kind")).endswith("List") and isinstance(document.get("items"), list)
        for obj in document["items"] if is_list else [document]:
            if may_lack_name and dig(obj, "metadata", "generateName"):
                obj["metadata"].setdefault("name", "")
            if not all(
                isinstance(dig(obj, *path), str) for path in (["apiVersion"], ["kind"], ["metadata", "name"])
            ):
                raise BadDocument("an object lacks apiVersion, kind or name")
            obj["metadata"]["namespace"] = obj["metadata"].get("namespace") or namespace
            objects.append(obj)
    return objects


def marked_failed(secret: Object) -> Object:
    """A patch that ends a `pending-*` revision, which would block every later run of Helm."""
    decode(secret)
    record = msgspec.json.decode(_unwrap(secret))
    record["info"] |= {"status": "failed", "description": INTERRUPTED}
    wrapped = base64.b64encode(base64.b64encode(gzip.compress(msgspec.json.encode(record))))
    return {"metadata": {"labels": {"status": "failed"}}, "data": {"release": wrapped.decode()}}
