"""Reads `_redirects` and `_headers`, in Netlify's dialect, into typed rules. No text of theirs is passed on.

engines/nginx/features/content_redirects.py and content_headers.py put the rules into the configuration.
"""

from collections.abc import Mapping
from typing import NamedTuple

from nginx_installer.engines.rules import header_blocks, redirects
from nginx_installer.engines.rules.header_blocks import HeaderBlock
from nginx_installer.engines.rules.redirects import Redirect

FILES = (redirects.FILE, header_blocks.FILE)


class Rules(NamedTuple):
    redirects: tuple[Redirect, ...] = ()
    header_blocks: tuple[HeaderBlock, ...] = ()

    @property
    def redirect_the_home_page(self) -> bool:
        """Whether `/` is sent elsewhere, so that the content needs no index."""
        for rule in self.redirects:
            if rule.source.matches_the_root and not (rule.source.host or rule.source.parameters):
                return rule.is_redirect
        return False


def parse(files: Mapping[str, bytes]) -> Rules:
    """Raises NotReady, with the file and the line, for anything that can't be obeyed."""
    return Rules(
        redirects.parse(files.get(redirects.FILE, b"")),
        header_blocks.parse(files.get(header_blocks.FILE, b"")),
    )
