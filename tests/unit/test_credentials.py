"""What of the user's Secrets goes into ours, and that none of it goes into a revision."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from nginx_installer.engines.templates import old_revisions, render
from nginx_installer.engines.templates.credentials import names, successors, updating, volumes
from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.revision import PASSWORD_VOLUME, SECRET_VOLUMES, TLS_VOLUME
from nginx_installer.kube.kinds import SECRET
from nginx_installer.spec.causes import NotReady
from tests.certificates import Authority
from tests.kubelet_volumes import files_in
from tests.unit.test_rendering import site

NOW = datetime.now(UTC)
STAFF, CERT = Credential(Purpose.PASSWORDS, "staff"), Credential(Purpose.CERTIFICATE, "cert")
TLS = {"certificates": [{"secretName": "cert"}]}
FROM_A_SECRET = {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "token", "key": "a"}}}]}


def issued(**options):
    return {key: text.encode() for key, text in Authority().issue("a", **options).items()}


def sources(**secrets):
    return Inputs({(SECRET, name): data for name, data in secrets.items()})


def update(before, needed, now=NOW, serving="one", **secrets):
    """Through our Secret's data, as after a restart."""
    stored = Credentials.from_data(before.as_data())
    return updating.updated(stored, dict.fromkeys(needed, "spec.x"), sources(**secrets), now, serving)


def following(pin, today, before=None):
    return replace(before or Credentials(), successors=tuple(successors.in_spec(today.spec, pin).items()))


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


@pytest.mark.parametrize("names_its_routes", [True, False])
@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ({"/admin": "new"}, b"new"),
        ({"/": "new"}, b"new"),
        ({"/moved": "new"}, b"new"),
        ({"/admin": "old", "/more": "other"}, b"old"),
        ({}, b"old"),
    ],
)
def test_a_pinned_password_follows_its_route_to_another_secret(today, expected, names_its_routes):
    revision = render.revision(guarded({"/admin": "old"}), Inputs({}))
    revision = revision if names_its_routes else replace(revision, password_routes=None)
    secrets = {name: {"auth": name.encode()} for name in ("old", "new", "other")}
    held = update(following(revision, guarded(today)), names.in_revision(revision), **secrets).credentials
    assert files_in(revision.volume(PASSWORD_VOLUME), {"shop.credentials": held.as_data()})["old"] == expected
    assert list(successors.lacking(guarded(today).spec, revision)) == []


@pytest.mark.parametrize(
    ("today", "others"),
    [
        ({"/admin": "new", "/docs": "old"}, "new"),
        ({"/admin": "a", "/docs": "b"}, "a and b"),
        ({"/admin": "new", "/docs": "new", "/more": "old"}, "new"),
    ],
)
def test_passwords_with_no_one_successor_are_a_guard_that_the_pin_lacks(today, others):
    revision, spec = (
        render.revision(guarded({"/admin": "old", "/docs": "old"}), Inputs({})),
        guarded(today).spec,
    )
    assert successors.in_spec(spec, revision) == {}
    assert list(successors.lacking(spec, revision)) == [f"basicAuth with Secret {others} in place of old"]


@pytest.mark.parametrize(
    ("successor", "words"),
    [
        (issued, None),
        (lambda: None, "Secret cert-2 does not exist"),
        (lambda: issued(starts_in=timedelta(days=-40)), "Secret cert-2 expired at"),
        (lambda: issued(rsa_bits=1024), "Secret cert-2 has an RSA key"),
    ],
)
def test_a_pinned_certificate_follows_the_spec_to_another_secret_that_is_usable(successor, words):
    revision = render.revision(site(tls=TLS), Inputs({}))
    today = site(tls={"certificates": [{"secretName": "cert-2"}]})
    first = update(Credentials(), [CERT], cert=(old := issued())).credentials
    second = update(following(revision, today, first), [CERT], cert=old, **{"cert-2": (new := successor())})
    mounted = files_in(revision.volume(TLS_VOLUME), {"shop.credentials": second.credentials.as_data()})
    assert mounted["cert/tls.key"] == (old if words else new)["tls.key"]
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
