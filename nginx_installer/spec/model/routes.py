"""What happens under a path and a name: `spec.routes`, their guards, and `spec.hosts`."""

from typing import Annotated

from nginx_installer.spec.model.actions import Proxy, Redirect, Respond
from nginx_installer.spec.model.common import (
    Directives,
    HostNames,
    Networks,
    RelativePath,
    SecretName,
    SitePath,
)
from nginx_installer.spec.schema import UNIQUE, Part, Rule, Schema, matches, unique_by

ResponseHeaders = Annotated[
    dict[str, Annotated[str, Schema(minLength=1, maxLength=3000, pattern="^[^[:cntrl:]]*$")]],
    Schema(maxProperties=32),
    Rule(
        "self.all(name, name.matches('^[-A-Za-z0-9_.]+$'))",
        "a header's name may hold letters, digits, '-', '_' and '.'",
    ),
    Rule("self.all(name, size(name) <= 4000)", "a header's name may have at most 4000 characters"),
]


def covers(prefix: str, path: str) -> bool:
    """Whether a path is this prefix, or under it by whole segments."""
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")


class BasicAuth(Part, frozen=True):
    secret_name: SecretName
    """A Secret with an htpasswd file under the key `auth`."""
    forward: bool = True
    """Whether backends get the Authorization header."""


_ForwardAuthUrl = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        r"^https?://[A-Za-z0-9\[][-\w.:\]]*(/[^#[:cntrl:]]*)?$",
        "must be an http or https address with no login",
    ),
]
_ForwardAuthSignIn = Annotated[
    str, Schema(maxLength=512, pattern="^(/|https?://[^/?#[:cntrl:]])[^#[:cntrl:]]*$")
]
_ForwardAuthCopyHeaders = Annotated[
    tuple[Annotated[str, Schema(maxLength=100, pattern="^[A-Za-z0-9][-A-Za-z0-9_]*$")], ...],
    Schema(maxItems=16),
    UNIQUE,
]


class ForwardAuth(Part, frozen=True):
    url: _ForwardAuthUrl
    """It gets the request's headers, and admits with 200 to 208. A bare name is a Service."""
    sign_in: _ForwardAuthSignIn | None = None
    """Where a browser is sent if the service answers 401, with the way back in `rd`."""
    copy_headers: _ForwardAuthCopyHeaders = ()
    """Headers of the service's answer that backends get. A client can't send them itself."""
    hosts: HostNames = ()
    """The names that the service may be told. Any other becomes the first. Defaults to those that the site
    declares."""


class RateLimit(Part, frozen=True):
    per_second: Annotated[int, Schema(minimum=1, maximum=1000000)]
    """The lasting rate."""
    burst: Annotated[int, Schema(minimum=0, maximum=1000000)] | None = None
    """How many more may come at once. Defaults to `perSecond`."""


_CorsOrigins = Annotated[
    tuple[
        Annotated[
            str,
            Schema(
                maxLength=253,
                pattern=r"^(\*|[a-z][-+.a-z0-9]*://((\*\.)?[A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9a-f:]+\])(:[0-9]{1,5})?)$",
            ),
        ],
        ...,
    ],
    Schema(minItems=1, maxItems=64),
]
_CorsMethods = Annotated[
    tuple[Annotated[str, Schema(maxLength=32, pattern=r"^(\*|[A-Z][-A-Z]*)$")], ...], Schema(maxItems=16)
]
_CorsHeaders = Annotated[
    tuple[Annotated[str, Schema(maxLength=100, pattern=r"^(\*|[-A-Za-z0-9_.]+)$")], ...], Schema(maxItems=64)
]


class Cors(Part, frozen=True):
    origins: _CorsOrigins
    """Such as `https://app.example.com`, `https://*.example.com`, or `*` for all."""
    methods: _CorsMethods = ()
    """The methods that they may use besides GET, HEAD and POST, or `*` for all."""
    headers: _CorsHeaders = ()
    """The request headers that they may set, such as `Content-Type`, or `*` for all."""
    credentials: bool = False
    """Whether they may send cookies and logins."""

    validations = (
        Rule(
            "!self.credentials || !('*' in self.origins)",
            "can't be used with the origin *, as any site could then act as your users",
            field="credentials",
        ),
    )


class Route(Part, frozen=True):
    path: SitePath
    """The prefix, as decoded text."""
    exact: bool = False
    """Covers this path alone, with or without a last slash, and none under it."""
    listing: bool = False
    """A folder with no index shows its files. Longer routes do not inherit this."""
    spa: bool = False
    """Answers unknown pages under this path with its own `index.html`."""
    proxy: Proxy | None = None
    """Passes requests on."""
    redirect: Redirect | None = None
    """Sends clients elsewhere. The rest of the path and the query are kept."""
    respond: Respond | None = None
    """Answers with a fixed response."""
    basic_auth: BasicAuth | None = None
    """Asks for a password, here and on longer routes."""
    allow_from: Networks = ()
    """The only clients that are admitted, here and on longer routes. Others get 403."""
    forward_auth: ForwardAuth | None = None
    """Asks a service whether to admit each request, here and on longer routes."""
    rate_limit: RateLimit | None = None
    """Limits each client's requests in each pod, here and on longer routes. Others get 429."""
    public: bool = False
    """Lifts the `basicAuth`, `allowFrom`, `forwardAuth` and `rateLimit` of shorter routes, and the guards in
    their `config`."""
    cors: Cors | None = None
    """Lets pages of other origins read the answers, here and on longer routes."""
    response_headers: ResponseHeaders = {}
    """Headers that are added to this route's responses. One that lets caches keep a response is left off
    errors."""
    config: Directives = ""
    """nginx directives for this route's location."""

    validations = (
        Rule(
            "[has(self.proxy), has(self.redirect), has(self.respond)].filter(given, given).size() <= 1",
            "only one of proxy, redirect and respond may be set",
        ),
        Rule(
            "!self.spa || !(has(self.proxy) || has(self.redirect) || has(self.respond))",
            "can't be used with proxy, redirect or respond",
            field="spa",
        ),
        Rule(
            "!self.listing || !(has(self.proxy) || has(self.redirect) || has(self.respond))",
            "can't be used with proxy, redirect or respond",
            field="listing",
        ),
        Rule(
            "!(self.spa && self.exact)",
            "can't be used with exact, which leaves no page under the path",
            field="spa",
        ),
    )

    @property
    def prefix(self) -> str:
        """The path with no slash at its end, so empty for the root."""
        return self.path.rstrip("/")

    @property
    def covers_every_path(self) -> bool:
        return not self.prefix and not self.exact

    @property
    def serves_content(self) -> bool:
        return not (self.proxy or self.redirect or self.respond)

    def covers(self, path: str) -> bool:
        return path.rstrip("/") == self.prefix if self.exact else covers(self.path, path)


_HostRoutes = Annotated[
    tuple[Annotated[Route, Schema(properties={"allowFrom": {"maxItems": 100}})], ...],
    Schema(maxItems=32),
    unique_by("path"),
]


class Host(Part, frozen=True):
    names: HostNames
    """Such as `docs.example.com` or `*.docs.example.com`. The most exact one wins."""
    folder: RelativePath = ""
    """The folder of the content that it serves, and other hosts don't. Left out, the top."""
    spa: bool = False
    """Answers unknown pages with the folder's `index.html`."""
    # The API server multiplies the cost of each rule by these limits.
    routes: _HostRoutes = ()
    """As the top-level `routes`, none of which applies here."""
