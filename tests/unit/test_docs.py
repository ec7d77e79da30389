"""The manual's YAML is valid, its links lead somewhere, and it describes today's product."""

import json
import re
import textwrap
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from jsonschema import Draft7Validator

from nginx_installer.bundled import CRDS
from nginx_installer.cli import schema
from nginx_installer.kube.documents import BadDocument, load_all
from nginx_installer.kube.kinds import INSTALLER
from tests.harness import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
CHART = ROOT / "deploy" / "chart"
DEFAULT_VALUES = yaml.safe_load((CHART / "values.yaml").read_text())
VALUES = Draft7Validator(json.loads((CHART / "values.schema.json").read_text()))

FENCE = re.compile(r"^ *(?P<fence>`{3,})(?P<language>[^`\n]*)\n(?P<body>.*?)^ *(?P=fence) *$", re.M | re.S)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)", re.M)
# A commit's short or full hash. A revision's id has ten characters, and a snapshot's eight.
COMMIT = r"\b(?=\d*[a-f])(?=[a-f]*\d)(?:[0-9a-f]{7}|[0-9a-f]{40})\b|\bcommits? `?[0-9a-f]{7,}\b"
OLD_OPERATOR = r"\b(?:old|older|earlier|previous|former) (?:operator|release|version)s?\b"
MISSED_GOAL = r"\bnot met\b|\bmissed (?:goal|target)|\bmisse[sd] (?:its|the|our) (?:goal|target)"
OLD_RUN = r"\b(?:earlier|previous) (?:run|measurement|benchmark)s?\b"
THE_PAST = re.compile("|".join([COMMIT, OLD_OPERATOR, MISSED_GOAL, OLD_RUN, r"\b(?:issue |PR )#?\d+"]), re.I)
# The changelog is where the past belongs.
MAY_NAME_THE_PAST = {"CHANGELOG.md"}


def yaml_blocks(text):
    """Each block with its line. One inside a list item is indented."""
    for block in FENCE.finditer(text):
        if block["language"].lower().split()[:1] in (["yaml"], ["yml"]):
            yield text.count("\n", 0, block.start()) + 1, textwrap.dedent(block["body"])


def spec_mistakes(spec, kind):
    errors = schema.errors(schema.with_defaults(spec, kind), kind)
    return [f"{'.'.join(map(str, place))}: {message}" for place, message in errors]


def object_mistakes(obj):
    kind, version = obj.get("kind"), obj.get("apiVersion")
    if not (kind and version and (obj.get("metadata") or {}).get("name")):
        return ["an object needs apiVersion, kind and metadata.name"]
    if kind not in CRDS and version.split("/")[0] != INSTALLER.group:
        return []
    if kind not in CRDS or version != INSTALLER.api_version:
        return [f"we have no {kind} in {version}"]
    unknown = sorted(obj.keys() - {"apiVersion", "kind", "metadata", "spec", "status"})
    return [f"{name}: unknown field" for name in unknown] + spec_mistakes(obj.get("spec"), kind)


def merged(defaults, given):
    """Helm validates values after it has laid them over the chart's own."""
    if not (isinstance(defaults, dict) and isinstance(given, dict)):
        return given
    return defaults | {name: merged(defaults.get(name), value) for name, value in given.items()}


def document_mistakes(document):
    if not isinstance(document, dict) or not document:
        return ["not an object, a spec or the chart's values"]
    if document.keys() & {"apiVersion", "kind"}:
        return object_mistakes(document)
    if "jobs" in document:
        # A workflow. tests/api/test_publish_and_wait.py runs its command.
        return []
    if document.keys() == {"spec"}:
        return spec_mistakes(document["spec"], INSTALLER.name)
    errors = VALUES.iter_errors(merged(DEFAULT_VALUES, document))
    return [f"not an object or a spec, and as the chart's values: {error.message}" for error in errors]


def mistakes(block):
    try:
        documents = load_all(block) or [None]
    except BadDocument as error:
        return [f"not YAML: {error}"]
    return [mistake for document in documents for mistake in document_mistakes(document)]


def anchors(text):
    """As GitHub makes them from headings."""
    seen = Counter()
    for heading in re.findall(r"^#{1,6} +(.+?) *$", FENCE.sub("", text), re.M):
        words = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", heading)
        slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "code", FENCE.sub("", page.read_text()))
    for inline, defined in LINK.findall(prose):
        link = urlsplit(inline or defined)
        if link.scheme or link.netloc:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        has_anchor = link.fragment and target.suffix == ".md"
        if not target.exists() or (has_anchor and unquote(link.fragment) not in anchors(target.read_text())):
            yield inline or defined


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=f"{page.name}:{line}")
        for page in PAGES
        for line, block in yaml_blocks(page.read_text())
    ],
)
def test_a_yaml_block_is_valid(block):
    assert mistakes(block) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize("page", sorted({*PAGES} - {ROOT / "CHANGELOG.md"}), ids=lambda page: page.name)
def test_a_page_opens_with_an_example(page):
    opening = page.read_text().partition("\n## ")[0]
    assert FENCE.search(opening)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in MAY_NAME_THE_PAST],
    ids=lambda page: page.name,
)
def test_a_page_names_no_commit_older_operator_missed_goal_or_earlier_run(page):
    assert THE_PAST.findall(" ".join(page.read_text().split())) == []


@pytest.mark.parametrize(
    "words",
    ["since `278d243`", "commit 12345678", "an older operator", "15 s, **not met**", "an earlier run gave 2"],
)
def test_a_word_of_the_past_is_noticed(words):
    assert THE_PAST.search(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_two_headings_of_a_page_are_alike(page):
    """A git host and mkdocs number the second one's anchor differently."""
    headings = re.findall(r"^#{1,6} +(.+?) *$", FENCE.sub("", page.read_text()), re.M)
    assert [heading for heading, count in Counter(headings).items() if count > 1] == []


def test_the_readme_opens_with_a_recipe_that_a_cluster_test_serves():
    _, block = next(yaml_blocks((ROOT / "README.md").read_text()))
    assert load_all(block) == load_all((ROOT / "examples/recipes/several-hosts.yaml").read_text())


@pytest.mark.parametrize(
    "block",
    [
        "",
        "spec: [",
        "- path: /",
        "routes: []",
        "spec: {replica: 2}",
        "spec: {replicas: two}",
        "spec: {}\nroutes: []",
        "spec: {}\n---\nspec: {replica: 2}",
        "logFormat: xml",
        "{apiVersion: v1, kind: Secret}",
        "{apiVersion: v1, kind: NginxInstaller, metadata: {name: a}}",
        "{apiVersion: nginxinstaller.dev/v1, kind: Nginx, metadata: {name: a}}",
        "{apiVersion: nginxinstaller.dev/v1, kind: NginxInstaller, metadata: {name: a}, replicas: 2}",
        "{apiVersion: nginxinstaller.dev/v1, kind: NginxBackup, metadata: {name: a}, spec: {replicas: 2}}",
    ],
)
def test_a_wrong_block_is_noticed(block):
    assert mistakes(block)


def test_an_indented_block_is_found():
    assert list(yaml_blocks("1. Set:\n   ```yaml\n   spec: {}\n   ```\n")) == [(2, "spec: {}\n")]


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# Flags of `run`\n```sh\n# note\n```\n[a](#flags-of-run) [b](a.md#note) [`c`](b.md)\n")
    assert list(broken_links(page)) == ["a.md#note", "b.md"]
