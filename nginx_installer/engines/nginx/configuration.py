"""Every file of a site's configuration, and where the pod needs each. Start reading at `build`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from posixpath import dirname, normpath

from nginx_installer.engines.nginx import (
    defaults,
    doubts,
    host_text,
    inheritance,
    limits,
    own_files,
    pod_log,
    raw_guards,
    redirect_loops,
    servers,
    site_server,
)
from nginx_installer.engines.nginx.features import (
    access_log,
    assets,
    backends,
    cache,
    content_rules,
    error_pages,
    file_cache,
    folders,
    foreign_links,
    forward_auth,
    grpc,
    media_types,
    own_address_rules,
    request_counts,
    separation,
    static_files,
)
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.own_files import OwnFile
from nginx_installer.engines.nginx.places import CONF_D, FOLDER, MAIN_FILE, ROOT, RUNTIME, WEB_ROOT
from nginx_installer.engines.nginx.printer import Printer
from nginx_installer.engines.nginx.syntax import Source, directive
from nginx_installer.engines.nginx.tree import Block, Http, Server
from nginx_installer.engines.nginx.user_text import UserText, snippets_of
from nginx_installer.engines.rules import Rules
from nginx_installer.spec import hosts, modes
from nginx_installer.spec.causes import Caution, NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.network import H2C
from nginx_installer.spec.modes import Mode
from nginx_installer.spec.site import Site
from nginx_installer.text import KEEP_BYTES

_NEVER_MOUNTED_OVER = {"/bin", "/dev", "/etc", "/lib", "/run", "/usr", "/var", ROOT}


@dataclass
class Configuration:
    mode: Mode
    files: dict[str, bytes] = field(default_factory=dict)
    mounts: dict[str, str] = field(default_factory=dict)  # path to key
    conf_d: dict[str, str] = field(default_factory=dict)  # likewise, in place of the image's conf.d
    writable: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)  # the keys that configure.sh fills in
    cautions: list[Caution] = field(default_factory=list)
    # As `VirtualHost.folder`: those of single-page apps, and those in which only an index answers `/`.
    app_folders: list[str] = field(default_factory=list)
    index_folders: list[str] = field(default_factory=list)
    # The files that may be shown for each entry of `errorPages`.
    error_pages: dict[int, list[str]] = field(default_factory=dict)
    locks: dict[str, bool] = field(default_factory=dict)  # as `separation.locks` returns them
    decides_by_address: bool = False  # in the user's own text
    sets_real_ip: bool = False  # likewise
    own_guards: list[str] = field(default_factory=list)  # likewise, in words


def build(
    site: Site,
    own: Mapping[str, bytes],
    find_port: backends.PortFinder,
    preparation: Preparation,
    rules: Rules,
) -> Configuration:
    """Reads the user's text into a tree, lets each feature add to it, and prints it."""
    snippets = snippets_of(site.spec)
    limits.check_text(snippets.values(), own)
    sources = {key: Source(_prepared(text, site.spec)) for key, text in snippets.items()}
    files = {key: _prepared(own_files.as_text(data), site.spec) for key, data in own.items()}
    placed = own_files.place(files, sources.values())
    result = Configuration(own_files.mode_of(site.spec, placed))
    modes.check(site.spec, result.mode)
    if result.mode is Mode.IMAGE:
        return result
    users = UserText(sources, {path: file.source for file in placed for path in file.paths})
    result.own_guards = _own_guards(users, site.spec)
    host_text.add_copies(users, site.spec)
    media_types.replace_includes(users)
    own_address_rules.define_in_own_blocks("stream", users)
    printer = Printer()
    texts: dict[Source, str] = {}
    if result.mode is Mode.WHOLE_FILE:
        texts[users.files[MAIN_FILE]] = _complete_whole_file(site, users, preparation, printer)
    else:
        serving = _generate(site, result.mode, users, find_port, preparation, rules, printer)
        result.cautions = _cautions(serving, site.spec)
        result.locks = separation.locks([server.host for server in serving])
        result.mounts[MAIN_FILE] = "nginx.conf"
        if not any(map(_moves_the_root, serving)):
            result.app_folders = sorted({server.host.folder for server in serving if server.host.spa})
            result.index_folders = folders.needing_an_index(serving)
            result.error_pages = error_pages.files_by_entry([server.host for server in serving], site.spec)
    ours = {key: source.edited() for key, source in sources.items()} | printer.files
    result.files = {key: text.encode(errors=KEEP_BYTES) for key, text in ours.items()}
    result.files[media_types.FILE] = media_types.file_for_the_pod(site.spec.content, users)
    if site.spec.access_log.format == "JSON" or site.spec.counts_requests:
        result.files[access_log.REVISION_FILE] = access_log.revision_file("")
    result.templates = [*printer.templates, *(key for key, each in sources.items() if each.is_template)]
    _add_own_files(result, placed, texts)
    result.writable = _written_folders(users)
    result.decides_by_address = own_address_rules.decide_by_address(users)
    result.sets_real_ip = users.has("set_real_ip_from")
    return result


