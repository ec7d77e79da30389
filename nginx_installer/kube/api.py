"""Requests to the API server, with time limits and one kind of error."""

import contextlib
from collections.abc import AsyncIterator, Mapping, Sized
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

import aiohttp
import msgspec

from nginx_installer.kube.connection import Connection, LoginNotRenewed
from nginx_installer.kube.kinds import CONTROLLER_REVISION, LEASE, SELF_REVIEW, Kind, Object, Ref, api_root
from nginx_installer.kube.objects import flow_yaml
from nginx_installer.spec.names import FIELD_MANAGER
from nginx_installer.waits import Waits

_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5)
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
# The API server has to ask the pod's node, which may be gone.
_LOG_TIMEOUT = aiohttp.ClientTimeout(total=2)
_MAX_LOG_LINE = 1000
# An object may have 3 MiB, and in JSON the API server writes each "<" as six bytes.
_MAX_EVENT_BYTES = 20 * 2**20
_NEEDED_TO_LEAD = tuple(api_root(kind.api_version) for kind in (LEASE, SELF_REVIEW))
_PAGE_SIZE = 200
# With the parameter, the client sends our bytes as they are. Its own encoding escapes emoji
# in a way that is JSON but not YAML.
_APPLY = "application/apply-patch+yaml; charset=utf-8"


