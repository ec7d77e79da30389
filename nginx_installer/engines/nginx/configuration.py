"""Every file of a site's configuration, and where the pod needs each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from posixpath import dirname, normpath

from nginx_installer.engines.jinja import render_text
from nginx_installer.engines.nginx import own_files, routes, syntax, upstreams
from nginx_installer.engines.nginx.own_files import CONF_D, MAIN_FILE, Mode, OwnFile
from nginx_installer.engines.nginx.scope import ROOT, Scope
from nginx_installer.engines.nginx.syntax import as_saved, parse, walk
from nginx_installer.spec.model import Spec
from nginx_installer.spec.site import Site

# The whole ConfigMap is mounted here.
FOLDER = f"{ROOT}/installer"
# What only the pod can know, start.sh writes here.
RUNTIME = "/tmp/nginx-installer"
HEALTH_PORT = 18080
_OF_THE_IMAGE = {"/bin", "/dev", "/etc", "/lib", "/run", "/usr", "/var", ROOT}
_PLACES = {"folder": FOLDER, "runtime": RUNTIME, "health_port": HEALTH_PORT}


@dataclass
class Configuration:
    mode: Mode
    files: dict[str, bytes] = field(default_factory=dict)
    mounts: dict[str, str] = field(default_factory=dict)  # path to key
    conf_d: dict[str, str] = field(default_factory=dict)  # likewise, in place of the image's conf.d
    writable: list[str] = field(default_factory=list)


def build(site: Site, own: Mapping[str, bytes], find_port: upstreams.PortFinder) -> Configuration:
    placed = own_files.place(own, _snippets(site.spec).values())
    result = Configuration(own_files.mode_of(site.spec, placed))
    if result.mode is Mode.IMAGE:
        return result
    texts = {path: file.text for file in placed for path in file.paths}
    if result.mode is Mode.WHOLE_FILE:
        ours, completed = _complete(texts)
        placed = [
            OwnFile(f.name, completed, f.is_template, f.paths) if MAIN_FILE in f.paths else f for f in placed
        ]
    else:
        ours = _generate(site, result.mode, texts, find_port)
        result.mounts[MAIN_FILE] = "nginx.conf"
    templates = _add_own(result, placed)
    ours["start.sh"] = render_text("nginx/start.sh.j2", spec=site.spec, templates=templates, **_PLACES)
    result.files |= {key: text.encode() for key, text in ours.items()}
    result.writable = _written_folders([*texts.values(), *_snippets(site.spec).values()])
    return result


def _snippets(spec: Spec) -> dict[str, str]:
    """Each in a file of its own, so that nginx's errors count the user's lines."""
    texts = {f"{name}.conf": getattr(spec.config, name) for name in ("main", "http", "server", "stream")}
    texts |= {f"route-{number}.conf": route.config for number, route in enumerate(spec.routes)}
    return {key: as_saved(text) + "\n" for key, text in texts.items() if text}


def _generate(site: Site, mode: Mode, own: dict[str, str], find_port: upstreams.PortFinder) -> dict[str, str]:
    spec, files = site.spec, _snippets(site.spec)
    servers = f"include {CONF_D}/*.conf;" if mode is Mode.SERVERS else ""
    http = Scope.of(parse(servers) + parse(files.get("http.conf", "")), own)
    server = http.inner(files.get("server.conf", ""))
    own_upstreams = {name for directive in http.here("upstream") for name in directive.arguments}
    by_prefix = routes.by_prefix(spec.routes)
    if spec.tls and len(spec.tls.certificates) > 1 and (text := files.get("server.conf")):
        addressing = [directive for directive in parse(text) if directive.name in ("listen", "server_name")]
        files["other-hosts.conf"] = syntax.without(text, addressing)
    for key, text in list(files.items()):
        # nginx allows no location inside the one for a route's exact path.
        if key.startswith("route-") and (nested := [d for d in parse(text) if d.name == "location"]):
            files[f"exact-{key}"] = syntax.without(text, nested)
    text = render_text(
        "nginx/nginx.conf.j2",
        spec=spec,
        own_servers=mode is Mode.SERVERS,
        snippets=files,
        main=Scope.of(parse(files.get("main.conf", "")), own),
        http=http,
        server=server,
        has_default_server=any(
            "default_server" in directive.arguments for directive in walk(http.directives)
        ),
        root_password_file=routes.password_file(by_prefix.get("")),
        locations=routes.locations(
            by_prefix, server, lambda proxy: upstreams.of(proxy, site, find_port, own_upstreams)
        ),
        quote=syntax.quote,
        **_PLACES,
    )
    return {**files, "nginx.conf": _indented(text)}


def _indented(text: str) -> str:
    """For whoever reads the ConfigMap."""
    lines, depth = [], 0
    for line in text.split("\n"):
        line = line.strip(" ")
        depth -= line == "}"
        lines.append("    " * depth + line if line else "")
        depth += line.endswith("{")
    return "\n".join(lines)


def _complete(own: dict[str, str]) -> tuple[dict[str, str], bytes]:
    """Adds to a whole nginx.conf what a pod with a read-only root needs."""
    text = own[MAIN_FILE]
    top = parse(text)
    text = syntax.without(text, [directive for directive in top if directive.name in ("pid", "daemon")])
    ours = {}
    if block := next(
        (directive for directive in top if directive.name == "http" and directive.block is not None), None
    ):
        ours["pod.conf"] = render_text("nginx/pod.conf.j2", http=Scope.of(block.block or [], own), **_PLACES)
        inside = block.start + len(block.text)
        text = f"{text[:inside]} include {FOLDER}/pod.conf;{text[inside:]}"
    return ours, f"{text}\ndaemon off;\npid {RUNTIME}/nginx.pid;\n".encode()


def _add_own(result: Configuration, placed: list[OwnFile]) -> list[str]:
    """Returns the keys that start.sh has to fill in."""
    templates = []
    replaces_conf_d = own_files.has_servers(placed)
    for number, file in enumerate(placed):
        key = f"own-{number}-{re.sub(r'[^-.A-Za-z0-9]', '_', file.name)[:200]}"
        result.files[key] = file.data
        if file.is_template:
            templates.append(key)
            # The file's place is read-only, so it points to the filled-in copy.
            result.files[f"{key}.link"] = f"include {RUNTIME}/{key};\n".encode()
            key = f"{key}.link"
        for path in file.paths:
            if replaces_conf_d and path.startswith(f"{CONF_D}/"):
                result.conf_d[path.removeprefix(f"{CONF_D}/")] = key
            else:
                result.mounts[path] = key
    return templates


def _written_folders(texts: list[str]) -> list[str]:
    """Where pasted configuration expects to write."""
    folders = set()
    for directive in (directive for text in texts for directive in walk(parse(text))):
        path = normpath(directive.arguments[0]) if directive.arguments else ""
        if not re.fullmatch(r"(/[-.\w]+)+", path) or path in _OF_THE_IMAGE:
            continue
        if directive.name.endswith(("_temp_path", "_cache_path")):
            folders.add(path)
        elif directive.name in ("access_log", "error_log") and path.startswith("/var/log/"):
            folders.add(dirname(path))
    return sorted(folders)
