"""What a pass does for an NginxRestore: the steps in order, each of which returns only once it is done."""

import asyncio
from typing import Any

import msgspec

from nginx_installer.engines.backup import contents, index, pods, rebuilding, restoring, snapshot
from nginx_installer.kube import pod_exec
from nginx_installer.kube.api import any_version_of
from nginx_installer.kube.kinds import CLAIM, INSTALLER, JOB, POD, SECRET, Object, Ref
from nginx_installer.kube.objects import condition, dig, is_controlled_by, is_deleting, kind_and_name
from nginx_installer.reconcile.backup import creating, dump_loading, sources
from nginx_installer.reconcile.backup.dump_loading import DumpLoad, Move
from nginx_installer.reconcile.backup.remainder import Remainder
from nginx_installer.reconcile.backup.restore_jobs import Jobs
from nginx_installer.reconcile.backup.runs import State
from nginx_installer.reconcile.children import Children, refusal_as_cause
from nginx_installer.reconcile.reconciler import Work
from nginx_installer.reconcile.release import access
from nginx_installer.reconcile.resource import Resource, timestamp
from nginx_installer.reconcile.status import Outcome
from nginx_installer.spec.backups import Dump, RestoreSpec, parse_spec
from nginx_installer.spec.causes import NotReady, Reason

# For what the reader adds to the files that a backup has measured.
_MAX_HANDED_OVER = index.MAX_SITE_BYTES + 2**16
_START_OVER = "To start over, delete this restore and its claims, and create it again."


async def _converge(resource: Resource) -> Outcome:
    restore = _Restore(resource, parse_spec(resource.body, RestoreSpec))
    cause = None
    try:
        await restore.run()
    except NotReady as held_up:
        cause = held_up
    status = restore.status
    message = f"Restored snapshot {status.get('snapshot')} as {INSTALLER.name} {status.get('site')}"
    return Outcome(
        cause, degradation=dump_loading.repetition(restore.dump_loads), success=("Restored", message)
    )


