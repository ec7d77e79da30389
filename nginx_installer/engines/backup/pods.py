"""What the pods of backups and restores have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from nginx_installer.engines.backup.index import User
from nginx_installer.engines.jinja import render_object
from nginx_installer.engines.templates import containers, scripts
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import merge
from nginx_installer.spec import names
from nginx_installer.spec.backups import Dump, ResticSpec

RESTIC_CONTAINER = "restic"
DUMP_PREFIX = "dump-"
_LOGIN_KEYS = ("RESTIC_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "ca.crt")
_ANNOTATIONS = {
    # A mesh's sidecar would keep the Job from ending, and starts after the dumps.
    "sidecar.istio.io/inject": "false",
    "linkerd.io/inject": "disabled",
    # Karpenter would evict the pod to save a node.
    "karpenter.sh/do-not-disrupt": "true",
}


@dataclass(frozen=True)
class Owner:
    """An NginxBackup or an NginxRestore, as its children need it."""

    kind: str
    namespace: str
    name: str
    uid: str
    user_ids_assigned: bool = False  # by the cluster in this namespace, as on OpenShift

    @property
    def label(self) -> str:
        """Also the name of its ConfigMap, its Secret and its RoleBinding."""
        return names.owner_label(self.kind, self.name)

    def child(self, template: str, /, name: str = "", **values: object) -> Object:
        return render_object(
            template, name=name or self.label, namespace=self.namespace, labels=self.labels, **values
        )

    @property
    def labels(self) -> dict[str, str]:
        return names.common_labels(self.label) | {"app.kubernetes.io/name": "restic"}


def scripts_for(owner: Owner, *file_names: str) -> Object:
    data = {name: scripts.text_of(name).decode() for name in ("restic.sh", *file_names)}
    return owner.child("configmap.yaml.j2", immutable=False) | {"data": data}


def mount(volume: str, path: str = "", **fields: object) -> Object:
    return {"name": volume, "mountPath": path or f"/{volume}", **fields}


def restic(
    spec: ResticSpec, script: Sequence[str], settings: dict[str, str], mounts: Sequence[Object] = ()
) -> Object:
    """Returns the container that runs one of our scripts, given with its arguments."""
    settings = {"RESTIC_REPOSITORY": spec.repository.address, **settings}
    if spec.repository.s3.region:
        settings["BUCKET_REGION"] = spec.repository.s3.region
    return containers.helper(
        RESTIC_CONTAINER,
        spec.image,
        spec.pod.resources,
        command=["sh", f"scripts/{script[0]}", *script[1:]],
        workingDir="/",
        env=[{"name": name, "value": containers.verbatim(value)} for name, value in settings.items()],
        volumeMounts=[*map(mount, ("scripts", "login", "scratch", "memory")), *mounts],
    )


def dump_command(spec: ResticSpec, dump: Dump, redirection: str) -> Object:
    """Returns the container that runs the user's command, with `<` or `>` to the dump's file."""
    command = ["sh", "-c", f'exec "$@" {redirection}/dumps/{dump.name}', "sh", *dump.command]
    given = {"env": list(dump.env), "envFrom": list(dump.env_from)}
    return containers.helper(
        DUMP_PREFIX + dump.name,
        dump.image,
        spec.pod.resources,
        command=[containers.verbatim(word) for word in command],
        securityContext=containers.CONFINED | {"readOnlyRootFilesystem": False},
        volumeMounts=[mount("dumps")],
        **{field: value for field, value in given.items() if value},
    )


def identity(owner: Owner, user: User, writes_claims: bool = False) -> Object:
    """Returns the fields of a pod's security context that make it the site's user."""
    if owner.user_ids_assigned:
        return {}
    fields: Object = {"runAsUser": user.id, "runAsGroup": user.group}
    if user.other_groups:
        fields["supplementalGroups"] = list(user.other_groups)
    # Kubernetes gives a volume's files to this group, which it must not do to a site's own claim.
    if writes_claims:
        fields |= {"fsGroup": user.group, "fsGroupChangePolicy": "OnRootMismatch"}
    return fields


def template(
    owner: Owner, spec: ResticSpec, runs_as: Object, in_turn: Sequence[Object], volumes: Sequence[Object] = ()
) -> Object:
    """Returns a pod template that runs these containers one after another."""
    given = spec.pod.security_context
    confined = {"runAsNonRoot": given.get("runAsUser") != 0, "seccompProfile": {"type": "RuntimeDefault"}}
    return render_object(
        "restic-pod.yaml.j2",
        labels=spec.pod.labels | owner.labels,
        annotations=_ANNOTATIONS | spec.pod.annotations,
        pod=spec.pod,
        security=merge(confined | runs_as, given),
        first=in_turn[:-1],
        last=in_turn[-1],
        scripts=owner.label,
        login=spec.repository.secret_name,
        login_keys=_LOGIN_KEYS,
        volumes=volumes,
    )
