"""A revision: all that decides what a pod serves. Pods mount immutable copies that are named after it.

It only names the Secrets that it needs. credentials/ deals with what those contain.
"""

import base64
import re
import zlib
from typing import Any

import msgspec

from nginx_installer.engines.jinja import render_child
from nginx_installer.engines.nginx.features import access_log, maintenance
from nginx_installer.engines.templates.content import AnySource, expectations
from nginx_installer.engines.templates.content.expectations import Expectation, Findings, Required
from nginx_installer.engines.templates.content.source import Source
from nginx_installer.engines.templates.guards import Guards
from nginx_installer.engines.templates.placeholders import (
    CONFIG,
    CONTENT,
    MARKER,
    SECRET_VOLUMES,
    SECRETS,
)
from nginx_installer.engines.templates.uses import Use
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.site import Site
from nginx_installer.text import is_text

ANNOTATION = f"{names.GROUP}/revision"
_MAX_UNPACKED = 8 * 2**20
_SUFFIXES = {CONFIG: "", CONTENT: ".content", SECRETS: "", MARKER: ".trial"}

# The key that `Revision.secrets` gains when migrations/ replaces the credentials there.
SALT = "salt"


class InPlaceFiles(msgspec.Struct, frozen=True):
    """Where the files of `Revision.config` go in a pod that takes changes in place."""

    # What it mounts, and runs before anything is delivered. Only a new pod can get others.
    scripts: Data
    # The keys of the files that are delivered besides the whole of `config`, by their path in /etc/nginx.
    paths: dict[str, str]
    # What is removed there of the image's files.
    replaced: tuple[str, ...]


class Revision(msgspec.Struct, frozen=True):
    """Stored as the last good revision, so a field is only ever added, and with a default."""

    id: str
    template: Object
    config: Data
    content: Data | None
    # Empty, but in a revision of an earlier release. migrations/ deals with those.
    secrets: Data = {}
    # The fields below describe the revision. Those that its pods depend on have a part in its id.
    flaw: str = ""  # Only in a revision of an earlier release, which has no `findings`.
    uses: tuple[Use, ...] = ()
    login_secret: str = ""  # the Secret with the login for git or an archive
    commit: str = ""  # if it is pinned
    assets: tuple[str, ...] = ()  # from the top of the content
    # The names of the password files, by host and route. Only an earlier release stored them.
    password_routes: dict[str, str] | None = msgspec.field(default=None, name="guards")
    # The Secret of each password file. The two names differ only in a revision of an earlier release.
    password_secrets: dict[str, str] = {}
    in_place: bool = False
    swaps_content: bool = False
    # As `password_secrets`, by the certificate's folder.
    certificate_sources: dict[str, str] = {}
    # Whether the content is locked, from each of these paths inwards. None in a revision from before it.
    locks: dict[str, bool] | None = None
    decides_by_address: bool = False
    trusts_a_proxy: bool = False
    has_grpc_without_tls: bool = False
    # None in a revision from before this field.
    guards: Guards | None = msgspec.field(default=None, name="all_guards")
    helper_resources: Object | None = None
    # None until migrations/ has opened a revision from before this field. `source` is for readers.
    stored_source: AnySource | None = msgspec.field(default=None, name="source")
    expected: tuple[Expectation, ...] = ()
    findings: Findings | None = None  # None if only a pod can look at the content
    in_place_files: InPlaceFiles | None = None
    # The volumes of `secrets` that an earlier release delivers in place, and so took out of the template.
    delivered_volumes: tuple[Object, ...] = ()
    # As `shop.example/api`, or `/api` for the top level. Empty unless its pods count requests.
    counted_routes: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        assert self.stored_source
        return self.stored_source

    def changed(self, **fields: Any) -> "Revision":
        """Returns a copy with these fields, and with the id that follows from them."""
        new = msgspec.structs.replace(self, **fields)
        named = [new.password_secrets, new.certificate_sources]
        described = [new.helper_resources, new.stored_source, new.expected, new.in_place_files]
        hashed = digest([new.template, new.config, new.content, named, *described])
        return msgspec.structs.replace(new, id=hashed[: names.HASH_DIGITS])

    @classmethod
    def unpack(cls, packed: bytes) -> "Revision":
        return msgspec.msgpack.decode(zlib.decompressobj().decompress(packed, _MAX_UNPACKED), type=cls)

    def pack(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self), 1)

    def copies(self, site: Site, owner: str = "") -> list[Object]:
        """They are named after `owner`, or else after the revision."""
        held = [
            CONFIG,
            *([CONTENT] if self.content is not None else []),
            *([SECRETS] if not self.in_place and any(map(self.secret_files, SECRET_VOLUMES)) else []),
        ]
        return [self.copy(site, placeholder, owner) for placeholder in held]

    def copy(self, site: Site, placeholder: str, owner: str = "") -> Object:
        name = copy_name(site, owner or self.id, placeholder)
        if placeholder == SECRETS:
            return secret(site, name, self.secrets, immutable=True)
        files = self.config_for_pods() if placeholder == CONFIG else self.content or {}
        return config_map(site, name, files, immutable=True)

    def config_for_pods(self) -> Data:
        """Returns `config` with the id for the JSON log. `config` can't hold the id, which is its hash."""
        return access_log.with_revision(self.id, self.config)

    @property
    def logs_its_id(self) -> bool:
        """Whether the log names the revision, so that nginx has to reload for any change."""
        return access_log.REVISION_FILE in self.config

    def volume(self, name: str) -> Object:
        """Returns the template's volume of this name, which is empty if there is none."""
        volumes = [*self.delivered_volumes, *self.template["spec"]["volumes"]]
        return next((each for each in volumes if each["name"] == name), {})

    def content_files(self) -> Data:
        """Returns the content by path, if it is from a ConfigMap."""
        return self.source.files(self.content)

    @property
    def has_replaced_secrets(self) -> bool:
        """Whether it is an earlier release's, and `secrets` has since been given other credentials."""
        return SALT in self.secrets

    @property
    def is_maintenance(self) -> bool:
        return maintenance.STOP.encode() in self.config.get("nginx.conf", b"")

    def secret_files(self, volume_name: str) -> Data:
        """Returns the files that one of the SECRET_VOLUMES has from `secrets`, by path."""
        volume = self.volume(volume_name)
        items = dig(volume, "secret", "items") if dig(volume, "secret", "secretName") == SECRETS else []
        return {item["path"]: self.secrets[item["key"]] for item in items}

    def pod_template(self, site: Site, owner: str = "") -> Object:
        real = {placeholder: copy_name(site, owner or self.id, placeholder) for placeholder in _SUFFIXES}
        template = with_volume_sources(self.template, config_maps=real, secrets=real)
        template["metadata"].setdefault("annotations", {})[ANNOTATION] = self.id
        return template