class _Restore:
    def __init__(self, resource: Resource, spec: RestoreSpec) -> None:
        self._resource = resource
        self._spec = spec
        self._owner = sources.owner_of(resource)
        self._children = Children(resource, expects_change=True)
        # All that a snapshot decides is done as this account, which has `edit` in this namespace alone.
        self._editor = resource.api.acting_as(access.user(self._owner.namespace))

    @property
    def status(self) -> Object:
        return dict(self._resource.body.get("status", {}))

    @property
    def dump_loads(self) -> list[DumpLoad]:
        return msgspec.convert(self.status.get("dumps", []), list[DumpLoad])

    async def run(self) -> None:
        if "completionTime" not in self.status:
            await self._all_steps()
            await self._note(completionTime=timestamp())
        self._resource.env.site_followers.forget(self._resource.ref)
        await self._children.prune()

    async def _all_steps(self) -> None:
        jobs = await self._prepare()
        remainder = await self._remainder() or await self._create_objects(jobs)
        await self._dismiss_reader()
        await self._restore_files(jobs, remainder)
        # A chart may run the database itself. Any other site waits, so that it never shows half of the data.
        if "helm" in remainder.site["spec"]:
            await self._bring_up(remainder)
        for dump in self._spec.dumps:
            await self._load(jobs, dump)
        await self._bring_up(remainder)

    async def _note(self, **progress: Any) -> None:
        """Writes status at once, since the next step must not come before it."""
        await self._resource.write_status(self.status | progress)

    async def _apply(self, *objects: Object) -> None:
        changes = await self._children.apply_in_order(objects)
        changes.raise_if_refused()

    async def _prepare(self) -> Jobs:
        if self._owner.namespace == await self._resource.env.own_namespace():
            why = "a snapshot's site could take the operator's own rights there"
            raise NotReady(Reason.FORBIDDEN, f"Nothing is restored into the operator's namespace: {why}")
        login, missing_login = await sources.login_of(self._resource, self._spec)
        if missing_login:
            raise missing_login
        binding = self._owner.child("rolebinding.yaml.j2", account=access.CONFINED_ACCOUNT)
        await self._apply(pods.scripts_for(self._owner, "restore.sh"), binding)
        return Jobs(self._resource, login)

    async def _remainder(self) -> Remainder | None:
        secret = await self._resource.api.get(Ref(SECRET, self._owner.namespace, self._owner.label))
        if not secret or not is_controlled_by(secret, self._resource.uid):
            return None
        return Remainder.from_secret(secret)

    async def _create_objects(self, jobs: Jobs) -> Remainder:
        saved = await self._read_snapshot(jobs)
        original = await self._resource.api.get(
            Ref(INSTALLER, self._owner.namespace, saved.resource.metadata.name)
        )
        rebuilt = rebuilding.rebuild(self._owner, self._spec, saved, original_exists=original is not None)
        # From here on, `latest` means this one.
        await self._note(snapshot=saved.id, site=rebuilt.site["metadata"]["name"], notes=rebuilt.notes)
        missing = await creating.missing_among(
            self._editor,
            [rebuilt.site, *rebuilt.objects],
            self._owner.uid,
            loads_dumps=bool(self._spec.dumps),
        )
        for obj in missing:
            # The site is only checked here. It is created once its data is in place.
            if obj is not rebuilt.site:
                await creating.create(self._editor, obj)
        remainder = Remainder(rebuilt.site, rebuilt.claims, saved.index.user, rebuilt.guessed_secrets)
        await self._apply(remainder.as_secret(self._owner))
        return remainder

    def _reader(self) -> Object:
        return restoring.reader(self._owner, self._spec, self.status.get("snapshot", self._spec.snapshot))

    async def _read_snapshot(self, jobs: Jobs) -> snapshot.Snapshot:
        run = await jobs.run_of(self._reader())
        is_ready = run.pod and condition(run.pod, "Ready").get("status") == "True"
        if run.state is not State.ACTIVE or not run.pod or not is_ready:
            raise await jobs.hold_up(run)
        pod = Ref.for_object(POD, run.pod)
        try:
            with refusal_as_cause(pod):
                packed = await pod_exec.output_of(
                    self._editor, pod, restoring.WAITING_CONTAINER, restoring.HAND_OVER, _MAX_HANDED_OVER
                )
        except pod_exec.TooMuchOutput:
            raise snapshot.invalid(
                f"has over {index.MAX_SITE_BYTES >> 20} MiB of ConfigMaps and Secrets"
            ) from None
        return await asyncio.to_thread(snapshot.read, packed)

    async def _dismiss_reader(self) -> None:
        ref = Ref.for_object(JOB, self._reader())
        if (job := self._children.get(ref)) and not is_deleting(job):
            await self._resource.api.delete(ref, any_version_of(job))

    async def _restore_files(self, jobs: Jobs, remainder: Remainder) -> None:
        if not remainder.claims or self.status.get("filesRestored"):
            return
        await self._check_claims_are_ours(remainder)
        job = restoring.files(
            self._owner, self._spec, self.status["snapshot"], remainder.claims, remainder.user
        )
        run = await jobs.run_of(job)
        if run.obstacle and "unbound" in run.obstacle.message:
            claims = ", ".join(remainder.claims.values())
            advice = f"If this cluster lacks the storage class of {claims}, set spec.storageClassName."
            raise NotReady(run.obstacle.reason, f"{run.obstacle} {advice} {_START_OVER}")
        if run.state is not State.SUCCEEDED:
            raise await jobs.hold_up(run)
        await self._note(filesRestored=True)

    async def _check_claims_are_ours(self, remainder: Remainder) -> None:
        """Raises if a claim was replaced while the restore waited."""
        for name in remainder.claims.values():
            ref = Ref(CLAIM, self._owner.namespace, name)
            claim = await self._resource.api.get(ref)
            if dig(claim, "metadata", "annotations", rebuilding.RESTORED_BY) != self._owner.uid:
                raise NotReady(
                    Reason.NAME_TAKEN, f"{ref} is no longer the one that this restore created. {_START_OVER}"
                )

    async def _load(self, jobs: Jobs, dump: Dump) -> None:
        known = {each.name: each for each in self.dump_loads}
        before = known.get(dump.name, DumpLoad(dump.name))
        if before.is_loaded:
            return
        run = await jobs.run_of(restoring.dump_loader(self._owner, self._spec, self.status["snapshot"], dump))
        is_due_again = run.state is State.FAILED and jobs.is_due_again(run)
        after, move = dump_loading.decide(before, run, is_due_again)
        await self._note(dumps=msgspec.to_builtins(list((known | {dump.name: after}).values())))
        if after.starts > max(before.starts, 1):
            words = f"Dump {dump.name} is fed again, after a run that may have loaded part of it"
            self._resource.record(Reason.DUMP_REPEATED, words, warning=True)
        if move is Move.START:
            await jobs.unsuspend(run)
        if move is Move.REPEAT:
            raise await jobs.repeat(run)
        if move is Move.STALL:
            raise dump_loading.failure(after)
        if move is not Move.GO_ON:
            raise await jobs.hold_up(run)

    async def _bring_up(self, remainder: Remainder) -> None:
        ref = Ref.for_object(INSTALLER, remainder.site)
        self._resource.env.site_followers.follow(self._resource.ref, ref.name)
        if not self.status.get("siteCreated"):
            for site in await creating.missing_among(self._editor, [remainder.site], self._owner.uid):
                await creating.create(self._editor, site)
            await self._note(siteCreated=True)
        live = await self._resource.api.get(ref)
        if live is None:
            raise NotReady(Reason.RESTORE_FAILED, f"{ref} was deleted before it was Ready. {_START_OVER}")
        ready = condition(live, "Ready")
        if condition(live, "Stalled"):
            raise NotReady(Reason.RESTORE_FAILED, f"{ref} is stalled: {ready['reason']}: {ready['message']}")
        if ready.get("status") != "True":
            raise NotReady(Reason.PROGRESSING, f"Waiting for {ref} to be Ready")
        if "helm" in live["spec"]:
            await self._check_the_chart_uses_all(live, remainder)

    async def _check_the_chart_uses_all(self, site: Object, remainder: Remainder) -> None:
        """A chart that names things in another way makes an empty claim or a new password beside ours."""
        children = await sources.children_of(self._resource, site)
        used = set(map(kind_and_name, children))
        used |= {f"{CLAIM.name} {name}" for child in children for name in contents.claims_of(child)}
        restored = [f"{CLAIM.name} {name}" for name in remainder.claims.values()]
        restored += [f"{SECRET.name} {name}" for name in remainder.guessed_secrets]
        if unused := [each for each in restored if each not in used]:
            advice = "Point its values there, or restore under the saved name into another namespace."
            raise NotReady(
                Reason.RESTORE_FAILED, f"The chart does not use the restored {unused[0]}. {advice}"
            )


WORK = Work(_converge)
