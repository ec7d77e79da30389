"""`content.rules`."""

from nginx_installer.engines.nginx.features import content_headers, content_redirects, guard_lookup
from nginx_installer.engines.nginx.tree import Server, is_error_return
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.engines.rules import Rules
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.content import Content


def add(servers: list[Server], content: Content, rules: Rules, users: UserText) -> None:
    if not content.rules:
        return
    if not any(
        content_redirects.applies_in(each)
        for server in servers
        for each in guard_lookup.site_locations(server)
    ):
        raise NotReady(
            Reason.INVALID_SPEC,
            "spec.content.rules would have no effect, since every path has a route's action, "
            "or a try_files, a root or a backend of your own",
        )
    if not all(each.is_redirect for each in rules.redirects) and _guards_by_the_url_as_sent(users):
        raise NotReady(
            Reason.INVALID_RULES,
            "_redirects: a rule with status 200, 404 or 410 would get past what spec.config refuses "
            "by $request_uri. Decide by $uri there.",
        )
    values = content_headers.values_by_name(servers[0].http, rules.header_blocks)
    for server in servers:
        answers = content_redirects.add(server, rules.redirects)
        content_headers.add(server, values, content, answers)


def _guards_by_the_url_as_sent(users: UserText) -> bool:
    """Whether the user's text may do so. A rewrite changes `$uri`, and not `$request_uri`."""
    decides = any(each.name in ("if", "map") and "request_uri" in each.text for each in users.everywhere())
    return decides and any(map(is_error_return, users.everywhere()))
