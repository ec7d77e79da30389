"""What of the user's Secrets goes into ours, and that none of it goes into a revision."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from nginx_installer.engines.templates import guards, render
from nginx_installer.engines.templates.credentials import names, renaming, updating, volumes
from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import SECRET_VOLUMES, TLS_VOLUME
from nginx_installer.kube.kinds import SECRET
from nginx_installer.reconcile.migrations import old_revisions
from nginx_installer.spec.causes import NotReady
from tests.certificates import Authority
from tests.kubelet_volumes import files_in
from tests.unit.test_rendering import site

NOW = datetime.now(UTC)
STAFF, CERT = Credential(Purpose.PASSWORDS, "staff"), Credential(Purpose.CERTIFICATE, "cert")
TLS = {"certificates": [{"secretName": "cert"}]}
FROM_A_SECRET = {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "token", "key": "a"}}}]}


def issued(host="a", **options):
    return {key: text.encode() for key, text in Authority().issue(host, **options).items()}


def sources(**secrets):
    return Inputs({(SECRET, name): data for name, data in secrets.items()})


def update(before, needed, now=NOW, serving="one", **secrets):
    """Through our Secret's data, as after a restart."""
    stored = Credentials.from_data(before.as_data())
    return updating.updated(stored, dict.fromkeys(needed, "spec.x"), sources(**secrets), now, serving)


def guarded(secrets):
    return site(routes=[{"path": path, "basicAuth": {"secretName": name}} for path, name in secrets.items()])


@pytest.mark.parametrize("in_place", [False, True])
def test_nothing_but_our_secret_depends_on_what_the_users_contain(in_place):
    shop = site(
        tls=TLS,
        routes=[{"path": "/", "basicAuth": {"secretName": "staff"}}],
        content={"git": {"url": "https://git.example/a", "secretName": "login"}},
        pod=FROM_A_SECRET,
        rollout={"inPlace": in_place},
    )
    one, two = (
        sources(cert=issued(), staff={"auth": b"a:" + word}, login={"password": word}, token={"a": word})
        for word in (b"one", b"two")
    )
    assert render.revision(shop, one) == render.revision(shop, two)
    pairs = zip(render.everything(shop, one), render.everything(shop, two), strict=True)
    assert [a["metadata"]["name"] for a, b in pairs if a != b] == ["shop.credentials"]


@pytest.mark.parametrize(
    ("broken", "words"), [(None, "Secret staff does not exist"), ({"other": b"a"}, "has no key auth")]
)
def test_the_last_usable_passwords_stay_and_hold_up_no_others(broken, words):
    other = Credential(Purpose.PASSWORDS, "other")
    first = update(Credentials(), [STAFF, other], staff={"auth": b"a:1"}, other={"auth": b"b:1"}).credentials
    second = update(first, [STAFF, other], staff=broken, other={"auth": b"b:2"})
    assert [entry.files["auth"] for entry in second.credentials.entries] == [b"a:1", b"b:2"]
    assert words in second.problems[STAFF].message
    assert (second.credentials.version > first.version, second.credentials.is_delivered) == (True, False)
    second.raise_if_lacking([STAFF])


def test_one_that_was_never_usable_is_lacking():
    with pytest.raises(NotReady, match=r"spec\.x: Secret staff does not exist"):
        update(Credentials(), [STAFF]).raise_if_lacking([STAFF])


@pytest.mark.parametrize(
    ("worse", "words"),
    [
        (lambda: issued(starts_in=timedelta(days=-40)), "expired at"),
        (lambda: issued(starts_in=timedelta(days=1)), "is not valid until"),
        (lambda: issued() | {"tls.key": issued()["tls.key"]}, "does not match"),
        (lambda: issued() | {"tls.crt": b"text"}, "not a PEM certificate"),
        (lambda: issued(rsa_bits=1024), "fewer than 2048 bits"),
    ],
)
def test_a_worse_certificate_replaces_none(worse, words):
    first = update(Credentials(), [CERT], cert=issued()).credentials
    second = update(first, [CERT], cert=worse())
    assert (second.credentials, words in second.problems[CERT].message) == (first, True)


