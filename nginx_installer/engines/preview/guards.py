"""`previews.basicAuth`, and the site's guards that a preview can't have."""

from nginx_installer.engines.nginx.syntax import parse, walk
from nginx_installer.kube.kinds import Object
from nginx_installer.spec import hosts
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.hosts import Setting, VirtualHost
from nginx_installer.spec.model import Previews, Spec


def add(spec: Object, site: Spec) -> None:
    previews = site.previews or Previews()
    if previews.basic_auth:
        password = {"secretName": previews.basic_auth.secret_name, "forward": False}
        for holder, host in zip([spec, *spec.get("hosts", [])], hosts.of(site), strict=True):
            _ask_for(password, holder, host, site)
    elif previews.domain and (guard := _left_behind(site)):
        raise NotReady(
            Reason.INVALID_SPEC,
            f"spec.site: the site's {guard} can't cover a preview, so it needs spec.previews.basicAuth",
        )


def _ask_for(password: Object, holder: Object, host: VirtualHost, site: Spec) -> None:
    """A request has only one login. So where the site asks for a password, that one stays."""
    texts = (site.config.http, site.config.server)
    if any(each.name == "auth_basic" and each.subject != "off" for text in texts for each in parse(text)):
        return
    if any(route.exact and not route.prefix for route in host.routes):
        words = f"needs a route for all of /, and its {host.field}.routes has an exact one"
        raise NotReady(Reason.INVALID_SPEC, f"spec.site: the site's previews.basicAuth {words}")
    routes = holder.setdefault("routes", [])
    if not any(route.covers_every_path for route in host.routes):
        routes.append({"path": "/"})
    for route in routes:
        is_outermost = route["path"] == "/" or route.get("public")
        if is_outermost and not host.deciding(Setting.BASIC_AUTH, route["path"].rstrip("/")):
            route["basicAuth"] = password


def _left_behind(site: Spec) -> str:
    """Names a guard that holds only on the site's own way in."""
    if site.ingress or site.http_route:
        return ""
    if site.service.load_balancer_source_ranges:
        return "loadBalancerSourceRanges"
    directives = walk([*parse(site.config.http), *parse(site.config.server)])
    asks_for_certificates = any(
        each.name == "ssl_verify_client" and each.subject != "off" for each in directives
    )
    return "ssl_verify_client" if asks_for_certificates else ""
