"""`content.cleanUrls`: /about is about.html, unless there is a file of that very name.

The request starts again under the page's own path, so it meets the page's guards and gets its twins.
/about/ is redirected to /about unless that folder has an index, since the page's relative links need that.
"""

from nginx_installer.engines.nginx import combining, patterns
from nginx_installer.engines.nginx.features import captures, guard_lookup
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Entry, Location, Part, Server, when

_PAGE = "$ngi_page"
_WITHOUT_SLASH = "@ngi-without-slash"


def add(server: Server) -> None:
    if not server.host.clean_urls:
        return
    steps = Part(
        "clean-urls",
        [
            directive("set", _PAGE, _file_of_the_page(server)),
            when("-f $request_filename", directive("set", _PAGE, "")),
            when(f"-f {_PAGE}", directive("rewrite", "^", "$uri.html", "last")),
        ],
    )
    page_beside = page_beside_the_folder(server)
    for location in filter(_may_lead_to_a_page, guard_lookup.site_locations(server)):
        # Only a request that has passed the guards ends in 404, so the redirect tells no other of the page.
        without_index = when(f"-f {page_beside}", directive("error_page", "404", "=", _WITHOUT_SLASH))
        location.before_user_text += [steps, without_index, *captures.restore(location)]
    redirect = Location(directive("location", _WITHOUT_SLASH), server)
    redirect.add("return", "301", _without_slash(server))
    server.last.append(redirect)


def _file_of_the_page(server: Server) -> str:
    entries: list[Entry] = [(r"~/\.html\z", "")]
    # A rewrite would open a location that the user has closed to clients.
    for each in server.locations():
        if each.set_here("internal") and not each.is_named:
            key = each.modifier + each.path if each.is_pattern else f"~^{patterns.literal(each.path)}"
            entries.append(directive(key, "", made_from=each.head))
    return server.map("file_of_the_page", "$uri.html", [*entries, ("default", "$request_filename.html")])


def page_beside_the_folder(server: Server) -> str:
    """Returns a variable with the file about.html for /about/, and for the index that nginx tries there."""
    is_folder = r"~^.+\n(?!/+(?:index\.html)?\n).*\n(.*[^/])/+(?:index\.html)?\z"
    key = f"{_without_slash(server)}\n$uri\n$request_filename"
    return server.http.map("page_beside_the_folder", key, [(is_folder, "$1.html")])


def _without_slash(server: Server) -> str:
    # The path is the client's own spelling. Its first segment must not be one that names another host.
    is_folder = r"~^/+([^/\\?][^?]*?)/+(?:index\.html)?(\?.*)?\z"
    return server.http.map("without_slash", "$request_uri", [(is_folder, "/$1$2")])


def _may_lead_to_a_page(location: Location) -> bool:
    if location.is_named or not location.serves_files or location.set_here("try_files"):
        return False
    # The page's path may not match this location, whose checks would then be skipped.
    is_for_some_paths = location.is_the_users and not location.is_prefix
    return not (is_for_some_paths and (combining.restrictions(location) or location.setting("alias")))
