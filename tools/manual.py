"""Hooks for mkdocs, so that a link which leaves docs/ works in the built site as it does on a git host.

What such a link leads to becomes a page. A Markdown file is one already, another file is shown as code, and a
folder lists its files.
"""

import json
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).parent.parent
_SHOWN_FILES = "files/"
# Code comes first, so that what only looks like a link stays as it is.
_CODE_OR_LINK = re.compile(r"(?P<ticks>`+).*?(?P=ticks)|\]\((?P<path>[^)#:\s]+)(?=[#)])", re.S)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pending = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    seen = set(pending)
    while pending:
        path = pending.pop()
        text, targets = _relinked(_markdown_of(path), path)
        file = files.get_file_from_path(_page_for(path))
        if file is None:
            is_listed = not _page_for(path).startswith(_SHOWN_FILES)
            inclusion = InclusionLevel.INCLUDED if is_listed else InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, _page_for(path), content=text, inclusion=inclusion))
        else:
            file.content_string = text
        pending += sorted(targets - seen)
        seen |= targets
    return files


def on_post_build(config: MkDocsConfig) -> None:
    """A search finds the manual's words, and not each example that has the field."""
    path = Path(config.site_dir, "search", "search_index.json")
    index = json.loads(path.read_text())
    index["docs"] = [each for each in index["docs"] if not each["location"].startswith(_SHOWN_FILES)]
    path.write_text(json.dumps(index))


def _page_for(path: str) -> str:
    if path.startswith("docs/") or path.endswith(".md"):
        return path.removeprefix("docs/")
    # `publish` leaves out a name that starts with a dot.
    return _SHOWN_FILES + "/".join(name.lstrip(".") for name in path.split("/")) + ".md"


def _markdown_of(path: str) -> str:
    source = ROOT / path
    if source.is_dir():
        names = sorted(each.relative_to(source).as_posix() for each in source.rglob("*") if each.is_file())
        return f"# {path}/\n\n" + "".join(f"- [{name}]({source.name}/{name})\n" for name in names)
    text = source.read_text(encoding="utf-8")
    return text if source.suffix == ".md" else f"# {path}\n\n````{source.suffix[1:]}\n{text}````\n"


def _relinked(text: str, path: str) -> tuple[str, set[str]]:
    """Returns the text with links between pages, and the paths in the repository that those pages show."""
    targets = set()

    def relink(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["path"]))
        if target.startswith(("../", "/")) or not (ROOT / target).exists():
            # mkdocs reports it.
            return match[0]
        if target.endswith(".md") or not target.startswith("docs/"):
            targets.add(target)
        return "](" + posixpath.relpath(_page_for(target), posixpath.dirname(_page_for(path)) or ".")

    return _CODE_OR_LINK.sub(relink, text), targets
