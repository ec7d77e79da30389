"""Today's operator takes over what an earlier one installed, and no visitor notices."""

import re
from contextlib import ExitStack

import pytest
import yaml

from tests import charts
from tests.backups import BACKUP, RESTORE, backup, claim, restore, says
from tests.certificates import Authority
from tests.commands import cli
from tests.git_server import Repository
from tests.harness import ROOT, old_operator
from tests.harness.fixtures import LEFT_OUT
from tests.harness.shell import tail
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.servers import PASSWORD, USERNAME
from tests.sites import (
    EXPOSED,
    KIND,
    certificate,
    children,
    conditions,
    get,
    history,
    lives,
    not_ready,
    page,
    pods,
    ready,
    replaced,
    secret,
    serves,
    serving,
    site,
    uid,
)
from tests.volumes import on_claim, storage_class

GOOD, STALLED, RELEASE = NAMES = ("good", "stalled", "release")
STOPS_FIRST = "stops-first"
WELCOME = "Welcome to nginx"
PAGES = {GOOD: "home", STALLED: "last good", RELEASE: WELCOME}
REVISION = "nginxinstaller.dev/revision"
CHILD_KINDS = ("ConfigMap", "Deployment", "RoleBinding", "Secret", "Service", "ServiceAccount")

# Sites with what only the later commit has.
EDITED, PINNED, IN_PLACE, FROM_GIT, SAVED = LATER_NAMES = (
    "edited",
    "pinned",
    "in-place",
    "from-git",
    "saved",
)

FROM_EARLY = pytest.param(old_operator.EARLY, id=old_operator.EARLY[:7])
FROM_LATER = pytest.param(old_operator.LATER, id=old_operator.LATER[:7])


# Its scope puts it before the cluster, so that none is started for a test that is left out.
@pytest.fixture(scope="session")
def old_tree(request, tmp_path_factory):
    commit = request.param
    if not old_operator.is_in_history(commit):
        pytest.skip(f"{LEFT_OUT}{old_operator.how_to_get(commit)}")
    old_operator.unpack(commit, tree := tmp_path_factory.mktemp("old-tree"))
    return tree


@pytest.fixture
def old(old_tree, ns, tmp_path):
    operator = old_operator.OldOperator(ns, old_tree, tmp_path / "operator.log")
    try:
        operator.start()
        yield operator
    finally:
        operator.make_way()
        print(f"The old operator's log:\n{tail(operator.process.log())}")


def status(ns, name):
    return ns.get(KIND, name)["status"]


def revision_of(pod):
    return pod["metadata"]["annotations"][REVISION]


def pods_of(ns, name):
    """With those on their way out, which may still hold a client's connection."""
    labels = ns.get("Service", name)["spec"]["selector"]
    return ns.list("Pod", ",".join(f"{key}={value}" for key, value in labels.items()))


def chart_version(tree):
    return yaml.safe_load((tree / "templates/chart/Chart.yaml").read_text())["version"]


def todays_revision(ns, name):
    """From the stored spec, which has the old CRD's defaults in it."""
    given = [site(name, **ns.get(KIND, name)["spec"]), ns.get("Secret", "staff"), ns.get("Service", RELEASE)]
    result = cli("render", "--namespace", ns.name, "-", given=given)
    assert result.exit_code == 0, result.output
    (deployment,) = (obj for obj in yaml.safe_load_all(result.stdout) if obj["kind"] == "Deployment")
    return revision_of(deployment["spec"]["template"])


def lasting_children(ns, kept_revisions):
    """UIDs by kind and name. A revision's copies go with it, so only those of `kept_revisions` count."""
    found = {}
    for name in NAMES:
        for child in children(ns, name, CHILD_KINDS):
            copy = re.match(rf"{name}-([0-9a-f]+)(\.|$)", child["metadata"]["name"])
            if not copy or copy[1] in kept_revisions:
                found[child["kind"], child["metadata"]["name"]] = uid(child)
    return found


