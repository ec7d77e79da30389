"""Routes that pass requests on to a backend."""

from math import ceil

from nginx_installer.engines.nginx.defaults import from_the_pod
from nginx_installer.engines.nginx.features import (
    access_log,
    cache,
    fields,
    grpc,
    request_headers,
    stripped_prefix,
    urls,
)
from nginx_installer.engines.nginx.features.backends import Backend
from nginx_installer.engines.nginx.syntax import directive, walk, word
from nginx_installer.engines.nginx.tree import Location, when
from nginx_installer.kube.quantities import as_number
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.actions import Proxy
from nginx_installer.spec.model.common import seconds
from nginx_installer.spec.model.routes import Route

_DOT_SEGMENT = r"^[^?]*(?:/|%2f)(?:\.|%2e){1,2}(?:/|%2f|\?|#|$)"
# nginx checks these against each other, so we set ours only if the user has set none.
_BUFFER_SIZES = {
    "proxy_buffer_size",
    "proxy_buffers",
    "proxy_busy_buffers_size",
    "proxy_temp_file_write_size",
}
_NEED_BUFFERING = ("proxy_cache", "proxy_store", "proxy_limit_rate", "limit_rate")


def refuse_dot_segments(location: Location) -> None:
    """A backend or an auth service gets the path as it was sent, and must not read it as another route's."""
    location.last.append(when(f"$request_uri ~* {word(_DOT_SEGMENT)}", directive("return", "400")))


def add(locations: list[Location], route: Route, backend: Backend, spec: Spec) -> None:
    proxy = route.proxy
    assert proxy
    for location in locations:
        refuse_dot_segments(location)
        access_log.note_backend(location, backend.authority, spec)
        request_headers.add(location, proxy, backend, spec)
        _add_limits(location, proxy)
        if proxy.grpc:
            grpc.pass_on(location, backend, spec)
        else:
            _pass_on(location, proxy, backend, route.prefix if proxy.strip_prefix else "", spec)


def _pass_on(location: Location, proxy: Proxy, backend: Backend, stripped: str, spec: Spec) -> None:
    if proxy.cache:
        cache.add(location, proxy, spec)
    _add_buffers(location, proxy)
    connect(location, backend)
    if proxy.strip_prefix or proxy.host_header == "Upstream":
        stripped_prefix.put_back(location, stripped, backend)
    location.add(
        "proxy_pass", f"{backend.scheme}://{backend.destination}{_path(location, backend, stripped)}"
    )


def connect(location: Location, backend: Backend) -> None:
    """Adds how nginx reaches an HTTP backend, and checks who it is."""
    location.add_default("proxy_http_version", "1.1")
    location.add_default("proxy_connect_timeout", "10s")
    if backend.scheme == "https":
        _verify(location, backend)


def _path(location: Location, backend: Backend, stripped: str) -> str:
    base = location.http.text(backend.path.rstrip("/"))
    if not stripped:
        # With no path of its own, nginx passes the request's on untouched.
        return f"{base}$request_uri" if base else urls.as_sent_after_a_gate(location)
    if not location.is_prefix:
        return f"{location.http.text(backend.path or '/')}$is_args$args"
    location.last.append(urls.capture_rest(stripped))
    return f"{base}/${{ngi_rest}}$is_args$args"


def _add_limits(location: Location, proxy: Proxy) -> None:
    if proxy.timeout:
        module = request_headers.module_of(proxy)
        waits = [f"{module}_read_timeout", f"{module}_send_timeout"]
        # In a stream, the client's pauses are the backend's too.
        if proxy.grpc or proxy.streaming:
            waits += ["client_body_timeout", "send_timeout"]
        for name in waits:
            fields.add(location, "proxy.timeout", name, f"{ceil(seconds(proxy.timeout) * 1000)}ms")
    if proxy.max_body_size is not None:
        size = str(int(as_number(proxy.max_body_size)))
        fields.add(location, "proxy.maxBodySize", "client_max_body_size", size)
    elif proxy.grpc and not location.set_here("client_max_body_size"):
        # All of a stream's messages count as one body.
        location.add("client_max_body_size", "0")


def _add_buffers(location: Location, proxy: Proxy) -> None:
    if proxy.streaming:
        fields.add(location, "proxy.streaming", "proxy_request_buffering", "off")
        fields.add(location, "proxy.streaming", "proxy_buffering", "off")
    elif proxy.cache:
        fields.add(location, "proxy.cache", "proxy_buffering", "on")
    elif all(location.setting(name) in (None, "off") for name in _NEED_BUFFERING):
        # A buffer holds events back until it is full, and only the response tells whether it is a stream.
        location.add_default("proxy_buffering", "off")
    is_set_inside = any(each.name in _BUFFER_SIZES for each in walk(location.user_directives))
    has_small_temp_files = (location.setting("proxy_max_temp_file_size") or "").lower().endswith("k")
    if not is_set_inside and not has_small_temp_files and not any(map(location.in_effect, _BUFFER_SIZES)):
        # The first has to hold all of a response's headers.
        location.add("proxy_buffer_size", "32k")
        location.add("proxy_buffers", "4", "32k")


def _verify(location: Location, backend: Backend) -> None:
    location.add_default("proxy_ssl_name", backend.authority)
    location.add_default("proxy_ssl_server_name", "on")
    location.add_default("proxy_ssl_verify_depth", "5")
    location.add_default("proxy_ssl_protocols", "TLSv1.2", "TLSv1.3")
    if location.in_effect("proxy_ssl_trusted_certificate"):
        location.add_default("proxy_ssl_verify", "on")
    else:
        location.last.append(
            from_the_pod("authorities" if location.in_effect("proxy_ssl_verify") else "trust")
        )
