"""The files of a revision that a running pod is given."""

from posixpath import relpath

from nginx_installer.engines.nginx.places import FOLDER, ROOT
from nginx_installer.engines.templates.content.git import COMMITS_KEY
from nginx_installer.engines.templates.credentials import volumes
from nginx_installer.engines.templates.in_place.bundle import Bundle
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME, PASSWORD_VOLUME, TLS_VOLUME
from nginx_installer.engines.templates.revision import SALT, Revision
from nginx_installer.kube.references import Data


def bundle_of(revision: Revision) -> Bundle:
    files = revision.in_place_files
    assert files
    bundle = Bundle(salt=revision.secrets.get(SALT, b""))
    setup = {path: revision.config[key] for path, key in files.paths.items()}
    setup |= _in_folder(relpath(FOLDER, ROOT), revision.config_for_pods())
    content = ""
    if revision.swaps_content:
        content = f"commit-{revision.commit}" if revision.commit else bundle.add(revision.content_files())
    bundle.manifest = {
        # Only a revision of an earlier release has `secret_files`.
        "setup": bundle.add(setup | _in_folder("tls", revision.secret_files(TLS_VOLUME))),
        "passwords": bundle.add(_in_folder("auth", revision.secret_files(PASSWORD_VOLUME))),
        "content": content,
        "previous": "",
        "incoming": "",
        "not_from_the_image": " ".join(files.replaced),
    }
    if volumes.WATCHING_SCRIPT in revision.config:
        bundle.manifest["linked_passwords"] = _words(volumes.password_keys(revision))
        bundle.manifest["certificates"] = _words(volumes.certificate_prefixes(revision))
    bundle.named = {login_key(name): data for name, data in revision.secret_files(LOGIN_VOLUME).items()}
    if revision.swaps_content and revision.commit:
        bundle.named[COMMITS_KEY] = revision.commit.encode() + b"\n"
    return bundle


def login_key(name: str) -> str:
    return f"login.{name}"


def _in_folder(folder: str, files: Data) -> Data:
    return {f"{folder}/{name}": data for name, data in files.items()}


def _words(keys: dict[str, str]) -> str:
    """A Secret's name has no space and no `=`."""
    return " ".join(f"{name}={key}" for name, key in keys.items())