class ApiError(Exception):
    """A request failed. Code 0 means that no answer came."""

    def __init__(self, code: int, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    @property
    def refused(self) -> bool:
        """Whether the same request would fail again."""
        # An apply with an unknown field or a wrong type is answered with 500.
        return self.code in (400, 403, 413, 422) or "failed to create typed patch object" in self.message

    def is_refusal_by_one_of(self, namespaces: Sized) -> bool:
        """Whether it is one of several namespaces that refuses us, as a deleted one takes our Role along."""
        return self.code == 403 and len(namespaces) > 1

    @property
    def namespace_is_going(self) -> bool:
        return "because it is being terminated" in self.message


class _Page(msgspec.Struct):
    metadata: Object
    # Decoded all at once, they would take ten times the memory, which the process then keeps.
    items: list[msgspec.Raw] | None


async def _error(response: aiohttp.ClientResponse) -> ApiError:
    body = await response.read()
    try:
        message = msgspec.json.decode(body)["message"]
    except (msgspec.DecodeError, KeyError, TypeError):
        message = f"{response.status} {body[:200].decode(errors='replace').strip()}"
    wait = response.headers.get("Retry-After", "")
    return ApiError(response.status, message, int(wait) if wait.isdecimal() else 0)


class Api:
    def __init__(
        self, connection: Connection, user: str = "", silent_watch: timedelta = Waits.silent_watch
    ) -> None:
        self.connection = connection
        self._silent_watch = silent_watch
        self._impersonation = {"Impersonate-User": user} if user else {}

    def acting_as(self, user: str) -> "Api":
        return Api(self.connection, user, self._silent_watch)

    async def credentials(self) -> dict[str, str]:
        """Returns the headers that say who asks."""
        return await self.connection.headers() | self._impersonation

    @contextlib.asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        headers: Mapping[str, str],
        body: object,
        limits: aiohttp.ClientTimeout,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = f"{self.connection.settings.host}{path}?{urlencode({k: v for k, v in query.items() if v})}"
        is_work = method != "GET" and not path.startswith(_NEEDED_TO_LEAD)
        if is_work and not self.connection.may_write():
            raise ApiError(0, "this operator does not hold the Lease")
        try:
            headers = {"Accept": "application/json", **await self.credentials(), **headers}
            reply = await self.connection.client.call_api(method, url, headers, body, _request_timeout=limits)
            async with reply.response as response:
                self.connection.note(answered=response.status != 401)
                if response.status == 401:
                    await self.connection.log_in_again()
                if not response.ok:
                    raise await _error(response)
                yield response
        except LoginNotRenewed as error:
            self.connection.note(answered=False)
            raise ApiError(0, str(error)) from None
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            self.connection.note(answered=False)
            raise ApiError(0, f"no answer from the API server: {str(error) or 'timed out'}") from None

    async def _call(
        self, method: str, path: str, body: object = None, content: str = "application/json", **query: object
    ) -> Object:
        async with self._open(method, path, query, {"Content-Type": content}, body, _TIMEOUT) as response:
            return msgspec.json.decode(await response.read(), type=Object)

    async def _unless_missing(self, method: str, path: str, body: object = None) -> Object | None:
        try:
            return await self._call(method, path, body)
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    async def get(self, ref: Ref) -> Object | None:
        return await self._unless_missing("GET", ref.path)

    async def get_path(self, path: str) -> Object | None:
        return await self._unless_missing("GET", path)

    async def current_version(self, kind: Kind, namespace: str | None) -> str:
        """Where a watch starts if it is to report only what happens from now on."""
        page = await self._call("GET", kind.path(namespace), limit=1)
        return str(page["metadata"]["resourceVersion"])

    async def watch(
        self, kind: Kind, namespace: str | None, version: str, labels: str, metadata_only: bool
    ) -> AsyncIterator[tuple[str, Object]]:
        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": 300}
        query |= {"resourceVersion": version, "labelSelector": labels}
        headers = {"Accept": _METADATA} if metadata_only else {}
        limits = aiohttp.ClientTimeout(sock_connect=5, sock_read=self._silent_watch.total_seconds())
        async with self._open("GET", kind.path(namespace), query, headers, None, limits) as response:
            while line := await response.content.readline(max_line_length=_MAX_EVENT_BYTES):
                event = msgspec.json.decode(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event["type"], event["object"]

    async def each(
        self,
        kind: Kind,
        namespace: str | None,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> AsyncIterator[Object]:
        query: dict[str, Any] = {"labelSelector": labels, "fieldSelector": fields, "limit": _PAGE_SIZE}
        # Compressing a fleet's lists takes the API server longer than sending them.
        headers = {"Accept-Encoding": "identity"} | ({"Accept": _METADATA_LIST} if metadata_only else {})
        while True:
            async with self._open("GET", kind.path(namespace), query, headers, None, _TIMEOUT) as response:
                page = msgspec.json.decode(await response.read(), type=_Page)
            for item in page.items or ():
                yield {"apiVersion": kind.api_version, "kind": kind.name, **msgspec.json.decode(item)}
            query["continue"] = page.metadata.get("continue")
            if not query["continue"]:
                return

    async def _log(self, pod: Ref, container: str, limits: aiohttp.ClientTimeout, **query: object) -> bytes:
        query["container"] = container
        async with self._open("GET", f"{pod.path}/log", query, {}, None, limits) as response:
            return await response.read()

    async def last_log_line(self, pod: Ref, container: str) -> str:
        line = await self._log(pod, container, _LOG_TIMEOUT, tailLines=1, limitBytes=_MAX_LOG_LINE)
        return line.decode(errors="replace").strip()

    async def log(self, pod: Ref, container: str, most_bytes: int) -> bytes:
        return await self._log(pod, container, _TIMEOUT, limitBytes=most_bytes)

    async def dated_log(self, pod: Ref, container: str, patience: float, **query: object) -> bytes:
        """Each line starts with its time, by the clock of the pod's node. `patience` is in seconds."""
        return await self._log(pod, container, aiohttp.ClientTimeout(patience), timestamps="true", **query)

    async def create(self, kind: Kind, obj: Object, manager: str = FIELD_MANAGER) -> Object:
        path = kind.path(obj["metadata"].get("namespace"))
        return await self._call("POST", path, obj, fieldManager=manager)

    async def try_out(self, ref: Ref, obj: Object, live: Object | None) -> Object:
        """What the API server would store in place of `live`. Nothing is written."""
        method, path = ("PUT", ref.path) if live else ("POST", ref.kind.path(ref.namespace))
        return await self._call(method, path, obj, dryRun="All", fieldValidation="Strict")

    async def apply(
        self, ref: Ref, obj: Object, over: Object | None, manager: str = FIELD_MANAGER, dry_run: bool = False
    ) -> Object:
        """Server-side apply, which answers 409 unless the live object is still `over`."""
        # No object has version 1, and a create ignores the version: so that one only ever creates.
        expected = _identity(over) if over else {"resourceVersion": "1"}
        body = flow_yaml({**obj, "metadata": {**obj["metadata"], **expected}}).encode()
        # An apply always refuses unknown fields. Validation would only parse it again, for repeated keys.
        query = {"fieldManager": manager, "force": "true", "fieldValidation": "Ignore"}
        return await self._call("PATCH", ref.path, body, _APPLY, **query, dryRun=dry_run and "All")

    async def merge(self, ref: Ref, patch: Object, over: Object, manager: str = FIELD_MANAGER) -> Object:
        """A merge patch, which answers 409 unless the live object is still `over`."""
        body = {**patch, "metadata": {**patch.get("metadata", {}), **_identity(over)}}
        return await self._call("PATCH", ref.path, body, "application/merge-patch+json", fieldManager=manager)

    async def edit(self, ref: Ref, uid: str, steps: list[Object], subresource: str = "") -> Object:
        """A JSON patch, which answers 422 if the live object has another UID."""
        guarded = [{"op": "test", "path": "/metadata/uid", "value": uid}, *steps]
        content = "application/json-patch+json"
        return await self._call("PATCH", ref.path + subresource, guarded, content, fieldManager=FIELD_MANAGER)

    async def delete(self, ref: Ref, over: Object, outlasts_its_pods: bool = True) -> None:
        """Answers 409 unless the live object is still `over`. One that is already gone is no error."""
        has_pods = ref.kind.group in ("apps", "batch") and ref.kind != CONTROLLER_REVISION
        options = {
            "preconditions": _identity(over),
            "propagationPolicy": "Foreground" if has_pods and outlasts_its_pods else "Background",
        }
        await self._unless_missing("DELETE", ref.path, options)


def any_version_of(obj: Object) -> Object:
    """Returns a precondition on the UID alone, so that a status update can't make our next write conflict."""
    return {"metadata": {"uid": obj["metadata"]["uid"]}}


def _identity(obj: Object) -> Object:
    return {key: value for key, value in obj["metadata"].items() if key in ("uid", "resourceVersion")}
