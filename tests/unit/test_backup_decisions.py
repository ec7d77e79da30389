"""What a backup's status makes of its runs, when one is due, and when a dump is fed."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from nginx_installer.engines.backup import saving, schedule
from nginx_installer.engines.backup.rebuilding import RESTORED_BY
from nginx_installer.reconcile.backup import creating, dump_loading, record
from nginx_installer.reconcile.backup.dump_loading import DumpLoad, Move
from nginx_installer.reconcile.backup.runs import Run, State
from nginx_installer.spec.backups import BackupSpec, parse_spec
from tests.backups import backup
from tests.sites import site

NOON = datetime(2026, 3, 28, 12, tzinfo=UTC)


def spec(**fields):
    return parse_spec(backup(**fields), BackupSpec)


def job(uid="a", minute=None, **fields):
    ended = [
        {"type": "Complete", "status": "True", "lastTransitionTime": f"2026-03-28T12:{minute or 0:02}:00Z"}
    ]
    return {
        "metadata": {"name": uid, "uid": uid},
        "spec": fields,
        "status": {"conditions": [] if minute is None else ended},
    }


def after(status, minute, failure="", **report):
    report = {
        "verified": True,
        "notPruned": "",
        "snapshots": [[f"id{minute}", "2026-03-28T11:00:00", 5]],
    } | report
    run = Run(
        job(minute=minute), State.FAILED if failure else State.SUCCEEDED, None, failure or json.dumps(report)
    )
    return record.with_run(status, run, "inputs", record.report_of(run))


def test_only_a_success_moves_the_times_and_only_a_verified_one_both():
    verified = after({}, 1)
    assert verified["snapshots"] == [{"id": "id1", "time": "2026-03-28T11:00:00Z", "bytes": 5}]
    failed = after(after(verified, 2, "no"), 3, "disk full")
    assert failed | {"lastRun": None} == verified | {"lastRun": None}
    assert (failed["lastRun"]["failures"], str(record.cause(spec(), failed, []))) == (2, "disk full")
    unverified = after(failed, 4, verified=False, notPruned="locked")
    assert (unverified["lastSuccessTime"][14:16], unverified["lastVerifiedTime"][14:16]) == ("04", "01")
    assert record.cause(spec(), unverified, []) is None and "verified" not in record.success(unverified)[1]
    assert record.not_pruned(unverified).reason == "NotPruned"


def test_a_site_that_serves_something_other_than_its_spec_is_told_of():
    def site(reason, *others):
        return {"status": {"conditions": [{"type": name, "reason": reason} for name in ("Ready", *others)]}}

    assert "pinned" in str(record.spec_not_serving({"spec": {"rollout": {"pin": "abc"}}}))
    assert "promotion" in str(record.spec_not_serving(site("AwaitingPromotion")))
    assert "CheckFailed" in str(record.spec_not_serving(site("CheckFailed", "Stalled")))
    assert record.spec_not_serving(site("Progressing", "Reconciling")) is None


def test_each_run_is_recorded_once_and_in_order():
    jobs = [job("c", 3), job("active"), job("a", 1), job("b", 2)]
    assert record.unrecorded(after({}, 1), jobs) == [job("b", 2), job("c", 3)]


def test_with_no_schedule_runs_are_started_until_one_succeeds():
    failed = after({}, 0, "no")
    assert record.first_run_is_due(spec(), {}, "inputs", NOON)
    assert not record.first_run_is_due(spec(), failed, "inputs", NOON)
    assert record.first_run_is_due(spec(), failed, "other inputs", NOON)
    assert record.first_run_is_due(spec(), failed, "inputs", NOON + timedelta(seconds=10))
    for wish, status in [(spec(), after({}, 0)), (spec(suspend=True), {}), (spec(schedule="@daily"), {})]:
        assert not record.first_run_is_due(wish, status, "other inputs", NOON)


@pytest.mark.parametrize(
    ("fields", "hours"),
    [
        ({"schedule": "0 3 * * *"}, 15),
        # Summer time begins that night.
        ({"schedule": "0 4 * * *", "timeZone": "Europe/Paris"}, 14),
        ({"schedule": "0 0 ? * MON"}, 36),
        ({"schedule": "@daily"}, 12),
        ({"schedule": "@every 6h"}, 6),
        ({"schedule": "0 0 31 2 *"}, None),
        ({"schedule": "at night"}, None),
        ({"schedule": "@daily", "timeZone": "Europe"}, None),
        ({"schedule": "@daily", "timeZone": "../etc"}, None),
        ({"schedule": "@daily", "suspend": True}, None),
    ],
)
def test_when_the_next_run_is_due(fields, hours):
    assert schedule.next_run(spec(**fields), NOON) == (hours and NOON + timedelta(hours=hours))


def test_a_long_name_fits_a_cron_job():
    first, second = (saving.cron_job_name("a" * 250 + end) for end in "12")
    assert first != second and len(first) == 52


def failed(was_killed=False, has_started=True):
    state = {"terminated": {}} if has_started else {"waiting": {}}
    pod = {"status": {"containerStatuses": [{"name": "dump-db", "state": state}]}}
    return Run(job(), State.FAILED, pod, "words", was_killed=was_killed)


BEGUN = DumpLoad("db", "a", 1)


@pytest.mark.parametrize(
    ("before", "run", "is_due_again", "expected"),
    [
        (DumpLoad("db"), Run(job(suspend=True), State.ACTIVE, None), False, (BEGUN, Move.START)),
        (BEGUN, Run(job(suspend=True), State.ACTIVE, None), False, (BEGUN, Move.START)),
        (BEGUN, Run(job(), State.ACTIVE, None), False, (BEGUN, Move.WAIT)),
        (
            BEGUN,
            Run(job(), State.SUCCEEDED, None),
            False,
            (DumpLoad("db", "a", 1, is_loaded=True), Move.GO_ON),
        ),
        (BEGUN, Run(job("b", suspend=True), State.ACTIVE, None), False, (DumpLoad("db", "b", 2), Move.START)),
        (BEGUN, failed(), True, (DumpLoad("db", "a", 1, failure="words"), Move.STALL)),
        (BEGUN, failed(was_killed=True), True, (BEGUN, Move.REPEAT)),
        (
            DumpLoad("db", "a", 3),
            failed(was_killed=True),
            True,
            (DumpLoad("db", "a", 3, failure="words"), Move.STALL),
        ),
        (BEGUN, failed(has_started=False), True, (DumpLoad("db"), Move.REPEAT)),
        (DumpLoad("db"), failed(has_started=False), True, (DumpLoad("db"), Move.REPEAT)),
    ],
)
def test_every_start_of_a_dumps_command_is_counted(before, run, is_due_again, expected):
    assert dump_loading.decide(before, run, is_due_again) == expected


@pytest.mark.parametrize(
    ("restored_by", "loads_dumps", "is_refused"),
    [("earlier", True, True), ("earlier", False, False), ("this", True, False), (None, True, False)],
)
def test_a_restore_that_is_created_again_loads_no_dump_over_its_site(restored_by, loads_dumps, is_refused):
    saved = site() | {"metadata": {"name": "shop", "namespace": "sites"}}
    live = saved | {"metadata": saved["metadata"] | {"annotations": {RESTORED_BY: restored_by}}}
    problem = creating.clash(saved, live, "this", has_claims=False, loads_dumps=loads_dumps)
    assert ("earlier restore" in problem, bool(problem)) == (is_refused, is_refused)
