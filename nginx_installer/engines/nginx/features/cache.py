"""A proxy route's `cache`.

nginx itself keeps no answer that sets a cookie or says `private`, `no-store` or `no-cache`, and it heeds
`Vary`. Many backends say none of that on a page that is made for one user. So a request that could name a
user neither fills the cache nor reads from it.
"""

import hashlib
import re
from math import ceil

import msgspec

from nginx_installer.engines.nginx.features import client, fields, identity
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Location
from nginx_installer.kube.quantities import as_number
from nginx_installer.spec.hosts import Setting, VirtualHost
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.actions import Proxy
from nginx_installer.spec.model.common import seconds

_FIELD = "proxy.cache"
# Logins, keys, and what the usual sign-on proxies and load balancers in front of a site add.
HEADERS_THAT_NAME_A_USER = [
    "Cookie",
    "Authorization",
    "Proxy-Authorization",
    "X-API-Key",
    "API-Key",
    "APIKey",
    "X-Auth-Token",
    "X-Access-Token",
    "X-Token",
    "X-Session-ID",
    "X-Session-Token",
    "X-User-ID",
    "Private-Token",
    "Remote-User",
    "X-Remote-User",
    "X-Forwarded-User",
    "X-Forwarded-Email",
    "X-Forwarded-Access-Token",
    "X-Forwarded-Client-Cert",
    "X-Auth-Request-User",
    "X-Auth-Request-Email",
    "X-Amzn-OIDC-Identity",
    "X-Goog-Authenticated-User-ID",
    "Cf-Access-JWT-Assertion",
]
# Some frameworks build links from these, or choose the page by them, and don't say so in Vary.
_CHANGE_THE_PAGE = [
    "Forwarded",
    "X-Forwarded-Port",
    "X-Forwarded-Prefix",
    "X-Forwarded-Scheme",
    "X-Forwarded-Server",
    "X-Forwarded-SSL",
    "X-Original-URL",
    "X-Rewrite-URL",
    "X-HTTP-Method-Override",
]
# The key does not hold a body, or what follows an upgrade.
_NOT_IN_THE_KEY = ["Content-Length", "Transfer-Encoding", "Upgrade"]
_FAILURES = "error timeout invalid_header updating http_500 http_502 http_503 http_504"
# Of a request for an answer that another is fetching. nginx can't tell beforehand that an answer will not be
# stored, and then lets those who wait take turns, so this also bounds what that costs them.
_LONGEST_WAIT = "3s"
# With a cache, nginx keeps these from the backend, and a download could go on in another version of its file.
_CONDITIONS_OF_A_RANGE = ["If-Range", "If-Match", "If-Unmodified-Since"]
_SMALLEST_SIZE = 2**20
# A megabyte of keys lists 8,000 answers, which fill this much at 8 kB each.
_BYTES_FOR_A_MEGABYTE_OF_KEYS = 64 * 2**20


def add(location: Location, proxy: Proxy, spec: Spec) -> None:
    assert proxy.cache
    fields.add(location, _FIELD, "proxy_cache", _zone(location, int(as_number(proxy.cache.max_size))))
    _refuse_past_the_pods_limit(location, spec)
    if not location.set_here("proxy_cache_key"):
        location.add("proxy_cache_key", _key(location, proxy, spec))
    personal = _is_personal(location, spec)
    for name in ("proxy_cache_bypass", "proxy_no_cache"):
        location.add(name, personal)
        if not location.set_here(name):
            # Ours would hide those of an outer block.
            location.last += location.in_effect(name)
    _heed_the_backend(location)
    _pass_on_ranges(location)
    if not location.set_here("proxy_cache_methods") and location.in_effect("proxy_cache_methods"):
        location.add("proxy_cache_methods", "GET", "HEAD")
    if proxy.cache.ttl:
        location.add("proxy_cache_valid", "200", "301", "308", f"{ceil(seconds(proxy.cache.ttl))}s")
    if proxy.cache.serve_stale:
        fields.add(location, f"{_FIELD}.serveStale", "proxy_cache_use_stale", *_FAILURES.split())
    location.add_default("proxy_cache_revalidate", "on")
    location.add_default("proxy_cache_lock", "on")
    location.add_default("proxy_cache_lock_timeout", _LONGEST_WAIT)
    location.add_fallback("add_header", "X-Cache-Status", "$upstream_cache_status", "always")


def _zone(location: Location, size: int) -> str:
    """Declares the route's cache in the http block, once, and returns its name."""
    assert location.route
    if size < _SMALLEST_SIZE:
        raise fields.refusal(location, f"{_FIELD}.maxSize", "must be at least 1Mi")
    # Not by the route's number, so that it keeps its answers when a route is put before it in place.
    zone = f"ngi-cache-{_digest(location.server.host.names[:1], location.route.prefix)}"
    keys = min(64, ceil(size / _BYTES_FOR_A_MEGABYTE_OF_KEYS))
    settings = [f"keys_zone={zone}:{keys}m", f"max_size={size}", "levels=2", "use_temp_path=off"]
    # An expired answer stays until its room is needed, for the day that the backend is down.
    path = directive("proxy_cache_path", f"/var/cache/nginx/{zone}", *settings, "inactive=30d")
    if not any(isinstance(each, Directive) and each.text == path.text for each in location.http.last):
        location.http.last.append(path)
    return zone


