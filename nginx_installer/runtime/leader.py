"""Leader election on a Lease. The client's own can hang past its Lease, and never releases it."""

import asyncio
import contextlib
import logging
import secrets
import socket
import time
from datetime import UTC, datetime

from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.kinds import LEASE, Object, Ref

log = logging.getLogger(__name__)

_LEASE_SECONDS = 15
# The rest of the Lease is for requests that are already on their way.
_WRITING_SECONDS = 11
_RENEW_SECONDS = 2
# Long enough for a slow API server, and short enough for a second try if a request is lost.
_TRY_SECONDS = 5
_LOOK_SECONDS = 0.5


def _now() -> float:
    # Unlike the monotonic clock, this one also counts the time in which a machine is suspended.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class LeadershipLost(Exception):
    pass


class Leader:
    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self._api = api
        self._ref = Ref(LEASE, namespace, name)
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._deadline = 0.0
        self._written: Object | None = None
        self.is_standing_by = False

    def may_write(self) -> bool:
        return _now() < self._deadline

    async def acquire(self) -> None:
        # Clocks differ, so a Lease has run out when we have not seen it change for that long.
        seen, seen_at, complaint = None, _now(), ""
        while True:
            try:
                lease = await self._api.get(self._ref)
                spec = lease["spec"] if lease else {}
                if spec != seen:
                    seen, seen_at = spec, _now()
                expired = _now() - seen_at > spec.get("leaseDurationSeconds", _LEASE_SECONDS)
                if expired or spec.get("holderIdentity") in (None, "", self._identity):
                    await self._write(lease, self._identity)
                    log.info("Leading, with %s", self._ref)
                    return
                if not self.is_standing_by:
                    log.info("Standing by while %s holds %s", spec["holderIdentity"], self._ref)
                    self.is_standing_by = True
            except ApiError as error:
                if error.code != 409 and error.message != complaint:
                    log.warning("Can't take %s: %s", self._ref, complaint := error.message)
                await asyncio.sleep(error.retry_after)
            await asyncio.sleep(_LOOK_SECONDS)

    async def hold(self) -> None:
        """Returns never, and raises once the Lease may be someone else's."""
        pause: float = _RENEW_SECONDS
        while True:
            await asyncio.sleep(min(pause, self._deadline - _now()))
            if not self.may_write():
                raise LeadershipLost(f"{self._ref} was not renewed in time")
            try:
                async with asyncio.timeout(min(_TRY_SECONDS, self._deadline - _now())):
                    await self._renew(self._identity)
                pause = _RENEW_SECONDS
            except (ApiError, TimeoutError) as error:
                log.warning("Can't renew %s: %s", self._ref, str(error) or "timed out")
                pause = max(_LOOK_SECONDS, getattr(error, "retry_after", 0))

    async def release(self) -> None:
        """So that the next leader need not wait for the Lease to run out."""
        with contextlib.suppress(ApiError, LeadershipLost, TimeoutError):
            async with asyncio.timeout(3):
                await self._renew("")

    async def _renew(self, holder: str) -> None:
        try:
            await self._write(self._written, holder)
        except ApiError as error:
            if error.code not in (404, 409, 422):
                raise
            lease = await self._api.get(self._ref)
            if lease and (other := lease["spec"].get("holderIdentity")) != self._identity:
                raise LeadershipLost(f"{self._ref} was taken by {other}") from None
            await self._write(lease, holder)

    async def _write(self, lease: Object | None, holder: str) -> None:
        started, stamp = _now(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Object = {"holderIdentity": holder, "leaseDurationSeconds": _LEASE_SECONDS, "renewTime": stamp}
        if holder and (lease is None or lease["spec"].get("holderIdentity") != holder):
            transitions = lease["spec"].get("leaseTransitions", 0) + 1 if lease else 0
            spec |= {"acquireTime": stamp, "leaseTransitions": transitions}
        if lease:
            self._written = await self._api.merge(self._ref, {"spec": spec}, over=lease)
        else:
            metadata = {"namespace": self._ref.namespace, "name": self._ref.name}
            self._written = await self._api.create(LEASE, {"metadata": metadata, "spec": spec})
        self._deadline = started + _WRITING_SECONDS if holder else 0