def _own_guards(users: UserText, spec: Spec) -> list[str]:
    unread, found = dict(users.snippets), list[str]()
    for host in hosts.virtual_hosts(spec):
        for number, route in enumerate(host.routes):
            if source := unread.pop(f"route-{number}{host.suffix}.conf", None):
                place = raw_guards.place_of_route("".join(host.names[:1]), route.prefix)
                found += raw_guards.described(source.directives, place)
    for source in dict.fromkeys([*unread.values(), *users.files.values()]):
        found += raw_guards.described(source.directives)
    return list(dict.fromkeys(found))


def _prepared(text: str, spec: Spec) -> str:
    """Returns a text of the user's with the edits that all its copies need too."""
    text = own_address_rules.with_our_variable(pod_log.in_place_of_files(text, spec.pod))
    # Without a backend, the user's variables mean what they always do.
    return backends.with_real_names(text) if backends.are_used(spec) else text


def _generate(
    site: Site,
    mode: Mode,
    users: UserText,
    find_port: backends.PortFinder,
    preparation: Preparation,
    rules: Rules,
    printer: Printer,
) -> list[Server]:
    """Prints nginx.conf and the files that it includes, and returns the site's servers."""
    spec = site.spec
    main = Block(directive("main"))
    http = Http(directive("http"), has_own_real_ip=users.has("set_real_ip_from"))
    users.fill(main, "main.conf")
    _read_http(http, users, mode)
    defaults.add_to_main(main)
    defaults.add_to_http(http, users, spec)
    foreign_links.refuse(http, spec, preparation)
    if spec.service.app_protocol == H2C:
        grpc.speak_plain_http2(http, spec)

    pools = backends.Pools(site, find_port, http)
    is_serving = mode is Mode.GENERATED and bool(spec.config.port or spec.https_port)
    serving = site_server.add_all(http, site, users, pools, preparation) if is_serving else []
    redirect_loops.refuse(serving, spec)
    static_files.add(http, preparation, users, gzip_by_default=True)
    assets.add(http, spec.content, preparation, users)
    content_rules.add(serving, spec.content, rules, users)
    media_types.add(http, spec.content, users)
    file_cache.add(http, spec, preparation, users)
    own_address_rules.add(http, users)
    request_counts.add(http, serving, spec)
    inheritance.keep_outer_entries(http)
    printer.complete_in_place(http)

    if serving:
        servers.add_listeners(http, serving, spec, users, printer)
    elif mode is Mode.SERVERS:
        servers.offer_certificates(http, spec)
    servers.add_health(http, spec)
    servers.add_request_metrics(http, spec)
    pools.finish(printer)
    http.last += http.definitions.values()
    main.last += [http, *defaults.stream(users)]
    printer.files["nginx.conf"] = printer.text([*main.written, *main.last])
    return serving


