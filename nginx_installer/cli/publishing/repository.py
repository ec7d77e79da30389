"""The name of a repository of images."""

import re
from typing import NamedTuple

from nginx_installer.cli.common import Mistake

DOCKER_HUB = "docker.io"
_REPOSITORY = re.compile(
    r"(?:([-\w.]*[.:][-\w.:]+)/)?([a-z0-9][-a-z0-9._]*(?:/[a-z0-9][-a-z0-9._]*)*)", re.ASCII
)


class Repository(NamedTuple):
    host: str
    path: str
    is_plain_http: bool

    @classmethod
    def parse(cls, text: str, is_plain_http: bool) -> "Repository":
        if not (parts := _REPOSITORY.fullmatch(text)) or not (parts[1] or "/" in parts[2]):
            example = "such as registry.example.com/team/shop, in lower case and with no scheme or tag"
            raise Mistake(f"--registry: {text!r} is not a repository {example}")
        return cls(parts[1] or DOCKER_HUB, parts[2], is_plain_http)

    def __str__(self) -> str:
        return f"{self.host}/{self.path}"
