"""`content.archive`: an init container downloads, verifies and unpacks it, with fetch_archive.py."""

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import AT_WEB_ROOT, EMPTY_VOLUME, VOLUME, ContentSource
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.revision import LOGIN_VOLUME, Revision
from nginx_installer.kube.kinds import SECRET, Object
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Archive, Spec

CONTAINER = "content-archive"
LOGIN_KEYS = ("username", "password", "token", "ca.crt")
# The last argument of a fetcher whose failure must not keep a pod from starting.
OPTIONAL = "optional"
_SCRIPT = "fetch_archive.py"
_MODULES = ("archive_download.py", "archive_formats.py", "archive_refusal.py", "archive_rules.py")


def of(archive: Archive, spec: Spec) -> ContentSource:
    settings = {
        "ARCHIVE_URL": archive.url,
        "ARCHIVE_SHA256": archive.sha256.lower(),
        "ARCHIVE_PATH": archive.path,
    }
    mounts: list[Object] = [
        {"name": "nginx-config", "mountPath": "/config", "readOnly": True},
        {"name": VOLUME, "mountPath": "/content"},
    ]
    if archive.secret_name:
        mounts.append({"name": LOGIN_VOLUME, "mountPath": "/login", "readOnly": True})
    fetcher = containers.helper(
        CONTAINER,
        archive.image,
        resources.for_helper(spec, resources.FETCHER, archive.resources),
        # Files' names are UTF-8 whatever the image's locale.
        command=["python3", "-B", "-X", "utf8", f"/config/{_SCRIPT}", "/content", "/login"],
        env=[{"name": name, "value": containers.verbatim(value)} for name, value in settings.items()],
        volumeMounts=mounts,
    )
    return ContentSource(Preparation.AT_START, [EMPTY_VOLUME], [AT_WEB_ROOT], [fetcher], [_SCRIPT, *_MODULES])


def is_source_of(revision: Revision) -> bool:
    return _SCRIPT in revision.config


def files_fetched_by(fetcher: Object) -> list[str]:
    """Returns what decides the files. The address does not: the checksum says what is there."""
    return [each.get("value", "") for each in fetcher["env"] if each["name"] != "ARCHIVE_URL"]


def login(secret_name: str, inputs: Inputs, field: str) -> Data:
    """Returns the keys of the Secret that the download uses."""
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
