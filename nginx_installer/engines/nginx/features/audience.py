"""Which caches may keep a file. A shared one would hand it to clients that a guard turns away."""

from nginx_installer.engines.nginx.features import guard_lookup
from nginx_installer.engines.nginx.tree import Location, Server
from nginx_installer.spec.hosts import Setting

_IS_LOCKED = "is_locked"
_CHECKS = ("auth_request", "ssl_verify_client")


def note_locks(server: Server) -> None:
    """Notes whether a guard other than a password has had a say, as those leave no header to go by."""
    if _IS_LOCKED in server.helpers:
        return
    for lock in (Setting.ALLOW_FROM, Setting.FORWARD_AUTH):
        if server.host.has(lock):
            server.helpers.add(_IS_LOCKED)
            guard_lookup.remember(
                guard_lookup.Table(server, f"has_{lock}", lock, lambda route: "1"), as_name=_IS_LOCKED
            )


def apart_from_passwords(location: Location) -> str:
    """Returns `public`, `private`, or a variable with one of them. It needs `note_locks` first."""
    is_closed = any(each.subject == "all" for each in location.in_effect("deny"))
    has_check = any(location.setting(name) not in (None, "off") for name in _CHECKS)
    if is_closed or has_check:
        return "private"
    server = location.server
    if _IS_LOCKED not in server.helpers:
        return "public"
    return server.http.map(
        "audience_by_guards", server.http.note(_IS_LOCKED), [("", "public"), ("default", "private")]
    )
