"""Random routes, locations and spellings of URLs, compared with a small model of who may see what."""

import base64
import random
import re
from typing import NamedTuple

from tests.sites import secret

FOLDERS = ["", "/a", "/a/b", "/ab", "/c", "/c/.git", "/.hidden", "/.well-known"]
NAMES = ["x.js", "x.sql", "x.txt", ".env"]
PATHS = [f"{folder}/{name}" for folder in FOLDERS for name in NAMES]
SEEDS_THAT_FOUND_FAULTS = (499, 566, 577)
USERS = ("ann", "bob")
SECRETS = [secret(user, {"auth": f"{user}:{{PLAIN}}{user}\n"}) for user in USERS]
ROUTE_PATHS = ["/", "/a", "/a/b", "/ab", "/c", "/a/x.sql", "/c/x.js", "/x.txt"]
MATCHES = [
    *[("~", pattern) for pattern in (r"\.js$", r"\.(sql|txt)$", "^/a", r"/\.git", r"/\.")],
    *[(modifier, path) for modifier in ("", "^~") for path in ("/", "/a", "/a/b/x", "/c/x", "/.hidden/")],
    *[("=", path) for path in ("/a/b/x.js", "/ab/x.sql", "/c/.env")],
]
BODIES = ["", "expires 7d;", "add_header X-Own 1;", "try_files $uri =404;", "deny all;", "return 410;"]
BODIES += [
    "auth_basic off;",
    "return 200 $uri;",
    "satisfy any; allow all;",
    "if ($uri) { add_header X-If 1; }",
]
BODIES += ["if ($uri) { return 302 /login; }", "limit_except POST { deny all; }"]
CLOSING = [body for body in BODIES if re.search("deny|return [34]", body)]
# None of these shuts the test's client out.
ROUTE_CONFIGS = ["expires 1h;", "deny 192.0.2.1;", "allow 127.0.0.1; deny all;", "if ($uri) { break; }"]


class Location(NamedTuple):
    modifier: str
    path: str
    body: str

    @property
    def names_dotfiles(self):
        return "/." in self.path.replace("\\", "")


def chosen_by_nginx(locations, path):
    """The location that answers on a site with no routes."""
    exact = [each for each in locations if each.modifier == "=" and each.path == path]
    prefixes = [each for each in locations if each.modifier in ("", "^~") and path.startswith(each.path)]
    longest = sorted(prefixes, key=lambda each: -len(each.path))[:1]
    matching = [each for each in locations if each.modifier == "~" and re.search(each.path, path)]
    patterns = [] if longest and longest[0].modifier == "^~" else matching
    return next(iter(exact + patterns + longest), Location("", "/", ""))


def covering(routes, path):
    found = [route for route in routes if f"{path}/".startswith(route["path"].rstrip("/") + "/")]
    return sorted(found, key=lambda route: -len(route["path"]))


def may_see(routes, locations, path, user):
    """True, False, or None where the rules allow both."""
    location, around = chosen_by_nginx(locations, path), covering(routes, path)
    password = next((route["basicAuth"]["secretName"] for route in around if "basicAuth" in route), None)
    has_password = password in (None, user)
    if around and "proxy" in around[0]:
        prefix = around[0]["path"]
        longer = [each for each in locations if each.modifier != "~" and len(each.path) > len(prefix)]
        if not any(
            path == each.path or (each.modifier != "=" and path.startswith(each.path)) for each in longer
        ):
            return has_password
        if path == prefix:
            return has_password
    is_dotfile = bool(re.search(r"/\.(?!well-known/)", path))
    if location.body in CLOSING or (is_dotfile and not location.names_dotfiles):
        return False
    if not has_password and location.body != "auth_basic off;":
        return False
    # A route may take a path from the location that would have lifted a guard.
    return True if has_password and not is_dotfile else None


def random_site(dice, backend):
    routes = []
    for path in dice.sample(ROUTE_PATHS, dice.randint(1, 4)):
        route = {"path": path}
        if dice.random() < 0.6:
            route["basicAuth"] = {"secretName": dice.choice(USERS)}
        kinds = [
            {"responseHeaders": {"X-Route": "1"}},
            {"config": dice.choice(ROUTE_CONFIGS)},
            {"proxy": {"url": backend.url}},
        ]
        routes.append(route | (dice.choice([{}, *kinds]) if path != "/" else {}))
    # By path, since nginx refuses one prefix twice.
    matches = {path: modifier for modifier, path in dice.sample(MATCHES, dice.randint(1, 5))}
    return routes, [Location(modifier, path, dice.choice(BODIES)) for path, modifier in matches.items()]


