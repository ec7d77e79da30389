"""The spec of an NginxPreview."""

from datetime import datetime
from typing import Annotated

from nginx_installer.spec.model.common import DnsLabel, ObjectName
from nginx_installer.spec.model.content import NUMBER_OF_SOURCES, SOURCES, Sources
from nginx_installer.spec.schema import CheckedAs, Native, Part, Rule

_Content = Annotated[
    Native,
    CheckedAs(Sources, allows_others=False),
    Rule(f"{NUMBER_OF_SOURCES} == 1", f"needs exactly one of {', '.join(SOURCES)}"),
]


class PreviewSpec(Part, frozen=True):
    site: Annotated[ObjectName, Rule("self == oldSelf", "can't be changed")]
    """The NginxInstaller in this namespace whose spec it copies."""
    content: _Content
    """One source, in place of the site's."""
    label: DnsLabel = ""
    """What comes before the site's `previews.domain`. Defaults to its name."""
    expires: datetime | None = None
    """When the operator deletes it. Left out, never."""
