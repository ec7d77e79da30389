"""Wakes a backup, a restore or a preview when its site changes, or one of that site's children."""

from collections.abc import Callable

from nginx_installer.kube.kinds import INSTALLER, Object, Ref
from nginx_installer.kube.objects import installer_label
from nginx_installer.spec.names import child_name

# A namespace, and the label of a site's children.
_Site = tuple[str, str | None]


class SiteFollowers:
    def __init__(self, wake: Callable[[Ref], None]) -> None:
        self._wake = wake
        self._followers: dict[_Site, set[Ref]] = {}
        self._followed: dict[Ref, set[_Site]] = {}

    def follow(self, key: Ref, *site_names: str) -> None:
        self.forget(key)
        self._followed[key] = {(key.namespace, child_name(name)) for name in site_names}
        for site in self._followed[key]:
            self._followers.setdefault(site, set()).add(key)

    def forget(self, key: Ref) -> None:
        for site in self._followed.pop(key, ()):
            self._followers[site].remove(key)
            if not self._followers[site]:
                del self._followers[site]

    def changed(self, ref: Ref, obj: Object) -> None:
        if self._followers:
            label = child_name(ref.name) if ref.kind == INSTALLER else installer_label(obj)
            for key in list(self._followers.get((ref.namespace, label), ())):
                self._wake(key)
