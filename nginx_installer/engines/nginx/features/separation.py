"""Keeps one host from serving the files that are another's: those in its folder, and those that it locks."""

from posixpath import splitext

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import guard_lookup, other_paths
from nginx_installer.engines.nginx.limits import spend
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Server, when
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import LOCKS, VirtualHost
from nginx_installer.spec.model.routes import covers


def belongs_to_another(host: VirtualHost, hosts: list[VirtualHost], file: str) -> bool:
    """Whether a host must not serve this file, whose path starts at the top of the content."""
    folder = max((each.folder for each in hosts if covers(each.folder, file)), key=len)
    if folder and folder != host.folder:
        return True
    others = [each for each in hosts if each.number != host.number and _may_lock(each, folder)]
    spend(2 * len(hosts) + sum(30 + 8 * len(each.routes) for each in [host, *others]))
    theirs = [len(place) for each in others for place in _places_of_locks(each, folder, file)]
    # A host decides for itself with a route that is as long as the one that locks the file.
    deciding = filter(host.says_who_may_enter, host.covering(file.removeprefix(folder)))
    ours = [len(folder + each.prefix) for each in deciding if host.folder == folder]
    return max(theirs, default=-1) > max(ours, default=-1)


def _may_lock(host: VirtualHost, folder: str) -> bool:
    if host.number is None and folder:
        return host.has(*LOCKS) or bool(host.locked_by_config)
    return host.locks_content and covers(host.folder, folder)


def _places_of_locks(host: VirtualHost, folder: str, file: str) -> list[str]:
    """Returns the paths, from the top of the content, of the routes with which a host locks a file."""
    path = file.removeprefix(host.folder)
    places = [host.folder + each.prefix for each in host.locking(path)]
    # The top level's locks hold in every host's folder. A host's lock holds there only if its path is there.
    if host.number is None and folder:
        return places
    return [place for place in places if covers(folder, place)] if host.serves_content(path) else []


def hide(server: Server, hosts: list[VirtualHost]) -> None:
    """Answers 404 wherever a location would serve a file that belongs to another host."""
    host = server.host
    locations = [each for each in guard_lookup.site_locations(server) if each.may_reach_files]
    entries = [
        *_entries_of_exact_routes(server, hosts),
        *_entries(server, hosts, has_own_roots=any(map(guard_lookup.has_own_root, locations))),
    ]
    if not locations or not any(value for _, value in entries):
        return
    if any(each.has_unread_part for each in server.inwards()):
        raise NotReady(
            Reason.INVALID_SPEC,
            f"{host.field}: an include that only the pod has could serve another host's files. "
            "Give the file in spec.config.configMaps",
        )
    is_hidden = server.map("is_anothers", other_paths.VARIABLE, entries)
    for location in locations:
        steps = guard_lookup.for_each(
            location, guard_lookup.files(location), [when(is_hidden, directive("return", "404"))]
        )
        location.first += steps
        if guard_lookup.root_depends_on_set(location):
            location.last += steps


def _with_a_say(host: VirtualHost, hosts: list[VirtualHost]) -> list[VirtualHost]:
    """Returns the hosts whose routes have a part in which files this one serves."""
    return [each for each in hosts if each.number == host.number or _may_lock(each, host.folder)]


def _entries_of_exact_routes(server: Server, hosts: list[VirtualHost]) -> list[tuple[str, str]]:
    root, entries = guard_lookup.content_root_pattern(server), []
    for other in _with_a_say(server.host, hosts):
        for file in _files_of_exact_routes(other):
            is_hidden = belongs_to_another(server.host, hosts, file)
            twins = r"(?:\.gz|\.br)?" if is_hidden else ""
            entries.append((rf"~^{root}{patterns.path(file)}{twins}/*\z", "1" if is_hidden else ""))
    return entries


def _files_of_exact_routes(host: VirtualHost) -> list[str]:
    exact = [route for route in host.routes if route.exact]
    return [host.folder + path for route in exact for path in (route.prefix, *host.pages_of(route))]


def _entries(server: Server, hosts: list[VirtualHost], has_own_roots: bool) -> list[tuple[str, str]]:
    """Returns a pattern for each folder and route at which the verdict changes, longest first."""
    host = server.host.without_exact_routes()
    hosts = [each.without_exact_routes() for each in hosts]
    places = {each.folder: rf"{patterns.path(each.folder)}(?:/|\z)" for each in hosts}
    locked = dict(places)
    for other in _with_a_say(host, hosts):
        for route in other.routes:
            if route.prefix:
                folder, path = patterns.path(other.folder), other.folder + route.prefix
                places.setdefault(path, folder + guard_lookup.paths_of(other, route, with_twins=False))
                if route.serves_content or path not in locked:
                    locked[path] = folder + guard_lookup.paths_of(other, route, with_twins=True)
    verdicts: dict[str, bool] = {}
    for path in sorted(places, key=len):
        if has_own_roots or covers(host.folder, path):
            around = next((verdicts[each] for each in reversed(verdicts) if covers(each, path)), False)
            if (verdict := belongs_to_another(host, hosts, path)) != around:
                verdicts[path] = verdict
    root = guard_lookup.content_root_pattern(server)
    return [
        (f"~^{root}{locked[path]}", "1") if verdict else (f"~^{root}{places[path]}", "")
        for path, verdict in reversed(verdicts.items())
    ]


def locks(hosts: list[VirtualHost]) -> dict[str, bool]:
    """Returns the paths where locked content starts (True) and where it is open again (False).

    Content is locked if no host serves it without a lock.
    """
    found: dict[str, bool] = {}
    if not any(host.has(*LOCKS) or host.locked_by_config for host in hosts):
        return found
    by_prefix = [host.without_exact_routes() for host in hosts]
    places = {host.folder + route.prefix for host in by_prefix for route in host.routes}
    # Of an exact route's paths, only that of a file has nothing under it.
    files = {path for host in hosts for path in _files_of_exact_routes(host) if splitext(path)[1]}
    for path in sorted(places | files | {host.folder for host in hosts}):
        deciding = hosts if path in files else by_prefix
        is_locked = not any(_is_open_through(host, deciding, path) for host in deciding)
        if is_locked != next((found[each] for each in reversed(found) if covers(each, path)), False):
            found[path] = is_locked
    return found


def _is_open_through(host: VirtualHost, hosts: list[VirtualHost], file: str) -> bool:
    spend(10 + 3 * len(host.routes))
    if not covers(host.folder, file) or host.is_locked(file.removeprefix(host.folder)):
        return False
    return not belongs_to_another(host, hosts, file)


def warnings(hosts: list[VirtualHost]) -> list[str]:
    """Returns a warning for each host that has none of its files left to serve."""
    hosts = [each.without_exact_routes() for each in hosts]
    return [
        f"{'The top level' if host.number is None else host.field} answers 404 in place of its files, "
        "as they are guarded under another name. "
        f"To serve them, give {host.field}.routes the path /, with a guard or `public: true`."
        for host in hosts
        if host.serves_content("/") and belongs_to_another(host, hosts, host.folder)
    ]
