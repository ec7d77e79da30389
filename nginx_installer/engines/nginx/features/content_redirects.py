"""The rules of `_redirects`.

Whoever writes them is trusted less than whoever writes the spec, so a rule acts only after the guards of its
source, and its target is asked for like any request, with the guards of its own.

nginx runs an `if` before it checks a password. So a request that has no file, or that a forced rule matches,
leaves its location for a stop with the same guards. If no rule holds, it goes back at once. Otherwise it
passes the guards there, and a named location answers.
"""

from collections import defaultdict
from collections.abc import Sequence

from nginx_installer.engines.nginx import combining
from nginx_installer.engines.nginx.features import (
    captures,
    clean_urls,
    detour,
    guard_lookup,
    headers,
    kept_headers,
    rule_lookup,
    static_files,
    urls,
)
from nginx_installer.engines.nginx.places import MAIN_FILE
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.engines.nginx.tree import Block, Http, Location, Server, gives_an_answer, when
from nginx_installer.engines.rules.redirects import REDIRECTS, Redirect
from nginx_installer.engines.rules.sources import Placeholder
from nginx_installer.spec.hosts import INDEX_FILES
from nginx_installer.spec.model.routes import Route

# Why the request went to the stop. Empty until it has, so that it goes only once.
_REASON = "reason_for_rules"
_FORCED, _MISSING = "forced", "missing"
_REWRITTEN_TO = "rewritten_to"
_PLAIN_TRY_FILES = {"$uri", "$uri/", "=404"}
# These have done their work in the request's own location, or can stand only there.
_NOT_REPEATED = {*static_files.REWRITE_STEPS, "location", "limit_except", "try_files", "types", "mirror"}
_NOT_REPEATED |= {"include", "recursive_error_pages"}
# nginx does not tidy a path that it is sent to from inside.
_UNSAFE_PATH = r"~//|/\.(?!well-known/)|[?[:cntrl:]]"


def applies_in(location: Location) -> bool:
    """Whether a location serves the site's files by their paths, with nothing that we can't read."""
    around = [each for each in location.outwards() if isinstance(each, Location)]
    is_decided_by_the_spec = (
        guard_lookup.has_own_root(location)
        # No rewrite could keep the type that the spec gives these paths.
        or "content-type" in headers.decided_by(location.route or Route("/"), [])
        or any(each.has_unread_part or each.set_here("internal") for each in around)
        or any(set(each.arguments) - _PLAIN_TRY_FILES for each in location.set_here("try_files"))
    )
    return location.serves_files and not (location.is_named or is_decided_by_the_spec)


def add(server: Server, rules: Sequence[Redirect]) -> dict[Location, Location]:
    """Returns the named locations that answer, each with a location whose requests it gets.

    It runs after every feature that adds a guard or looks for a file.
    """
    locations = list(filter(applies_in, guard_lookup.site_locations(server)))
    if not (rules and locations):
        return {}
    http = server.http
    urls.note_first_path(server)
    rule = _matching_rule(http, rules)
    is_forced = _is_forced(http, rules, rule)
    has_rewrites = not all(each.is_redirect for each in rules)
    answers = {}
    for number, group in enumerate(_with_the_same_settings(locations)):
        stop = _add_copy(group[0], directive("location", "=", f"/#rules-{number}"))
        answering = _add_copy(group[0], directive("location", f"@rules-{number}"))
        answers[answering] = group[0]
        _go_back_unless_a_rule_holds(stop, group[0], rule)
        stop.last += kept_headers.note(group[0]) if has_rewrites else []
        # nginx comes to try_files after the guards. No file has this name, so it always goes on.
        stop.last += [directive("break"), directive("try_files", "", answering.path)]
        _answer(answering, group[0], rule, sorted({each.status for each in rules}))
        for location in group:
            _lead_to(stop, location, is_forced, has_others=not all(each.is_forced for each in rules))
    if has_rewrites:
        _close_other_locations(server)
        kept_headers.send(server, locations)
    return answers


def _with_the_same_settings(locations: list[Location]) -> list[list[Location]]:
    """Groups the locations that can share a stop."""
    groups = defaultdict(list)
    for location in locations:
        route = location.route or Route("/")
        texts = tuple(each.whole for each in _directives_to_repeat(location))
        of_the_route = tuple(route.response_headers.items())
        groups[texts, of_the_route, route.listing, _extended_lists(location)].append(location)
    return list(groups.values())


def _matching_rule(http: Http, rules: Sequence[Redirect]) -> str:
    """Returns a variable with the first matching rule, as `301! /target`. All hosts share it."""
    if "$ngi_rule" in http.definitions:
        return "$ngi_rule"
    entries = []
    for rule in rules:
        wanted = [each.name for each in rule.target if isinstance(each, Placeholder)]
        pattern = rule_lookup.pattern_of(rule.source, wanted, as_sent=rule.is_redirect)
        target = "".join(
            http.text(each) if isinstance(each, str) else f"${pattern.captured.index(each.name) + 1}"
            for each in rule.target
        )
        entries.append((pattern, f"{rule.status}{'!' * rule.is_forced} {target}"))
    return rule_lookup.first_match(http, "rule", entries, cached=True)


def _is_forced(http: Http, rules: Sequence[Redirect], rule: str) -> str:
    """Returns a variable that is 1 while a forced rule is due, or nothing if there is no such rule."""
    is_due = http.map("forced_rule_is_due", f"{http.note(_REASON)}{rule}", [(r"~^\d+!", "1")])
    forced = [(each.source, is_due) for each in rules if each.is_forced]
    return rule_lookup.with_index(http, "forced_rule", forced, in_full=is_due)


