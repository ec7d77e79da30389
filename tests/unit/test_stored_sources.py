"""Revisions that were stored without their source make the same pods, alone and with others' assets."""

import json

import pytest
import yaml

from nginx_installer.engines.templates import differences, render
from nginx_installer.engines.templates.content.expectations import Required, obstacle
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.kept_assets import assets_of
from nginx_installer.engines.templates.workload import build_workload
from nginx_installer.kube.kinds import CONFIG_MAP
from nginx_installer.kube.objects import digest
from nginx_installer.reconcile.migrations import old_revisions
from tests.harness import ROOT
from tests.unit.test_rendering import site

FOLDER = ROOT / "tests/stored/sources"
SPECS = yaml.safe_load((FOLDER / "sites.yaml").read_text())
STORED = {name: old_revisions.opened((FOLDER / f"{name}.9c87354").read_bytes()) for name in SPECS}
OWN_SERVERS = {"a.conf.template": b"server { listen ${PORT}; }", "params": b""}


@pytest.mark.parametrize("name", SPECS)
def test_its_pods_and_objects_are_as_that_release_made_them(name):
    # Packed and opened again, as after a change of credentials.
    revision = old_revisions.opened(STORED[name].pack())
    lenders = [each for each in STORED.values() if assets_of(each).lends_to(assets_of(revision))]
    workloads = [
        build_workload(site(), revision, slots) for slots in [{}, *({"previous": each} for each in lenders)]
    ]
    made = digest([[each.owner, each.template, each.objects] for each in workloads])
    assert made[:10] == json.loads((FOLDER / "workloads.9c87354.json").read_text())[name]


@pytest.mark.parametrize("name", SPECS)
def test_it_has_the_content_that_its_spec_has_today(name):
    old = STORED[name]
    today = render.revision(
        site(**SPECS[name]), Inputs({(CONFIG_MAP, "own"): OWN_SERVERS}, commit=old.commit)
    )
    assert (type(old.source), old.source.identity) == (type(today.source), today.source.identity)
    assert "content" not in differences.between(old, today)


def test_the_index_of_its_files_must_not_be_lost():
    nested = render.revision(site(content={"files": {"dist/index.html": "a"}}), Inputs({}))
    assert "index.html in dist" in obstacle(
        nested.expected, nested.findings, Required(STORED["files"].findings.indexes)
    )
