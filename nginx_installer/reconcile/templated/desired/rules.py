"""Gets `_redirects` and `_headers` from content that the operator can't see, once for each content.

A pod prints them, and ConfigMap `NAME.rules` keeps what it printed.
"""

import zlib
from typing import NamedTuple

import msgspec

from nginx_installer.engines.templates import revision, rules_pod
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.rules_pod import Manifests
from nginx_installer.kube.kinds import CONFIG_MAP, POD, Object, Ref
from nginx_installer.kube.objects import controller, dig, is_deleting
from nginx_installer.kube.references import Data, data_of
from nginx_installer.reconcile import nodes, pod_reports, pods
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated import wording
from nginx_installer.reconcile.templated.delivery import trial_pods
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.names import TRIAL_OF_LABEL
from nginx_installer.spec.site import Site

_FILES_KEY, _CONTENT_KEY = "files", "content"
_WAITING = "Reading _redirects and _headers in a pod"


class Reading(NamedTuple):
    """The files are not known yet."""

    cause: NotReady
    wanted: Manifests
    pod: Object | None
    # Why that pod will never print them. Empty if it may.
    why_replace: str = ""


def config_map_of(site: Site) -> Ref:
    return Ref(CONFIG_MAP, site.namespace, f"{site.name}.rules")


async def read(resource: Resource, site: Site, inputs: Inputs) -> Data | Reading:
    memory, key = resource.memory, rules_pod.content_key(site, inputs)
    memory.rule_files = memory.rule_files or await _stored(resource, site)
    if memory.rule_files and memory.rule_files.id == key:
        return last_known(resource)
    wanted = await resource.env.executors.small(rules_pod.manifests, site, inputs)
    waiting = NotReady(Reason.PROGRESSING, _WAITING)
    if not (pod := await _pod_of(resource, site, wanted)):
        return Reading(waiting, wanted, None)
    if await nodes.on_lost_nodes(resource.api, [pod]):
        return Reading(waiting, wanted, pod, f"node {nodes.node_of(pod)} is lost")
    if any(dig(each, "state", "terminated", "exitCode") == 0 for each in _statuses_of_ours(pod)):
        log = await resource.api.log(Ref.for_object(POD, pod), rules_pod.CONTAINER, rules_pod.MAX_LOG_BYTES)
        if (files := rules_pod.files_in(log)) is None:
            return Reading(waiting, wanted, pod, "its log is not whole")
        memory.rule_files = Saved(key, zlib.compress(msgspec.msgpack.encode(files)))
        return files
    cause = await pods.diagnose(resource.api, pod, wording.secrecy_of([wanted.revision]))
    if cause:
        waiting = NotReady(cause.reason, f"{_WAITING}. {wording.of_rollout(cause, site.spec).message}")
    return Reading(waiting, wanted, pod, "it has failed" if pod["status"].get("phase") == "Failed" else "")


def last_known(resource: Resource) -> Data:
    saved = resource.memory.rule_files
    return msgspec.msgpack.decode(zlib.decompress(saved.packed), type=Data) if saved else {}


async def write(resource: Resource, children: Children, site: Site, reading: Reading | None) -> Changes:
    """Stores what is known, and runs the pod for what is not."""
    changes = Changes()
    if saved := resource.memory.rule_files:
        data = {_CONTENT_KEY: saved.id.encode(), _FILES_KEY: saved.packed}
        changes += await children.apply_each(
            [revision.config_map(site, config_map_of(site).name, data, False)]
        )
    changes.wanted.add(config_map_of(site))
    if reading is None or site.spec.suspend:
        return changes
    made = await children.apply_each([reading.wanted.anchor])
    if reading.pod and reading.why_replace:
        await pod_reports.replace_pod(resource, reading.pod, reading.why_replace)
    elif not (reading.pod or made.refused):
        anchor = made.live[Ref.for_object(CONFIG_MAP, reading.wanted.anchor)]
        made += await trial_pods.start(resource, reading.wanted.pod, anchor)
    return changes + made


async def _stored(resource: Resource, site: Site) -> Saved | None:
    ref = config_map_of(site)
    live = Children(resource).get(ref) and await resource.api.get(ref)
    data = data_of(live) if live else {}
    try:
        zlib.decompress(data[_FILES_KEY])
        return Saved(data[_CONTENT_KEY].decode(), data[_FILES_KEY])
    except (KeyError, zlib.error):
        return None


async def _pod_of(resource: Resource, site: Site, wanted: Manifests) -> Object | None:
    if not (anchor := Children(resource).get(Ref.for_object(CONFIG_MAP, wanted.anchor))):
        return None
    async for pod in resource.api.each(POD, site.namespace, f"{TRIAL_OF_LABEL}={site.name}"):
        if dig(controller(pod), "uid") == anchor["metadata"]["uid"] and not is_deleting(pod):
            return pod
    return None


def _statuses_of_ours(pod: Object) -> list[Object]:
    """A mesh may have added a container that never ends."""
    return [
        each for each in pod["status"].get("containerStatuses", []) if each["name"] == rules_pod.CONTAINER
    ]
