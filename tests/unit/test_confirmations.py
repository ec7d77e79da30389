"""What is done about pods that have not taken a change in place."""

from nginx_installer.reconcile.confirmations import SILENT, Report, Subject, assess

NUDGE = Subject.REVISION.value


def pod(name, is_ready=True):
    conditions = [{"type": "Ready", "status": str(is_ready)}]
    return {"metadata": {"uid": name, "annotations": {}}, "status": {"conditions": conditions}}


def until_one_lags(pods, lines):
    """Returns the second at which that happens, and the confirmations."""
    reports = {name: Report.parse(line, Subject.REVISION) for name, line in lines.items()}
    for now in range(600):
        found = assess(Subject.REVISION, pods, reports, "b-2", now)
        if found.laggards:
            return now, found
        for each, nudge in found.to_nudge:
            each["metadata"]["annotations"][NUDGE] = str(nudge)
    return None, found


def test_a_silent_pod_gets_seconds_and_a_busy_one_minutes():
    assert 10 < until_one_lags([pod("a")], {"a": "a-1 serving"})[0] < 20
    assert 180 < until_one_lags([pod("a")], {"a": "b-2 busy"})[0] < 240
    assert until_one_lags([pod("a")], {"a": "b-2 refused no room"})[1].laggards[0][1] == "no room"


def test_a_starting_pod_is_left_alone_and_an_old_confirmation_does_not_count():
    assert until_one_lags([pod("a")], {})[0] is None
    assert until_one_lags([pod("a")], {"a": "b-1 serving"})[1].confirmed == []


def test_a_laggard_is_deleted_only_while_the_site_is_whole():
    lines = {"a": "b-2 serving", "b": "b-2 refused why"}
    assert until_one_lags([pod("a"), pod("b")], lines)[1].to_delete(wanted=2)[0]["metadata"]["uid"] == "b"
    assert until_one_lags([pod("a"), pod("b")], lines)[1].to_delete(wanted=3) is None
    assert until_one_lags([pod("a", is_ready=False), pod("b")], lines)[1].to_delete(wanted=2) is None


def test_if_no_pod_takes_it_they_roll_and_none_is_deleted():
    _, found = until_one_lags([pod("a"), pod("b")], dict.fromkeys("ab", "b-2 refused why"))
    assert (found.needs_new_pods, found.to_delete(wanted=2)) == (True, None)


def test_no_pod_is_replaced_for_starting_slowly_or_for_a_log_that_cannot_be_read():
    starting, unreadable = pod("a", is_ready=False), pod("b")
    for each in (starting, unreadable):
        each["metadata"]["annotations"][NUDGE] = "b-2 1 0"
    assert until_one_lags([starting, unreadable], {"b": "- unreadable"})[0] is None


def test_a_pod_that_was_cut_off_gets_more_nudges_when_it_is_back_and_is_then_replaced():
    cut_off = pod("a")
    assert until_one_lags([cut_off], {"a": "- unreadable"})[0] is None
    back = assess(Subject.REVISION, [cut_off], {"a": Report("a-1", "serving")}, "b-2", now=1000)
    assert (len(back.to_nudge), back.laggards) == (1, [])
    assert until_one_lags([cut_off], {"a": "a-1 serving"})[0] is not None


def test_a_pod_that_never_reports_is_nudged_a_few_times_and_then_counts_as_told():
    silent, nudges = pod("a"), 0
    for now in range(60):
        found = assess(Subject.CREDENTIALS, [silent], {"a": SILENT}, "7", now)
        for _, nudge in found.to_nudge:
            silent["metadata"]["annotations"][Subject.CREDENTIALS.value] = str(nudge)
            nudges += 1
    assert (nudges, found.is_settled, found.confirmed) == (3, True, [])


def test_one_line_reports_on_both_subjects():
    line = 'b-2 serving |7 invalid cert cannot load "a|b"'
    assert Report.parse(line, Subject.REVISION) == ("b-2", "serving", "", "")
    assert Report.parse("b-2 serving \t10;;a b|7 serving", Subject.REVISION) == (
        "b-2",
        "serving",
        "",
        "10;;a b",
    )
    found = assess(Subject.CREDENTIALS, [pod("a")], {"a": Report.parse(line, Subject.CREDENTIALS)}, "7", 0)
    assert (found.invalid, found.needs_new_pods) == ({"cert": 'cannot load "a|b"'}, False)


def test_where_nudges_are_forbidden_only_a_pod_that_reports_is_waited_for():
    for report, due in [(SILENT, []), (Report("b-1", "serving"), [120])]:
        found = assess(Subject.CREDENTIALS, [pod("a")], {"a": report}, "b-2", now=100)
        found.do_without_nudges(now=100)
        assert found.due == due