def install_all_three(ns):
    ns.apply(secret("staff", {"auth": f"{USERNAME}:{{PLAIN}}{PASSWORD}\n"}))
    ns.apply(site(STALLED, service=EXPOSED, content=page(PAGES[STALLED])))
    ns.apply(site(STOPS_FIRST, strategy={"type": "Recreate"}))
    ns.apply(site(RELEASE, helm={"values": {"service": EXPOSED}}))
    # The backend comes first, or the site would roll when its port becomes known.
    until(lambda: ns.get("Service", RELEASE))
    routes = [
        {"path": "/admin", "basicAuth": {"secretName": "staff"}},
        {"path": "/api", "proxy": {"service": RELEASE, "stripPrefix": True}},
    ]
    files = {"index.html": PAGES[GOOD], "admin/index.html": "private"}
    ns.apply(site(GOOD, service=EXPOSED, content={"files": files}, routes=routes))
    ready(ns, STALLED)
    ns.apply(site(STALLED, service=EXPOSED, content=page("broken"), config={"server": "gzipp on;"}))
    ready(ns, GOOD)
    ready(ns, STOPS_FIRST)
    ready(ns, RELEASE)
    not_ready(ns, "ContainerFailed", "gzipp", STALLED)
    for name, text in PAGES.items():
        serves(ns, text, name=name)


def check_routes(ns):
    assert get(ns, "/admin/", GOOD).status_code == 401
    assert get(ns, "/admin/", GOOD, auth=(USERNAME, PASSWORD)).text == "private"
    assert WELCOME in get(ns, "/api/", GOOD).text


def runs_only(ns, name, revision):
    """Waits until the Deployment asks for this revision, and its one pod is all that is left."""

    def settled():
        assert revision_of(ns.get("Deployment", name)["spec"]["template"]) == revision
        assert [revision_of(pod) for pod in pods_of(ns, name)] == [revision]
        return True

    until(settled)


def reports(ns, name, **revisions):
    """Waits for a status that today's operator wrote, with these revisions."""

    def is_reported():
        found = status(ns, name)
        assert "url" in found, "today's operator has not reported yet"
        assert found.get("revision", {}) == revisions
        return True

    until(is_reported)


def forget_who_reported(ns, names):
    """Where nothing changes, only this field's return shows that today's operator has had its turn."""
    for name in names:
        ns.patch(KIND, name, {"status": {"url": None}}, subresource="status")


def under_load(stack, ns, names, gently=False):
    """Loads each site until `stack` closes, which fails if a request was lost."""
    ports = {name: status(ns, name)["nodePort"] for name in names}
    return {
        name: stack.enter_context(no_request_lost(ns.cluster.node_ip, port, gently=gently))
        for name, port in ports.items()
    }


@pytest.mark.exclusive
@pytest.mark.parametrize("old_tree", [FROM_EARLY, FROM_LATER], indirect=True)
def test_todays_operator_takes_over_under_load(ns, old, old_tree):
    install_all_three(ns)
    check_routes(ns)
    old_good, last_good = (status(ns, name)["revision"]["serving"] for name in (GOOD, STALLED))
    runs_only(ns, STALLED, last_good)
    assert old.process.stop() == 0

    new_good, new_broken = (todays_revision(ns, name) for name in (GOOD, STALLED))
    is_new_chart = chart_version(ROOT) != chart_version(old_tree)
    kept_revisions = {last_good} | ({old_good} & {new_good})
    before = lasting_children(ns, kept_revisions)
    assert before.keys() >= {
        *((kind, name) for kind in ("Deployment", "Service") for name in NAMES),
        *(("Secret", f"{name}.last-good") for name in (GOOD, STALLED)),
        ("ConfigMap", f"{STALLED}-{last_good}"),
        ("ConfigMap", RELEASE),
    }
    first_pods = {name: uid(pods_of(ns, name)[0]) for name in (*NAMES, STOPS_FIRST)}
    is_held_back = todays_revision(ns, STOPS_FIRST) != serving(ns.get(KIND, STOPS_FIRST))
    forget_who_reported(ns, (*NAMES, STOPS_FIRST))

    with ExitStack() as stack:
        loads = under_load(stack, ns, NAMES)
        old.make_way()

        reports(ns, GOOD, desired=new_good, serving=new_good)
        ready(ns, GOOD)
        runs_only(ns, GOOD, new_good)

        reports(ns, STALLED, desired=new_broken, serving=last_good)
        assert conditions(not_ready(ns, "ContainerFailed", "gzipp", STALLED))["Stalled"]["status"] == "True"
        runs_only(ns, STALLED, last_good)

        reports(ns, RELEASE)
        until(lambda: ready(ns, RELEASE)["status"]["helm"]["version"] == chart_version(ROOT))
        until(lambda: len(pods_of(ns, RELEASE)) == 1)

    for name, load in loads.items():
        assert all(PAGES[name] in body for body in load.bodies), name
    check_routes(ns)
    after = lasting_children(ns, kept_revisions)
    assert {child: after.get(child) for child in before} == before
    assert charts.history(ns, RELEASE) == (["superseded", "deployed"] if is_new_chart else ["deployed"])
    may_roll = {GOOD: new_good != old_good, STALLED: False, RELEASE: is_new_chart}
    for name in NAMES:
        assert may_roll[name] or first_pods[name] in map(uid, pods(ns, selector="")), name

    until(lambda: "url" in status(ns, STOPS_FIRST))
    waiting = conditions(ready(ns, STOPS_FIRST)).get("UpdatePending", {}).get("reason")
    assert waiting == ("AwaitingChange" if is_held_back else None)
    assert list(map(uid, pods_of(ns, STOPS_FIRST))) == [first_pods[STOPS_FIRST]]

    deployment = ns.get("Deployment", STALLED)
    ns.delete("Deployment", STALLED)
    replaced(ns, deployment)
    until(lambda: first_pods[STALLED] not in map(uid, pods_of(ns, STALLED)))
    serves(ns, PAGES[STALLED], name=STALLED)
    assert not_ready(ns, "ContainerFailed", "gzipp", STALLED)["status"]["revision"]["serving"] == last_good