def _refuse_past_the_pods_limit(location: Location, spec: Spec) -> None:
    """The kubelet would evict the pod. The rest is for logs, uploads, and what nginx has yet to delete."""
    limit = str((spec.resources or {}).get("limits", {}).get("ephemeral-storage", ""))
    if not re.fullmatch(r"\d+(\.\d+)?([KMGT]i|[kMGT])?", limit):
        return
    caches = [route.proxy.cache for route in spec.all_routes if route.proxy and route.proxy.cache]
    total = sum(int(as_number(each.max_size)) for each in caches)
    if 0 < int(as_number(limit)) < 2 * total:
        raise fields.refusal(
            location,
            f"{_FIELD}.maxSize",
            f"is too large: the site's caches come to {ceil(total / 2**20)}Mi, "
            f"which is over half of spec.resources.limits.ephemeral-storage, {limit}",
        )


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:12]


def _sent(header: str) -> str:
    return f"${{http_{identity.variable_name(header)}}}"


def _key(location: Location, proxy: Proxy, spec: Spec) -> str:
    assert location.route and proxy.cache
    # A pod that is changed in place keeps its files, and must not serve those of another backend.
    settings = _digest(
        [proxy.service, proxy.port, proxy.url, proxy.strip_prefix, proxy.host_header, proxy.cache.ttl],
        sorted(proxy.request_headers.items()),
        [location.route.config, spec.config.server, spec.config.http],
    )
    origin = f"{client.scheme(location.http)}://{client.host(location.http)}"
    # Only the last part can hold a line break, so no part can pass for another.
    return "\n".join([settings, f"{origin}$request_uri", *map(_sent, _CHANGE_THE_PAGE), "$uri"])


def _heed_the_backend(location: Location) -> None:
    """Stores no answer that the backend marks as one user's, unless the route's config says otherwise."""
    if location.set_here("proxy_ignore_headers"):
        return
    if location.in_effect("proxy_ignore_headers"):
        # Only a list of its own hides the outer one, which may name those marks.
        location.add("proxy_ignore_headers", "X-Accel-Charset")
    marks = {
        # nginx lets X-Accel-Expires overrule these.
        "cache_control": "private|no-store|no-cache",
        # nginx compares the headers that clients sent, and not those that it gave the backend.
        "vary": "x-real-ip|x-forwarded-for|x-request-id",
    }
    for name, words in marks.items():
        is_marked = location.http.map(f"{name}_is_personal", f"$upstream_http_{name}", [(f"~*{words}", "1")])
        location.add("proxy_no_cache", is_marked)


def _pass_on_ranges(location: Location) -> None:
    """Asks the backend for just the range that the cache lacks. nginx would fetch it all, and send it all."""
    http = location.http
    # A player starts with this one. It costs nothing more as a request for the whole, which can be stored.
    entries = [("GET bytes=0-", ""), ("default", "$http_range")]
    location.add_fallback(
        "proxy_set_header", "Range", http.map("range", "$request_method $http_range", entries)
    )
    location.add_default("proxy_force_ranges", "on")
    for header in _CONDITIONS_OF_A_RANGE:
        location.add_fallback("proxy_set_header", header, _sent(header))
    # These answer a header that is not in the key. After a retry, the variable lists each try's status.
    is_for_one_request = http.map("is_for_one_request", "$upstream_status", [(r"~(?:206|412|416)\z", "1")])
    location.add("proxy_no_cache", is_for_one_request)


def _is_personal(location: Location, spec: Spec) -> str:
    """Returns a variable that is 1 for a request that has to go past the cache."""
    headers = [*HEADERS_THAT_NAME_A_USER, *identity.copied_headers(spec), *_NOT_IN_THE_KEY]
    sent = "".join(dict.fromkeys(map(_sent, headers)))
    if any(route.forward_auth for route in spec.all_routes):
        sent += identity.last_status(location.http)
    if spec.tls:
        sent += "$ssl_client_fingerprint"
    # Through a map, as nginx takes a header of `0` for none.
    return location.http.map("is_personal", sent, [("", ""), ("default", "1")])


def warnings(host: VirtualHost) -> list[str]:
    return [
        f"{host.field_of(route)}.proxy.cache keeps nothing, as a login covers {route.path}, "
        "and one user's answer is never stored."
        for route in host.routes
        if route.proxy
        and route.proxy.cache
        and any(host.deciding(each, route.prefix) for each in (Setting.BASIC_AUTH, Setting.FORWARD_AUTH))
    ]
