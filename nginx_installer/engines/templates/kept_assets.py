"""Lends one revision's assets to the pods of another, for browsers that hold the other one's page.

features/assets.py makes nginx look in two slots: the previous revision's content, and the incoming one's.
"""

from dataclasses import dataclass

from nginx_installer.engines.nginx.places import KEPT
from nginx_installer.engines.templates import revision as revisions
from nginx_installer.engines.templates.content.source import Slot
from nginx_installer.engines.templates.placeholders import CONFIG, CONTENT
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names
from nginx_installer.spec.model.routes import covers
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
    has_files = revision.content is not None
    source = files_under(revision, revision.assets or ("/",)) if has_files else revision.source.identity
    assert revision.locks is not None
    locks = revision.locks.items()
    return Assets(
        "" if source is None else digest(source)[: names.HASH_DIGITS],
        revision.assets,
        guarded=tuple(path for path, is_locked in locks if is_locked),
        public=tuple(path for path, is_locked in locks if not is_locked),
    )


def files_under(revision: Revision, prefixes: tuple[str, ...]) -> Data:
    files = revision.content_files().items()
    return {path: data for path, data in files if any(covers(prefix, f"/{path}") for prefix in prefixes)}


def container_name(slot: str) -> str:
    return f"{slot}-assets"


def mount(site: Site, template: Object, slot: str, lender: Revision, host: Revision) -> list[Object]:
    """Fills a slot of the host's pod template. Returns the lender's copies that it needs."""
    copies = {revisions.copy_name(site, lender.id, each): each for each in (CONFIG, CONTENT)}
    config_map, content_map = copies
    nginx, name = lender.template["spec"]["containers"][0], container_name(slot)
    lent = lender.source.lend(Slot(name, host.assets, config_map, content_map, lender.login_secret, nginx))
    if lent is None:
        return []
    pod = template["spec"]
    pod["volumes"] += lent.volumes
    for container in lent.containers:
        # The lender may be from before the LimitRange that these are for.
        size = {} if host.helper_resources is None else {"resources": host.helper_resources}
        pod.setdefault("initContainers", []).append(container | size)
    path = f"{KEPT}/{slot}" if lent.has_html_link else f"{KEPT}/{slot}/html"
    pod["containers"][0]["volumeMounts"].append({"name": name, "mountPath": path, "readOnly": True})
    mounted = [dig(volume, "configMap", "name") for volume in lent.volumes]
    return [lender.copy(site, copies[each]) for each in mounted if each in copies]
