"""A resource during one pass: its finalizer, its status and its Events."""

import asyncio
import logging
import time
from datetime import UTC, datetime

from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import EVENT, RESOURCES, Kind, Object, Ref
from nginx_installer.kube.objects import condition, dig, is_deleting
from nginx_installer.kube.references import Data
from nginx_installer.reconcile.environment import Environment
from nginx_installer.reconcile.memory import Memory
from nginx_installer.spec.causes import shortened
from nginx_installer.spec.names import FIELD_MANAGER, FINALIZER, REFRESH_ANNOTATION, owner_label

log = logging.getLogger(__name__)

_MAX_EVENT_MESSAGE = 1000
# A pass that has had to wait since then reads again, or it could miss a deletion.
_EARLY_READ_HOLDS_SECONDS = 0.05


class Gone(Exception):
    """The resource is going or gone, and the cache has not heard yet."""


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Resource:
    def __init__(self, env: Environment, body: Object, memory: Memory) -> None:
        self.env = env
        self.api = env.api
        self.body = body
        self.memory = memory
        self.ref = Ref.for_object(RESOURCES[body["kind"]], body)
        self.uid: str = body["metadata"]["uid"]
        self.generation: int = body["metadata"]["generation"]
        self.child_name = owner_label(self.ref.kind.name, self.ref.name)
        self.references: set[Ref] = set()
        # Lookups of the git ref go on only while each pass asks for them.
        self.follows_git = False
        # A new value asks for the git ref to be looked up now. Status repeats it once that is done.
        self.refresh_request: str = dig(body, "metadata", "annotations", REFRESH_ANNOTATION, default="")
        self.is_refreshed = True
        # One time for the whole pass, in the whole seconds that status can hold.
        self.now = datetime.now(UTC).replace(microsecond=0)
        # When the next pass is due at the latest, however this one ends.
        self.wake_at: datetime | None = None
        self._read: dict[tuple[Ref, frozenset[str] | None], Data | None] = {}
        self._seen_alive = False
        self._early_read: asyncio.Task[Object | None] | None = None
        self._early_read_time = 0.0
        self._events: list[tuple[str, str, bool]] = []

    @property
    def finalizers(self) -> list[str]:
        return list(self.body["metadata"].get("finalizers", []))

    @property
    def resumed_ready(self) -> bool:
        """Whether this is the first pass over a generation that an earlier operator left Ready."""
        ready = condition(self.body, "Ready")
        was_ready = ready.get("status") == "True" and ready.get("observedGeneration") == self.generation
        return was_ready and not self.memory.passes

    @property
    def identity(self) -> Object:
        return {
            "apiVersion": self.ref.kind.api_version,
            "kind": self.ref.kind.name,
            "name": self.ref.name,
            "uid": self.uid,
        }

    async def refer_to(self, kind: Kind, name: str, digested: frozenset[str] | None = None) -> Data | None:
        """This is a `Reader`. A change to the object then wakes this resource."""
        ref = Ref(kind, self.ref.namespace if kind.namespaced else "", name)
        self.references.add(ref)
        self.memory.references.add(ref)
        # One version for the whole pass, so that all of its parts agree on the object.
        if (ref, digested) not in self._read:
            self._read[ref, digested] = await self.env.references.read(ref, self.ref, digested)
        return self._read[ref, digested]

    def wake_by(self, *moments: datetime | None) -> None:
        self.wake_at = min(filter(None, [self.wake_at, *moments]), default=None)

    async def confirm_alive(self, again: bool = False) -> None:
        """A cascading delete can reach us through a child first. Undoing that would be wrong."""
        if self._seen_alive and not again:
            return
        early_read, self._early_read = self._early_read, None
        is_fresh = not again and time.monotonic() - self._early_read_time < _EARLY_READ_HOLDS_SECONDS
        live = await (early_read if early_read and is_fresh else self.api.get(self.ref))
        if live is None or live["metadata"]["uid"] != self.uid or is_deleting(live):
            raise Gone
        self._seen_alive = True

    async def read_ahead(self) -> None:
        """If a child is gone, starts the read of `confirm_alive`, to run while the pass computes."""
        if all(ref in self.env.cache for ref in self.memory.applied):
            return
        self._early_read_time = time.monotonic()
        self._early_read = asyncio.create_task(self.api.get(self.ref))
        # If the pass needs no answer after all, asyncio would log an error that nobody has looked at.
        self._early_read.add_done_callback(lambda read: read.cancelled() or read.exception())
        # The task sends its request only once it gets a turn.
        await asyncio.sleep(0)

    async def add_finalizer(self) -> None:
        if FINALIZER not in self.finalizers:
            self._keep(await self._set_finalizers([*self.finalizers, FINALIZER]))
            self._seen_alive = True

    async def remove_finalizer(self) -> None:
        await self._set_finalizers([name for name in self.finalizers if name != FINALIZER])

    async def write_status(self, status: Object) -> None:
        if status == self.body.get("status"):
            return
        replace = {"op": "add", "path": "/status", "value": status}
        written = await self.api.edit(self.ref, self.uid, [replace], "/status")
        before, after = self.body["metadata"], written["metadata"]
        # An edit that shows in the reply is left to the watch, which knows whether we still select it.
        edited = ("generation", "finalizers", "labels", "annotations")
        if all(before.get(field) == after.get(field) for field in edited):
            self.env.cache.put(self.ref.kind, written, notify=False)
        self.body = {**self.body, "status": status}
        self.env.site_followers.changed(self.ref, self.body)

    def record(self, reason: str, message: str, warning: bool = False) -> None:
        """Logs now. The Event waits for the end of the pass, so that it never delays a repair."""
        log.log(logging.WARNING if warning else logging.INFO, "%s: %s", reason, message)
        self._events.append((reason, message, warning))

    async def send_events(self) -> None:
        events, self._events = self._events, []
        for reason, message, warning in events:
            now = timestamp()
            event = {
                "metadata": {
                    "namespace": self.ref.namespace,
                    "name": f"{self.child_name}.{time.time_ns():x}",
                },
                "involvedObject": {**self.identity, "namespace": self.ref.namespace},
                "type": "Warning" if warning else "Normal",
                "reason": reason,
                "message": shortened(message, _MAX_EVENT_MESSAGE),
                "source": {"component": FIELD_MANAGER},
                "firstTimestamp": now,
                "lastTimestamp": now,
                "count": 1,
            }
            try:
                await self.api.create(EVENT, event)
            except ApiError as error:
                # Status and the log say the same, and a namespace that is going takes no Events.
                log.debug("Event not recorded: %s", error)

    async def _set_finalizers(self, finalizers: list[str]) -> Object:
        return await self.api.merge(self.ref, {"metadata": {"finalizers": finalizers}}, over=self.body)

    def _keep(self, body: Object) -> None:
        self.body = body
        self.env.cache.put(self.ref.kind, body, notify=False)
