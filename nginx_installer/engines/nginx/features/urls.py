"""Parts of URLs, for redirects and proxies."""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.syntax import Directive, directive, word
from nginx_installer.engines.nginx.tree import Block, Http, Location, Server, when
from nginx_installer.spec.hosts import Setting

# The path as it was before any index, rewrite or error page.
FIRST_PATH = "$ngi_first_path"


def capture_rest(prefix: str, for_redirect: bool = False) -> Block:
    """Sets `$ngi_rest` to the path after the prefix, as the client sent it."""
    return when(
        f"$request_uri !~ {word(patterns.rest_after(prefix, for_redirect))}", directive("return", "400")
    )


def note_arrival(http: Http) -> Directive:
    """Returns the step that `as_sent_after_a_gate` needs at the start of a request."""
    return directive("set", "$ngi_unused", _on_arrival(http))


def _on_arrival(http: Http) -> str:
    return http.map("target_on_arrival", "$uri", [("default", "$uri?$args")], cached=True)


def as_sent_after_a_gate(location: Location) -> str:
    """Returns what `proxy_pass` needs after its host for the backend to get the path as it was sent.

    After the detour to an auth service, nginx would spell the path anew, and `%2F` would become a slash.
    """
    if not location.server.host.has(Setting.FORWARD_AUTH):
        return ""
    key = f"$uri?$args\n{_on_arrival(location.http)}"
    return location.http.map("unchanged_target", key, [(r"~(?s)^(.*)\n\1\z", "$request_uri")])


def note_first_path(server: Server) -> None:
    """Defines FIRST_PATH, and has it worked out at once."""
    server.http.map("first_path", "$uri", [("default", "$uri")], cached=True)
    if FIRST_PATH not in server.helpers:
        server.helpers.add(FIRST_PATH)
        server.first.append(directive("set", "$ngi_unused", FIRST_PATH))
