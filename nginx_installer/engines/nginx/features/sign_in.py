"""The address of `forwardAuth.signIn`, with the page to come back to as its `rd` parameter."""

from urllib.parse import parse_qs

from nginx_installer.engines.nginx.features import client
from nginx_installer.engines.nginx.tree import Http
from nginx_installer.spec.urls import encoded

# nginx can't percent-encode, so each map in a chain encodes a little. It gives up on a chain of 100 maps.
_STEPS = 64
_SPECIAL = "%&+;#"
_ORDINARY = f"([^{_SPECIAL}]*+)"


def address(http: Http, sign_in: str) -> str:
    target = encoded(sign_in)
    query = target.partition("?")[2]
    if "rd" in parse_qs(query):
        return http.text(target)
    origin = "" if target.startswith("/") else f"{client.scheme(http)}://{client.host(http)}"
    return f"{http.text(target)}{'&' if '?' in target else '?'}rd={origin}{_escaped_page(http)}"


def is_wanted(http: Http) -> str:
    """Returns a variable that is 1 unless a script or a gRPC client asks, neither of which can sign in."""
    # Browsers send Sec-Fetch-Mode only over TLS, and other clients never.
    of_a_program = r"~*(?:^|\|)(?:application/(?:grpc|json)|XMLHttpRequest)"
    marks = "$content_type|$http_accept|$http_x_requested_with"
    by_marks = http.map("is_no_program", marks, [(of_a_program, ""), ("default", "1")])
    return http.map("can_sign_in", "$http_sec_fetch_mode", [("navigate", "1"), ("", by_marks)])


def _escaped_page(http: Http) -> str:
    """Returns a variable with the request's path and query, or with `/` if the chain is too short for it."""
    # What has been escaped, a space, and the rest. Two slashes at the start would name another host.
    state = http.map("page_0", "$request_uri", [(r"~^/(?![/\\])\S*\z", " $request_uri"), ("default", " /")])
    # One character outside ASCII has up to four of these.
    four = (rf"~^(\S*) {f'{_ORDINARY}%' * 4}(.*)", "$1$2%25$3%25$4%25$5%25 $6")
    one = [(rf"~^(\S*) {_ORDINARY}[{each}](.*)", f"$1$2%{ord(each):02X} $3") for each in _SPECIAL]
    for step in range(1, _STEPS + 1):
        state = http.map(f"page_{step}", state, [four, *one, ("default", state)], cached=True)
    return http.map(
        "escaped_page", state, [(rf"~^(\S*) {_ORDINARY}\z", "$1$2"), ("default", "/")], cached=True
    )
