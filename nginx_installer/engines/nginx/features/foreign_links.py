"""Keeps a link in content that may change from leading to another user's files, such as a key.

Fetched content is checked for links once. Whoever can write to a claim can add one at any time.
"""

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Http
from nginx_installer.spec.model import Spec


def refuse(http: Http, spec: Spec, preparation: Preparation) -> None:
    """`on` would also refuse the writer's own links, and those of which a ConfigMap's volume consists."""
    has_credentials = spec.tls or any(route.basic_auth for route in spec.all_routes)
    if has_credentials and preparation is Preparation.LINKS_ONLY and not http.set_here("disable_symlinks"):
        http.first.append(directive("disable_symlinks", "if_not_owner", f"from={WEB_ROOT}"))
