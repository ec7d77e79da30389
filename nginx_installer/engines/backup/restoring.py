"""A restore's Jobs. They run one after another, and none needs a token for the API."""

from nginx_installer.engines.backup import pods
from nginx_installer.engines.backup.index import User
from nginx_installer.engines.backup.pods import Owner, mount
from nginx_installer.kube.kinds import Object
from nginx_installer.spec import names
from nginx_installer.spec.backups import Dump, RestoreSpec

WAITING_CONTAINER = "hand-over"
# What the operator runs in that container.
HAND_OVER = ("sh", "scripts/restore.sh", "hand-over")
_SECONDS_TO_WAIT = 3600
# It leaves room for the longest step in the 63 characters of a Job's name.
_MAX_PREFIX = 44


def reader(owner: Owner, spec: RestoreSpec, snapshot: str) -> Object:
    """Returns the Job that fetches the site's objects, and then waits for the operator to take them."""
    settings = {"SNAPSHOT": snapshot, "NAMESPACE": owner.namespace, "SITE": spec.site or ""}
    fetcher = pods.restic(spec, ["restore.sh", "read"], settings)
    waiter = fetcher | {
        "name": WAITING_CONTAINER,
        "command": ["sleep", str(_SECONDS_TO_WAIT)],
        "volumeMounts": [mount("scripts"), mount("memory")],
    }
    template = pods.template(owner, spec, pods.identity(owner, User()), [fetcher, waiter])
    template["spec"]["terminationGracePeriodSeconds"] = 1
    return _job(owner, "read", template)


def files(owner: Owner, spec: RestoreSpec, snapshot: str, claims: dict[str, str], user: User) -> Object:
    """Returns the Job that fills the claims. `claims` maps each one's saved name to its new name."""
    volumes, mounts = [], []
    for number, (saved, new) in enumerate(claims.items()):
        volumes.append({"name": f"claim-{number}", "persistentVolumeClaim": {"claimName": new}})
        mounts.append(mount(f"claim-{number}", f"/claims/{saved}"))
    filler = pods.restic(spec, ["restore.sh", "files", *claims], {"SNAPSHOT": snapshot}, mounts)
    runs_as = pods.identity(owner, user, writes_claims=True)
    return _job(owner, "files", pods.template(owner, spec, runs_as, [filler], volumes))


def dump_loader(owner: Owner, spec: RestoreSpec, snapshot: str, dump: Dump) -> Object:
    """Returns the Job that loads one dump. It is suspended, so that status can record it before it starts."""
    # The whole dump is fetched first, so that a broken download loads nothing.
    fetcher = pods.restic(spec, ["restore.sh", "dump", dump.name], {"SNAPSHOT": snapshot}, [mount("dumps")])
    in_turn = [fetcher, pods.dump_command(spec, dump, "<")]
    template = pods.template(
        owner, spec, pods.identity(owner, User()), in_turn, [{"name": "dumps", "emptyDir": {}}]
    )
    return _job(owner, f"dump-{spec.dumps.index(dump)}", template, suspend=True)


def _job(owner: Owner, step: str, template: Object, suspend: bool = False) -> Object:
    name = f"{names.child_name(owner.name, _MAX_PREFIX)}-restore-{step}"
    return owner.child("job.yaml.j2", name, template=template, suspend=suspend)
