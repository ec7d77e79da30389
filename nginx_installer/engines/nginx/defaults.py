"""Our settings for the top level and the http block. Each yields to a directive of the user's."""

from nginx_installer.engines.nginx.features import access_log, client_address, own_address_rules
from nginx_installer.engines.nginx.places import RUNTIME
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Block, Http, block
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.model import Spec

_COMPRESSED_TYPES = (
    "text/plain text/css text/xml text/javascript application/javascript application/json "
    "application/manifest+json application/xml application/rss+xml application/atom+xml "
    "application/wasm image/svg+xml text/markdown text/csv text/calendar text/vtt application/yaml "
    "application/xhtml+xml application/ld+json application/geo+json font/ttf font/otf image/x-icon"
)
_HTTP = {
    "default_type": "application/octet-stream",
    "server_tokens": "off",
    "absolute_redirect": "off",
    "sendfile": "on",
    "tcp_nopush": "on",
    "client_max_body_size": "100m",
    # One buffer has to hold the whole Cookie line.
    "large_client_header_buffers": "4 32k",
    "server_names_hash_bucket_size": "512",
    "map_hash_bucket_size": "512",
    "variables_hash_max_size": "4096",
    "variables_hash_bucket_size": "256",
    "resolver_timeout": "5s",
    "gzip": "on",
    "gzip_vary": "on",
    "gzip_proxied": "any",
    "gzip_min_length": "256",
    "gzip_types": _COMPRESSED_TYPES,
    "ssl_protocols": "TLSv1.2 TLSv1.3",
    "ssl_session_cache": "shared:installer:2m",
}


def from_the_pod(name: str) -> Directive:
    """Includes one of the files that the pod's scripts write."""
    return directive("include", f"{RUNTIME}/{name}.conf")


def add_to_main(main: Block) -> None:
    main.add_default("daemon", "off")
    main.add_default("pid", f"{RUNTIME}/nginx.pid")
    main.add_default("error_log", "stderr", "warn")
    if not main.set_here("pcre_jit"):
        main.add("pcre_jit", "on")
    if not main.set_here("events"):
        main.last.append(block(directive("events"), directive("worker_connections", "4096")))
    if not main.set_here("worker_processes"):
        main.last.append(from_the_pod("workers"))


def add_what_a_pod_needs(http: Http) -> None:
    """Adds writable temp paths, room for the media types, and what lets a stopping pod lose no request."""
    for name, size in (("types_hash_max_size", "4096"), ("types_hash_bucket_size", "128")):
        if not http.set_here(name):
            http.first.append(directive(name, size))
    for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"):
        if not http.set_here(f"{use}_temp_path"):
            http.first.append(directive(f"{use}_temp_path", f"/var/cache/nginx/{use}_temp"))
    for name in ("keepalive_min_timeout", "keepalive_time"):
        if not http.set_here(name):
            http.first.append(from_the_pod(name))


def add_to_http(http: Http, users: UserText, spec: Spec) -> None:
    add_what_a_pod_needs(http)
    if not http.set_here("resolver"):
        http.first.append(from_the_pod("resolver"))
    if spec.tls and not http.set_here("http2"):
        http.first.append(from_the_pod("http2"))
    access_log.add(http, users, spec)
    client_address.trust_proxies(http, spec)
    http.first += [
        directive(name, *value.split()) for name, value in _HTTP.items() if not http.set_here(name)
    ]


def stream(users: UserText) -> list[Block]:
    """Returns the stream block, if the user has directives for one."""
    found = Block(directive("stream"))
    users.fill(found, "stream.conf")
    if not found.set_here("resolver"):
        found.first.append(from_the_pod("resolver"))
    found.last += own_address_rules.plain_definition(users)
    return [found] if found.written else []