def _lead_to(stop: Location, location: Location, is_forced: str, has_others: bool) -> None:
    http = location.http
    reason = http.note(_REASON)

    def leave_if(condition: str, why: str) -> Block:
        return when(condition, directive("set", reason, why), *detour.leave_for(stop.path))

    if is_forced and static_files.may_skip_later_steps(location):
        location.before_user_text.insert(0, leave_if(is_forced, _FORCED))
    elif is_forced:
        # The user's own steps may turn the request away.
        location.last.append(leave_if(is_forced, _FORCED))
    if has_others:
        # An `if` that holds turns off try_files. So after the stop, this tests a file that is always there.
        file_or_index = [(r"~/\z", "${request_filename}index.html"), ("default", "$request_filename")]
        wanted = http.map("file_or_index", "$uri", file_or_index)
        file = http.map("file_before_rules", reason, [("", wanted), ("default", MAIN_FILE)])
        location.last.append(leave_if(f"!-f {file}", _MISSING))
    location.last += captures.restore(location)


def _directives_to_repeat(location: Location) -> list[Directive]:
    """Returns what the location and those around it set, our passwords included."""
    found: list[Directive] = []
    for each in reversed([each for each in location.outwards() if isinstance(each, Location)]):
        ours = [node for node in each.first if isinstance(node, Directive) and node.name.startswith("auth_")]
        found = combining.inherited(found, [*each.user_directives, *ours])
    return [each for each in found if each.name not in _NOT_REPEATED]


def _extended_lists(location: Location) -> frozenset[str]:
    lists = [each.extends for each in location.outwards()]
    return frozenset({"add_header", "error_page", "limit_req"}).union(*lists)


def _add_copy(location: Location, head: Directive) -> Location:
    """Adds a location of our own with the settings of this one."""
    server, repeated = location.server, _directives_to_repeat(location)
    copy = Location(head, server, repeated, [*repeated], extends=_extended_lists(location))
    server.last.append(copy)
    return copy


def _go_back_unless_a_rule_holds(stop: Location, location: Location, rule: str) -> None:
    http = stop.http
    files = [("-f", f"$request_filename/{name}") for name in INDEX_FILES]
    if stop.server.host.clean_urls:
        files.append(("-f", clean_urls.page_beside_the_folder(stop.server)))
    if location.route and location.route.listing:
        files.append(("-d", "$request_filename"))
    conditions = [
        # An index, an app's page or an error page is no request of the visitor's.
        f"$uri != {urls.FIRST_PATH}",
        http.map("has_control_character", "$uri", [("~[[:cntrl:]]", "1")]),
        *(
            f"{test} {http.unique_map('unless_forced', http.note(_REASON), [(_MISSING, file)])}"
            for test, file in files
        ),
        f'{rule} = ""',
    ]
    stop.add("internal")
    stop.add("rewrite", "^", detour.FROM)
    stop.last += [when(each, directive("rewrite", "^", "$uri", "last")) for each in conditions]


def _answer(answering: Location, source: Location, rule: str, statuses: list[int]) -> None:
    http = answering.http
    if source.route:
        headers.add(answering, source.route)
    status = http.map("rule_status", rule, [(r"~^(\d+)", "$1")])
    for code in (each for each in statuses if each in REDIRECTS):
        answering.last.append(
            when(f"{status} = {code}", directive("return", str(code), _address(http, rule)))
        )
    # A splat that is empty may leave two slashes.
    path = http.map("rule_path", rule, [(r"~^\S+ (.*?)/(/.*)", "$1$2"), (r"~^\S+ (.*)", "$1")])
    answering.last.append(
        when(http.map("is_unsafe", path, [(_UNSAFE_PATH, "1")]), directive("return", "404"))
    )
    target = http.note(_REWRITTEN_TO)
    answering.add("set", target, path)
    # For a folder with no last slash, nginx would send the visitor to the target's own address.
    index = http.map("index_of_target", path, [(r"~[^/]\z", f"$document_root{path}/index.html")])
    answering.last.append(when(f"-f {index}", directive("set", target, f"{path}/")))
    for code in (each for each in statuses if each not in REDIRECTS):
        # Unlike `rewrite`, this runs the server's own steps again. With `=`, the target decides the status.
        page = directive("error_page", "404", "=" if code == 200 else f"={code}", target)
        answering.last.append(when(f"{status} = {code}", page, directive("return", "404")))
    # The target's guards have error pages of their own.
    answering.add("recursive_error_pages", "on")


def _address(http: Http, rule: str) -> str:
    has_no_query = (r"~^\S+ ([^?#]*)(#.*)?\z", "$1$is_args$args$2")
    address = http.map("rule_address", rule, [has_no_query, (r"~^\S+ (.*)", "$1")])
    # Two slashes at the start would name another host. Browsers take \ for one, and skip a tab.
    return http.map("rule_location", address, [(r"~^/[/\\\s]+(.*)", "/$1"), ("default", address)])


def _close_other_locations(server: Server) -> None:
    """Keeps a rewrite from a route's action, from a backend, and from what is closed to clients."""
    target = server.http.note(_REWRITTEN_TO)
    for location in guard_lookup.site_locations(server):
        runs_code = any(gives_an_answer(each) for each in location.own_directives if each.name != "return")
        if runs_code or not location.may_reach_files:
            location.first.insert(0, when(target, directive("return", "404")))
        elif location.in_effect("internal"):
            location.first.insert(0, when(f"$uri = {target}", directive("return", "404")))
