"""Lends one revision's assets to the pods of another, for browsers that hold the other one's page.

features/assets.py makes nginx look in two slots: the previous revision's content, and the incoming one's.
"""

import copy
from dataclasses import dataclass
from posixpath import basename

from nginx_installer.engines.nginx.places import KEPT, WEB_ROOT
from nginx_installer.engines.templates import containers
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content import archive, image
from nginx_installer.engines.templates.content.source import VOLUME
from nginx_installer.engines.templates.credentials.updating import GIT_KEYS
from nginx_installer.engines.templates.revision import CONFIG, CONTENT, LOGIN_VOLUME, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.model import covers
from nginx_installer.spec.site import Site

SLOTS = PREVIOUS, INCOMING = "previous", "incoming"


@dataclass(frozen=True)
class Assets:
    """What decides whether a revision lends its assets to another."""

    # Empty where the content can't be had a second time, as from a claim.
    content: str = ""
    prefixes: tuple[str, ...] = ()
    # The paths that are behind a lock, and those within them that are open again.
    guarded: tuple[str, ...] = ()
    public: tuple[str, ...] = ()

    def is_locked(self, path: str) -> bool:
        around = [each for each in (*self.guarded, *self.public) if covers(each, path)]
        return max(around, key=len, default=None) in self.guarded

    def lends_to(self, other: "Assets") -> bool:
        if not (other.prefixes and self.content) or self.content == other.content:
            return False
        # A kept file has the guards of the revision that serves it, which must not be fewer than its own.
        borders = {*other.prefixes, *self.guarded, *other.public}
        lent = [path for path in borders if any(covers(prefix, path) for prefix in other.prefixes)]
        return all(other.is_locked(path) for path in lent if self.is_locked(path))


def assets_of(revision: Revision) -> Assets:
    if revision.content is not None:
        source: object = files_under(revision, revision.assets or ("/",))
    else:
        fetcher = _fetcher(revision)
        source = fetcher and _what_is_fetched(fetcher)
    locks = revision.locked_paths().items()
    return Assets(
        "" if source is None else digest(source)[: names.HASH_DIGITS],
        revision.assets,
        guarded=tuple(path for path, is_locked in locks if is_locked),
        public=tuple(path for path, is_locked in locks if not is_locked),
    )


def files_under(revision: Revision, prefixes: tuple[str, ...]) -> Data:
    files = revision.content_files().items()
    return {path: data for path, data in files if any(covers(prefix, f"/{path}") for prefix in prefixes)}


def have_same_repository(one: Revision, other: Revision) -> bool:
    first, second = (_git_settings(_fetcher(each) or {}) for each in (one, other))
    return bool(first) and all(first[name] == second.get(name) for name in ("SYNC_URL", "SYNC_PATH"))


def container_name(slot: str) -> str:
    return f"{slot}-assets"


def mount(site: Site, template: Object, slot: str, lender: Revision, host: Revision) -> list[Object]:
    """Fills a slot of the host's pod template. Returns the lender's copies that it needs."""
    pod, name = template["spec"], container_name(slot)
    in_nginx = {"name": name, "mountPath": f"{KEPT}/{slot}/html", "readOnly": True}
    needed = []
    if lender.content is not None:
        wanted = files_under(lender, host.assets)
        items = [item for item in lender.volume(VOLUME)["configMap"]["items"] if item["path"] in wanted]
        if not items:
            return []
        needed.append(lender.copy(site, CONTENT))
        pod["volumes"].append(
            {"name": name, "configMap": {"name": needed[0]["metadata"]["name"], "items": items}}
        )
    else:
        fetcher = copy.deepcopy(_fetcher(lender))
        assert fetcher
        if _git_settings(fetcher):
            needed.append(lender.copy(site, CONFIG))
            _give_own_volumes(site, pod, fetcher, name, lender, GIT_KEYS)
            # A commit may be gone by now, and that must not keep a pod from starting.
            fetcher["command"] = ["sh", "-c", '"$@" || true', "sh", *fetcher["command"]]
            # The clone has a link of that name.
            in_nginx["mountPath"] = f"{KEPT}/{slot}"
        elif archive.is_source_of(lender):
            needed.append(lender.copy(site, CONFIG))
            _give_own_volumes(site, pod, fetcher, name, lender, archive.LOGIN_KEYS)
            fetcher["command"].append(archive.OPTIONAL)
        else:
            fetcher["volumeMounts"][0]["name"] = name
            if lender.volume(image.TOOL_VOLUME):
                _lend_cp(pod, fetcher, name, lender)
        pod["volumes"].append({"name": name, "emptyDir": {}})
        pod.setdefault("initContainers", []).append(fetcher | {"name": name})
        if host.helper_resources is not None:
            # The lender may be from before the LimitRange that these are for.
            for each in pod["initContainers"]:
                each |= {"resources": host.helper_resources} if each["name"].startswith(name) else {}
    pod["containers"][0]["volumeMounts"].append(in_nginx)
    return needed


