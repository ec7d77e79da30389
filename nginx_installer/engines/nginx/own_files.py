"""The files of `config.configMaps`: which mode they choose, and where each goes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from nginx_installer.engines.nginx.places import CONF_D, ROOT
from nginx_installer.engines.nginx.syntax import Source, as_saved, walk
from nginx_installer.engines.nginx.user_text import included_path
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.modes import Mode
from nginx_installer.text import KEEP_BYTES, is_text

_RESERVED = ("installer", "tls", "auth")


@dataclass(frozen=True)
class OwnFile:
    name: str  # less `.template`
    source: Source
    paths: tuple[str, ...]


def _is_server_file(name: str) -> bool:
    return name != "nginx.conf" and name.endswith(".conf") and "/" not in name.removeprefix("conf.d/")


def as_text(data: bytes) -> str:
    """A file that is not text, such as a GeoIP database, has to reach nginx byte for byte."""
    text = data.decode(errors=KEEP_BYTES)
    return as_saved(text) if is_text(data) else text


def place(files: Mapping[str, str], snippets: Iterable[Source]) -> list[OwnFile]:
    """Servers go into conf.d. Other files also go beside nginx.conf, where a relative `include` looks."""
    names = {key: key.removesuffix(".template") for key in files}
    sources = {key: Source(text, is_template=key != names[key]) for key, text in files.items()}
    including = [source for source in (*snippets, *sources.values()) if "include" in source.text]
    included = {included_path(found) for source in including for found in walk(source.directives)}
    placed = []
    for key, name in names.items():
        if name.partition("/")[0] in _RESERVED:
            raise NotReady(Reason.INVALID_SPEC, f"spec.config.configMaps: {ROOT}/{name} is the operator's")
        if key != name and name in names:
            raise NotReady(Reason.INVALID_SPEC, f"spec.config.configMaps: {key} would replace {name}")
        beside_main, in_conf_d = f"{ROOT}/{name}", f"{CONF_D}/{name}"
        if name == "nginx.conf" or name.startswith("conf.d/"):
            paths: tuple[str, ...] = (beside_main,)
        elif _is_server_file(name):
            # One that is included by name is a part, which conf.d would load a second time.
            paths = (beside_main,) if beside_main in included else (in_conf_d,)
        else:
            paths = (beside_main, in_conf_d)
        placed.append(OwnFile(name, sources[key], paths))
    return placed


def has_servers(files: list[OwnFile]) -> bool:
    return any(
        fnmatchcase(path, f"{CONF_D}/*.conf") and _is_server_file(f.name) for f in files for path in f.paths
    )


def mode_of(spec: Spec, files: list[OwnFile]) -> Mode:
    if spec.config.from_image:
        return Mode.IMAGE
    if any(file.name == "nginx.conf" for file in files):
        return Mode.WHOLE_FILE
    return Mode.SERVERS if has_servers(files) else Mode.GENERATED
