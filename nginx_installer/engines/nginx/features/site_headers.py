"""`spec.responseHeaders`, which hold on every host and route."""

from nginx_installer.engines.nginx.features import guard_lookup, headers
from nginx_installer.engines.nginx.tree import Server
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

_DIFFER_FOR_EACH_BODY = ("content-type", "content-length", "content-encoding", "transfer-encoding")


def add(server: Server, spec: Spec) -> None:
    for name, text in spec.response_headers.items():
        if cause := _obstacle(server, name):
            raise NotReady(Reason.INVALID_SPEC, f"spec.responseHeaders: {cause}")
        value = headers.value(server.http, name, text, has_backend=True)
        if name.lower() == "cache-control":
            value = _beside_expires(server, value)
        # Added outright, so that it wins over one in the http block.
        server.add("add_header", name, value, "always")
        server.add_throughout("add_header", name, value, "always")
    for location in guard_lookup.site_locations(server):
        headers.hide_from_any_backend(location, list(spec.response_headers))


def _obstacle(server: Server, name: str) -> str:
    if name.lower() in _DIFFER_FOR_EACH_BODY:
        return f"no {name} suits every response"
    if ("add_header", name.lower()) in server.fallbacks:
        return f"{name} is given twice"
    for each in [*server.set_here("add_header"), *server.set_here("expires")]:
        if headers.set_by(each) == name.lower() and (each.name, each.subject) != ("expires", "off"):
            return f"{name} has an {each.name} in spec.config.server too"
    return ""


def _beside_expires(server: Server, value: str) -> str:
    """Returns the Cache-Control to send, given that `expires` sends one too.

    An `expires` in the http block yields to ours, and one in a location wins.
    """
    if server.in_effect("expires") and not server.set_here("expires"):
        server.add("expires", "off")
    if not any(each.set_here("expires") for each in server.inwards()):
        return value
    return server.http.unique_map("unless_expires", "$sent_http_cache_control", [("", value)])
