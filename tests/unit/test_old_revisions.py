"""The revisions of earlier releases still open, with their ids, their guards and today's credentials."""

from datetime import UTC, datetime

import pytest
import yaml
from msgspec.structs import replace

from nginx_installer.engines.templates import guards, render
from nginx_installer.engines.templates.credentials import names, updating
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.in_place.bundle import version_of
from nginx_installer.engines.templates.in_place.pod import stable_template_id
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import PASSWORD_VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.workload import build_workload
from nginx_installer.kube.kinds import SECRET
from nginx_installer.reconcile.migrations import old_revisions
from nginx_installer.reconcile.migrations.old_revisions.guards import guards_of
from tests.harness import ROOT
from tests.kubelet_volumes import files_in
from tests.unit.test_rendering import site

FOLDER = ROOT / "tests/stored/revisions"
SPECS = yaml.safe_load((FOLDER / "sites.yaml").read_text())
every_revision = pytest.mark.parametrize("file", sorted(FOLDER.glob("*.[0-9]*")), ids=lambda file: file.name)


def holding(revision, password, salt="salt"):
    sources = Inputs({(SECRET, "staff"): password and {"auth": password}})
    own = Credentials(tuple(old_revisions.own_entries(revision)), salt=salt)
    needed = dict.fromkeys(names.in_revision(revision), "spec")
    return updating.updated(own, needed, sources, datetime.now(UTC)).credentials


def passwords_in_its_pods(revision, credentials):
    own_copy = revision.secret_files(PASSWORD_VOLUME)
    return (
        own_copy or files_in(revision.volume(PASSWORD_VOLUME), {"shop.credentials": credentials.as_data()})
    )["staff"]


@every_revision
@pytest.mark.parametrize("today", [b"ann:{PLAIN}old", None])
def test_its_pods_stay_as_they_are_while_its_secret_is_the_same_or_gone(file, today):
    revision = old_revisions.opened(file.read_bytes())
    assert old_revisions.with_credentials(revision, holding(revision, today), "shop") is revision


@every_revision
@pytest.mark.parametrize("is_archived", [False, True])
def test_it_gets_todays_password_under_its_own_id(file, is_archived):
    packed = old_revisions.without_credentials(file.read_bytes()) if is_archived else file.read_bytes()
    old = old_revisions.opened(packed)
    credentials = holding(old, b"ann:{PLAIN}new")
    new = old_revisions.opened(old_revisions.with_credentials(old, credentials, "shop").pack())
    assert (new.id, passwords_in_its_pods(new, credentials)) == (
        Revision.unpack(packed).id,
        b"ann:{PLAIN}new",
    )
    assert b"ann:{PLAIN}old" not in new.secrets.values()
    assert old_revisions.with_credentials(new, credentials, "shop") is new


@every_revision
def test_a_password_file_from_windows_counts_as_the_same(file):
    revision, saved = old_revisions.opened(file.read_bytes()), b"ann:{PLAIN}old\r\n"
    revision = replace(
        revision, secrets={k: saved if v.startswith(b"ann:") else v for k, v in revision.secrets.items()}
    )
    assert old_revisions.with_credentials(revision, holding(revision, saved), "shop") is revision


def test_what_its_pods_are_annotated_with_is_no_plain_hash_of_todays_passwords():
    def version(salt):
        old = old_revisions.opened((FOLDER / "in-place.9c87354").read_bytes())
        new = old_revisions.with_credentials(old, holding(old, b"ann:{PLAIN}new", salt), "shop")
        return version_of(build_workload(site(), new).objects[-1])

    assert version("one") == version("one") != version("two")


def test_pods_that_change_in_place_keep_their_template():
    old = old_revisions.opened((FOLDER / "in-place.9c87354").read_bytes())
    new = old_revisions.with_credentials(old, holding(old, b"ann:{PLAIN}new"), "shop")
    # As that release worked it out.
    assert stable_template_id(old) == stable_template_id(new) == "21d71c4eac"


@every_revision
def test_it_has_the_guards_of_its_spec_and_no_others(file):
    found = guards_of(old_revisions.opened(file.read_bytes()))
    todays = render.revision(site(**SPECS[file.stem]), Inputs({})).guards
    assert (guards.lacking(found, todays), guards.lacking(todays, found)) == ([], [])
    assert guards.lacking(guards.Guards(), found)
    assert guards.password_secrets_today(found, todays) == {"staff": "staff"}
