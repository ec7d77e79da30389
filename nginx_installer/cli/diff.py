"""`nginx-installer diff`."""

import contextlib
import difflib
from collections.abc import Iterator
from typing import BinaryIO

import click

from nginx_installer.cli import dry_pass, input_file, preview
from nginx_installer.cli.applying import as_applied
from nginx_installer.cli.cluster import Lister, connect, perform
from nginx_installer.cli.common import Mistake, warn
from nginx_installer.engines.helm.values import Values
from nginx_installer.engines.templates.in_place.bundle import head_name
from nginx_installer.engines.templates.placeholders import CONFIG, CONTENT, SECRETS
from nginx_installer.engines.templates.revision import copy_name, id_in_name, id_of
from nginx_installer.engines.templates.trial_pod import preview_name
from nginx_installer.engines.templates.workload import Lineup
from nginx_installer.kube import discovery
from nginx_installer.kube.api import ApiError, any_version_of
from nginx_installer.kube.cache import Cache
from nginx_installer.kube.documents import dump_all
from nginx_installer.kube.kinds import INSTALLER, Object, Ref
from nginx_installer.kube.objects import dig, is_controlled_by, kind_and_name, without_bookkeeping
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.children import at_scale
from nginx_installer.reconcile.environment import Environment
from nginx_installer.reconcile.memory import Memory
from nginx_installer.reconcile.ownership import describe_owner, is_child, is_part_of
from nginx_installer.reconcile.release.acting import autoscaled
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.steps import Action
from nginx_installer.reconcile.templated.desired import rules
from nginx_installer.reconcile.templated.store import last_good
from nginx_installer.spec.causes import Reason, refusal
from nginx_installer.spec.names import FIELD_MANAGER
from nginx_installer.spec.site import Site, parse

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_NOT_SHOWN = {"uid", "creationTimestamp", "ownerReferences"}


def show(file: BinaryIO, namespace: str | None, kubeconfig: str | None, context: str | None) -> int:
    """Returns the exit code."""

    async def differs() -> bool:
        async with connect(kubeconfig, context) as api:
            # The API server checks the rules, some of which depend on the resource that exists.
            given = input_file.read(file, namespace, api.connection.namespace, with_rules=False)
            _tell_what_is_left_out(given)
            env = Environment(api, Cache(lambda *change: None), wake=lambda key: None)
            env.references.stand_ins = given.referable
            env.is_dry_run = True
            await env.discover()
            return any([await _Comparison(env, resource).show() for resource in given.resources])

    return int(perform(differs()))


def _tell_what_is_left_out(given: input_file.InputFile) -> None:
    if not given.others:
        return
    titles = ", ".join(map(kind_and_name, given.others))
    if not given.resources:
        raise Mistake(f"diff covers only sites, and the input has none. Use `kubectl diff` for {titles}")
    warn(f"diff covers only sites, so it leaves out {titles}")


