"""The long waits, which the tests on a cluster shorten."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import pytest

from nginx_installer.cli import main
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.reconcile.templated.facts import Candidate, DeploymentState, Facts
from nginx_installer.reconcile.templated.stages.await_pods import AwaitPods
from nginx_installer.reconcile.templated.stages.failures import while_deploying
from nginx_installer.reconcile.templated.stages.stage import Passed, Rollout, Waiting
from nginx_installer.reconcile.templated.store.state import Clock, Input, Origin, PendingRevision, State
from nginx_installer.runtime import process
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.waits import Waits

START = datetime(2030, 1, 1, tzinfo=UTC)
STARTING = NotReady(Reason.PROGRESSING, "A pod is starting")


def rollout_after(seconds, running, available, **facts):
    """That of the revision `new`, while the Deployment has made no progress with `running`."""
    live = DeploymentState(
        running, 2, 1, available, has_other_pods=True, is_observed=True, cause=STARTING, asset_donor="good"
    )
    state = State(clock=Clock(running, START, short_since=START if live.is_short else None))
    facts = Facts(Candidate("new"), Candidate("good"), live, state, Input(2), **facts)
    return Rollout(facts, state, PendingRevision("new", Origin.CHANGE), START + timedelta(seconds=seconds))


def test_the_command_runs_with_the_documented_waits(monkeypatch):
    given = []
    monkeypatch.setattr(process, "run", given.append)
    main(["run"], standalone_mode=False)
    assert {name: wait.total_seconds() for name, wait in asdict(given[0].waits).items()} == {
        "short_of_pods": 45,
        "superseded_revision": 45,
        "silent_watch": 75,
        "silent_site_watch": 70,
    }


@pytest.mark.parametrize(
    ("waits", "seconds"), [(Waits(), 45), (Waits(short_of_pods=timedelta(seconds=3)), 3)]
)
def test_a_site_lacks_pods_for_as_long_as_the_message_says(waits, seconds):
    def verdict(after):
        return while_deploying(rollout_after(after, "new", available=1, waits=waits), Lineup("new"))

    assert verdict(seconds - 1).wake_at == (START + timedelta(seconds=seconds),)
    assert verdict(seconds).cause.message.endswith(f"the site lacked pods for {seconds} seconds.")


@pytest.mark.parametrize(
    ("waits", "seconds"), [(Waits(), 45), (Waits(superseded_revision=timedelta(seconds=3)), 3)]
)
def test_a_superseded_revision_holds_up_the_next_for_its_wait(waits, seconds):
    def verdict(after):
        rollout = rollout_after(after, "old", available=2, superseded=Candidate("old"), waits=waits)
        return type(AwaitPods().assess(rollout))

    assert (verdict(seconds - 1), verdict(seconds)) == (Waiting, Passed)