def settled(ns, name):
    """Waits until nothing more is to go out and one pod is left, and returns the serving revision."""

    def is_settled():
        resource = ready(ns, name)
        assert "url" in resource["status"], "today's operator has not reported yet"
        assert "UpdatePending" not in conditions(resource)
        assert resource["status"]["revision"]["desired"] == serving(resource)
        assert len(pods_of(ns, name)) == 1
        return serving(resource)

    return until(is_settled)


def publish(ns, git, version):
    """Gives each site but the saved one a page that says `version`."""
    git.commit({"index.html": version, f"assets/{version}.js": f"script {version}"})
    for name in (EDITED, PINNED, IN_PLACE):
        rollout = {"rollout": {"inPlace": True}} if name == IN_PLACE else {}
        ns.apply(site(name, service=EXPOSED, content=page(version), **rollout))


def has_asset(ns, version):
    return get(ns, f"/assets/{version}.js", FROM_GIT).text == f"script {version}"


def install_the_later_sites(ns, ngi, git, git_url, repository):
    """Leaves each at its second version, but for the pinned one. Returns the first versions' revisions."""
    publish(ns, git, "one")
    source = {"url": git_url, "path": "public", "interval": "1s"}
    ns.apply(site(FROM_GIT, service=EXPOSED, content={"git": source, "assets": ["/assets"]}))
    ns.apply(claim("files", storageClassName=storage_class(ns.cluster, volumes=2)))
    on_claim(ns, "files", "printf saved >index.html")
    ns.apply(site(SAVED, service=EXPOSED, content={"persistentVolumeClaim": {"claimName": "files"}}))
    first = {name: serving(ready(ns, name)) for name in LATER_NAMES}
    ns.apply(secret("backup-login", repository.login))
    ns.apply(backup(repository.spec, name=SAVED, site=SAVED))

    publish(ns, git, "two")
    ready(ns, PINNED)
    assert ngi("rollback", PINNED, first[PINNED]).exit_code == 0
    says(ns, BACKUP, "BackedUp", name=SAVED)
    return first