def _give_own_volumes(
    site: Site, pod: Object, fetcher: Object, name: str, lender: Revision, login_keys: tuple[str, ...]
) -> None:
    """Gives the lender's fetcher its scripts and its login, apart from those of the pod's own revision."""
    scripts = {"configMap": {"name": revisions.copy_name(site, lender.id, CONFIG)}}
    volumes: dict[str, Object] = {"nginx-config": scripts}
    if _git_settings(fetcher):
        volumes["git-work"] = {"emptyDir": {}}
    if lender.login_secret:
        # Today's login, and not the one that the lender was rendered with.
        items = [{"key": key, "path": key} for key in login_keys]
        volumes[LOGIN_VOLUME] = {
            "secret": {"secretName": lender.login_secret, "items": items, "optional": True}
        }
    new_names = {VOLUME: name, **{old: f"{name}-{old}" for old in volumes}}
    pod["volumes"] += [{"name": new_names[old], **source} for old, source in volumes.items()]
    mounts = [each for each in fetcher["volumeMounts"] if each["name"] in new_names]
    fetcher["volumeMounts"] = [each | {"name": new_names[each["name"]]} for each in mounts]


def _lend_cp(pod: Object, copier: Object, name: str, lender: Revision) -> None:
    """Adds the lender's container for `copyWith`. It and its volume are named after the slot."""
    tool = copy.deepcopy(lender.template["spec"]["initContainers"][0])
    tool["name"] = name + image.TOOL_SUFFIX
    for each in (*tool["volumeMounts"], *copier["volumeMounts"]):
        if each["name"] == image.TOOL_VOLUME:
            each["name"] = tool["name"]
    pod["volumes"].append({"name": tool["name"], "emptyDir": {}})
    pod.setdefault("initContainers", []).append(tool)


def _what_is_fetched(fetcher: Object) -> object:
    if fetcher["name"] == archive.CONTAINER:
        return archive.files_fetched_by(fetcher)
    # The files are the same whether `cp` is the image's own or a lent one.
    program, *arguments = fetcher["command"]
    return _git_settings(fetcher) or [fetcher["image"], [basename(program), *arguments]]


def _fetcher(revision: Revision) -> Object | None:
    """Returns a container that puts the revision's content into the volume `content`, if one can."""
    pod = revision.template["spec"]
    nginx = pod["containers"][0]
    first = next(
        (each for each in pod.get("initContainers", []) if each["name"] != image.TOOL_CONTAINER), None
    )
    if first and first["name"] in (image.CONTAINER, archive.CONTAINER, "git-clone"):
        return dict(first)
    if any(f"{WEB_ROOT}/".startswith(f"{each['mountPath']}/") for each in nginx["volumeMounts"]):
        return None
    # The content is in the image of nginx, which need not have that folder.
    target = "/nginx-installer-content"
    return containers.beside(
        nginx,
        "content",
        command=["sh", "-c", f"cp -RLf {WEB_ROOT}/. {target} || true"],
        volumeMounts=[{"name": VOLUME, "mountPath": target}],
    )


def _git_settings(fetcher: Object) -> dict[str, str]:
    wanted = ("SYNC_URL", "SYNC_REF", "SYNC_PATH")
    variables = dig(fetcher, "env", default=[])
    return {each["name"]: each.get("value", "") for each in variables if each["name"] in wanted}