class _Comparison:
    def __init__(self, env: Environment, resource: Object) -> None:
        self._env = env
        self._api = env.api
        self._resource = resource
        self._ref = Ref.for_object(INSTALLER, resource)
        self._live: Object | None = None
        # By kind and name, less a revision's hash, so that a ConfigMap is compared with its successor.
        self._before: dict[str, Object] = {}
        self._after: dict[str, Object] = {}

    async def show(self) -> bool:
        ref, resource = self._ref, self._resource
        self._live = await self._api.get(ref)
        body = await as_applied(self._api, resource, self._live)
        site = parse(body, self._env.user_ids_assigned)
        if site.spec.suspend:
            click.echo(f"{ref.name}: suspended, so nothing changes and no pod will roll")
            return False
        children = await Lister(self._api, site.namespace).labelled(site.name, of_release=False)
        deployed = [id_of(obj) for obj in children if obj["kind"] == "Deployment"]
        # Pods that change in place are at the revision that their Secret names.
        heads = [
            obj
            for obj in children
            if obj["metadata"]["name"] in [head_name(site.name, each or "") for each in deployed]
        ]
        deployed += [Lineup.from_annotations(obj["metadata"]).revision for obj in heads]
        for obj in children:
            if known := self._env.watched.ref(obj):
                self._env.cache.put(known.kind, obj)
            # Other revisions' copies come and go with their pods, whatever the file says.
            is_current = id_in_name(site, obj["metadata"]["name"]) in (None, *deployed)
            if is_current and is_controlled_by(obj, self._uid) and not _is_bookkeeping(obj, site):
                self._before[_title(obj, site)] = obj
        memory = Memory(self._uid)
        plan = await dry_pass.plan(Resource(self._env, body, memory), site, self._live)
        if memory.follower and memory.follower.failure:
            warn(f"{ref.name}: the last known commit is used. {memory.follower.failure}")
        for obj in plan.replaced:
            if live := await self._api.get(await self._locate(obj)):
                self._before[_title(live, site)] = live
        result = plan.preview
        scaled = autoscaled(result.own + result.of_release)
        for objects, manager in ((result.own, FIELD_MANAGER), (result.of_release, "helm")):
            for obj in (each for each in objects if not _is_bookkeeping(each, site)):
                with self._unless_forbidden(obj, site):
                    await self._try(obj, site, manager, kind_and_name(obj) in scaled)
        changed = [self._print(title, result.values) for title in sorted(self._before | self._after)]
        is_unchanged = plan.action is Action.KEEP and not any(changed)
        if plan.stages:
            click.echo(f"{ref.name}: stages ahead: {', '.join(plan.stages)}")
        if not is_unchanged:
            click.echo(f"{ref.name}: {plan.action}: {plan.explanation}")
        click.echo(f"{ref.name}: {plan.verdict or self._verdict()}")
        return any(changed) or plan.is_refused

    @contextlib.contextmanager
    def _unless_forbidden(self, obj: Object, site: Site) -> Iterator[None]:
        """The operator may write more than its users. The verdict needs the workloads alone."""
        title = _title(obj, site)
        try:
            yield
        except ApiError as error:
            if refusal(title, error.message).reason is not Reason.FORBIDDEN or rollout.workloads([obj]):
                raise
            self._before.pop(title, None)
            warn(f"{title} is left out, as you may not write it")

    @property
    def _uid(self) -> str:
        return str(dig(self._live, "metadata", "uid", default=""))

    async def _locate(self, obj: Object) -> Ref:
        kind = await discovery.in_version(self._api, obj["apiVersion"], obj["kind"])
        if kind is None:
            raise Mistake(f"The cluster does not serve {obj['kind']} ({obj['apiVersion']})")
        return Ref.for_object(kind, obj)

    async def _try(self, obj: Object, site: Site, manager: str, is_autoscaled: bool) -> None:
        live = await self._api.get(ref := await self._locate(obj))
        if live:
            if not (
                is_part_of(live, site.release_name, site.name)
                if manager == "helm"
                else is_child(live, self._uid, site.name)
            ):
                raise Mistake(f"{ref} already exists and {describe_owner(live)}")
            self._before[_title(live, site)] = live
            obj = at_scale(obj, dig(live, "spec", "replicas") or None) if is_autoscaled else obj
        over = live and any_version_of(live)
        self._after[_title(obj, site)] = await self._api.apply(ref, obj, over, manager, dry_run=True)

    def _print(self, title: str, wanted: Values) -> bool:
        before, after = (_shown(side.get(title)) for side in (self._before, self._after))
        texts = [
            dump_all([preview.masked(obj, wanted, other, note)]).splitlines() if obj else []
            for obj, other, note in ((before, after, " (before)"), (after, before, " (after)"))
        ]
        for line in difflib.unified_diff(texts[0], texts[1], f"live/{title}", f"new/{title}", lineterm=""):
            click.secho(line, fg=_COLOURS.get(line[:1]))
        return before != after

    def _verdict(self) -> str:
        before = {
            title: obj["spec"]["template"] for title, obj in self._before.items() if rollout.workloads([obj])
        }
        if not before:
            return "pods will be created"
        after = {title: self._after[title]["spec"] for title in before if title in self._after}
        rolls = any(
            spec["template"] != before[title] and _replaces_pods(spec) for title, spec in after.items()
        )
        if rolls:
            return "pods will roll"
        return "pods will be removed" if len(after) < len(before) else "no pod will roll"


def _replaces_pods(workload_spec: Object) -> bool:
    return not workload_spec.get("paused") and dig(workload_spec, "updateStrategy", "type") != "OnDelete"


def _is_bookkeeping(obj: Object, site: Site) -> bool:
    """Whether it repeats what a revision's copies show, or serves only while a change goes out."""
    name = obj["metadata"]["name"]
    if owner := id_in_name(site, name):
        return name not in [copy_name(site, owner, copy) for copy in (CONFIG, CONTENT, SECRETS)]
    return bool(
        name in (preview_name(site), rules.config_map_of(site).name)
        or name.startswith(last_good.head_name(site))
    )


def _title(obj: Object, site: Site) -> str:
    name = obj["metadata"]["name"]
    if revision := id_in_name(site, name):
        name = f"{site.name}-REVISION{name.rpartition(revision)[2]}"
    return f"{obj['kind']}/{name}"


def _shown(obj: Object | None) -> Object | None:
    if obj is None:
        return None
    shown = without_bookkeeping(obj)
    metadata = {key: value for key, value in shown["metadata"].items() if value and key not in _NOT_SHOWN}
    return {key: value for key, value in {**shown, "metadata": metadata}.items() if value is not None}
