"""The typed spec of an NginxPreview."""

from datetime import datetime

from nginx_installer.spec.model import Native, Part


class PreviewSpec(Part, frozen=True):
    site: str
    content: Native
    label: str = ""
    expires: datetime | None = None
