"""`content.git`: an init container clones the ref, and a sidecar follows it."""

from posixpath import dirname

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import (
    AT_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    ContentSource,
    can_write,
)
from nginx_installer.engines.templates.revision import LOGIN_VOLUME, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.spec import hosts
from nginx_installer.spec.model import Git
from nginx_installer.spec.site import Site

_SCRIPT = "git-sync.sh"
_WITH_ASSETS = "git-assets.sh"
# ssh wants its user in /etc/passwd, and every image has this one.
_NOBODY = 65534


def of(git: Git, site: Site, commit: str) -> ContentSource:
    if commit:
        # There is nothing to follow, but the sidecar also compresses the files.
        git = replace(git, ref=commit, interval="99999h")
    # The copies are made before the user's init containers run, and would lack their edits.
    is_edited = can_write(site.spec.pod.init_containers)
    follower = _container("follow", git, site) | {"restartPolicy": "Always"}
    scripts = [_SCRIPT, "git-trees.sh"]
    if site.spec.content.assets and not (commit or git.pin_commits):
        _offer_assets_first(follower, hosts.asset_folders(site.spec))
        scripts.append(_WITH_ASSETS)
    return ContentSource(
        Preparation.LINKS_ONLY if is_edited else Preparation.FOR_EACH_COMMIT,
        [EMPTY_VOLUME, {"name": "git-work", "emptyDir": {}}],
        # One level up, because the web root is the link that a new commit swaps.
        [AT_WEB_ROOT | {"mountPath": dirname(WEB_ROOT)}],
        [_container("clone", git, site), follower],
        scripts,
    )


def url_in(revision: Revision) -> str | None:
    """Returns the address of the repository from which a revision has its content, if it does."""
    clones = [
        each for each in revision.template["spec"].get("initContainers", []) if each["name"] == "git-clone"
    ]
    return next(
        (each["value"] for clone in clones for each in clone["env"] if each["name"] == "SYNC_URL"), None
    )


def _offer_assets_first(follower: Object, prefixes: tuple[str, ...]) -> None:
    script = ["sh", f"/config/{_WITH_ASSETS}"]
    folders = "\n".join(sorted({f"{prefix.strip('/')}/" for prefix in prefixes}))
    follower["command"] = [*script, "follow"]
    follower["env"].append({"name": "SYNC_ASSETS", "value": containers.verbatim(folders)})
    # nginx starts once this passes. The threshold outlasts the longest fetch and the longest wait.
    follower["startupProbe"] = {
        "exec": {"command": [*script, "may-start"]},
        "periodSeconds": 1,
        "timeoutSeconds": 5,
        "failureThreshold": 900,
    }


def _container(job: str, git: Git, site: Site) -> Object:
    settings = {
        "SYNC_URL": git.url,
        "SYNC_REF": git.ref,
        "SYNC_PATH": git.path,
        "SYNC_SECONDS": str(git.seconds),
    }
    variables = [{"name": name, "value": containers.verbatim(value)} for name, value in settings.items()]
    mounts: list[Object] = [
        {"name": "nginx-config", "mountPath": "/config", "readOnly": True},
        {"name": VOLUME, "mountPath": "/content"},
        {"name": "git-work", "mountPath": "/tmp"},
    ]
    if git.secret_name:
        mounts.append({"name": LOGIN_VOLUME, "mountPath": "/login", "readOnly": True})
    return containers.helper(
        f"git-{job}",
        git.image,
        resources.for_helper(site.spec, resources.FETCHER, git.resources),
        command=["sh", f"/config/{_SCRIPT}", job],
        env=[*variables, containers.STORAGE_LIMIT],
        securityContext=containers.CONFINED | ({} if site.user_ids_assigned else {"runAsUser": _NOBODY}),
        volumeMounts=mounts,
    )
