"""`content.archive`: an init container downloads, verifies and unpacks it, with fetch_archive.py."""

from collections.abc import Iterator
from typing import Self
from urllib.parse import parse_qs

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import (
    AT_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    Lent,
    Login,
    PodParts,
    Slot,
    Source,
    with_own_volumes,
)
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME, LOGIN_VOLUME
from nginx_installer.kube.kinds import SECRET, Object
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site

CONTAINER = "content-archive"
_SCRIPT = "fetch_archive.py"
_MODULES = ("archive_download.py", "archive_formats.py", "archive_refusal.py", "archive_rules.py")
# The parameters by which a signed address says when it ends, each with those that must come with it.
_ENDS_WITH_A_SIGNATURE = (
    {"x-amz-expires"},  # S3, and all that speaks its protocol
    {"x-goog-expires"},
    {"x-oss-expires"},
    {"se", "sig"},  # Azure
    {"expires", "signature"},  # CloudFront, and the older ways of S3 and Google
    {"policy", "signature", "key-pair-id"},  # CloudFront
    {"expires", "token"},
    {"expires", "md5"},  # nginx's secure_link
    {"temp_url_expires"},  # Swift
    {"q-sign-time"},  # Tencent
)


def _select_login(secret_name: str, inputs: Inputs, field: str) -> Data:
    data = inputs.data(SECRET, secret_name, field)
    keys = ["ca.crt"] if "ca.crt" in data else []
    if "token" in data:
        keys.append("token")
    elif "username" in data or "password" in data:
        inputs.data(SECRET, secret_name, field, "username", "password")
        keys += ["username", "password"]
    if not keys:
        raise NotReady(
            Reason.MISSING_REFERENCE,
            f"{field}: Secret {secret_name} has no key token, username and password, or ca.crt",
        )
    return {key: data[key] for key in keys}


class Archive(Source, frozen=True):
    CONTAINERS = (CONTAINER,)
    LOGINS = (
        Login(
            "archive",
            "spec.content.archive.secretName",
            ("username", "password", "token", "ca.crt"),
            _select_login,
        ),
    )

    url: str
    sha256: str
    path: str

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        archive = spec.content.archive
        return cls(archive.url, archive.sha256.lower(), archive.path) if archive else None

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        archive = site.spec.content.archive
        assert archive
        settings = {"ARCHIVE_URL": self.url, "ARCHIVE_SHA256": self.sha256, "ARCHIVE_PATH": self.path}
        mounts: list[Object] = [
            {"name": CONFIG_VOLUME, "mountPath": "/config", "readOnly": True},
            {"name": VOLUME, "mountPath": "/content"},
        ]
        if archive.secret_name:
            mounts.append({"name": LOGIN_VOLUME, "mountPath": "/login", "readOnly": True})
        fetcher = containers.helper(
            CONTAINER,
            archive.image,
            resources.for_helper(site.spec, resources.FETCHER, archive.resources),
            # Files' names are UTF-8 whatever the image's locale.
            command=["python3", "-B", "-X", "utf8", f"/config/{_SCRIPT}", "/content", "/login"],
            env=[{"name": name, "value": containers.verbatim(value)} for name, value in settings.items()],
            volumeMounts=mounts,
        )
        stored = replace(self, fetchers=(fetcher,))
        return PodParts(
            stored, Preparation.AT_START, [EMPTY_VOLUME], [AT_WEB_ROOT], [fetcher], [_SCRIPT, *_MODULES]
        )

    @property
    def identity(self) -> object:
        # The address has no part in it: the checksum says what is there.
        return [self.sha256, self.path]

    def content_id(self, content: Data | None) -> str:
        return self.sha256[:HASH_DIGITS]

    def lend(self, slot: Slot) -> Lent:
        (fetcher,) = self.fetchers
        # An archive may be gone by now, and that must not keep a pod from starting.
        return with_own_volumes(fetcher | {"command": [*fetcher["command"], "optional"]}, slot, self.login)

    def degradations(self) -> Iterator[NotReady]:
        query = self.url.partition("#")[0].partition("?")[2]
        parameters = {name.lower() for name in parse_qs(query)}
        if any(names <= parameters for names in _ENDS_WITH_A_SIGNATURE):
            yield NotReady(
                Reason.ARCHIVE_ADDRESS_EXPIRES,
                "spec.content.archive.url is signed to expire. Each new pod downloads the archive, so none "
                "can start after that. Use an address that lasts, with any login in secretName.",
            )
