"""The short-lived pod that prints `_redirects` and `_headers` from content that the operator can't see.

It is the site's own pod without all that has no part in the content, and with a script in place of nginx.
"""

import base64
import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from nginx_installer.engines import rules
from nginx_installer.engines.nginx.places import WEB_ROOT
from nginx_installer.engines.rules.lines import MAX_BYTES
from nginx_installer.engines.templates import containers, content, render, scripts, trial_pod, uses, workload
from nginx_installer.engines.templates.content import check
from nginx_installer.engines.templates.content.source import VOLUME, mounts_of_content
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.engines.templates.placeholders import LOGIN_VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec.model import Spec
from nginx_installer.spec.model.pods import Pod
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site

# Other containers read the limits of the one with this name.
CONTAINER = "nginx"
# Base64 takes a third more than the files.
MAX_LOG_BYTES = 2 * len(rules.FILES) * MAX_BYTES


class Manifests(NamedTuple):
    pod: Object
    # The ConfigMap with its scripts. The pod belongs to it, and goes when it is pruned.
    anchor: Object
    revision: Revision


def content_key(site: Site, inputs: Inputs) -> str:
    """Returns a hash of what decides the files. It is stored, so every release must get the same."""
    bare = _for_the_content(site)
    pod = bare.spec.pod
    used = [inputs.digests_for(use) for use in uses.in_pod(pod) if not use.is_secret]
    identity = content.pod_parts(bare, inputs).source.identity
    return digest([identity, pod.init_containers, pod.volumes, pod.volume_mounts, used])[:HASH_DIGITS]


def manifests(site: Site, inputs: Inputs) -> Manifests:
    bare = _for_the_content(site)
    revision = render.revision(bare, inputs)
    own_id = digest(["rules", revision.id])[:HASH_DIGITS]
    made = workload.build_workload(bare, revision, trial=own_id)
    pod = trial_pod.without_traffic(made.template, site, own_id, "rules")
    spec, nginx = pod["spec"], pod["spec"]["containers"][0]
    script = containers.verbatim(scripts.text_of("print-rules.sh").decode())
    # One byte more tells that a file is too large.
    command = ["sh", "-c", script, "sh", WEB_ROOT, str(MAX_BYTES + 1), *rules.FILES]
    mounts = _among_the_files(nginx["volumeMounts"])
    spec["containers"] = [containers.beside(nginx, CONTAINER, command=command, volumeMounts=mounts)]
    spec["initContainers"] = [
        each for each in spec.get("initContainers", []) if each["name"] != check.CONTAINER
    ]
    # The kubelet then tries again, with pauses, while a source is down.
    spec["restartPolicy"] = "OnFailure"
    spec["volumes"] = _volumes_in_use(spec, site.spec.content.login_secret)
    return Manifests(pod, made.objects[0], revision)


def files_in(log: bytes) -> Data | None:
    """Returns None for a log that is not whole."""
    *lines, last = log.decode(errors="replace").splitlines() or [""]
    printed = dict(line.partition(" ")[::2] for line in lines)
    files = {name: base64.b64decode(printed[name]) for name in rules.FILES if name in printed}
    return files if last == "end" else None


def _for_the_content(site: Site) -> Site:
    spec = site.spec
    bare = Spec(
        image=spec.image,
        image_pull_policy=spec.image_pull_policy,
        image_pull_secrets=spec.image_pull_secrets,
        resources=spec.resources,
        content=replace(spec.content, rules=False),
        pod=_pod_for_the_content(spec.pod),
    )
    return dataclasses.replace(site, spec=bare)


def _pod_for_the_content(pod: Pod) -> Pod:
    """Keeps the user's init containers that may write the content, and what they and the web root mount."""
    writers = [
        each for each in pod.init_containers if "restartPolicy" not in each and mounts_of_content([each])
    ]
    mounts = _among_the_files(list(pod.volume_mounts))
    used = {each["name"] for each in [*mounts, *(mount for one in writers for mount in one["volumeMounts"])]}
    return replace(
        pod,
        init_containers=tuple(writers),
        sidecars=(),
        env=(),
        env_from=(),
        volume_mounts=tuple(mounts),
        volumes=tuple(each for each in pod.volumes if each["name"] in used),
    )


def _among_the_files(mounts: list[Object]) -> list[Object]:
    return [each for each in mounts if each["name"] == VOLUME or check.is_among_the_files(each)]


def _volumes_in_use(spec: Object, login_secret: str) -> list[Object]:
    all_containers = [*spec["initContainers"], *spec["containers"]]
    used = {mount["name"] for each in all_containers for mount in each.get("volumeMounts", ())}
    volumes = {each["name"]: each for each in spec["volumes"] if each["name"] in used}
    if login_secret:
        # Our own Secret has entries only for revisions, and there is none yet.
        volumes[LOGIN_VOLUME] = {"name": LOGIN_VOLUME, "secret": {"secretName": login_secret}}
    return list(volumes.values())
