"""Tells which parts of two revisions differ, in the words of `status.history`."""

import copy

from nginx_installer.engines.templates import reporter
from nginx_installer.engines.templates.content import archive, check, image
from nginx_installer.engines.templates.content.source import VOLUME
from nginx_installer.engines.templates.credentials.volumes import COPIES_VOLUME
from nginx_installer.engines.templates.revision import SECRET_VOLUMES, Revision
from nginx_installer.kube.kinds import Object

_FETCHERS = (image.CONTAINER, image.TOOL_CONTAINER, archive.CONTAINER, "git-clone", "git-follow")
# What these are and where they are mounted follows from the content, the configuration and the credentials.
_VOLUMES_OF_OTHER_PARTS = (
    VOLUME,
    image.TOOL_VOLUME,
    "git-work",
    "nginx-config",
    "nginx-conf-d",
    COPIES_VOLUME,
    reporter.WORK_VOLUME,
    check.VOLUME,
    *SECRET_VOLUMES,
)


def between(old: Revision, new: Revision) -> tuple[str, ...]:
    before, after = _parts(old), _parts(new)
    return tuple(name for name in after if before[name] != after[name])


def _parts(revision: Revision) -> dict[str, object]:
    pod = revision.template["spec"]
    fetchers = [each for each in pod.get("initContainers", []) if each["name"] in _FETCHERS]
    sources = [[each["image"], each["command"], each.get("env")] for each in fetchers]
    mounts = [each for each in pod["containers"][0]["volumeMounts"] if each["name"] == VOLUME]
    return {
        "content": revision.content_files() or [sources, revision.volume(VOLUME), mounts],
        "configuration": configuration_of(revision),
        "login": revision.login_secret,
        "image": pod["containers"][0]["image"],
        "pod": [_rest_of_the_pod(revision.template), revision.config.get("start.sh"), revision.in_place],
    }


def configuration_of(revision: Revision) -> object:
    """Returns what nginx has to accept when it starts or reloads."""
    files = {key: data for key, data in revision.config.items() if not is_script(key)}
    return [files, list(revision.certificate_sources), list(revision.password_secrets)]


def is_script(key: str) -> bool:
    """Whether a key of a revision's configuration is one of our scripts."""
    return key.endswith((".sh", ".py")) and not key.startswith("own-")


def _rest_of_the_pod(template: Object) -> Object:
    rest = copy.deepcopy(template)
    pod, nginx = rest["spec"], rest["spec"]["containers"][0]
    ours = (*_FETCHERS, check.CONTAINER)
    pod["initContainers"] = [each for each in pod.get("initContainers", []) if each["name"] not in ours]
    pod["containers"] = [each for each in pod["containers"] if each["name"] != reporter.CREDENTIALS]
    pod["volumes"] = [each for each in pod["volumes"] if each["name"] not in _VOLUMES_OF_OTHER_PARTS]
    nginx["volumeMounts"] = [
        each for each in nginx["volumeMounts"] if each["name"] not in _VOLUMES_OF_OTHER_PARTS
    ]
    del nginx["image"]
    pod["securityContext"].pop("supplementalGroups", None)
    return rest
