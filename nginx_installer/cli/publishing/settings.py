"""What a folder calls for in a new site, and whether it suits a site at all."""

from collections.abc import Callable, Mapping
from pathlib import Path

from nginx_installer.cli.common import Mistake
from nginx_installer.cli.publishing.folder import File
from nginx_installer.engines import rules
from nginx_installer.engines.rules.lines import MAX_BYTES
from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.content.in_the_pod import has_a_volume_as_web_root
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import Object
from nginx_installer.spec.hosts import INDEX_FILES
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.content import Content
from nginx_installer.spec.model.server import Config
from nginx_installer.spec.site import Site, parse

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
    typed = parse({"metadata": {"namespace": "default", "name": "site"}, "spec": spec}).spec
    if has_a_volume_as_web_root(typed.pod):
        raise Mistake("A volume in the site's spec.pod is its web root, and would hide these files")
    rule_files = {name: _start_of(files[name]) for name in rules.FILES if name in files}
    if rule_files and not typed.content.rules:
        warn(f"The site ignores {' and '.join(rule_files)}. To obey them, set spec.content.rules to true.")
        rule_files = {}
    if rule_files:
        # The rules may be within their own limits, and still make too large a configuration.
        only_rules = Site("default", "site", Spec(content=Content(rules=True)))
        render.revision(only_rules, Inputs({}, rule_files=rule_files))
    has_an_index = any(name in files for name in INDEX_FILES)
    if not (has_an_index or _may_need_no_index(typed) or rules.parse(rule_files).redirect_the_home_page):
        others = sorted((Path(path).parent for path in files if path.endswith("/index.html")), key=_depth)
        advice = (
            f"Did you mean {folder / others[0]}?"
            if others
            else "If that is meant, apply a site with spec.content.allowNoIndex first."
        )
        raise Mistake(f"{folder} has no index.html. {advice}")


def _may_need_no_index(spec: Spec) -> bool:
    """With these, only the operator can tell."""
    has_folders = any(host.folder for host in spec.hosts)
    answers_the_root = any(
        not each.prefix and (each.listing or each.config or not each.serves_content)
        for each in spec.all_routes
    )
    return spec.content.allow_no_index or has_folders or answers_the_root or spec.config != Config()


def _start_of(file: File) -> bytes:
    """One byte more tells that a file is too large."""
    with file.on_disk.open("rb") as opened:
        return opened.read(MAX_BYTES + 1)


def _depth(path: Path) -> tuple[int, bool]:
    return len(path.parts), path.name not in _USUAL_BUILDS
