"""The history, and the commands that go by it."""

import base64
import os
import zlib

from nginx_installer.reconcile.rollout import is_complete
from tests.api.kubelet import begin, deployed, judge, roll_out, run_until_ready, start_pods
from tests.harness.wait import until
from tests.sites import (
    KIND,
    children,
    conditions,
    config_map,
    credentials,
    degraded,
    gone,
    history,
    not_ready,
    page,
    secret,
    serving,
    site,
)


def states(ns):
    return [(revision, entry["state"]) for revision, entry in history(ns).items()]


def archived(ns):
    return {each["metadata"]["name"].split(".")[1] for each in ns.list("ControllerRevision")}


def pinned(ns):
    return ns.get(KIND, "shop")["spec"].get("rollout", {}).get("pin")


def served_passwords(ns):
    volumes = ns.get("Deployment", "shop")["spec"]["template"]["spec"]["volumes"]
    source = next(each["secret"] for each in volumes if each["name"] == "nginx-auth")
    return [credentials(ns)[item["key"]] for item in source["items"] if item["path"] != ".version"]


def test_it_tells_what_changed_and_when_each_served(ns, operator, ngi):
    one = roll_out(ns, content=page("one"))
    assert (ngi("rollback", "shop").exit_code, pinned(ns)) == (2, None)
    two = roll_out(ns, content=page("two"))
    three = roll_out(ns, content=page("two"), image="nginx:other", config={"server": "gzip off;"})
    entries = history(ns)
    assert [each.get("changed") for each in entries.values()] == [
        ["configuration", "image"],
        ["content"],
        None,
    ]
    assert entries[one]["servedUntil"] == entries[two]["servedFrom"]
    rows = [line.split() for line in ngi("history", "shop").output.splitlines()[1:]]
    assert [row[:2] for row in rows] == [[three, "Serving"], [two, "Superseded"], [one, "Superseded"]]
    assert ("now" in rows[0], "content" in rows[1]) == (True, True)

    for earlier in (two, one):
        ngi("rollback", "shop")
        run_until_ready(ns, serving=earlier)
    refused = ngi("rollback", "shop", "0123456789")
    assert (refused.exit_code, three in refused.output, pinned(ns)) == (2, True, one)
    held = ngi("diff", "-", given=[site(content=page("four"))])
    assert (held.exit_code, "pin holds back" in held.output) == (1, True)
    ngi("resume", "shop")
    run_until_ready(ns, serving=three)


def test_a_pin_outlasts_gitops_deleted_children_a_restart_and_a_broken_spec(ns, operator, ngi):
    ns.apply(config_map("site", {"index.html": "one"}))
    manifest = site(content={"configMap": {"name": "site"}})
    one = roll_out(ns, **manifest["spec"])
    ns.apply(config_map("site", {"index.html": "two"}))
    until(lambda: deployed(ns) != one)
    run_until_ready(ns, serving=deployed(ns))

    operator.kill()
    for child in [*children(ns), config_map("site", {})]:
        ns.delete(child["kind"], child["metadata"]["name"])
    ngi("rollback", "shop")
    ns.apply(manifest)
    ns.kubectl("apply", "--filename=-", stdin=str(manifest).replace("'", '"'))
    operator.start()
    run_until_ready(ns, serving=one)
    assert conditions(ns.get(KIND, "shop"))["Pinned"]["status"] == "True"
    assert ["one"] in [list(each.get("data", {}).values()) for each in children(ns, kinds=["ConfigMap"])]

    ns.delete(KIND, "shop")
    gone(ns)
    until(lambda: not archived(ns))


def test_a_pin_that_names_no_revision_changes_nothing(ns, operator):
    one = roll_out(ns, content=page("one"))
    ns.apply(site(content=page("two"), rollout={"pin": "0123456789"}))
    assert serving(not_ready(ns, "InvalidSpec", f"These have: {one}")) == deployed(ns) == one


def test_it_is_bounded_in_count(ns, operator):
    ids = [roll_out(ns, content=page(str(number)), rollout={"historyLimit": 2}) for number in range(5)]
    assert states(ns) == [(ids[4], "Serving"), (ids[3], "Superseded"), (ids[2], "Superseded")]
    assert archived(ns) == {ids[3], ids[2]}
    roll_out(ns, content=page("4"), rollout={"historyLimit": 0})
    assert (states(ns), archived(ns)) == ([(ids[4], "Serving")], set())


def test_it_is_bounded_in_size(ns, operator, ngi):
    ids = []
    for number in range(11):
        noise = {"index.html": base64.b64encode(os.urandom(1_000_000)).decode()}
        ns.apply({**config_map(f"v{number}", {}), "binaryData": noise})
        ids.append(roll_out(ns, content={"configMap": {"name": f"v{number}"}}, rollout={"historyLimit": 20}))
    stored = [base64.b64decode(each["data"]["packed"]) for each in ns.list("ControllerRevision")]
    assert 6 * 2**20 < sum(map(len, stored)) <= 8 * 2**20
    *_, oldest = history(ns)
    assert oldest not in ids[:2]
    ngi("rollback", "shop", oldest)
    run_until_ready(ns, serving=oldest)


