"""`spa`: a page that does not exist is the app, and a file that does not exist is 404."""

from nginx_installer.engines.nginx.features import captures
from nginx_installer.engines.nginx.syntax import directive, word
from nginx_installer.engines.nginx.tree import Http, Location, Server, when
from nginx_installer.spec.hosts import Setting

_FILE_EXTENSIONS = (
    "[cm]?js|css|map|json|wasm|webmanifest|png|jpe?g|gif|webp|avif|svg|ico|bmp|"
    "woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav"
)
# What browsers send in Sec-Fetch-Dest for anything that is loaded into a page.
_FILE_DESTINATIONS = (
    "script style image font worker sharedworker serviceworker manifest audio video track json"
)


def add(server: Server) -> None:
    apps: dict[str, Location] = {}
    for location in list(server.locations()):
        is_printed = location.parent and location not in location.parent.in_place
        if not (location.route and is_printed and location.serves_files) or location.set_here("try_files"):
            continue
        nearest = server.host.deciding(Setting.SPA, location.route.prefix)
        if not (nearest or server.host.spa):
            continue
        prefix = nearest.prefix if nearest else ""
        if prefix not in apps:
            apps[prefix] = _app(server, prefix, len(apps))
        # An `if` does not inherit try_files, so these two are served as on any site.
        location.before_user_text += [
            when("-d $request_filename" if location.route.listing else "-f $request_filename/index.html"),
            when(_wants_a_file(server.http)),
        ]
        location.before_user_text += captures.restore(location)
        location.add("try_files", "$uri", apps[prefix].path)
    server.last += apps.values()


def _app(server: Server, prefix: str, number: int) -> Location:
    app = Location(directive("location", f"@single-page-{number}" if prefix else "@single-page"), server)
    page = server.http.text(f"{prefix}/index.html")
    # A route may have a root of its own, so its page is known to be missing only once it has been tried.
    is_missing = f"$uri = {word(page)}" if prefix else "!-f $document_root/index.html"
    app.last.append(when(is_missing, directive("return", "404")))
    app.add("rewrite", "^", page, "last")
    return app


def _wants_a_file(http: Http) -> str:
    """Goes by what the client says that it wants, and by the name only if it says nothing."""
    by_name = http.map("file_by_name", "$uri", [(rf"~*\.(?:{_FILE_EXTENSIONS})$", "1")])
    by_type = [("~*text/html", ""), ("~*^(?:image/|font/|text/css)", "1"), ("default", by_name)]
    by_use = [(destination, "1") for destination in _FILE_DESTINATIONS.split()]
    by_use += [("document", ""), ("default", http.map("file_by_type", "$http_accept", by_type))]
    return http.map("wants_a_file", "$http_sec_fetch_dest", by_use)
