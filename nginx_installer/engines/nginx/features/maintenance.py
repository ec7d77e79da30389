"""`maintenance`: every host and route answers 503. The health endpoint is a server of its own."""

from nginx_installer.engines.nginx import patterns
from nginx_installer.engines.nginx.features import acme, client_address
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Entry, Server, block, when
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.pods import Pod

# Stored revisions are told by it, so it never changes.
STOP = "/#maintenance"
_PAGE = "<!doctype html><title>Back soon</title><h1>This site is down for maintenance.</h1>\n"
# Of a User-Agent, so that the pattern fits in one argument.
_COMPARED_CHARACTERS = 500


def add(server: Server, spec: Spec) -> None:
    if not (maintenance := spec.maintenance):
        return
    http = server.http
    # A certificate must not run out meanwhile.
    is_closed = acme.is_no_challenge(http)
    if maintenance.allow_from:
        is_outside = client_address.is_outside(http, "maintenance", maintenance.allow_from)
        is_closed = http.map("is_closed", is_outside, [("1", is_closed)])
    stop = server.add_stop(STOP)
    server.first.append(when(is_closed, directive("rewrite", "^", stop.path, "last")))
    stop.add("client_max_body_size", "0")
    stop.last += [
        block(directive("types")),
        directive("default_type", "text/html"),
        directive("charset", "utf-8"),
    ]
    if agents := _agents_of_probes(spec.pod):
        stop.last.append(when(http.map("is_a_probe", "$http_user_agent", agents), directive("return", "200")))
    has_error_page = any(503 in page.codes for page in spec.error_pages)
    body = maintenance.body or ("" if has_error_page else _PAGE)
    stop.add("return", "503", *([http.text(body)] if body else []))
    _add_header(server, is_closed, ["200", "503"], "Cache-Control", "no-store")
    if maintenance.retry_after_seconds:
        _add_header(server, is_closed, ["503"], "Retry-After", str(maintenance.retry_after_seconds))


def _add_header(server: Server, is_closed: str, statuses: list[str], name: str, text: str) -> None:
    """Adds it for the whole server, as an error page answers from another location."""
    entries = [(f"1:{status}", text) for status in statuses]
    value = server.http.unique_map("if_closed", f"{is_closed}:$status", entries)
    server.add_fallback("add_header", name, value, "always", key=f"{name} in maintenance")


def _agents_of_probes(pod: Pod) -> list[Entry]:
    """Returns a map's entry for each User-Agent with which the user's own probes ask."""
    probes = (pod.readiness_probe, pod.liveness_probe, pod.startup_probe)
    requests = [probe["httpGet"] for probe in probes if probe and probe.get("httpGet")]
    return [(key, "1") for key in sorted(set(map(_key_for_the_agent, requests)))]


def _key_for_the_agent(request: object) -> str:
    """Returns the map's key for the User-Agent of one `httpGet`."""
    # No schema has checked the probe yet. The API server refuses a Deployment with a wrong one.
    given = request.get("httpHeaders") if isinstance(request, dict) else None
    for header in given if isinstance(given, list) else ():
        match header:
            case {"name": str(name), "value": str(agent)} if name.lower() == "user-agent":
                return agent and f"~^{patterns.literal(agent[:_COMPARED_CHARACTERS])}"
    return "~^kube-probe/"