def test_a_certificate_goes_out_when_its_time_comes():
    first, early = (
        update(Credentials(), [CERT], cert=issued()).credentials,
        issued(starts_in=timedelta(days=1)),
    )
    (moment,) = update(first, [CERT], cert=early).moments
    assert update(first, [CERT], now=moment, cert=early).credentials.entries[0].files == early


def test_pods_keep_the_certificate_that_works_however_many_untried_ones_follow():
    working, bad, worse = issued(), issued(), issued()
    held = Credentials()
    for each in (working, bad, worse):
        held = update(held, [CERT], cert=each).credentials
    revision = render.revision(site(tls=TLS), Inputs({}))
    mounted = files_in(revision.volume(TLS_VOLUME), {"shop.credentials": held.as_data()})
    assert (mounted["cert/tls.crt"], mounted["cert/previous.tls.crt"]) == (
        worse["tls.crt"],
        working["tls.crt"],
    )

    held = updating.refused(held, held.untried[0], "key too small", NOW, serving="one")
    again = update(held, [CERT], cert=worse)
    assert (again.credentials.entries[0].files, again.credentials.untried) == (working, [])
    assert "Secret cert is refused by nginx: key too small" in again.problems[CERT].message
    # Another configuration may take it.
    held = update(held, [CERT], serving="two", cert=worse).credentials
    assert (
        updating.taken(held).as_data().keys()
        == update(Credentials(), [CERT], cert=worse).credentials.as_data().keys()
    )


def test_what_does_not_fit_is_refused_and_the_rest_goes_on():
    large = Credential(Purpose.PASSWORDS, "large")
    found = update(
        Credentials(), [STAFF, large], staff={"auth": b"a" * 600_000}, large={"auth": b"b" * 600_000}
    )
    assert (list(found.credentials.by_credential), "1 MiB" in found.problems[large].message) == (
        [STAFF],
        True,
    )


def test_the_longest_name_of_a_secret_makes_a_valid_key():
    keys = [
        Credential(Purpose.CERTIFICATE, "a" * length).key("previous.tls.crt") for length in (200, 252, 253)
    ]
    assert len(set(keys)) == 3 and max(map(len, keys)) <= 253


def test_a_damaged_secret_of_ours_counts_as_empty():
    data = update(Credentials(), [CERT], cert=issued()).credentials.as_data()
    for damaged in ({}, data | {".index": b"{"}, data | {CERT.key("tls.crt"): b"text"}):
        assert Credentials.from_data(damaged) == Credentials()


@pytest.mark.parametrize(
    ("spec", "restarts_for"),
    [
        ({"tls": TLS}, []),
        ({"tls": TLS, "config": {"fromImage": True}}, ["cert"]),
        ({"tls": TLS, "pod": FROM_A_SECRET}, ["token"]),
    ],
)
def test_pods_restart_only_for_what_they_read_as_they_start(spec, restarts_for):
    shop, secrets = site(**spec), {"cert": issued(), "token": {"a": b"1"}}
    revision = render.revision(shop, Inputs({}))
    first = update(Credentials(), names.in_spec(shop.spec), **secrets).credentials
    for name, new in {"cert": issued(), "token": {"a": b"2"}}.items():
        second = update(first, first.by_credential, **secrets | {name: new}).credentials
        before, after = (volumes.restart_annotations(revision, each) for each in (first, second))
        assert (before != after) == (name in restarts_for)


