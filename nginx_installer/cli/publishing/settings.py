"""What a folder calls for in a new site, and whether it suits a site at all."""

from collections.abc import Callable, Mapping
from pathlib import Path

from nginx_installer.cli.common import Mistake
from nginx_installer.cli.publishing.folder import File
from nginx_installer.engines import rules
from nginx_installer.engines.rules.lines import MAX_BYTES
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.spec.hosts import INDEX_FILES

_NOT_FOUND_PAGE = "404.html"
_USUAL_BUILDS = ("dist", "build", "out", "site", "_site", "public")


def for_a_new_site(files: Mapping[str, File]) -> tuple[Object, list[str]]:
    """Returns a spec without a source, and what is turned on in it, in words."""
    spec: Object = {"content": {}}
    reasons = []
    if rule_files := [name for name in rules.FILES if name in files]:
        spec["content"]["rules"] = True
        reasons.append(f"content.rules for {' and '.join(rule_files)}")
    if _NOT_FOUND_PAGE in files:
        spec["errorPages"] = [{"codes": [404], "path": f"/{_NOT_FOUND_PAGE}"}]
        reasons.append(f"errorPages for {_NOT_FOUND_PAGE}")
    pages = (path for path in files if path.endswith(".html"))
    if page := next((each for each in pages if Path(each).name not in (*INDEX_FILES, _NOT_FOUND_PAGE)), None):
        spec["content"]["cleanUrls"] = True
        reasons.append(f"content.cleanUrls for pages such as {page}")
    return spec, reasons


def refuse_a_project(folder: Path) -> None:
    """A project's top may well have an index.html, and publishing it would show the sources."""
    builds = [folder / name for name in _USUAL_BUILDS if (folder / name / "index.html").is_file()]
    if (folder / "package.json").is_file() and (builds or (folder / "node_modules").is_dir()):
        advice = (
            f"Did you mean {builds[0]}?" if builds else "Build it, and publish the folder that this makes."
        )
        raise Mistake(f"{folder} looks like a project's sources, as it has a package.json. {advice}")


def check(folder: Path, files: Mapping[str, File], spec: Object, warn: Callable[[str], None]) -> None:
    """Raises for what the operator would hold back, as far as that can be told here."""
    if not files:
        raise Mistake(f"{folder} has no file to publish")
    rule_files = {name: _start_of(files[name]) for name in rules.FILES if name in files}
    if rule_files and not dig(spec, "content", "rules"):
        warn(f"The site ignores {' and '.join(rule_files)}. To obey them, set spec.content.rules to true.")
        rule_files = {}
    has_a_home_page = rules.parse(rule_files).redirect_the_home_page or any(
        name in files for name in INDEX_FILES
    )
    # With these, only the operator can tell whether an index is needed.
    may_need_none = dig(spec, "content", "allowNoIndex") or spec.keys() & {"hosts", "routes", "config"}
    if not (has_a_home_page or may_need_none):
        others = sorted((Path(path).parent for path in files if path.endswith("/index.html")), key=_depth)
        advice = (
            f"Did you mean {folder / others[0]}?"
            if others
            else "If that is meant, apply a site with spec.content.allowNoIndex first."
        )
        raise Mistake(f"{folder} has no index.html. {advice}")


def _start_of(file: File) -> bytes:
    """One byte more tells that a file is too large."""
    with file.on_disk.open("rb") as opened:
        return opened.read(MAX_BYTES + 1)


def _depth(path: Path) -> tuple[int, bool]:
    return len(path.parts), path.name not in _USUAL_BUILDS