@pytest.mark.exclusive
@pytest.mark.usefixtures("git_image")
@pytest.mark.parametrize("old_tree", [FROM_LATER], indirect=True)
def test_history_pins_assets_and_snapshots_outlast_the_upgrade(ns, ngi, s3, old, tmp_path):
    git, repository = Repository(tmp_path), s3.repository()
    pages = {EDITED: "two", PINNED: "one", IN_PLACE: "two", FROM_GIT: "two", SAVED: "saved"}
    with ExitStack() as stack:
        git_url = stack.enter_context(git.over_http(ns.cluster.host_ip))
        first = install_the_later_sites(ns, ngi, git, git_url, repository)
        for name, text in pages.items():
            settled(ns, name)
            serves(ns, text, name=name)
        assert has_asset(ns, "one")
        histories = {name: history(ns, name) for name in LATER_NAMES}
        (old_snapshot,) = repository.ids()
        assert old.process.stop() == 0
        forget_who_reported(ns, LATER_NAMES)

        loads = under_load(stack, ns, LATER_NAMES, gently=True)
        old.make_way()
        for name in LATER_NAMES:
            settled(ns, name)
            assert loads[name].bodies.keys() == {pages[name]}
            listed = ngi("history", name).stdout
            assert all(revision in listed for revision in histories[name]), listed
        # That site followed its ref, and is pinned now.
        assert has_asset(ns, "two") and ready(ns, FROM_GIT)["status"]["rollout"]["commit"]
        assert "Pinned" in conditions(ready(ns, PINNED))

        ns.apply(restore(repository.spec, name="copy", site="copy", snapshot=old_snapshot))
        (in_place_pod,) = pods_of(ns, IN_PLACE)
        publish(ns, git, "three")
        for name in (EDITED, IN_PLACE, FROM_GIT):
            serves(ns, "three", name=name)
        assert has_asset(ns, "two") and has_asset(ns, "three")
        settled(ns, IN_PLACE)
        assert uid(pods_of(ns, IN_PLACE)[0]) == uid(in_place_pod)
        settled(ns, PINNED)
        assert loads[PINNED].bodies.keys() == {"one"}

        assert ngi("resume", PINNED).exit_code == 0
        for name in (EDITED, IN_PLACE):
            assert ngi("rollback", name, first[name]).exit_code == 0
        for name, text in {EDITED: "one", IN_PLACE: "one", PINNED: "three"}.items():
            settled(ns, name)
            serves(ns, text, name=name)
        # Kubernetes can't orphan that release's ControllerRevisions by itself.
        ns.kubectl("delete", "ngi", EDITED, "--cascade=orphan", "--timeout=60s")

    says(ns, RESTORE, "Restored", name="copy")
    serves(ns, "saved", name="copy")
    done = ngi("backup", SAVED)
    assert (done.exit_code, "Saved and verified" in done.stdout) == (0, True), done.output


def install_with_credentials(ns, name, text, **spec):
    routes = [{"path": "/admin", "basicAuth": {"secretName": "staff"}}]
    tls = {"certificates": [{"secretName": "cert"}], "redirect": False}
    ns.apply(site(name, service=EXPOSED, content=page(text), routes=routes, tls=tls, **spec))
    return serving(ready(ns, name))


def takes_new_credentials(ns, names, password):
    ns.apply(secret("staff", {"auth": f"ann:{{PLAIN}}{password}"}))
    ns.apply(secret("cert", renewed := Authority().issue("shop.example")))
    for name in names:
        until(lambda name=name: len(pods_of(ns, name)) == 1 and certificate(ns, name) == renewed["tls.crt"])
        until(lambda name=name: get(ns, "/admin", name, auth=("ann", password)).status_code == 404)


@pytest.mark.exclusive
@pytest.mark.parametrize("old_tree", [FROM_EARLY, FROM_LATER], indirect=True)
def test_a_revision_that_held_its_credentials_can_be_pinned_and_gets_todays(ns, ngi, old):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}revoked"}))
    ns.apply(secret("cert", Authority().issue("shop.example")))
    has_in_place = "inPlace" in str(
        ns.cluster.api.get("CustomResourceDefinition", "nginxinstallers.nginxinstaller.dev")
    )
    specs = {GOOD: {}} | ({IN_PLACE: {"rollout": {"inPlace": True}}} if has_in_place else {})
    # Its strategy holds back the operator's update, so it goes on running the old revision.
    specs[STOPS_FIRST] = {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}
    first = {name: install_with_credentials(ns, name, "one", **spec) for name, spec in specs.items()}
    assert old.process.stop() == 0
    forget_who_reported(ns, specs)
    before = lives(ns, STOPS_FIRST)
    old.make_way()

    updated = [name for name in specs if name != STOPS_FIRST]
    for name in updated:
        assert settled(ns, name) != first[name]
    until(lambda: "url" in status(ns, STOPS_FIRST))
    assert (serving(ready(ns, STOPS_FIRST)), lives(ns, STOPS_FIRST)) == (first[STOPS_FIRST], before)
    for name in updated:
        done = ngi("rollback", name, first[name])
        assert done.exit_code == 0, done.output
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}meanwhile"}))
    for name in updated:
        assert settled(ns, name) == first[name]
    until(lambda: ready(ns, STOPS_FIRST) and lives(ns, STOPS_FIRST).keys() != before.keys())
    takes_new_credentials(ns, specs, "current")

    before = {name: lives(ns, name) for name in specs}
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}next"}))
    for name in specs:
        until(lambda name=name: get(ns, "/admin", name, auth=("ann", "next")).status_code == 404)
        assert (lives(ns, name), serving(ready(ns, name))) == (before[name], first[name])
