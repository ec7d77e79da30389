"""The headers with which `forwardAuth` asks its service about a request."""

import re

from nginx_installer.engines.nginx.features import access_log, client, client_address, identity
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Entry, Server
from nginx_installer.spec import host_names
from nginx_installer.spec.model.routes import ForwardAuth
from nginx_installer.spec.site import Site

# With these, the auth service could answer 206, 304 or 412, or wait for a body.
_CHANGE_THE_ANSWER = [
    "Content-Length",
    "Transfer-Encoding",
    "Expect",
    "Range",
    "If-Range",
    "If-Match",
    "If-None-Match",
    "If-Modified-Since",
    "If-Unmodified-Since",
]
# With these, a client could describe the request itself.
_DESCRIBE_THE_REQUEST = [
    "Forwarded",
    "X-Forwarded-Port",
    "X-Forwarded-Prefix",
    "X-Forwarded-Server",
    "X-Host",
    "X-Original-Host",
    "X-Rewrite-URL",
]
# Of the forms that `server_name` takes, these are whole names and wildcards as the spec has them.
_NAME = re.compile(r"(\*\.)?[a-z0-9][-a-z0-9.]*")


def headers(server: Server, auth: ForwardAuth, site: Site) -> dict[str, str]:
    """Returns those in which the usual auth services look for the request. An empty one is left out."""
    http, host = server.http, _host(server, auth, site)
    address = client_address.define(http)
    told = {
        "X-Original-URL": f"{client.scheme(http)}://{host}$request_uri",
        "X-Original-URI": "$request_uri",
        "X-Original-Method": "$request_method",
        "X-Forwarded-Uri": "$request_uri",
        "X-Forwarded-Method": "$request_method",
        "X-Forwarded-Host": host,
        "X-Forwarded-Proto": client.scheme(http),
        "X-Forwarded-For": address,
        "X-Real-IP": address,
    }
    if site.spec.access_log.format == "JSON":
        told["X-Request-ID"] = access_log.request_id(http)
    stay = {*map(str.lower, told), *identity.CREDENTIALS}
    left_out = [*_CHANGE_THE_ANSWER, *_DESCRIBE_THE_REQUEST, *identity.copied_headers(site.spec)]
    return told | {header: "" for header in left_out if header.lower() not in stay}


def _host(server: Server, auth: ForwardAuth, site: Site) -> str:
    """Returns the client's Host if the site declares that name, and otherwise the first that it declares.

    The top level answers to any name, and the service may have a laxer policy for another site's.
    """
    names = auth.hosts or server.host.names or _names_of_the_top(server, site)
    otherwise = next((name for name in names if not name.startswith("*")), site.name)
    if not names:
        return otherwise
    # Not the whole header, in which another name may follow the port.
    port = server.http.map("port_in_host", "$http_host", [(r"~^[^:]*(:\d{1,5})\z", "$1")])
    # The backslash keeps a name such as `default` a name.
    declared = [(name if name.startswith("*") else f"\\{name}", f"$host{port}") for name in names]
    entries: list[Entry] = [directive("hostnames"), ("default", otherwise), *declared]
    # nginx lets characters such as `@` into `$host`, and before a wildcard they would name another host.
    known = server.http.unique_map("declared_host", "$host", entries)
    return server.http.unique_map("plain_host", "$host", [(r"~^[-\w.]+\z", known), ("default", otherwise)])


def _names_of_the_top(server: Server, site: Site) -> tuple[str, ...]:
    given = [name.lower() for each in server.set_here("server_name") for name in each.arguments]
    return tuple(
        dict.fromkeys([*host_names.declared_for_the_top(site.spec), *filter(_NAME.fullmatch, given)])
    )
