"""`content.git`: an init container fetches one commit.

A sidecar fetches more: the commits that are delivered in place, or those of a ref that is not pinned.
"""

import re
from typing import Self

from msgspec.structs import replace

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import containers, resources
from nginx_installer.engines.templates.content.source import (
    ABOVE_WEB_ROOT,
    EMPTY_VOLUME,
    VOLUME,
    Lent,
    Login,
    PodParts,
    Slot,
    Source,
    can_write,
    with_own_volumes,
)
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME, LIVE, LOGIN_VOLUME
from nginx_installer.kube.kinds import SECRET, Object
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.content import Git as GitSpec
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site

CLONE, FOLLOW = "git-clone", "git-follow"
WORK_VOLUME, COMMITS_VOLUME = "git-work", "git-commits"
# In the Secret that delivers revisions in place: the commits that a pod is to have.
COMMITS_KEY = "commits"
LOGIN_KEYS = ("username", "password", "ssh-privatekey", "known_hosts", "ca.crt")

_SCRIPT, _IN_PLACE_SCRIPT = "git-sync.sh", "git-commits.sh"
_SHARED_SCRIPTS = ("git-trees.sh", "git-login.sh")
# ssh wants its user in /etc/passwd, and every image has this one.
_NOBODY = 65534


def _select_for_http(secret_name: str, inputs: Inputs, field: str) -> Data:
    has_authority = "ca.crt" in inputs.data(SECRET, secret_name, field)
    return _known_keys(inputs.data(SECRET, secret_name, field, *([] if has_authority else ["password"])))


def _select_for_ssh(secret_name: str, inputs: Inputs, field: str) -> Data:
    return _known_keys(inputs.data(SECRET, secret_name, field, "ssh-privatekey", "known_hosts"))


def _known_keys(data: Data) -> Data:
    return {key: data[key] for key in LOGIN_KEYS if key in data}


_OVER_HTTP = Login("git", "spec.content.git.secretName", LOGIN_KEYS, _select_for_http)
_OVER_SSH = Login("ssh", "spec.content.git.secretName", LOGIN_KEYS, _select_for_ssh)


class Git(Source, frozen=True):
    CONTAINERS = (CLONE, FOLLOW)
    VOLUMES = (WORK_VOLUME, COMMITS_VOLUME)
    LOGINS = (_OVER_HTTP, _OVER_SSH)

    url: str
    ref: str  # the commit, once that is pinned
    path: str

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        git = spec.content.git
        return cls(git.url, git.ref, git.path) if git else None

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        git = site.spec.content.git
        assert git
        ref = {"SYNC_REF": inputs.commit or self.ref}
        clone = _container(site, git, _SCRIPT, "clone", ref)
        parts = PodParts(
            replace(self, ref=ref["SYNC_REF"], fetchers=(clone,)),
            Preparation.AT_START,
            [EMPTY_VOLUME, {"name": WORK_VOLUME, "emptyDir": {}}],
            [ABOVE_WEB_ROOT | {"readOnly": True}],
            [clone],
            [_SCRIPT, *_SHARED_SCRIPTS],
        )
        if not inputs.commit:
            parts.containers.append(
                _container(site, git, _SCRIPT, "follow", ref | {"SYNC_SECONDS": str(git.seconds)})
            )
            parts.takes_changes_itself = True
            # The copies are made before the user's init containers run, and would lack their edits.
            is_edited = can_write(site.spec.pod.init_containers)
            parts.preparation = Preparation.LINKS_ONLY if is_edited else Preparation.FOR_EACH_COMMIT
        elif may_swap:
            _fetch_delivered_commits(parts, site, git)
        return parts

    @property
    def identity(self) -> object:
        return [self.url, self.ref, self.path]

    @property
    def login(self) -> Login:
        return _OVER_HTTP if self.url.startswith(("http://", "https://")) else _OVER_SSH

    def content_id(self, content: Data | None) -> str:
        is_pinned = re.fullmatch("[0-9a-f]{40,64}", self.ref)
        return digest([self.ref, self.path])[:HASH_DIGITS] if is_pinned else ""

    def lend(self, slot: Slot) -> Lent:
        (clone,) = self.fetchers
        # A commit may be gone by now, and that must not keep a pod from starting.
        command = ["sh", "-c", '"$@" || true', "sh", *clone["command"]]
        lent = with_own_volumes(clone | {"command": command}, slot, self.login, scratch=[WORK_VOLUME])
        return lent._replace(has_html_link=True)

    def has_same_folder_as(self, other: Source) -> bool:
        return isinstance(other, Git) and (self.url, self.path) == (other.url, other.path)


def _fetch_delivered_commits(parts: PodParts, site: Site, git: GitSpec) -> None:
    wanted = {"secretName": LIVE, "items": [{"key": COMMITS_KEY, "path": "wanted"}]}
    parts.volumes.append({"name": COMMITS_VOLUME, "secret": wanted})
    parts.containers = [_container(site, git, _IN_PLACE_SCRIPT, job, {}) for job in ("clone", "follow")]
    for container in parts.containers:
        container["volumeMounts"].append({"name": COMMITS_VOLUME, "mountPath": "/commits", "readOnly": True})
    parts.scripts.append(_IN_PLACE_SCRIPT)
    parts.preparation, parts.mounts = Preparation.IN_PLACE, [ABOVE_WEB_ROOT]


def _container(site: Site, git: GitSpec, script: str, job: str, more_settings: dict[str, str]) -> Object:
    settings = {"SYNC_URL": git.url, "SYNC_PATH": git.path, **more_settings}
    variables = [{"name": name, "value": containers.verbatim(value)} for name, value in settings.items()]
    mounts: list[Object] = [
        {"name": CONFIG_VOLUME, "mountPath": "/config", "readOnly": True},
        {"name": VOLUME, "mountPath": "/content"},
        {"name": WORK_VOLUME, "mountPath": "/tmp"},
    ]
    if git.secret_name:
        mounts.append({"name": LOGIN_VOLUME, "mountPath": "/login", "readOnly": True})
    container = containers.helper(
        f"git-{job}",
        git.image,
        resources.for_helper(site.spec, resources.FETCHER, git.resources),
        command=["sh", f"/config/{script}", job],
        env=[*variables, containers.STORAGE_LIMIT],
        securityContext=containers.CONFINED | ({} if site.user_ids_assigned else {"runAsUser": _NOBODY}),
        volumeMounts=mounts,
    )
    return container | ({"restartPolicy": "Always"} if job == "follow" else {})
