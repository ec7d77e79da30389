"""Gives a revision's pods the files of our Secret, and restarts those that can't take a change running."""

from msgspec.structs import replace

from nginx_installer.engines.nginx.places import ROOT
from nginx_installer.engines.templates import content
from nginx_installer.engines.templates.credentials.names import Credential, Purpose, login_of
from nginx_installer.engines.templates.credentials.secret import (
    PREVIOUS,
    VERSION_KEY,
    Credentials,
    secret_name,
)
from nginx_installer.engines.templates.credentials.updating import FINGERPRINT, TLS_KEYS
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME, PASSWORD_VOLUME, TLS_VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.spec import names
from nginx_installer.spec.model import Spec

# On a pod template: the newest version among the credentials that its pods get only by a restart.
VERSION_ANNOTATION = f"{names.GROUP}/credentials"
WATCHING_SCRIPT = "watch.sh"
SCRIPTS = (WATCHING_SCRIPT, "certificates.sh", "running-nginx.sh", "reports.sh")
# All of our Secret, for pods that take in place a revision that needs other entries.
WHOLE_VOLUME = "nginx-installer-credentials"

_MOUNTED_AT = "/etc/nginx-installer/credentials"
COPIES_VOLUME = "nginx-installer-tls"
_VERSION = {"key": VERSION_KEY, "path": VERSION_KEY}


def is_watched(spec: Spec, is_in_place: bool) -> bool:
    """Whether a spec's pods need watch.sh."""
    has_any = spec.tls or any(route.basic_auth for route in spec.all_routes)
    return is_in_place or (bool(has_any) and not spec.config.from_image)


def placeholders(spec: Spec, is_in_place: bool) -> tuple[list[Object], list[Object]]:
    """Returns the volumes, which `with_items` completes, and their mounts in the container of nginx."""
    paths = {}
    if is_in_place:
        paths[WHOLE_VOLUME] = _MOUNTED_AT
    elif spec.tls:
        paths[TLS_VOLUME] = f"{ROOT}/tls" if spec.config.from_image else _MOUNTED_AT
    if not is_in_place and any(route.basic_auth for route in spec.all_routes):
        paths[PASSWORD_VOLUME] = f"{ROOT}/auth"
    volumes: list[Object] = [{"name": name} for name in paths]
    mounts: list[Object] = [{"name": name, "mountPath": at, "readOnly": True} for name, at in paths.items()]
    if paths.get(TLS_VOLUME) == _MOUNTED_AT:
        # For the copies of certificates.sh. In memory, as a Secret's volume is.
        volumes.append({"name": COPIES_VOLUME, "emptyDir": {"medium": "Memory"}})
        mounts.append({"name": COPIES_VOLUME, "mountPath": f"{ROOT}/tls"})
    return volumes + ([{"name": LOGIN_VOLUME}] if spec.content.login_secret else []), mounts


def with_items(revision: Revision, site_name: str) -> Revision:
    """Returns the revision with volumes that mount the entries which it names. Its id stays."""
    name = secret_name(site_name)
    passwords = [{"key": key, "path": file} for file, key in password_keys(revision).items()]
    sources: dict[str, Object] = {WHOLE_VOLUME: {"secret": {"secretName": name, "optional": True}}}
    # Where the site needs none of these, a volume of the same name is the user's.
    if passwords:
        sources[PASSWORD_VOLUME] = {"secret": {"secretName": name, "items": [_VERSION, *passwords]}}
    if revision.certificate_sources:
        sources[TLS_VOLUME] = _certificates(revision, name)
    if login := login_of(revision):
        files = content.LOGINS[login.purpose].keys
        sources[LOGIN_VOLUME] = _projected(
            name, [], [{"key": login.key(each), "path": each} for each in files]
        )
    pod = revision.template["spec"]
    volumes = [
        {"name": each["name"], **sources[each["name"]]} if each["name"] in sources else each
        for each in pod["volumes"]
    ]
    return replace(revision, template=revision.template | {"spec": pod | {"volumes": volumes}})


def password_keys(revision: Revision) -> dict[str, str]:
    """Returns the key in our Secret of each password file."""
    return {
        file: Credential(Purpose.PASSWORDS, name).key("auth")
        for file, name in revision.password_secrets.items()
    }


def certificate_prefixes(revision: Revision) -> dict[str, str]:
    """Returns how the keys in our Secret start, for each certificate's folder."""
    return {
        folder: Credential(Purpose.CERTIFICATE, name).key("")
        for folder, name in revision.certificate_sources.items()
    }


def restart_annotations(revision: Revision, credentials: Credentials) -> dict[str, str]:
    """Returns what replaces a revision's pods when something changes that they read only as they start."""
    entries, versions = credentials.by_credential, []
    for use in revision.uses:
        entry = entries.get(Credential.of_use(use))
        # The pods of an earlier release's revision already have what its own fingerprint stands for.
        if use.is_secret and entry and entry.files[FINGERPRINT] != use.fingerprint.encode():
            versions.append(entry.version)
    if WATCHING_SCRIPT not in revision.config and not revision.secret_files(TLS_VOLUME):
        needed = [Credential(Purpose.CERTIFICATE, name) for name in revision.certificate_sources.values()]
        versions += [entry.version for entry in credentials.only(needed).entries]
    return {VERSION_ANNOTATION: str(max(versions))} if versions else {}


def _certificates(revision: Revision, name: str) -> Object:
    required, optional = [], []
    for folder, prefix in certificate_prefixes(revision).items():
        required += [{"key": prefix + file, "path": f"{folder}/{file}"} for file in ("tls.crt", "tls.key")]
        others = ["ca.crt", *(PREVIOUS + file for file in TLS_KEYS)]
        optional += [{"key": prefix + file, "path": f"{folder}/{file}"} for file in others]
    return _projected(name, required, optional)


def _projected(name: str, required: list[Object], optional: list[Object]) -> Object:
    """A pod waits for the `required` items. The others come and go with the user's Secret."""
    sources = [
        {"name": name, "items": [_VERSION, *required]},
        {"name": name, "items": optional, "optional": True},
    ]
    return {"projected": {"sources": [{"secret": each} for each in sources]}}
