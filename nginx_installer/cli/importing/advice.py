"""Warns of what a tree expects from its old machine, and of the files that stay behind."""

import itertools
import re
from collections.abc import Iterator

from nginx_installer.cli.common import printable
from nginx_installer.cli.importing.folder import Folder
from nginx_installer.cli.importing.tree import Statement, Tree
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.spec.model.routes import covers

_MAX_LISTED = 10
_LOCAL_BACKEND = re.compile(r"(?:\w+://)?(unix:[^:]+|(?:127\.[0-9.]+|localhost|\[::1\])(?::[0-9]+)?(?=/|\Z))")
# With a port, a name is not that of an upstream.
_NAME_FROM_DOCKER = re.compile(r"(?:\w+://)?(\w+\.docker\.internal|[-\w.]*_[-\w.]*(?=:[0-9]))", re.ASCII)
_WRITABLE_LOG = re.compile(r"(off|stderr|/tmp/[^/]+)\Z|syslog:|memory:|/dev/|/var/log/[^/]+/")


def warnings(tree: Tree, folder: Folder) -> Iterator[str]:
    first_places: dict[str, Statement] = {}
    for statement in tree.statements:
        if words := _expectation(statement):
            first_places.setdefault(words, statement)
    yield from (statement.says(words) for words, statement in first_places.items())
    for file in tree.files.values():
        if file.is_template:
            yield printable(f"{file.shown} is a template. Set its variables in pod.env")
    unread = (str(path.relative_to(folder.real)) for path in folder.visible_files() if path not in tree.read)
    if names := list(itertools.islice(unread, _MAX_LISTED + 1)):
        listed = ", ".join(names[:_MAX_LISTED]) + (" and more" if names[_MAX_LISTED:] else "")
        yield printable(f"left out, since no include or known directive names them: {listed}")


def _expectation(statement: Statement) -> str | None:
    name, subject = statement.directive.name, statement.directive.subject
    if name in ("root", "alias") and not covers(WEB_ROOT, subject):
        return f"the files in {subject} are not imported. spec.content puts a site's files in {WEB_ROOT}"
    if name == "load_module":
        return f"the image must have {subject}"
    if name in ("access_log", "error_log") and not _WRITABLE_LOG.match(subject):
        return f"the pod can't write {subject}. Log to /var/log/nginx"
    if (name.endswith("_pass") or name == "server") and (local := _LOCAL_BACKEND.match(subject)):
        return f"{local[1]} will be in the pod itself. Name a Service, or add the backend to pod.sidecars"
    address = statement.directive.arguments[-1:] if name == "set" else [subject]
    is_a_backend = name.endswith("_pass") or name in ("server", "set")
    if is_a_backend and (of_docker := _NAME_FROM_DOCKER.match("".join(address))):
        return f"the cluster has no name such as {of_docker[1]}. Name a Service"
    return None
