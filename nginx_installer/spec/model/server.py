"""Settings of the whole server: error pages, maintenance, the log, TLS and the user's own directives."""

from typing import Annotated, Literal

from nginx_installer.spec.model.common import Directives, HostNames, Networks, Port, SecretName, SitePath
from nginx_installer.spec.model.content import ConfigMapFiles
from nginx_installer.spec.schema import UNIQUE, Part, Rule, Schema, unique_by

_ErrorPageCodes = Annotated[
    tuple[
        Annotated[
            int,
            Schema(minimum=400, maximum=599),
            Rule(
                "self != 408 && self != 444 && (self < 494 || self > 499)",
                "nginx sends no page with 408, 444 or 494 to 499",
            ),
            Rule(
                "self != 416",
                "416 can have no page, as nginx sends it with the headers of the file that was asked for",
            ),
        ],
        ...,
    ],
    Schema(minItems=1, maxItems=64),
    UNIQUE,
]


class ErrorPage(Part, frozen=True):
    codes: _ErrorPageCodes
    """The status codes."""
    path: SitePath
    """The page, in each host's folder, such as `/404.html`."""


class Maintenance(Part, frozen=True):
    body: Annotated[str, Schema(maxLength=16384)] = ""
    """The page, as HTML. Left out, that of `errorPages` or a plain one."""
    retry_after_seconds: Annotated[int, Schema(minimum=1)] | None = None
    """Sent as Retry-After."""
    allow_from: Networks = ()
    """Clients that get the site as usual."""


class AccessLog(Part, frozen=True):
    format: Literal["Text", "JSON", "None"] = "Text"
    """`JSON` also has the times, the backend's status, a request id and the revision."""


class Certificate(Part, frozen=True):
    secret_name: SecretName
    """A Secret with `tls.crt` and `tls.key`."""
    hosts: HostNames = ()
    """The names that get this certificate, such as `shop.example.com` or `*.example.com`."""


_Certificates = Annotated[
    tuple[Certificate, ...],
    Schema(minItems=1, maxItems=64),
    unique_by("secretName"),
    Rule(
        "self.all(each, has(each.hosts) || each.secretName == self[0].secretName)",
        "each certificate after the first needs hosts",
    ),
]


class Tls(Part, frozen=True):
    certificates: _Certificates
    """The first is the default. Each is mounted at `/etc/nginx/tls/<secretName>/`."""
    redirect: bool = False
    """Redirects plain HTTP to HTTPS, unless X-Forwarded-Proto says that the client used it."""


_ConfigMaps = Annotated[
    tuple[Annotated[ConfigMapFiles, Schema(properties={"items": {"maxItems": 256}})], ...],
    Schema(maxItems=16),
]


class Config(Part, frozen=True):
    main: Directives = ""
    """Directives for the top level."""
    http: Directives = ""
    """Directives for the http block."""
    server: Directives = ""
    """Directives for the generated server."""
    stream: Directives = ""
    """Directives for a stream block."""
    config_maps: _ConfigMaps = ()
    """Files of configuration. `*.conf` keys replace the generated server, and `nginx.conf` everything."""
    from_image: bool = False
    """Runs the image's own entry point and configuration, on a writable root."""
    port: Annotated[Port, Schema(minimum=0)] = 80
    """Where nginx listens for plain HTTP, or 0 for nowhere."""
    https_port: Port | None = None
    """Where nginx listens for TLS. With `tls`, it defaults to 443."""

    validations = (
        Rule(
            "!has(self.httpsPort) || self.httpsPort != self.port", "must differ from port", field="httpsPort"
        ),
        Rule(
            "self.port != 18080 && (!has(self.httpsPort) || self.httpsPort != 18080)",
            "port 18080 is the health endpoint's",
        ),
    )
