"""The types that several parts of a spec share."""

from typing import Annotated

import durationpy

from nginx_installer.spec.schema import (
    UNIQUE,
    CheckedAs,
    Native,
    OperatorDefault,
    Part,
    RefersTo,
    Rule,
    Schema,
    matches,
)

DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DOMAIN = rf"{DNS_LABEL}(\.{DNS_LABEL})*"
# Of a label's or an annotation's key.
QUALIFIED_NAME = "([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
LABEL_VALUE = "^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"
NOT_A_RELATIVE_PATH = "^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]"

ObjectName = Annotated[str, Schema(maxLength=253, pattern=f"^{_DOMAIN}$")]
SecretName = Annotated[ObjectName, RefersTo("Secret")]
OptionalSecretName = Annotated[ObjectName, RefersTo("Secret", is_needed=False)]
DnsLabel = Annotated[str, Schema(maxLength=63, pattern=f"^{DNS_LABEL}$")]
DataKey = Annotated[str, Schema(maxLength=253, pattern="^[-._a-zA-Z0-9]+$")]
ImageReference = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        r"^[A-Za-z0-9\[][-A-Za-z0-9._:/@\]]*$", "must be an image reference, such as nginx:stable-alpine"
    ),
]
DefaultImage = Annotated[ImageReference, OperatorDefault()]
RelativePath = Annotated[
    str,
    Schema(maxLength=255),
    Rule(f"!self.matches('{NOT_A_RELATIVE_PATH}')", "must be relative, with no empty, '.' or '..' segment"),
]
SitePath = Annotated[
    str,
    Schema(maxLength=160),
    Rule(
        "self.startsWith('/') && !self.matches('//|/[.][.]?(/|$)|[?#[:cntrl:]]')",
        "must start with '/', and have no query and no empty, '.' or '..' segment",
    ),
]
Duration = Annotated[
    str,
    Schema(maxLength=16, pattern="^([0-9]{1,5}[hms])+$"),
    Rule(
        "duration(self) >= duration('1s') && duration(self) <= duration('24h')", "must be between 1s and 24h"
    ),
]
Directives = Annotated[str, Schema(maxLength=262144)]
Port = Annotated[int, Schema(minimum=1, maximum=65535)]
PortOrName = Annotated[
    int | str, Schema(minimum=1, maximum=65535, maxLength=15, pattern="^([0-9]+-?)*[a-z](-?[a-z0-9])*$")
]
CountOrPercent = Annotated[
    int | str, Schema(minimum=0, maximum=10000, maxLength=4, pattern="^(100|[1-9]?[0-9])%$")
]
_Network = Annotated[
    str,
    Schema(maxLength=43),
    Rule("isCIDR(self) || isIP(self)", "must be an address or a network, such as 192.0.2.0/24"),
]
Networks = Annotated[tuple[_Network, ...], Schema(minItems=1, maxItems=1024)]
_HostName = Annotated[str, Schema(maxLength=253, pattern=rf"^(\*\.)?{_DOMAIN}$")]
HostNames = Annotated[tuple[_HostName, ...], Schema(minItems=1, maxItems=64), UNIQUE]

QUALIFIED_KEYS = Rule(
    f"self.all(key, key.matches('^{QUALIFIED_NAME}$'))",
    "a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS "
    "prefix and '/'",
)
NOT_OUR_KEYS = Rule(
    "self.all(key, !key.startsWith('nginxinstaller.dev/'))",
    "keys under nginxinstaller.dev/ belong to the operator",
)
# These are nullable because a server-side apply that empties a map leaves null.
Labels = Annotated[
    dict[str, Annotated[str, Schema(maxLength=63, pattern=LABEL_VALUE)]],
    Schema(nullable=True, maxProperties=64),
    QUALIFIED_KEYS,
    NOT_OUR_KEYS,
]
Annotations = Annotated[dict[str, str], Schema(nullable=True, maxProperties=64), QUALIFIED_KEYS]
NullableNative = Annotated[Native, Schema(nullable=True)]

_Quantity = Annotated[
    int | str,
    Schema(
        minimum=0,
        maxLength=32,
        pattern=r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$",
    ),
]


class _Resources(Part, frozen=True):
    requests: Annotated[dict[str, _Quantity], Schema(maxProperties=8)] = {}
    """What the scheduler reserves, by resource name."""
    limits: Annotated[dict[str, _Quantity], Schema(maxProperties=8)] = {}
    """The most that the container may use, by resource name."""

    validations = (
        Rule(
            "!has(self.requests) || !has(self.limits) || ['cpu', 'memory'].all(r, "
            "!(r in self.requests) || !(r in self.limits) || "
            "!quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))",
            "a request must not be greater than its limit",
        ),
    )


class _Named(Part, frozen=True):
    name: str
    """Its name."""


Resources = Annotated[Native, CheckedAs(_Resources, allows_others=False)]
NamedList = tuple[Annotated[Native, CheckedAs(_Named)], ...]


def seconds(duration: Duration) -> float:
    return float(durationpy.from_str(duration).total_seconds())
