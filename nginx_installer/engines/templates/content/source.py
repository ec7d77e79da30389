"""What each source of content has to answer for. A source is stored with its revision."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from posixpath import dirname
from typing import ClassVar, NamedTuple, Self

import msgspec

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import CONFIG_VOLUME, LOGIN_VOLUME
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.model import Spec
from nginx_installer.spec.site import Site

# Users' containers mount it by this name.
VOLUME = "content"
EMPTY_VOLUME: Object = {"name": VOLUME, "emptyDir": {}}
AT_WEB_ROOT: Object = {"name": VOLUME, "mountPath": WEB_ROOT, "readOnly": True}
# For a volume in which the web root is a link.
ABOVE_WEB_ROOT: Object = {"name": VOLUME, "mountPath": dirname(WEB_ROOT)}


class Login(NamedTuple):
    """A kind of login with which files are fetched."""

    purpose: str  # a `credentials.names.Purpose`
    field: str  # that names its Secret
    keys: tuple[str, ...]
    # Takes a Secret's name and the field to blame. Returns the keys in use, or raises NotReady.
    select: Callable[[str, Inputs, str], Data]


@dataclass
class PodParts:
    """What a source adds to the pod."""

    source: "Source"  # as it is to be stored
    preparation: Preparation
    volumes: list[Object] = field(default_factory=list)
    mounts: list[Object] = field(default_factory=list)  # of the nginx container
    containers: list[Object] = field(default_factory=list)  # that run before nginx, or beside it
    scripts: list[str] = field(default_factory=list)  # in templates/scripts
    data: Data | None = None  # for the revision's ConfigMap of content
    paths: list[str] | None = None  # of the files, if the operator can see them
    takes_changes_itself: bool = False  # so that its container has to check them
    is_filled_later: bool = False  # by a container that runs beside nginx


class Slot(NamedTuple):
    """The place for a revision's assets in the pods of another."""

    name: str  # of its volume and its container
    prefixes: tuple[str, ...]
    # The rest is the lending revision's.
    config_map: str
    content_map: str
    login_secret: str
    nginx: Object


class Lent(NamedTuple):
    """What fills a slot."""

    volumes: list[Object]
    containers: list[Object]
    # Whether the files are in the slot's volume under the name html, and not at its top.
    has_html_link: bool = False


class Source(msgspec.Struct, frozen=True, tag=True, tag_field="kind", kw_only=True):
    """Its class's name is its stored tag. A field is only ever added, and with a default."""

    # The names of what it may add to a pod.
    CONTAINERS: ClassVar[tuple[str, ...]] = ()
    VOLUMES: ClassVar[tuple[str, ...]] = ()
    LOGINS: ClassVar[tuple[Login, ...]] = ()

    # The init containers that put these files into the volume `content` of any pod.
    fetchers: tuple[Object, ...] = ()

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        """Returns None unless the spec has this source."""
        raise NotImplementedError

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        """With `may_swap`, a source that can be delivered to a running pod prepares for that."""
        raise NotImplementedError

    @property
    def identity(self) -> object:
        """What decides the files. None if they can't be had a second time."""
        return None

    def content_id(self, content: Data | None) -> str:
        """Returns a short hash that is alike for the same files in any site. Empty if none is known."""
        return ""

    @property
    def login(self) -> Login | None:
        """The kind of login that it would use."""
        return next(iter(self.LOGINS), None)

    def files(self, content: Data | None) -> Data:
        """Returns the files by path, if they are in the revision's `content`."""
        return {}

    def lend(self, slot: Slot) -> Lent | None:
        """Returns None if it has nothing for the slot."""
        return None

    def degradations(self) -> Iterator[NotReady]:
        """Yields what is wrong with the source although the site serves."""
        yield from ()


def with_own_volumes(fetcher: Object, slot: Slot, login: Login | None, scratch: Iterable[str] = ()) -> Lent:
    """Gives a fetcher its scripts and its login, apart from those of the pod's own revision."""
    volumes: dict[str, Object] = {CONFIG_VOLUME: {"configMap": {"name": slot.config_map}}}
    volumes |= {name: {"emptyDir": {}} for name in scratch}
    if slot.login_secret and login:
        # Today's login, and not the one that the lender was rendered with.
        items = [{"key": key, "path": key} for key in login.keys]
        volumes[LOGIN_VOLUME] = {
            "secret": {"secretName": slot.login_secret, "items": items, "optional": True}
        }
    new_names = {VOLUME: slot.name, **{old: f"{slot.name}-{old}" for old in volumes}}
    mounts = [
        each | {"name": new_names[each["name"]]}
        for each in fetcher["volumeMounts"]
        if each["name"] in new_names
    ]
    return Lent(
        [*({"name": new_names[old], **source} for old, source in volumes.items()), slot_volume(slot)],
        [copy.deepcopy(fetcher) | {"name": slot.name, "volumeMounts": mounts}],
    )


def slot_volume(slot: Slot) -> Object:
    return {"name": slot.name, "emptyDir": {}}


def mounts_of_content(containers: Iterable[Object]) -> list[Object]:
    """Returns the mounts of the volume `content` in these containers of the user's."""
    return [mount for each in containers for mount in each.get("volumeMounts", ()) if mount["name"] == VOLUME]


def can_write(containers: Iterable[Object]) -> bool:
    return any(not mount.get("readOnly") for mount in mounts_of_content(containers))