def copy_name(site: Site, revision: str, placeholder: str) -> str:
    return f"{site.name}-{revision}{_SUFFIXES[placeholder]}"


def marker(site: Site, owner: str, revision: Revision, required: Required) -> Object:
    """Returns the ConfigMap that makes the pods that mount it refuse content that is certainly wrong."""
    lines = expectations.as_lines(expectations.to_hold_back_for(revision.expected, required))
    return config_map(site, copy_name(site, owner, MARKER), {"hold": lines}, immutable=True)


def id_in_name(site: Site, name: str) -> str | None:
    """Returns the revision, the stable template or the trial that an object of this name belongs to."""
    found = re.fullmatch(rf"{site.name}-([0-9a-f]{{{names.HASH_DIGITS}}})(\.\w+)?", name)
    return found[1] if found else None


def id_of(workload: Object | None) -> str | None:
    """Returns the revision that a Deployment or a ReplicaSet runs, or the hash of its stable template."""
    found: str | None = dig(workload, "spec", "template", "metadata", "annotations", ANNOTATION)
    return found


def with_volume_sources(template: Object, config_maps: dict[str, str], secrets: dict[str, str]) -> Object:
    """Returns a copy of a pod template in which the volumes' objects are renamed."""
    renamed = msgspec.json.decode(msgspec.json.encode(template), type=Object)
    for volume in renamed["spec"].get("volumes", []):
        for source, key, new_names in (("configMap", "name", config_maps), ("secret", "secretName", secrets)):
            if (name := str(dig(volume, source, key))) in new_names:
                volume[source][key] = new_names[name]
    return renamed


def _base64(files: Data) -> dict[str, str]:
    return {key: base64.b64encode(data).decode() for key, data in files.items()}


def config_map_data(files: Data) -> Object:
    """Returns the fields of a ConfigMap that hold these files."""
    text = {key: data.decode() for key, data in files.items() if is_text(data)}
    binary = _base64({key: data for key, data in files.items() if key not in text})
    return {field: value for field, value in (("data", text), ("binaryData", binary)) if value}


def config_map(site: Site, name: str, files: Data, immutable: bool) -> Object:
    # The data joins afterwards: a megabyte is slow to take through YAML.
    return render_child("configmap.yaml.j2", site, name, immutable=immutable) | config_map_data(files)


def secret(site: Site, name: str, files: Data, immutable: bool) -> Object:
    return render_child("secret.yaml.j2", site, name, immutable=immutable) | {"data": _base64(files)}