def _cautions(serving: list[Server], spec: Spec) -> list[Caution]:
    all_hosts = [server.host for server in serving]
    doubtful: list[str] = []
    for host in all_hosts:
        doubtful += [*cache.warnings(host), *forward_auth.warnings(host), *doubts.about_routes(host)]
    if serving:
        doubtful += [*separation.warnings(all_hosts), *doubts.about_caching(spec, all_hosts)]
    return [Caution("DoubtfulField", words) for words in doubtful]


def _read_http(http: Http, users: UserText, mode: Mode) -> None:
    snippet = users.snippets.get("http.conf")
    own_servers = [directive("include", f"{CONF_D}/*.conf")] if mode is Mode.SERVERS else []
    users.read(http, [*(snippet.directives if snippet else []), *own_servers])
    http.written = [*([directive("include", f"{FOLDER}/http.conf")] if snippet else []), *own_servers]


def _complete_whole_file(site: Site, users: UserText, preparation: Preparation, printer: Printer) -> str:
    """Returns the user's nginx.conf with what a pod with a read-only root needs."""
    source = users.files[MAIN_FILE]
    if head := next(
        (each for each in source.directives if each.name == "http" and each.block is not None), None
    ):
        http = Http(head, has_own_real_ip=users.has("set_real_ip_from"))
        users.read(http, head.block or [])
        defaults.add_what_a_pod_needs(http)
        static_files.add(http, preparation, users, gzip_by_default=False)
        assets.add(http, site.spec.content, preparation, users)
        own_address_rules.add(http, users)
        inheritance.keep_outer_entries(http)
        printer.complete_in_place(http)
        source.insert(head.start + len(head.text), printer.include("pod", printer.text(http.first)))
        if http.definitions:
            source.insert(head.end - 1, printer.include("variables", printer.text(http.definitions.values())))
    elif site.spec.content.assets:
        raise NotReady(Reason.INVALID_SPEC, "spec.content.assets needs an http block in your nginx.conf")
    else:
        own_address_rules.define_in_own_blocks("http", users)
    text = source.edited(without=[each for each in source.directives if each.name in ("pid", "daemon")])
    return f"{text}\ndaemon off;\npid {RUNTIME}/nginx.pid;\n"


def _add_own_files(result: Configuration, placed: list[OwnFile], texts: dict[Source, str]) -> None:
    """`texts` stand in for the files that need more than their insertions."""
    replaces_conf_d = own_files.has_servers(placed)
    for number, file in enumerate(placed):
        key = f"own-{number}-{re.sub(r'[^-.A-Za-z0-9]', '_', file.name)[:200]}"
        result.files[key] = (texts.get(file.source) or file.source.edited()).encode(errors=KEEP_BYTES)
        if file.source.is_template:
            result.templates.append(key)
            # The file's place is read-only, so it points to the filled-in copy.
            result.files[f"{key}.link"] = f"include {RUNTIME}/{key};\n".encode()
            key = f"{key}.link"
        for path in file.paths:
            if replaces_conf_d and path.startswith(f"{CONF_D}/"):
                result.conf_d[path.removeprefix(f"{CONF_D}/")] = key
            else:
                result.mounts[path] = key


def _moves_the_root(server: Server) -> bool:
    """Whether the user has set `root` outside any location, or in one for `/`."""
    of_the_top = [each for each in server.locations() if each.path == "/"]
    roots = [
        root
        for block in (server, *of_the_top)
        for name in ("root", "alias")
        for root in block.in_effect(name)
    ]
    return any(normpath(each.subject) != WEB_ROOT for each in roots)


def _written_folders(users: UserText) -> list[str]:
    """Returns the folders in which pasted configuration expects to write."""
    found = set()
    for each in users.everywhere():
        path = normpath(each.subject)
        if not re.fullmatch(r"(/[-.\w]+)+", path) or path in _NEVER_MOUNTED_OVER:
            continue
        if each.name.endswith(("_temp_path", "_cache_path")):
            found.add(path)
        elif each.name in ("access_log", "error_log") and path.startswith("/var/log/"):
            found.add(dirname(path))
    return sorted(found)
