"""Where an imported file goes in the pod: where it was, unless the pod can't have it there."""

from posixpath import normpath

from nginx_installer.cli.importing.folder import Folder
from nginx_installer.engines.nginx.places import CONF_D, FOLDER, ROOT
from nginx_installer.spec.model.routes import covers

TEMPLATE = ".template"
# The official image has these, so a tree need not.
STOCK_FILES = tuple(
    f"{ROOT}/{name}"
    for name in ("mime.types", "fastcgi.conf", "fastcgi_params", "scgi_params", "uwsgi_params")
)
_MOVED = f"{ROOT}/imported"
_THE_OPERATORS = (FOLDER, f"{ROOT}/tls", f"{ROOT}/auth")


def of_included(path: str, folder: Folder) -> str:
    """Returns where the pod has an included file, or the matches of a glob."""
    moved = _moved(path, folder, _THE_OPERATORS)
    # The operator would fill such a file in, which nginx did not.
    return f"{moved}.inc" if moved.endswith(TEMPLATE) else moved


def of_secret(path: str, folder: Folder) -> str:
    # conf.d is a read-only volume, in which nothing more can be mounted.
    return _moved(path, folder, (*_THE_OPERATORS, CONF_D))


def _moved(path: str, folder: Folder, taken: tuple[str, ...]) -> str:
    path = folder.under_root(normpath(f"/{path.lstrip('/')}"))
    if not covers(ROOT, path):
        return _MOVED + path
    return _MOVED + path.removeprefix(ROOT) if any(covers(each, path) for each in taken) else path
