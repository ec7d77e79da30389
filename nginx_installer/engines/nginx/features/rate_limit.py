"""A route's `rateLimit`.

Each route with one has a zone, and every location names them all. nginx skips a zone whose key is empty, so
a request counts in the zone of its own route alone, and only once. Clients of unknown address share their
proxy's limit, since what they say of themselves could earn them a new one for each request.
"""

from nginx_installer.engines.nginx.features import client_address, detour, guard_lookup
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Server, when
from nginx_installer.spec.hosts import Setting

# This holds 32,000 clients. When it is full, nginx forgets those that were quiet longest.
_ZONE_SIZE = "4m"


def add(server: Server) -> None:
    host, http = server.host, server.http
    if not host.has(Setting.RATE_LIMIT):
        return
    # A value of 0 would count as none.
    table = guard_lookup.Table(server, "rate", Setting.RATE_LIMIT, lambda route: f"rate_{host.id_of(route)}")
    chosen = http.note(table.name)
    _count_ahead(server, chosen)
    guard_lookup.remember(table)
    client = client_address.subscriber(http)
    # Worked out at once, as a pattern that matches later would clear the user's `$1`.
    server.first.append(directive("set", "$ngi_unused", client))
    for route in host.routes:
        if limit := route.rate_limit:
            name = table.value_of(route)
            key = http.map(f"client_for_{name}", chosen, [(name, client)])
            zone = f"zone=ngi_{name}"
            http.add("limit_req_zone", key, f"{zone}:{_ZONE_SIZE}", f"rate={limit.per_second}r/s")
            burst = limit.per_second if limit.burst is None else limit.burst
            server.add_throughout(
                "limit_req", zone, *([f"burst={burst}"] if burst else []), "nodelay", key=zone
            )
    server.add_default("limit_req_status", "429")


def _count_ahead(server: Server, chosen: str) -> None:
    """Where a location would answer before nginx counts, the request is counted elsewhere and comes back."""
    early = [
        each
        for each in guard_lookup.site_locations(server)
        if detour.answers_early(each) and not each.is_named
    ]
    if early:
        stop = detour.add_round_trip(server, "/#count")
        detour.lift_checks(stop)
        is_due = server.http.map("is_uncounted", "$limit_req_status", [("", chosen)])
        for location in early:
            location.first.insert(0, when(is_due, *detour.leave_for(stop.path)))
