"""What a route does in place of serving content: `proxy`, `redirect` or `respond`."""

from typing import Annotated, Literal

from nginx_installer.spec.model.common import DnsLabel, Duration, PortOrName
from nginx_installer.spec.schema import Part, Rule, Schema, matches

Size = Annotated[
    int | str,
    Schema(minimum=0, maxLength=12, pattern=r"^[0-9]{1,6}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$|^[0-9]{1,12}$"),
]


class Cache(Part, frozen=True):
    ttl: Duration | None = None
    """How long to keep an answer that does not say so itself. Left out, it is not kept."""
    serve_stale: bool = False
    """Serves an expired answer while the backend is down or fails."""
    max_size: Size = "256Mi"
    """The disk space that it may take in each pod."""


_ProxyUrl = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        r"^https?://([A-Za-z0-9][-\w.]*|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[^?#[:cntrl:]]*)?$",
        "must be an http or https address with no login or query",
    ),
]
_ProxyRequestHeaders = Annotated[
    dict[str, Annotated[str, Schema(maxLength=3000, pattern="^[^[:cntrl:]]*$")]],
    Schema(maxProperties=32),
    Rule(
        "self.all(name, name.matches('^[-A-Za-z0-9_.]{1,100}$'))",
        "a header's name may hold up to 100 letters, digits, '-', '_' and '.'",
    ),
]


class Proxy(Part, frozen=True):
    service: DnsLabel | None = None
    """A Service in this namespace."""
    port: PortOrName | None = None
    """The Service's port, by number or name. Defaults to 80."""
    url: _ProxyUrl | None = None
    """Another address. Its path goes before the request's, and https is verified."""
    strip_prefix: bool = False
    """Removes the route's path from the request."""
    grpc: bool = False
    """Speaks gRPC to the backend, with streams in both directions."""
    timeout: Duration | None = None
    """How long the backend may take between two reads or writes. Defaults to 60s."""
    max_body_size: Size | None = None
    """The largest request body, or 0 for any size. Defaults to 100Mi, and for gRPC to any size."""
    streaming: bool = False
    """Buffers neither the request nor the response."""
    host_header: Literal["Client", "Upstream"] = "Client"
    """Whose name the backend gets as Host. A mesh or an outside host needs `Upstream`."""
    request_headers: _ProxyRequestHeaders = {}
    """Headers that the backend gets in place of the client's. An empty value removes one."""
    cache: Cache | None = None
    """Keeps answers in each pod. Requests with a cookie or a login go past it."""

    validations = (
        Rule(
            "!has(self.cache) || !(self.grpc || self.streaming)",
            "can't be used with grpc or streaming",
            field="cache",
        ),
        Rule(
            "!(self.grpc && self.stripPrefix)",
            "can't be used with grpc, whose paths name the method",
            field="stripPrefix",
        ),
        Rule("has(self.service) != has(self.url)", "needs either service or url"),
        Rule("has(self.service) || !has(self.port)", "goes with service; a url has its own", field="port"),
    )


class Redirect(Part, frozen=True):
    to: Annotated[str, Schema(maxLength=512, pattern="^(/|https?://[^/?#[:cntrl:]])[^[:cntrl:]]*$")]
    """A path, or a whole address."""
    code: Literal[301, 302, 303, 307, 308] = 302
    """The status code."""


class Respond(Part, frozen=True):
    code: Annotated[int, Schema(minimum=200, maximum=599)] = 200
    """The status code."""
    body: Annotated[str, Schema(maxLength=16384)] = ""
    """Plain text, unless `responseHeaders` has a Content-Type."""

    validations = (
        Rule("!(self.code in [301, 302, 303, 307, 308])", "is a redirect; use redirect", field="code"),
        Rule("!(self.code in [204, 304]) || !has(self.body)", "can't be sent with this code", field="body"),
    )
