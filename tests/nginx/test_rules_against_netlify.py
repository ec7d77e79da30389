"""Random `_redirects` and URLs, in a real nginx and in the matcher that Netlify publishes."""

import json
import os
import random
from urllib.parse import unquote

from tests.harness import tools
from tests.harness.shell import run

ASK = """
const [text, requests] = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
require("netlify-redirector").parsePlain(text, {}).then((matcher) => {
  const nothing = () => "";
  const found = requests.map((each) => matcher.match({ ...each, getHeader: nothing, getCookie: nothing }));
  console.log(JSON.stringify(found.map((rule) => rule && [rule.status, rule.to, rule.force])));
});
"""
WORDS = ["a", "b", "A", "ab", "c.html", "v1.2", "x%20y", "%C3%BC", "a+b"]
HOSTS = ["one.test", "two.test"]
FILES = ["/a/c.html", "/c.html", "/b/v1.2", "/ab/ab"]


def random_rule(dice, number):
    names = iter(["one", "two", "six"])
    segments = [
        f":{next(names)}" if dice.random() < 0.25 else dice.choice(WORDS) for _ in range(dice.randint(1, 3))
    ]
    used = [each for each in segments if each.startswith(":")]
    end = dice.choice(["", "", "/", "/*", *([] if segments[-1] in used else ["*"])])
    origin = f"{dice.choice(['http', 'https'])}://{dice.choice(HOSTS)}" if dice.random() < 0.2 else ""
    parameter = dice.choice(["", "", "", "id=:id", "id=7"])
    used += [":splat"] * ("*" in end) + [":id"] * (":" in parameter)
    status = dice.choice(["", "301", "302", "307", "301!", "308!", "200", "200!", "404", "410!"])
    target = "-".join([f"/to{number}/", *used])
    if status.startswith("3"):
        target = dice.choice(["", "https://new.test"]) + target + dice.choice(["", "", "?own=1", "#part"])
    return f"{origin}/{'/'.join(segments)}{end} {parameter} {target} {status}"


def random_request(dice):
    path = "".join(f"/{dice.choice(WORDS)}" for _ in range(dice.randint(1, 4))) + dice.choice(["", "", "/"])
    return {
        "scheme": dice.choice(["http", "https"]),
        "host": dice.choice(HOSTS),
        "path": dice.choice(FILES) if dice.random() < 0.2 else path,
        "query": dice.choice(["", "", "id=7", "x=1&id=8", "uid=7", "id=", "id=1&id=9"]),
    }


def ask_netlify(text, requests):
    node, modules = tools.netlify_matcher()
    env = os.environ | {"NODE_PATH": str(modules)}
    return json.loads(run(node, "-e", ASK, stdin=json.dumps([text, requests]), env=env).stdout)


def expected_answer(request, matched):
    """Adds what the matcher leaves to Netlify's server: files that exist, and the query."""
    if request["path"] in FILES and not (matched and matched[2]):
        return 200, None
    if not matched:
        return None
    if matched[0] not in range(300, 400):
        return 404, unquote(matched[1], "latin-1")
    address, hash_sign, fragment = matched[1].partition("#")
    query = f"?{request['query']}" if request["query"] and "?" not in address else ""
    return matched[0], address + query + hash_sign + fragment


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("--sites") // 3))


def test_each_url_gets_the_rule_that_netlify_picks(start, seed):
    dice = random.Random(seed)
    text = "\n".join(random_rule(dice, number) for number in range(dice.choice([8, 40, 120])))
    requests = [random_request(dice) for _ in range(300)]
    files = {"_redirects": text, **{path[1:]: "x" for path in FILES}}
    # No rewrite's target exists, so a header tells which file nginx looked for.
    tell = "location /to { add_header X-Looked-For $uri always; }"
    pod = start(content={"files": files, "rules": True}, config={"server": tell})
    all_matched = ask_netlify(text, requests)
    assert any(all_matched)
    for request, matched in zip(requests, all_matched, strict=True):
        target = f"{request['path']}?{request['query']}".removesuffix("?")
        response = pod.get(target, Host=request["host"], X_Forwarded_Proto=request["scheme"])
        got = response.status, response.headers["Location"] or response.headers["X-Looked-For"]
        if expected := expected_answer(request, matched):
            assert got == expected, f"{request}\n{text}"
        else:
            # nginx adds the slash to a folder's path.
            assert got[0] == 404 or got[1].startswith(f"{request['path']}/"), f"{request}\n{text}"
