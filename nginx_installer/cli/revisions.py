"""`nginx-installer history`, `rollback`, `resume` and `promote`."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple

import click

from nginx_installer.cli import pinning
from nginx_installer.cli.cluster import connect, existing, perform
from nginx_installer.cli.common import FIELD_MANAGER, Mistake, resource_name, table, warn
from nginx_installer.kube.api import Api, any_version_of
from nginx_installer.kube.kinds import INSTALLER, Object, Ref
from nginx_installer.kube.objects import condition, dig, has_current_status
from nginx_installer.reconcile.templated.stages.keep_guards import lacks
from nginx_installer.reconcile.templated.store import history
from nginx_installer.reconcile.templated.store.history import Entry, Standing
from nginx_installer.spec.causes import Reason

_SECONDS_FOR_THE_OPERATOR = 60


class Target(NamedTuple):
    name: str
    namespace: str | None
    kubeconfig: str | None
    context: str | None


class Edit(NamedTuple):
    rollout: Object  # the fields to set, with None for one to clear
    words: str


def show(target: Target) -> None:
    async def list_them(api: Api, resource: Object) -> Edit:
        pin = dig(resource, "spec", "rollout", "pin")
        rows = [_row(entry, pin) for entry in history.read(resource)]
        if not rows:
            return Edit({}, f"{resource['metadata']['name']} has no revision yet")
        heads = ("REVISION", "STATE", "SERVED (UTC)", "CHANGED", "CONTENT", "COMMIT", "NOTE", "MESSAGE")
        return Edit({}, table([heads, *rows]))

    _run(target, list_them)


def roll_back(target: Target, revision: str | None, may_open: bool) -> None:
    async def pin(api: Api, resource: Object) -> Edit:
        chosen = await pinning.choose(api, resource, revision)
        name, lacking = resource["metadata"]["name"], await pinning.would_open(api, resource, chosen)
        if lacking and not may_open:
            raise Mistake(f"Nothing is changed, as {lacks(chosen, lacking)}. To serve it anyway, add --open.")
        words = f"{name} is pinned to revision {chosen}, until `nginx-installer resume {name}`"
        if lacking:
            warn(lacks(chosen, lacking))
        return Edit({"pin": chosen, "pinMayOpen": chosen if may_open else None}, words)

    _run(target, pin)


def resume(target: Target) -> None:
    async def unpin(api: Api, resource: Object) -> Edit:
        name = resource["metadata"]["name"]
        if not dig(resource, "spec", "rollout", "pin"):
            return Edit({}, f"{name} is not pinned")
        return Edit({"pin": None, "pinMayOpen": None}, f"{name} follows its spec again")

    _run(target, unpin)


def promote(target: Target) -> None:
    async def approve(api: Api, resource: Object) -> Edit:
        name = resource["metadata"]["name"]
        if not has_current_status(resource):
            raise Mistake(f"The operator has not seen the last change to {name} yet")
        revision = dig(resource, "status", "revision", "desired")
        if not _can_be_approved(resource, revision):
            raise Mistake(f"No revision of {name} waits for promotion")
        if dig(resource, "spec", "rollout", "approve") == revision:
            await _withdraw_approval(api, resource)
        return Edit({"approve": revision}, f"Revision {revision} of {name} is approved")

    _run(target, approve)


def _can_be_approved(resource: Object, revision: str | None) -> bool:
    waiting = [each.revision for each in history.read(resource) if each.state is Standing.WAITING]
    if revision in waiting or condition(resource, "Ready")["reason"] == Reason.CANARY_FAILED:
        return True
    # With manual promotion, a running canary has its approval already.
    stages = [each.get("stage") for each in dig(resource, "status", "rollout", "trials", default=[])]
    return "Canary" in stages and dig(resource, "spec", "rollout", "approve") != revision


async def _withdraw_approval(api: Api, resource: Object) -> None:
    """Only an approval that the operator sees after a canary's verdict overrules it."""
    ref, patch = Ref.for_object(INSTALLER, resource), {"spec": {"rollout": {"approve": None}}}
    await api.merge(ref, patch, any_version_of(resource), FIELD_MANAGER)
    for _ in range(_SECONDS_FOR_THE_OPERATOR):
        if has_current_status(await existing(api, ref)):
            return
        await asyncio.sleep(1)
    raise Mistake(
        "The operator has not seen that the earlier approval is removed. Run this again once it has."
    )


def _run(target: Target, command: Callable[[Api, Object], Awaitable[Edit]]) -> None:
    name = resource_name(target.name)

    async def read_and_edit() -> str:
        async with connect(target.kubeconfig, target.context) as api:
            ref = Ref(INSTALLER, target.namespace or api.connection.namespace, name)
            resource = await existing(api, ref)
            if "helm" in resource["spec"]:
                raise Mistake(f"{name} is a Helm release, whose revisions `helm history` shows")
            edit = await command(api, resource)
            if edit.rollout:
                await api.merge(
                    ref, {"spec": {"rollout": edit.rollout}}, any_version_of(resource), FIELD_MANAGER
                )
            return edit.words

    click.echo(perform(read_and_edit()))


def _row(entry: Entry, pin: str | None) -> tuple[str, ...]:
    served = f"{_time(entry.served_from)} to {_time(entry.served_until)}" if entry.served_from else "never"
    notes = {"pinned": entry.revision == pin, "maintenance": entry.maintenance}
    state = ", ".join([entry.state, *(note for note, holds in notes.items() if holds)])
    return (
        entry.revision,
        state,
        served,
        ", ".join(entry.changed) or "-",
        entry.content or "-",
        entry.commit[:12] or "-",
        entry.note or "-",
        _message(entry),
    )


def _message(entry: Entry) -> str:
    if entry.canary is None:
        return entry.message
    verdict = f"Canary {entry.canary.result}: {entry.canary.message}"
    # While the verdict holds a revision back, the message repeats it.
    is_repeated = entry.canary.message.removesuffix(".") in entry.message
    return verdict if is_repeated or not entry.message else f"{verdict}. {entry.message}"


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment else "now"
