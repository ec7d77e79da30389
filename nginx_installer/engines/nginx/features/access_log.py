"""The line that nginx writes for each request."""

from nginx_installer.engines.nginx.places import FOLDER
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Http, Location
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

# A revision's name comes from its files, so this one is filled in once the name is known.
REVISION_FILE = "revision.conf"
_TEXT = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for"'
)
# These are texts, since nginx lists a value for each try, and none without a backend.
_OF_THE_BACKEND = (
    "upstream_addr upstream_status upstream_connect_time upstream_response_time upstream_cache_status"
)
_OF_THE_CLIENT = "remote_user host request_uri http_referer http_user_agent"
_UTF8 = (
    r"[\x00-\x7f]++|[\xc2-\xdf][\x80-\xbf]"
    r"|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]"
    r"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}"
)


def revision_file(name: str) -> bytes:
    return f"{directive('default', name).text}\n".encode()


def with_revision(name: str, files: dict[str, bytes]) -> dict[str, bytes]:
    """Returns a configuration's files with this revision in the log, if the log names one."""
    return files | {REVISION_FILE: revision_file(name)} if REVISION_FILE in files else files


def revision(http: Http) -> str:
    """Returns the variable with the revision's id."""
    return http.constant("revision", directive("include", f"{FOLDER}/{REVISION_FILE}"))


def note_backend(location: Location, backend: str, spec: Spec) -> None:
    """Keeps the backend's name for the log. `$proxy_host` is empty for gRPC and after an error page."""
    if spec.access_log.format == "JSON":
        location.add("set", location.http.note("backend"), backend)


def request_id(http: Http) -> str:
    """The id that a load balancer gave the request, or else a new one."""
    entries = [(r"~^[-\w.]{1,128}\z", "$http_x_request_id"), ("default", "$request_id")]
    return http.map("request_id", "$http_x_request_id", entries, cached=True)


def add(http: Http, users: UserText, spec: Spec) -> None:
    chosen = spec.access_log.format
    if chosen != "Text" and http.set_here("access_log"):
        raise NotReady(
            Reason.INVALID_SPEC,
            f"spec.accessLog.format {chosen} can't be used with an access_log of your own in the http block",
        )
    # The official image has a format of this name, and pasted server blocks use it.
    has_own_format = any(each.subject == "main" for each in http.set_here("log_format"))
    if not has_own_format:
        http.first.append(directive("log_format", "main", _TEXT))
    if chosen == "None":
        # `off` would cancel the log that requests are counted from, which by itself replaces nginx's default.
        http.first += [] if spec.counts_requests else [directive("access_log", "off")]
    elif chosen == "JSON":
        http.first.append(directive("log_format", "ngi_json", "escape=json", _json(http, spec)))
        http.first.append(directive("access_log", "/dev/stdout", "ngi_json", *_buffer(users)))
    elif not http.set_here("access_log"):
        name = "combined" if has_own_format else "main"
        http.first.append(directive("access_log", "/dev/stdout", name, *_buffer(users)))


def _buffer(users: UserText) -> list[str]:
    # A write for each request costs more than serving a small file. A pipe keeps 4 kB together, so the
    # workers' lines don't mix. nginx refuses a second buffer for one file.
    options = [
        option for each in users.everywhere() if each.name == "access_log" for option in each.arguments
    ]
    has_buffer = any(option.startswith(("buffer=", "gzip")) for option in options)
    return [] if has_buffer else ["buffer=4k", "flush=200ms"]


def _json(http: Http, spec: Spec) -> str:
    # nginx pads a status to three digits, and JSON allows no leading zero.
    status = http.map("status", "$status", [("000", "0"), ("009", "9"), ("default", "$status")])
    numbers = {"status": status, "request_time": "$request_time", "body_bytes_sent": "$body_bytes_sent"}
    texts = {
        "time": "$time_iso8601",
        "request_id": request_id(http),
        "revision": revision(http),
    }
    texts |= {name: f"${name}" for name in ("remote_addr", "request_method", "server_protocol")}
    texts |= {name: _as_utf8(http, name) for name in _OF_THE_CLIENT.split()}
    noted = http.note("backend")
    texts["backend"] = http.map("logged_backend", noted, [("", "$proxy_host"), ("default", noted)])
    texts |= {name: f"${name}" for name in _OF_THE_BACKEND.split()}
    if any(route.forward_auth for route in spec.all_routes):
        texts["auth_status"] = http.note("auth_status")
    pairs = [f'"{name}":{value}' for name, value in numbers.items()]
    pairs += [f'"{name}":"{value}"' for name, value in texts.items()]
    return f"{{{','.join(pairs)}}}"


def _as_utf8(http: Http, name: str) -> str:
    """JSON has to be UTF-8, and nginx escapes no byte above 127. Other text is cut at its first such byte."""
    entries = [(rf"~^(?:{_UTF8})*+\z", f"${name}"), (r"~^([\x00-\x7f]*+)", "$1\N{REPLACEMENT CHARACTER}")]
    return http.map(f"logged_{name}", f"${name}", entries)
