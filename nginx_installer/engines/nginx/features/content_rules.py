"""`content.rules`."""

from nginx_installer.engines.nginx.features import content_headers, content_redirects, ways
from nginx_installer.engines.nginx.tree import Server
from nginx_installer.engines.rules import Rules
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Content


def add(servers: list[Server], content: Content, rules: Rules) -> None:
    if not content.rules:
        return
    if not any(
        content_redirects.applies_in(each) for server in servers for each in ways.site_locations(server)
    ):
        raise NotReady(
            Reason.INVALID_SPEC,
            "spec.content.rules would have no effect, since every path has a route's action, "
            "or a try_files, a root or a backend of your own",
        )
    values = content_headers.values_by_name(servers[0].http, rules.header_blocks)
    for server in servers:
        answers = content_redirects.add(server, rules.redirects)
        content_headers.add(server, values, content, answers)
