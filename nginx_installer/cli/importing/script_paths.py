"""Warns of the FastCGI parameters that would follow `root` to a path that php-fpm does not have."""

import re
from collections.abc import Iterator

from nginx_installer.cli.importing.tree import Statement, Tree
from nginx_installer.engines.nginx.places import ROOT, WEB_ROOT
from nginx_installer.engines.nginx.syntax import Directive, directive
from nginx_installer.spec.model.routes import covers

_FROM_THE_ROOT = re.compile(r"\$\{?(document_root|realpath_root|request_filename)\b\}?")
_SCRIPT = "$fastcgi_script_name"
# What the image's files make from `root`, each with what follows the folder.
_IN_STOCK_FILES = {
    f"{ROOT}/fastcgi_params": {"DOCUMENT_ROOT": ""},
    f"{ROOT}/fastcgi.conf": {"DOCUMENT_ROOT": "", "SCRIPT_FILENAME": _SCRIPT},
}


def warnings(tree: Tree) -> Iterator[str]:
    included = {statement.directive: paths for statement, paths in tree.includes}
    for statement, place in _with_places(tree, included):
        found, folder = statement.directive, place.subject.rstrip("/")
        if covers(WEB_ROOT, folder):
            continue
        when = f"if you change `{place.name}`, and php-fpm keeps its files where they are,"
        if found.name == "fastcgi_param" and any(map(_FROM_THE_ROOT.search, found.arguments)):
            if place.name == "alias" and "request_filename" in found.text:
                yield statement.says(f"{when} write the script's path under {folder} for $request_filename")
            else:
                yield statement.says(f"{when} replace this with `{_with_folder(found, folder).text}`")
        for path in _IN_STOCK_FILES.keys() & set(included.get(found, ())) - tree.files.keys():
            lines = [
                directive("fastcgi_param", name, folder + rest)
                for name, rest in _IN_STOCK_FILES[path].items()
            ]
            yield statement.says(f"{when} follow this with `{' '.join(each.text for each in lines)}`")


def _with_folder(parameter: Directive, folder: str) -> Directive:
    def fixed(found: re.Match[str]) -> str:
        return folder + (_SCRIPT if found[1] == "request_filename" else "")

    return directive(parameter.name, *(_FROM_THE_ROOT.sub(fixed, each) for each in parameter.arguments))


def _with_places(tree: Tree, included: dict[Directive, list[str]]) -> Iterator[tuple[Statement, Directive]]:
    """Yields each statement in a server, with the `root` or `alias` that holds there."""
    statements = {each.directive: each for each in [*tree.statements, *dict(tree.includes)]}

    def followed(directives: list[Directive]) -> Iterator[Directive]:
        for each in directives:
            yield each
            for file in filter(None, map(tree.files.get, included.get(each, ()))):
                yield from followed(file.source.directives)

    of_http = [
        each.directive for each in tree.statements if (each.parent, each.directive.name) == ("http", "root")
    ]
    outermost = next(iter(of_http), directive("root", WEB_ROOT))
    pending = [(each, outermost) for each in statements if each.name == "server" and each.block]
    while pending:
        head, outer = pending.pop(0)
        inside = list(followed(head.block or []))
        place = next((each for each in inside if each.name in ("root", "alias")), outer)
        yield from ((statements[each], place) for each in inside if each in statements)
        pending += [(each, place) for each in inside if each.block]
