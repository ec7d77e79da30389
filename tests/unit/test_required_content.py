"""What pods have found in the serving content decides what is required of the next."""

from datetime import UTC, datetime

import pytest

from nginx_installer.engines.templates.content.expectations import Findings, Required
from nginx_installer.reconcile.templated.deciding import decide
from nginx_installer.reconcile.templated.facts import Candidate, DeploymentState, Facts
from nginx_installer.reconcile.templated.store.state import Input, State

WITH_AN_INDEX = Findings(indexes=("/",))


@pytest.mark.parametrize(
    ("stored", "reported", "required"),
    [
        (Findings(), WITH_AN_INDEX, Required(("/",))),
        # No pod has said, as with zero replicas.
        (WITH_AN_INDEX, None, Required(("/",))),
        (WITH_AN_INDEX, Findings(missing="no index"), Required(())),
        (WITH_AN_INDEX, Findings(flaw="no files"), None),
    ],
)
def test_the_newest_findings_count(stored, reported, required):
    live = DeploymentState(
        "good", 1, 1, 1, has_other_pods=False, is_observed=True, cause=None, findings=reported
    )
    new, good = Candidate("new", findings=None), Candidate("good", findings=None)
    facts = Facts(new, good, live, State().with_findings(stored), Input(2))
    assert decide(facts, datetime.now(UTC)).step.required == required
