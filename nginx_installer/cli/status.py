"""`nginx-installer status`."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple

import click

from nginx_installer.cli import additions, verdicts
from nginx_installer.cli.cluster import Lister, connect, existing, perform
from nginx_installer.cli.common import printable, resource_name
from nginx_installer.cli.progress import Progress
from nginx_installer.engines.templates import canary
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import (
    BACKUP,
    CRON_JOB,
    INSTALLER,
    JOB,
    POD,
    PREVIEW,
    RESTORE,
    Kind,
    Object,
    Ref,
)
from nginx_installer.kube.objects import (
    condition,
    dig,
    has_current_status,
    is_deleting,
    kind_and_name,
    selector_text,
)
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.ownership import release_of
from nginx_installer.reconcile.templated.store import history
from nginx_installer.reconcile.templated.store.history import Standing
from nginx_installer.spec.causes import Reason
from nginx_installer.spec.names import INSTALLER_LABEL, owner_label

_POLL_SECONDS = 1
_SHORT_NAMES = {"ngi": INSTALLER, "ngb": BACKUP, "ngr": RESTORE, "ngp": PREVIEW}


class _Node(NamedTuple):
    text: str
    children: "tuple[_Node, ...]" = ()


def show(name: str, watch: bool, namespace: str | None, kubeconfig: str | None, context: str | None) -> int:
    """Returns the exit code."""
    kinds, name = _kinds_meant(name), resource_name(name)

    async def follow() -> int:
        async with connect(kubeconfig, context) as api:
            refs = [Ref(kind, namespace or api.connection.namespace, name) for kind in kinds]
            ref = await _first_that_exists(api, refs)
            resource = await existing(api, ref)
            with Progress() as progress:
                while watch and state_of(resource) == "Progressing":
                    step = verdicts.progress_of(resource)
                    progress.show(step.topic, step.words)
                    await asyncio.sleep(_POLL_SECONDS)
                    resource = await existing(api, ref)
            click.echo(await _report(api, resource))
            return int(watch and state_of(resource) != "Ready")

    return perform(follow())


def _kinds_meant(argument: str) -> list[Kind]:
    prefix = argument.rpartition("/")[0].partition(".")[0].lower()
    named = [
        kind for short, kind in _SHORT_NAMES.items() if prefix in (short, kind.name.lower(), kind.plural)
    ]
    return named or list(_SHORT_NAMES.values())


async def _first_that_exists(api: Api, refs: list[Ref]) -> Ref:
    """Returns the first of all if none does."""
    for ref in refs:
        try:
            if await api.get(ref):
                return ref
        except ApiError as error:
            if error.code != 403:
                raise
    return refs[0]


def state_of(resource: Object) -> str:
    if not has_current_status(resource):
        return "Progressing"
    if condition(resource, "Ready").get("reason") == Reason.AWAITING_PROMOTION:
        return "Waiting"
    holding = (
        name
        for name in ("Ready", "Stalled", "Suspended")
        if condition(resource, name).get("status") == "True"
    )
    return next(holding, "Progressing")


async def _report(api: Api, resource: Object) -> str:
    metadata, status, state = resource["metadata"], resource.get("status", {}), state_of(resource)
    ready, degraded = condition(resource, "Ready"), condition(resource, "Degraded")
    cause = f"{ready.get('reason')}: {ready.get('message')}"
    if not has_current_status(resource):
        cause = "The operator has not seen this generation yet"
    lister = Lister(api, metadata["namespace"])
    # A preview has its objects through an NginxInstaller of the same name.
    label = owner_label(
        INSTALLER.name if resource["kind"] == PREVIEW.name else resource["kind"], metadata["name"]
    )
    found = await lister.labelled(label, "helm" in resource["spec"])
    if resource["kind"] != INSTALLER.name:
        for kind in (CRON_JOB, JOB):
            found += await lister.each(kind, f"{INSTALLER_LABEL}={label}")
    if (healed := status.get("healedObjects")) is not None:
        # A user's copy of an object has the release's labels too.
        known = [*healed, *dig(status, "helm", "notHealed", default=[])]
        found = [obj for obj in found if not release_of(obj) or kind_and_name(obj) in known]
    tree = tuple([await _node(lister, obj) for obj in found])
    facts = {
        "Cause": state != "Ready" and cause,
        "Stage": ", ".join(
            f"{each['stage']} (revision {each['revision']})"
            for each in dig(status, "rollout", "trials", default=[])
            if "stage" in each
        ),
        "Degraded": degraded.get("message"),
        "Update": condition(resource, "UpdatePending").get("message"),
        "Suspended": condition(resource, "Suspended").get("message"),
        "Pinned": condition(resource, "Pinned").get("message"),
        "Address": status.get("url"),
        "Preview": status.get("previewUrl"),
        "Commit": next(
            (each.commit for each in history.read(resource) if each.state is Standing.SERVING), ""
        ),
        "Node ports": ", ".join(
            str(status[field]) for field in ("nodePort", "httpsNodePort") if field in status
        ),
        "Revision": ", ".join(f"{role} {name}" for role, name in status.get("revision", {}).items()),
        "Release": "helm" in status
        and "{release}, revision {revision}, {chart} {version}".format_map(status["helm"]),
        "Not watched (notHealed)": ", ".join(dig(status, "helm", "notHealed", default=[])),
        **_of_backup_or_restore(status),
        "You may not list": ", ".join(sorted(lister.refused)),
    }
    colour = {"Ready": "green", "Stalled": "red"}.get(state, "yellow")
    return "\n".join(
        [
            f"{resource['kind']} {metadata['name']}  {click.style(state, fg=colour, bold=True)}",
            *(f"  {label}: {printable(fact)}" for label, fact in facts.items() if fact),
            *_branches(tree),
        ]
    )


def _of_backup_or_restore(status: Object) -> dict[str, str | None]:
    return {
        "Last success": status.get("lastSuccessTime"),
        "Last verified": status.get("lastVerifiedTime"),
        **{
            f"Snapshot {each['id']}": f"{each['time']}, {each['bytes']:,} bytes"
            for each in status.get("snapshots", [])
        },
        "Snapshot": status.get("snapshot"),
        "Site": status.get("site"),
        "Dumps fed": ", ".join(each["name"] for each in status.get("dumps", []) if each.get("fed")),
        "Notes": ". ".join(status.get("notes", [])),
    }


async def _node(lister: Lister, obj: Object) -> _Node:
    title = kind_and_name(obj)
    added = tuple(
        _Node(printable(f"Added by {manager}: {', '.join(paths)}"))
        for manager, paths in additions.by_manager(obj).items()
    )
    if obj["kind"] == JOB.name:
        ending = [name for name in ("Complete", "Failed") if condition(obj, name).get("status") == "True"]
        return _Node(f"{title}  {ending[0] if ending else 'Active'}", added)
    if not rollout.workloads([obj]):
        return _Node(title, added)
    pods = await lister.each(POD, selector_text(obj["spec"]["selector"]))
    # A site's selector matches its canary too.
    pods = [pod for pod in pods if canary.id_of(pod) == canary.id_of(obj)]
    leaves = tuple(_Node(f"Pod {pod['metadata']['name']}  {_pod_state(pod)}") for pod in pods)
    return _Node("{}  {readyReplicas}/{wanted} ready".format(title, **rollout.counts(obj)), added + leaves)


def _pod_state(pod: Object) -> str:
    if is_deleting(pod):
        return "Terminating"
    if condition(pod, "Ready").get("status") == "True":
        return "Ready"
    containers = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
    reasons = [dig(container, "state", "waiting", "reason") for container in containers]
    return str(next(filter(None, [condition(pod, "PodScheduled").get("reason"), *reasons]), "Not ready"))


def _branches(nodes: tuple[_Node, ...]) -> Iterator[str]:
    for index, node in enumerate(nodes, 1):
        fork, trunk = ("└── ", "    ") if index == len(nodes) else ("├── ", "│   ")
        yield fork + node.text
        yield from (trunk + line for line in _branches(node.children))
