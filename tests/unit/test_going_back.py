"""What a pin would open, and where `rollback` goes."""

from datetime import UTC, datetime, timedelta

import pytest

from nginx_installer.engines.templates import guards, render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.reconcile.templated.store.history import Entry, Standing, to_go_back_to
from tests.unit.test_rendering import site

PASSWORD = {"basicAuth": {"secretName": "staff"}}
SIGN_ON = {"forwardAuth": {"url": "http://auth/check"}}
TLS = {"certificates": [{"secretName": "cert"}]}


def routes(**by_path):
    return {"routes": [{"path": path.replace("_", "/"), **fields} for path, fields in by_path.items()]}


def host(*names, **fields):
    return {"hosts": [{"names": list(names), "folder": "docs", **fields}]}


def office(*networks):
    return {"allowFrom": list(networks)}


@pytest.mark.parametrize(
    ("pinned", "today", "opened"),
    [
        ({}, routes(_admin=PASSWORD), ["basicAuth on /admin"]),
        ({}, routes(_api={"proxy": {"url": "http://api"}, **SIGN_ON}), ["forwardAuth on /api"]),
        (routes(_admin=PASSWORD), routes(_admin={"basicAuth": {"secretName": "renamed"}}), []),
        (routes(_=PASSWORD), routes(_admin=PASSWORD), []),
        (routes(_admin=PASSWORD), {}, []),
        (routes(_admin=PASSWORD), routes(_=PASSWORD), ["basicAuth on /"]),
        (routes(_admin=PASSWORD), routes(_administration=PASSWORD), ["basicAuth on /administration"]),
        (routes(_=PASSWORD, _docs={"public": True}), routes(_=PASSWORD), ["basicAuth on /docs"]),
        (routes(_a={**PASSWORD, "exact": True}), routes(_a=PASSWORD), ["basicAuth on /a"]),
        (routes(_a=PASSWORD), routes(_a={**PASSWORD, "exact": True}), []),
        (routes(_a=PASSWORD), routes(_a=PASSWORD | office("10.0.0.0/8")), ["allowFrom on /a"]),
        (routes(_a=office("10.0.0.0/8")), routes(_a=office("10.1.0.0/16")), ["the narrower allowFrom on /a"]),
        (routes(_a=office("10.1.0.0/16")), routes(_a=office("10.0.0.0/8", "2001:db8::/32")), []),
        (
            routes(_a=office("2001:db8::/32")),
            routes(_a=office("0.0.0.0/0")),
            ["the narrower allowFrom on /a"],
        ),
        ({}, routes(_a={"rateLimit": {"perSecond": 1}}), []),
        ({}, host("a.test", **routes(_=PASSWORD)), ["basicAuth on a.test/"]),
        (host("*.test", **routes(_=PASSWORD)), host("*.test", "a.test", **routes(_=PASSWORD)), []),
        (host("a.test") | routes(_=PASSWORD), routes(_=PASSWORD), ["basicAuth on a.test/"]),
        ({}, {"tls": TLS}, ["TLS"]),
        ({"tls": TLS}, {"tls": TLS | {"redirect": True}}, ["tls.redirect"]),
        ({}, routes(_a={"config": "deny all;"}), ["deny all in the config of route /a"]),
        (
            routes(_a={"config": "deny all;"}),
            routes(_b={"spa": True}, _a={"config": "deny all; gzip off;"}),
            [],
        ),
        ({}, {"config": {"server": "location /a { auth_request /b; }"}}, ["auth_request in location /a"]),
        ({}, {"config": {"server": "location /a { auth_basic off; }"}}, []),
    ],
)
def test_what_a_pin_would_open(pinned, today, opened):
    old, new = (render.revision(site(**spec), Inputs({})).guards for spec in (pinned, today))
    assert guards.lacking(old, new) == opened


def test_rollback_goes_by_when_each_served_and_from_a_pin_further_back():
    def entry(name, number, state=Standing.SUPERSEDED):
        time = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=number)
        return Entry(name, state, time, time, None if state is Standing.SERVING else time, number=number)

    entries = [entry("c", 3, Standing.SERVING), entry("b", 2), entry("a", 1)]

    def order(pin, desired):
        return "".join(each.revision for each in to_go_back_to(entries, pin, desired))

    assert [order(None, "c"), order(None, None), order("b", "b"), order("a", "a")] == ["ba", "cba", "a", ""]
