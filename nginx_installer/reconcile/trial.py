"""A new revision is on trial until it is fully rolled out. This decides when to give up, and to retry."""

from nginx_installer.engines.templates.revision import ANNOTATION, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import condition, dig
from nginx_installer.reconcile import rollout
from nginx_installer.reconcile.memory import Failure
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Strategy

_FATAL = {Reason.IMAGE_PULL_FAILED, Reason.CONTAINER_FAILED, Reason.REFUSED}


def revision_of(deployment: Object | None) -> str | None:
    found: str | None = dig(deployment, "spec", "template", "metadata", "annotations", ANNOTATION)
    return found


class Trial:
    def __init__(self, resource: Resource, desired: Revision, deployment: Object | None) -> None:
        self._memory = resource.memory
        self._id = desired.id
        self._deployment = deployment
        if self._memory.failure and self._memory.failure.attempt != desired.id:
            self._memory.failure = None
        stalled = condition(resource.body, "Stalled")
        same = dig(resource.body, "status", "revision", "desired") == desired.id
        if not self._memory.passes and same and stalled.get("reason") in list(Reason):
            # A restart of the operator is no reason to try again.
            self.fail(NotReady(Reason(stalled["reason"]), stalled["message"]))

    @property
    def failure(self) -> NotReady | None:
        return self._memory.failure.cause if self._memory.failure else None

    def may_go_on(self, strategy: Strategy) -> bool:
        if revision_of(self._deployment) == self._id:
            return True
        # A lost Deployment comes back with the last good revision, which first gets its ReplicaSet.
        if self._deployment is None or not dig(self._deployment, "status", "observedGeneration"):
            return False
        failure = self._memory.failure
        # Under a strategy that stops pods first, each retry would be an outage.
        return failure is None or (not failure.is_recent and strategy.keeps_every_pod)

    def is_lost(self, deployment: Object, cause: NotReady, strategy: Strategy) -> bool:
        """A pod that is slow to be placed or to start gets time, unless the site is short of pods."""
        if not cause.stalled or deployment["spec"].get("paused"):
            return False
        have = rollout.counts(deployment)
        is_short = strategy.keeps_every_pod and have["readyReplicas"] < have["wanted"]
        out_of_time = condition(deployment, "Progressing").get("status") == "False"
        return cause.reason in _FATAL or is_short or out_of_time

    def fail(self, cause: NotReady) -> None:
        self._memory.failure = Failure.after(self._memory.failure, self._id, cause)