def spelled(dice, path):
    """Another URL that nginx reads as the same path."""

    def respell(character):
        if character == "/":
            return dice.choice(["/", "/", "//", "/./", "/y/../", "/%2e/", "/y/%2E%2e/", "/%2f"])
        return f"%{ord(character):02x}" if dice.random() < 0.3 else character

    return "".join(map(respell, path)) + dice.choice(["", "?a=/", "?/../x.txt"])


def login_of(user):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{user}".encode()).decode()} if user else {}


def random_rules(dice):
    """Returns a `_redirects`, and the paths that it is about."""
    plain = [path for path in PATHS if "/." not in path]
    sources = [*dice.sample(plain, 6), *(f"{folder}/gone.js" for folder in FOLDERS[:5])]
    endings = [" 200", " 200!", " 404", " 410!", "?moved 303", "?moved 303!"]
    lines = [f"{source} {dice.choice(plain)}{dice.choice(endings)}" for source in sources]
    lines += ["/via/* /:splat 200", "/by file=:file /:file 200"]
    return "\n".join(lines), [
        *sources,
        *(start + path[1:] for start in ("/via/", "/by?file=") for path in PATHS),
    ]


def pytest_generate_tests(metafunc):
    metafunc.parametrize(
        "seed", sorted({*range(metafunc.config.getoption("--sites")), *SEEDS_THAT_FOUND_FAULTS})
    )


def test_only_those_who_may_see_a_file_get_it(start, backend, seed):
    dice = random.Random(seed)
    routes, locations = random_site(dice, backend)
    server = "\n".join(f"location {each.modifier} {each.path} {{ {each.body} }}" for each in locations)
    files = {path[1:]: path.ljust(300) for path in PATHS}
    pod = start(SECRETS, content={"files": files}, routes=routes, config={"server": server})
    story = f"{routes}\n{server}"
    for path in PATHS:
        for user in (None, *USERS):
            headers = {**login_of(user), "Accept-Encoding": dice.choice(["gzip", "identity"])}
            expected = may_see(routes, locations, path, user)
            plain, odd = pod.get(path, **headers), pod.get(target := spelled(dice, path), **headers)
            assert expected in (None, plain.status == 200), f"{user} got {plain.status} for {path}\n{story}"
            # A proxy refuses a path with a dot segment.
            assert odd.status in (plain.status, 400), f"{user} got {odd.status} for {target}\n{story}"
        for other in (f"/..data{path}", f"/..2030_01_01{path}", f"{path}.gz"):
            response = pod.get(spelled(dice, other))
            assert "ETag" not in response.headers, f"{other} leads to a file\n{story}"


def test_no_rule_shows_anyone_what_the_site_without_rules_withholds(start, backend, seed):
    dice = random.Random(seed)
    routes, locations = random_site(dice, backend)
    # Without this one, the rules may have no location to apply in.
    server = "location /via/ {}\n"
    server += "\n".join(f"location {each.modifier} {each.path} {{ {each.body} }}" for each in locations)
    rules, targets = random_rules(dice)
    files = {path[1:]: f"file {path}" for path in PATHS} | {"_redirects": rules}
    without, with_rules = (
        start(SECRETS, content={"files": files, "rules": is_on}, routes=routes, config={"server": server})
        for is_on in (False, True)
    )
    for target in targets:
        for user in (None, *USERS):
            before, after = (pod.get(target, **login_of(user)) for pod in (without, with_rules))
            story = f"{user} got {after.status} for {target}\n{routes}\n{server}\n{rules}"
            if after.text.startswith("file "):
                assert without.get(after.text.removeprefix("file "), **login_of(user)).text == after.text, (
                    story
                )
            if before.status in (401, 403):
                assert after.status == before.status, story
            # What a backend answers is JSON.
            assert after.text.startswith("{") == before.text.startswith("{"), story
