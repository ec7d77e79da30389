"""Under `stripPrefix`, puts the prefix back into the backend's redirects and cookies."""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import client
from nginx_installer.engines.nginx.features.backends import Backend
from nginx_installer.engines.nginx.tree import Location
from nginx_installer.spec.urls import encoded_path

# A name with no dot, or a Service's, means nothing outside the cluster. A login flow may name localhost.
_NAMES_IN_THE_CLUSTER = r"(?!localhost\b)[-\w]+|[-\w.]+\.svc(?:\.cluster\.local\.?)?"


def put_back(location: Location, prefix: str, backend: Backend) -> None:
    """Each rule comes after the user's own, and none is added to a directive that the user has turned off."""
    prefix, base = encoded_path(prefix), backend.path.rstrip("/")
    names = f"{backend.names}|{_NAMES_IN_THE_CLUSTER}"
    rules = {
        "proxy_redirect": [("$upstream_http_location", _redirect(location, prefix, base, backend, names))],
        "proxy_cookie_path": _cookie_paths(location, prefix, base),
        "proxy_cookie_domain": [(rf"~^\.?(?:{names})$", "$host")],
    }
    for name, pairs in rules.items():
        for pair in pairs if location.setting(name) != "off" else ():
            location.add_fallback(name, *pair, key=" ".join([name, *pair]))


def _redirect(location: Location, prefix: str, base: str, backend: Backend, names: str) -> str:
    """Returns a variable with the Location header as the client needs it.

    A pattern can't hold a variable, so what it compares with is put into the text that it searches. It refers
    to those as groups: 1 is the prefix, 2 the path of the backend's `url`, 3 and 4 the client's host and
    port.
    """
    http = location.http
    text = f"{http.text(prefix)} {http.text(base)} {client.host(http)} $request_uri $upstream_http_location"
    known = r"~^(\S*) (\S*) (\S+?)(:\d+)? "
    origins = [
        # Group 5 stays, because a redirect from http to https would otherwise loop.
        r"(https://\3(?::443|\4)?)",
        # A backend that builds an address from the Host header often adds the port that it listens on.
        rf"(?:http:)?//\3(?::\d+)?|https://\3:{backend.port}",
        rf"(?:https?:)?//(?:{names})(?::\d+)?",
        r"(?=/)",
    ]
    origin = f"(?i:{'|'.join(origins)})"
    # A path that starts with two slashes would name another host.
    path = r"(/(?![/\\]).*)$"
    entries = []
    if not base:
        # The backend knows its prefix, unless the request shows that it has a path of that name.
        entries.append((rf"{known}(?!\1\1[/? ])\S+ {origin}(?=\1(?:[/?#]|$)){path}", "$5$6"))
    entries += [
        (rf"{known}\S+ {origin}\2{path}", "$5$1$6"),
        (rf"{known}\S+ {origin}\2([?#].*|)$", "$5$1$6" if prefix else "$5/$6"),
        (rf"{known}\S+ {origin}{path}", "$5$6"),
        ("default", "$upstream_http_location"),
    ]
    return http.unique_map("location", text, entries)


def _cookie_paths(location: Location, prefix: str, base: str) -> list[tuple[str, str]]:
    http = location.http
    whole = http.text(prefix) or "/"
    # Browsers refuse a __Host- cookie with any other path.
    for_root = http.unique_map(
        "cookie_path", "$upstream_http_set_cookie", [("~__Host-", "/"), ("default", whole)]
    )
    if base:
        return [
            ("~^/$", for_root),
            (f"{http.text(base)}/", f"{http.text(prefix)}/"),
            (http.text(base), whole),
        ]
    return [("~^/$", for_root), (rf"~^(?!{patterns.literal(prefix)}(?:/|$))(/.*)", f"{http.text(prefix)}$1")]
