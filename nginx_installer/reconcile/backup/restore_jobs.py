"""Runs one Job of a restore to its end, over as many passes as that takes."""

from datetime import datetime, timedelta

from nginx_installer.kube.kinds import JOB, Object, Ref
from nginx_installer.kube.objects import controller, dig, is_controlled_by, is_deleting
from nginx_installer.reconcile.backup import lost_nodes, runs
from nginx_installer.reconcile.backup.runs import Run, State
from nginx_installer.reconcile.children import refusal_as_cause
from nginx_installer.reconcile.nodes import is_on_a_node
from nginx_installer.reconcile.ownership import ByReference, describe_owner, is_of_predecessor
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec import names
from nginx_installer.spec.causes import NotReady, Reason

_LOGIN_ANNOTATION = f"{names.GROUP}/login"
_PAUSE_AFTER_A_FAILURE = timedelta(minutes=1)


class Jobs:
    def __init__(self, resource: Resource, login: str) -> None:
        """`login` is a digest of the repository's Secret."""
        self._resource = resource
        self._api = resource.api
        self._login = login

    async def run_of(self, desired: Object) -> Run:
        """Creates the Job if there is none."""
        ref = Ref.for_object(JOB, desired)
        job = (
            self._resource.env.cache.get(ref) or await self._api.get(ref) or await self._create(ref, desired)
        )
        is_ours = is_controlled_by(job, self._resource.uid)
        if not is_ours and not is_of_predecessor(job, self._resource):
            raise NotReady(Reason.NAME_TAKEN, f"{ref} already exists and {describe_owner(job)}")
        if not is_ours or is_deleting(job):
            raise NotReady(Reason.PROGRESSING, f"Waiting for the old {ref} to go")
        return await runs.look_at(self._api, job)

    def is_due_again(self, run: Run) -> bool:
        """Whether a failed Job that has done no harm is repeated now."""
        has_new_login = dig(run.job, "metadata", "annotations", _LOGIN_ANNOTATION) != self._login
        rested_at = datetime.fromisoformat(runs.ended_at(run.job)) + _PAUSE_AFTER_A_FAILURE
        return run.was_killed or has_new_login or self._resource.now >= rested_at

    async def hold_up(self, run: Run) -> NotReady:
        """Returns why the restore can't go past a Job yet. One that has ended is repeated in time."""
        if run.state is State.ACTIVE:
            return run.obstacle or NotReady(Reason.PROGRESSING, run.words)
        if run.state is State.FAILED and not self.is_due_again(run):
            return NotReady(Reason.RESTORE_FAILED, run.words)
        return await self.repeat(run)

    async def repeat(self, run: Run) -> NotReady:
        ref = Ref.for_object(JOB, run.job)
        await self._api.delete(ref, run.job)
        return NotReady(Reason.PROGRESSING, f"{ref} starts again")

    async def unsuspend(self, run: Run) -> None:
        ref = Ref.for_object(JOB, run.job)
        self._resource.env.cache.put(JOB, await self._api.merge(ref, {"spec": {"suspend": False}}, run.job))

    async def _create(self, ref: Ref, desired: Object) -> Object:
        # A deleted Job's pod may still be loading a dump or writing to a claim.
        pods = await runs.pods_beside(self._api, desired)
        left = [each for each in pods if dig(controller(each), "name") == ref.name and is_on_a_node(each)]
        if left:
            waiting = NotReady(Reason.PROGRESSING, f"Waiting for the pod of the old {ref} to end")
            raise lost_nodes.among(left, f"which ran the old {ref}") or waiting
        await self._resource.confirm_alive()
        job = ByReference(self._resource).mark(desired)
        job["metadata"]["annotations"] = {_LOGIN_ANNOTATION: self._login}
        with refusal_as_cause(ref):
            created = await self._api.create(JOB, job)
        self._resource.env.cache.put(JOB, created)
        return created
