"""`content.assets`: files whose names change with their content are cached for a year, and outlive a deploy.

kept_files.py has the second part.
"""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import audience, headers, kept_files, static_files, urls
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Block, Condition, Http, Location, Server
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.content import Content

_FOR_A_YEAR = "max-age=31536000, immutable"
# Which caches may keep the answer: `public` or `private`. Empty where the answer is not a file.
_AUDIENCE = "$ngi_audience"


def add(http: Http, content: Content, preparation: Preparation, users: UserText) -> None:
    """Runs after static_files.py, whose Cache-Control for pages it extends."""
    if not content.assets:
        return
    asset = is_asset(http, content)
    servers = [each for each in http.in_place if isinstance(each, Server)]
    affected: set[Location] = set()
    for server in servers:
        _move_try_files_into_a_location(server, users)
        audience.note_locks(server)
        locations = [each for each in server.locations() if each.serves_files]
        affected.update(_cache(server, locations, asset))
        affected.update(kept_files.serve(server, locations, asset, content, preparation))
    for folder in _folders(content):
        if not any(affected.intersection(_may_answer(server, folder)) for server in servers):
            raise NotReady(Reason.INVALID_SPEC, _why_it_does_nothing(folder, servers))


def _folders(content: Content) -> list[str]:
    return sorted({f"{prefix.rstrip('/')}/" for prefix in content.assets})


def is_asset(http: Http, content: Content) -> str:
    """Returns a variable that is 1 for a file's path among the assets. No name in it starts with a dot."""
    entries = [(rf"~^{patterns.path(folder)}", "1") for folder in _folders(content)]
    return http.map("is_asset", "$uri", [(r"~/\.|\n|/\z", ""), *entries])


def _move_try_files_into_a_location(server: Server, users: UserText) -> None:
    """A server's own `try_files` holds where no location matches, and our steps need one."""
    tries = server.set_here("try_files")
    if tries and static_files.lacks_a_location(server):
        location = Location(directive("location", "/", made_from=server.head), server)
        users.copy(location, tries)
        server.last.append(location)


def _cache(server: Server, locations: list[Location], is_asset: str) -> list[Location]:
    """Returns the locations in which the user's own header does not replace ours."""
    http = server.http
    # A fallback or a rewrite answers under a name that does not change.
    urls.note_first_path(server)
    server.first.append(directive("set", _AUDIENCE, ""))
    site_wide = server.fallbacks.get(("add_header", "cache-control"))
    otherwise = site_wide.arguments[1] if site_wide else static_files.page_cache_control(http)
    value = _cache_control(http, is_asset, otherwise)
    open_to_ours = list(filter(headers.can_be_added, locations))
    for location in open_to_ours:
        location.before_user_text.insert(
            0, directive("set", _AUDIENCE, audience.apart_from_passwords(location))
        )
        serving = static_files.conditions_that_serve(location)
        for each in [location, *serving]:
            if not site_wide:
                each.add_fallback("add_header", "Cache-Control", value)
            elif not _has_own_caching(location) and not _sets_caching(each):
                # Added outright, so that it wins over the site's.
                each.add("add_header", "Cache-Control", value, "always")
        for each in location.inner():
            if isinstance(each, Condition) and any(map(each.set_here, ("return", "proxy_pass"))):
                each.before_user_text.append(directive("set", _AUDIENCE, ""))
    return [each for each in open_to_ours if not _has_own_caching(each)]


def _cache_control(http: Http, is_asset: str, otherwise: str) -> str:
    # Whatever asked for the password, and also if that was a proxy in front of the site.
    cacheable_by = http.map("cacheable_by", "$http_authorization", [("", _AUDIENCE), ("default", "private")])
    key = f"$sent_http_cache_control$sent_http_expires|$status|{is_asset}|{_AUDIENCE}|{urls.FIRST_PATH}\n$uri"
    is_the_asset_asked_for = r"~^\|(?:200|206|304)\|1\|\w+\|(.*)\n\1\z"
    entries = [
        (is_the_asset_asked_for, f"{cacheable_by}, {_FOR_A_YEAR}"),
        ("default", otherwise),
    ]
    return http.map("asset_cache_control", key, entries)


def _has_own_caching(location: Location) -> bool:
    has_expiry = location.setting("expires") not in (None, "off")
    return has_expiry or static_files.sets_header(location, "cache-control")


def _sets_caching(block: Block) -> bool:
    return any(each.subject.lower() == "cache-control" for each in block.set_here("add_header"))


def _may_answer(block: Block, folder: str) -> list[Location]:
    """Returns the locations that may get a path in this folder. Any regular expression might match one."""
    inner = [each for each in block.inner() if isinstance(each, Location)]
    around = [each for each in inner if each.is_prefix and folder.startswith(each.path)]
    longest = sorted(around, key=lambda each: len(each.path))[-1:]
    stops_patterns = any(each.modifier == "^~" for each in longest)
    others = [
        each
        for each in inner
        if (not stops_patterns if each.is_pattern else each.path.startswith(folder) or "$" in each.path)
    ]
    found = list(dict.fromkeys([*longest, *others]))
    return found + [nested for each in found for nested in _may_answer(each, folder)]


def _why_it_does_nothing(folder: str, servers: list[Server]) -> str:
    if any(each.serves_files for server in servers for each in _may_answer(server, folder)):
        cause = (
            "its files come from a claim or are not taken from the web root by their paths, so none can be "
            "kept, and your own configuration decides how they are cached"
        )
    else:
        cause = "no route or location that the operator can read serves files there"
    return f"spec.content.assets: {folder.rstrip('/')} would have no effect, since {cause}"