@pytest.mark.parametrize(
    ("pinned", "serving", "today", "taken", "lacking"),
    [
        ({"/a": "old"}, None, {"/a": "new"}, "new", []),
        ({"/a": "old"}, None, {"/a": "old"}, "old", []),
        ({"/a": "old"}, None, {}, "old", []),
        ({"/a": "old"}, None, {"/": "new"}, "new", ["basicAuth on /"]),
        ({"/a": "old"}, None, {"/b": "new"}, "old", ["basicAuth on /b"]),
        ({"/a": "old"}, None, {"/a": "new", "/b": "old"}, "new", ["basicAuth on /b"]),
        ({"/a": "old"}, {"/a": "new"}, {}, "new", []),
        ({"/a": "old"}, {"/a": "between"}, {"/a": "new"}, "new", []),
        ({"/": "old"}, None, {"/": "old", "/a": "new"}, "old", ["basicAuth with Secret new on /a"]),
        (
            {"/a": "old", "/b": "old"},
            None,
            {"/a": "new", "/b": "old"},
            "old",
            ["basicAuth with Secret new on /a"],
        ),
        (
            {"/a": "old"},
            {"/a": "new", "/b": "old"},
            {"/a": "new", "/b": "third"},
            "old",
            ["basicAuth on /b", "basicAuth with Secret new on /a"],
        ),
    ],
)
def test_a_pinned_password_follows_its_routes_to_another_secret_or_is_lacking(
    pinned, serving, today, taken, lacking
):
    compared = [guards.guards_in(guarded(each).spec) for each in (pinned, today, serving) if each is not None]
    assert guards.password_secrets_today(*compared).get("old", "old") == taken
    assert guards.lacking(*compared) == lacking


@pytest.mark.parametrize(
    ("today", "taken"),
    [
        (["new-www", "z-api"], ["new-www", "z-api"]),
        (["api", "new-www"], ["new-www", "api"]),
        (["api", "www"], ["www", "api"]),
        (["one"], [None, None]),
    ],
)
def test_pinned_certificates_are_paired_with_todays_in_order(today, taken):
    pin = render.revision(
        site(tls={"certificates": [{"secretName": "www"}, {"secretName": "api", "hosts": ["api.test"]}]}),
        Inputs({}),
    )
    found = renaming.secrets_today(pin, {}, today)
    assert [found.get(each) for each in names.in_revision(pin)] == taken


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (issued, None),
        (lambda: None, "Secret other does not exist"),
        (lambda: issued(starts_in=timedelta(days=-40)), "Secret other expired at"),
        (lambda: issued(rsa_bits=1024), "Secret other has an RSA key"),
        (lambda: issued("blog"), "none of the pinned revision's host names"),
    ],
)
def test_a_pinned_certificate_is_replaced_only_by_one_that_is_as_good(other, words):
    first = update(Credentials(), [CERT], cert=(old := issued())).credentials
    second = update(replace(first, renamed=((CERT, "other"),)), [CERT], cert=old, other=(new := other()))
    assert second.credentials.by_credential[CERT].files == (old if words else new)
    assert words in second.problems[CERT].message if words else not second.problems


def test_an_archive_gets_todays_login_even_of_another_kind():
    login = Credential(Purpose.ARCHIVE_LOGIN, "login")
    first = update(Credentials(), [login], login={"username": b"a", "password": b"b"}).credentials
    second = update(first, [login], login={"token": b"new", "unrelated": b"private"})
    assert second.credentials.entries[0].files == {"token": b"new"}
    assert (
        "has no key token, username and password"
        in update(first, [login], login={"a": b""}).problems[login].message
    )


@pytest.mark.parametrize("name", SECRET_VOLUMES)
def test_a_volume_of_the_users_may_have_the_name_of_one_that_the_site_does_not_need(name):
    theirs = {"name": name, "secret": {"secretName": "theirs", "items": [{"key": "a_b", "path": "a/b"}]}}
    revision = render.revision(site(pod={"volumes": [theirs]}), Inputs({}))
    as_if_old = old_revisions.opened(replace(revision, guards=None).pack())
    assert (revision.volume(name), names.in_revision(as_if_old)) == (theirs, names.in_revision(revision))
