"""The manual builds as a site, which has the pages that the README lists and says what a git host shows."""

import json
import re
import shutil
from html.parser import HTMLParser

import markdown
import pytest
import yaml
from markdown_it import MarkdownIt

from tests import manual
from tests.folders import folder_with
from tests.harness import ROOT

CONFIG = yaml.safe_load((ROOT / "mkdocs.yml").read_text())
GROUPS = [
    (group, [title_and_file for page in pages for title_and_file in page.items()])
    for entry in CONFIG["nav"][1:]
    for group, pages in entry.items()
]
PAGES = [*sorted((ROOT / "docs").glob("*.md")), ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return manual.build(tmp_path_factory.mktemp("manual"))


class Outline(HTMLParser):
    """A page's tags and words. Whether a list's items are paragraphs changes only their spacing."""

    def __init__(self, html):
        super().__init__()
        self.parts = []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.parts += [f"<{tag}>"] * (tag != "p")

    def handle_endtag(self, tag):
        self.parts += [f"</{tag}>"] * (tag != "p")

    def handle_data(self, data):
        self.parts += data.split()


def by_a_git_host(text):
    return Outline(MarkdownIt("commonmark").enable("table").render(text)).parts


def by_mkdocs(text):
    return Outline(markdown.markdown(text, extensions=["tables", "fenced_code"])).parts


def links_in(text):
    return re.findall(r"\[([^\]]+)\]\((?:docs/|\.\./)?([^)]+)\)", text)


def test_the_site_loads_nothing_from_elsewhere(built):
    outside = re.compile(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="(?:https?:)?//')
    assert [page for page in built.rglob("*.html") if outside.search(page.read_text())] == []


def test_publish_would_leave_no_page_out(built):
    assert list(built.rglob(".*")) == []


def test_the_search_has_every_page_and_no_other_file(built):
    index = json.loads((built / "search/search_index.json").read_text())
    found = {each["location"].partition("#")[0].strip("/") or "index" for each in index["docs"]}
    assert found == {page.stem for page in PAGES}


def test_the_readme_lists_the_pages_as_the_navigation_does():
    section = (ROOT / "README.md").read_text().partition("\n## Documentation\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (.+?) \| (\[.+) \|$", section, re.M)
    assert [(group, links_in(links)) for group, links in rows] == GROUPS


def test_the_home_page_lists_them_likewise():
    sections = (ROOT / "docs/index.md").read_text().split("\n## ")[1:]
    assert [(each.partition("\n")[0], links_in(each)) for each in sections] == GROUPS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_reads_alike_on_a_git_host_and_in_the_site(page):
    assert by_mkdocs(page.read_text()) == by_a_git_host(page.read_text())


@pytest.mark.parametrize(
    "text",
    [
        "Steps:\n- one\n",
        "- one\n  - inside\n",
        "1. Run:\n\n   ```sh\n   ls\n   ```\n",
        "| Command |\n|---|\n| `a \\| b` |\n",
    ],
)
def test_what_the_two_read_differently_is_noticed(text):
    assert by_mkdocs(text) != by_a_git_host(text)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"docs/index.md": "[a](gone.md)"}, "gone.md"),
        ({"docs/index.md": "[a](../gone.yaml)"}, "gone.yaml"),
        ({"docs/index.md": "[a](#gone)"}, "#gone"),
        ({"docs/index.md": "[a](../NOTES.md)", "NOTES.md": "[b](docs/index.md#gone)"}, "#gone"),
        ({"docs/index.md": "Home", "docs/unlisted.md": "Lost"}, "unlisted.md"),
    ],
)
def test_a_mistake_fails_the_build(tmp_path, files, complaint):
    folder_with(tmp_path, files | {"mkdocs.yml": yaml.safe_dump(CONFIG | {"nav": ["index.md"]})})
    (tmp_path / "tools").mkdir()
    shutil.copy(ROOT / "tools/manual.py", tmp_path / "tools")
    with pytest.raises(AssertionError, match=f"(?s)in strict mode.*WARNING.*{complaint}"):
        manual.build(tmp_path / "site", tmp_path)
