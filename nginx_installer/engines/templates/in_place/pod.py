"""The pod that takes changes in place. Its template has nothing that a running pod can be given."""

from posixpath import relpath

from nginx_installer.engines.nginx.configuration import Configuration
from nginx_installer.engines.nginx.places import CONF_D, FOLDER, KEPT, ROOT
from nginx_installer.engines.templates.placeholders import LIVE
from nginx_installer.engines.templates.reporter import ETC_MOUNT, HOME, SCRIPTS_MOUNT
from nginx_installer.engines.templates.revision import InPlaceFiles, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names

SCRIPTS = ("in-place.sh", "in-place-switch.sh", "in-place-reports.sh")
LIVE_VOLUME = "nginx-installer-live"

COMMAND = ["sh", f"{SCRIPTS_MOUNT['mountPath']}/in-place.sh"]
VOLUMES: list[Object] = [
    # In memory, as a Secret's volume is, since the keys go there.
    {"name": ETC_MOUNT["name"], "emptyDir": {"medium": "Memory"}},
    {"name": LIVE_VOLUME, "secret": {"secretName": LIVE}},
]
MOUNTS: list[Object] = [
    ETC_MOUNT,
    SCRIPTS_MOUNT,
    {"name": LIVE_VOLUME, "mountPath": f"{HOME}/live", "readOnly": True},
]
# For a site with `assets`.
KEPT_VOLUME: Object = {"name": "nginx-installer-kept", "emptyDir": {}}
KEPT_MOUNT: Object = {"name": KEPT_VOLUME["name"], "mountPath": KEPT}


def files_of(config: Configuration, scripts: Data) -> InPlaceFiles:
    paths = config.mounts | {f"{CONF_D}/{path}": key for path, key in config.conf_d.items()}
    replaced = [FOLDER, *([CONF_D] if config.conf_d else [])]
    return InPlaceFiles(
        scripts,
        {relpath(path, ROOT): key for path, key in paths.items()},
        tuple(relpath(path, ROOT) for path in replaced),
    )


def mounted_content(revision: Revision) -> Data | None:
    """Returns the content that only a new pod can get."""
    return None if revision.swaps_content else revision.content


def stable_template_id(revision: Revision) -> str:
    """Returns a hash that all revisions have which the same pods can take. Empty unless it has `inPlace`."""
    if revision.in_place_files is None:
        return ""
    return digest([revision.template, revision.in_place_files.scripts, mounted_content(revision)])[
        : names.HASH_DIGITS
    ]
