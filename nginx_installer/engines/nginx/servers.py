"""The server blocks: where the site listens, with which certificates, and those for health and metrics."""

from nginx_installer.engines.nginx.defaults import from_the_pod
from nginx_installer.engines.nginx.places import FOLDER, REQUESTS, ROOT
from nginx_installer.engines.nginx.printer import Printer
from nginx_installer.engines.nginx.syntax import Directive, directive, walk
from nginx_installer.engines.nginx.tree import Entry, Http, Node, Part, Server, block
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec import host_names
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.server import Certificate


def add_listeners(http: Http, servers: list[Server], spec: Spec, users: UserText, printer: Printer) -> None:
    """Adds each finished server to the http block, once for each certificate that its names have."""
    top, *of_hosts = servers
    _refuse_shared_names(top, spec)
    _add_top_level(http, top, spec, users, printer)
    ports = {"http": spec.config.port, "https": spec.tls and spec.https_port}
    listens = [from_the_pod(f"listen-{name}") for name, port in ports.items() if port]
    for number, server in enumerate(of_hosts):
        groups = host_names.by_certificate(spec, number)
        rest: list[Node] = [Part("routes", server.last)] if len(groups) > 1 else server.last
        for certificate, group in groups.items():
            opening = [
                *listens,
                directive("server_name", *group),
                *(_certificate(certificate) if certificate else []),
            ]
            http.last.append(block(server.head, *opening, *server.first, *server.written, *rest))


def _refuse_shared_names(top: Server, spec: Spec) -> None:
    own_servers = [each for each in top.http.in_place if isinstance(each, Server) and each.head.source]
    given = [each for server in [top, *own_servers] for each in server.set_here("server_name")]
    taken = {name.lower(): "a server_name in spec.config" for each in given for name in each.arguments}
    for number, host in enumerate(spec.hosts):
        for name in dict.fromkeys(host.names):
            if name in taken:
                raise NotReady(
                    Reason.INVALID_SPEC, f"spec.hosts[{number}].names: {name} is {taken[name]} too"
                )
            taken[name] = f"in spec.hosts[{number}]"


def _add_top_level(http: Http, server: Server, spec: Spec, users: UserText, printer: Printer) -> None:
    default, *others = spec.tls.certificates if spec.tls else [None]
    rest: list[Node] = [Part("routes", server.last)] if others else server.last
    opening = [
        *_default_listens(http, server, spec),
        *(_certificate_for_names(default, spec) if default else []),
    ]
    http.last.append(block(server.head, *opening, *server.first, *server.written, *rest))
    snippet = []
    if others and (source := users.snippets.get("server.conf")):
        addressing = [each for each in source.directives if each.name in ("listen", "server_name")]
        printer.files["other-hosts.conf"] = source.edited(without=addressing)
        snippet = [directive("include", f"{FOLDER}/other-hosts.conf")]
    for certificate in filter(None, others):
        if host_names.left_to_the_top(spec, certificate):
            opening = [from_the_pod("listen-https"), *_certificate_for_names(certificate, spec)]
            http.last.append(block(server.head, *opening, *server.first, *snippet, *rest))


def _default_listens(http: Http, server: Server, spec: Spec) -> list[Directive]:
    has_default_server = any("default_server" in each.arguments for each in walk(http.user_directives))
    taken = {each.subject.rpartition(":")[2] for each in server.set_here("listen")}
    ports = {"http": spec.config.port, "https": spec.tls and spec.https_port}
    return [
        from_the_pod(f"listen-{name}" if has_default_server else f"listen-{name}-default")
        for name, port in ports.items()
        if port and str(port) not in taken
    ]


def _certificate_for_names(certificate: Certificate, spec: Spec) -> list[Directive]:
    left = host_names.left_to_the_top(spec, certificate)
    return [*([directive("server_name", *left)] if left else []), *_certificate(certificate.secret_name)]


def _certificate(secret_name: str) -> list[Directive]:
    return [
        directive("ssl_certificate", f"{ROOT}/tls/{secret_name}/tls.crt"),
        directive("ssl_certificate_key", f"{ROOT}/tls/{secret_name}/tls.key"),
    ]


def offer_certificates(http: Http, spec: Spec) -> None:
    """Gives the user's own servers the certificates, chosen by the name that the client asks for."""
    if not spec.tls:
        return
    default, *others = spec.tls.certificates
    chosen = default.secret_name
    if others:
        # nginx refuses a name twice, and the backslash keeps one such as `include` a name.
        hosts = {f"\\{host}": each.secret_name for each in spec.tls.certificates[::-1] for host in each.hosts}
        entries: list[Entry] = [directive("hostnames"), ("default", chosen), *hosts.items()]
        chosen = http.map("certificate", "$ssl_server_name", entries)
    http.first += [each for each in _certificate(chosen) if not http.set_here(each.name)]


def add_health(http: Http, spec: Spec) -> None:
    health = block(directive("server"), from_the_pod("listen-health"), directive("access_log", "off"))
    if spec.trusted_proxies:
        # A list of its own, so that no proxy can claim to be the pod itself here.
        health.add("set_real_ip_from", "unix:")
    health.last.append(block(directive("location", "=", "/healthz"), directive("return", "200")))
    if spec.metrics and spec.metrics.connections:
        status = block(directive("location", "=", "/stub_status"), directive("stub_status"))
        status.add("satisfy", "any")
        status.add("allow", "127.0.0.1")
        status.add("deny", "all")
        status.add("auth_basic", "off")
        health.last.append(status)
    health.last.append(block(directive("location", "/"), directive("return", "404")))
    http.last.append(health)


def add_request_metrics(http: Http, spec: Spec) -> None:
    """Serves the file that count-requests.sh writes, whatever the user has set for the http block."""
    if not (spec.metrics and spec.metrics.requests):
        return
    counts = block(directive("location", "=", "/metrics"), directive("root", REQUESTS))
    counts.add("default_type", "text/plain; version=0.0.4")
    counts.add("open_file_cache", "off")
    counts.add("satisfy", "any")
    counts.add("allow", "all")
    others = block(directive("location", "/"), directive("return", "404"))
    listening = [from_the_pod("listen-requests"), directive("access_log", "off")]
    http.last.append(block(directive("server"), *listening, counts, others))
