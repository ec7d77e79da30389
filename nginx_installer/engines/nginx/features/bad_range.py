"""A 416. nginx finds a bad range only after it has added the file's headers, and would add them again."""

from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Location, Part, Server, block

_NAME = "@ngi-bad-range"


def send_headers_once(location: Location) -> None:
    server = next((each for each in location.outwards() if isinstance(each, Server)), None)
    if server is None:
        return
    location.add_fallback("error_page", "416", _NAME, key=f"error_page 416 {_NAME}")
    if _NAME not in server.helpers:
        server.helpers.add(_NAME)
        # Any `add_header` here keeps the server's from being sent twice.
        body = [directive("add_header", "Vary", ""), directive("return", "416", location.http.empty())]
        server.last.append(Part("bad-range", [block(directive("location", _NAME), *body)]))