def test_going_back_revives_no_password(ns, operator, ngi):
    def guarded(text, name):
        return roll_out(ns, content=page(text), routes=[{"path": "/", "basicAuth": {"secretName": name}}])

    ns.apply(secret("old", {"auth": "ann:{PLAIN}revoked"}))
    ns.apply(secret("new", {"auth": "ann:{PLAIN}current"}))
    guarded("one", "old")
    two = guarded("two", "new")
    (kept,) = ns.list("ControllerRevision")
    stored = zlib.decompress(base64.b64decode(kept["data"]["packed"]))
    assert b"one" in stored and b"revoked" not in stored

    ngi("rollback", "shop")
    assert run_until_ready(ns)["revision"]["serving"] != two
    assert served_passwords(ns) == ["ann:{PLAIN}current"]
    ns.apply(secret("new", {"auth": "ann:{PLAIN}next"}))
    until(lambda: served_passwords(ns) == ["ann:{PLAIN}next"])


def test_a_rollback_during_a_change_undoes_that_change(ns, operator, ngi):
    roll_out(ns, content=page("one"))
    two = roll_out(ns, content=page("two"))
    begin(ns, content=page("three"))
    ngi("rollback", "shop")
    assert pinned(ns) == two


def test_a_revision_that_failed_its_checks_is_not_installed_when_the_children_are_gone(ns, operator):
    checked = {"checks": [{"path": "/"}]}
    roll_out(ns, content=page("one"), rollout=checked)
    two = roll_out(ns, content=page("two"), rollout=checked)
    ns.apply(site(content=page("three"), rollout=checked))
    until(lambda: judge(ns, "00 500 oops"))
    not_ready(ns, "CheckFailed")
    operator.kill()
    for child in children(ns):
        ns.delete(child["kind"], child["metadata"]["name"])
    operator.start()
    assert until(lambda: deployed(ns)) == two


def test_a_pin_that_would_open_a_route_stalls_until_it_may(ns, operator, ngi):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}a"}))
    spec = {"routes": [{"path": "/admin", "basicAuth": {"secretName": "staff"}}]}
    unguarded, guarded = roll_out(ns, content=page("one")), roll_out(ns, **spec)
    refused = ngi("rollback", "shop")
    assert (refused.exit_code, pinned(ns)) == (2, None)
    assert f"{unguarded} lacks basicAuth on /admin" in refused.output and "--open" in refused.output

    # A spec that has lost its guard by mistake does not make it right.
    ns.apply(
        site(content={"configMap": {"name": "absent"}}, rollout={"pin": unguarded, "pinMayOpen": guarded})
    )
    assert "Stalled" in conditions(not_ready(ns, "PinWouldOpen", "basicAuth on /admin"))
    assert deployed(ns) == guarded

    ns.apply(site(**spec))
    assert ngi("rollback", "shop", unguarded, "--open").exit_code == 0
    run_until_ready(ns, serving=unguarded)
    degraded(ns, "PinLacksGuard", "basicAuth on /admin")
    ngi("resume", "shop")
    assert not ns.get(KIND, "shop")["spec"]["rollout"].keys() & {"pin", "pinMayOpen"}


def test_a_pin_opens_nothing_that_was_guarded_while_no_operator_ran(ns, operator):
    spec = {"routes": [{"path": "/admin", "allowFrom": ["192.0.2.0/24"]}]}
    unguarded, guarded = roll_out(ns), begin(ns, **spec)
    operator.kill()
    until(lambda: not start_pods(ns) and is_complete(ns.get("Deployment", "shop")))
    generation = ns.get("Deployment", "shop")["metadata"]["generation"]
    ns.apply(site(rollout={"pin": unguarded}, **spec))
    operator.start()
    assert not_ready(ns, "PinWouldOpen")["status"]["revision"]["serving"] == guarded
    assert ns.get("Deployment", "shop")["metadata"]["generation"] == generation


def test_rollback_refuses_a_revision_whose_secret_is_gone_and_warns_of_ending_maintenance(ns, operator, ngi):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}a"}))
    guarded = roll_out(ns, routes=[{"path": "/admin", "basicAuth": {"secretName": "staff"}}])
    roll_out(ns, maintenance={})
    operator.kill()
    for name in ("staff", "shop.credentials"):
        ns.delete("Secret", name)
    refused = ngi("rollback", "shop")
    assert (refused.exit_code, pinned(ns), "Secret staff does not exist" in refused.output) == (2, None, True)
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}a"}))
    assert f"Revision {guarded} lacks maintenance" in ngi("rollback", "shop").output
    assert pinned(ns) == guarded


def test_a_guard_or_maintenance_that_is_added_while_pinned_is_said_to_do_nothing(ns, operator):
    pin = {"pin": roll_out(ns, content=page("one"))}
    routes = [{"path": "/a", "allowFrom": ["192.0.2.0/24"]}, {"path": "/b", "config": "deny all;"}]
    roll_out(ns, rollout=pin, routes=routes, maintenance={})
    degraded(ns, "PinLacksGuard", "lacks maintenance, allowFrom on /a, deny all in the config of route /b")
    roll_out(ns, rollout=pin)
    assert "Degraded" not in conditions(ns.get(KIND, "shop"))


def test_rollback_passes_over_a_maintenance_window(ns, operator, ngi):
    one = roll_out(ns, content=page("one"))
    window = roll_out(ns, content=page("one"), maintenance={})
    roll_out(ns, content=page("two"))
    assert f"{window}  Superseded, maintenance" in ngi("history", "shop").output
    # An earlier release did not record it.
    operator.kill()
    entries = [
        {key: value for key, value in each.items() if key != "maintenance"} for each in history(ns).values()
    ]
    ns.patch(KIND, "shop", {"status": {"history": entries}}, subresource="status")
    ngi("rollback", "shop")
    assert pinned(ns) == one
    ngi("rollback", "shop", window)
    assert pinned(ns) == window
