"""`previews.basicAuth`, and the site's guards that a preview can't have."""

import re

from nginx_installer.engines.nginx.syntax import Directive, parse, walk
from nginx_installer.engines.nginx.tree import is_error_return
from nginx_installer.engines.nginx.user_text import snippets_of
from nginx_installer.kube.kinds import Object
from nginx_installer.spec import hosts
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting, VirtualHost
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import Previews

_NAME_OF_THE_HOST = re.compile(r"\$\{?(host|http_host|server_name)\b")


def add(spec: Object, site: Spec) -> None:
    previews = site.previews or Previews()
    directives = [each for text in snippets_of(site).values() for each in walk(parse(text))]
    if previews.basic_auth:
        if any((each.name, each.subject) == ("auth_basic", "off") for each in directives):
            raise _refusal("previews.basicAuth would be lifted by `auth_basic off` in its config")
        password = {"secretName": previews.basic_auth.secret_name, "forward": False}
        for holder, host in zip([spec, *spec.get("hosts", [])], hosts.virtual_hosts(site), strict=True):
            _ask_for(password, holder, host, site)
    elif previews.domain and (guard := _guard_that_needs_the_sites_address(site, directives)):
        raise _refusal(f"{guard} can't cover a preview, so it needs spec.previews.basicAuth")


def _ask_for(password: Object, holder: Object, host: VirtualHost, site: Spec) -> None:
    """A request has only one login. So where the site asks for a password, that one stays."""
    if any(
        each.name == "auth_basic" for text in (site.config.http, site.config.server) for each in parse(text)
    ):
        return
    if any(route.exact and not route.prefix for route in host.routes):
        raise _refusal(
            f"previews.basicAuth needs a route for all of /, and {host.field}.routes has an exact one"
        )
    routes = holder.setdefault("routes", [])
    if not any(route.covers_every_path for route in host.routes):
        routes.append({"path": "/"})
    for route in routes:
        is_outermost = route["path"] == "/" or route.get("public")
        if is_outermost and not host.deciding(Setting.BASIC_AUTH, route["path"].rstrip("/")):
            route["basicAuth"] = password


def _guard_that_needs_the_sites_address(site: Spec, directives: list[Directive]) -> str:
    decides_by_name = any(
        each.name in ("if", "map") and _NAME_OF_THE_HOST.search(each.text) for each in directives
    )
    if decides_by_name and any(map(is_error_return, directives)):
        return "refusal by host name in its config"
    # A preview's Ingress gets past these two. If the site has one too, they are not what guards it.
    if site.ingress or site.http_route:
        return ""
    if site.service.load_balancer_source_ranges:
        return "loadBalancerSourceRanges"
    asks_for_certificates = any(
        each.name == "ssl_verify_client" and each.subject != "off" for each in directives
    )
    return "ssl_verify_client" if asks_for_certificates else ""


def _refusal(words: str) -> NotReady:
    return NotReady(Reason.INVALID_SPEC, f"spec.site: the site's {words}")
