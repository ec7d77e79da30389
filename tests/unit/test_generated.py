"""Files that must agree with other files."""

import tomllib
from importlib.metadata import requires

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nginx_installer import __version__
from nginx_installer.spec.causes import Reason
from tests.harness import MANIFEST, ROOT
from tools import generate


def test_generated_files_are_current():
    assert [path.name for path, content in generate.files() if path.read_text() != content] == []


def test_requirements_pin_exactly_the_runtime_set():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    pending = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = set()
    while pending:
        requirement = Requirement(pending.pop())
        # The oldest Python that we support needs the most.
        if requirement.marker and not requirement.marker.evaluate({"extra": "", "python_version": "3.11"}):
            continue
        name = canonicalize_name(requirement.name)
        assert pins[name] in requirement.specifier
        if name not in needed:
            needed.add(name)
            pending += requires(name) or []
    assert needed == pins.keys()


def test_the_chart_has_the_package_version():
    chart = yaml.safe_load((generate.CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


def test_no_shipped_role_has_a_wildcard():
    rules = [rule for obj in yaml.safe_load_all(MANIFEST.read_text()) if obj for rule in obj.get("rules", [])]
    assert rules
    assert not [value for rule in rules for values in rule.values() for value in values if "*" in value]


def test_every_reason_is_documented():
    page = (ROOT / "docs" / "troubleshooting.md").read_text()
    assert [reason for reason in Reason if f"| `{reason}` |" not in page] == []
