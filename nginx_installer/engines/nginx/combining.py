"""Joins a route's `config` and a location of the user's into the directives of one location."""

from nginx_installer.engines.nginx import address_rules
from nginx_installer.engines.nginx.features import headers
from nginx_installer.engines.nginx.inheritance import list_of
from nginx_installer.engines.nginx.syntax import Directive, directive, walk
from nginx_installer.engines.nginx.tree import Location, gives_an_answer, is_error_return
from nginx_installer.spec.model.routes import Route

# nginx checks these after every `return` has had its turn.
ACCESS_CHECKS = {"allow", "deny", "auth_request", "limit_except", "limit_req", "limit_conn"}
_PASSWORD = {"auth_basic", "auth_basic_user_file", "satisfy"}
_USED_BY_RESTRICTIONS = {"set", "if", "auth_request_set", "valid_referers", "secure_link", "secure_link_md5"}
# Without these, a script's source would be served.
_SCRIPTS = ("fastcgi_", "uwsgi_", "scgi_")
# Both sides keep theirs, as they run in order or add up.
_REPEATABLE = {"set", "if", "rewrite", "include", "add_header"}
# A location can have one of each, and it is the route's.
_THE_ROUTES = {"auth_request", "limit_except", "limit_req", "limit_conn"}
_PLACE = {"root", "alias"}


def turns_away(found: Directive) -> bool:
    """Whether it is an error's `return`, or an `if` that answers or redirects."""
    if found.name == "if":
        return any(each.name in ("return", "rewrite") for each in walk([found]))
    return is_error_return(found)


def restrictions(location: Location, has_route_password: bool = False) -> list[Directive]:
    """Returns the directives by which a location withholds files, or none if it withholds nothing."""
    is_lifted = any(each.subject == "off" for each in location.set_here("auth_basic"))
    names = {*ACCESS_CHECKS, "internal", *(() if has_route_password or is_lifted else _PASSWORD)}
    runs_scripts = any(location.set_here(f"{kind}pass") for kind in _SCRIPTS)

    def restricts(found: Directive) -> bool:
        is_for_scripts = runs_scripts and found.name.startswith((*_SCRIPTS, "include"))
        return found.name in names or is_for_scripts or turns_away(found)

    own = location.user_directives
    if not any(map(restricts, own)):
        return []
    return [each for each in own if restricts(each) or each.name in _USED_BY_RESTRICTIONS]


def inherited(outer: list[Directive], inner: list[Directive]) -> list[Directive]:
    """Returns what is in effect in a location inside another, by nginx's own rules."""
    replaced = {list_of(each) for each in inner} | {"set", "if", "return"}
    return [*(each for each in outer if list_of(each) not in replaced), *inner]


def with_route(route: Route, config: list[Directive], theirs: list[Directive]) -> list[Directive]:
    """Returns one list with the effect of both. The route wins a clash, but both must admit a client."""
    in_config = {each.name for each in config if each.subject != "off"}
    decided = (in_config & _THE_ROUTES) | (_PLACE if in_config & _PLACE else set())
    route_headers = headers.decided_by(route, config)
    theirs = [
        each for each in theirs if each.name not in decided and headers.set_by(each) not in route_headers
    ]

    replaced = {each.name for each in theirs} - _REPEATABLE
    if any(map(gives_an_answer, theirs)):
        replaced.add("try_files")
    kept = [each for each in config if each.name not in {*replaced, "location"} and not gives_an_answer(each)]
    # The steps after a `break` never run, so a refusal must come before it.
    ends_steps = any(each.name in ("break", "rewrite") for each in walk(kept))
    ordered = [*theirs, *kept] if ends_steps and any(map(turns_away, theirs)) else [*kept, *theirs]
    return [*(each for each in ordered if list_of(each) != "allow"), *address_rules.both(theirs, config)]


def for_a_named_location(directives: list[Directive]) -> list[Directive]:
    """nginx ignores `internal` in a named location, and refuses `alias`."""
    by_name = {each.name: each for each in directives}
    if "internal" in by_name:
        return [directive("return", "404")]
    if alias := by_name.get("alias"):
        others = [each for each in directives if each.name not in (*_PLACE, "try_files")]
        return [
            *others,
            directive("root", "/"),
            directive("try_files", alias.subject, "=404", made_from=alias),
        ]
    return directives
