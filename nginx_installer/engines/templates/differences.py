"""Tells which parts of two revisions differ, in the words of `status.history`."""

import copy

from msgspec.structs import replace

from nginx_installer.engines.templates import content, reporter
from nginx_installer.engines.templates.content import check
from nginx_installer.engines.templates.content.in_the_pod import InThePod
from nginx_installer.engines.templates.content.source import VOLUME
from nginx_installer.engines.templates.credentials.volumes import COPIES_VOLUME
from nginx_installer.engines.templates.placeholders import CONF_D_VOLUME, CONFIG_VOLUME, SECRET_VOLUMES
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object

# What these are and where they are mounted follows from the content, the configuration and the credentials.
_VOLUMES_OF_OTHER_PARTS = (
    VOLUME,
    *content.VOLUMES,
    CONFIG_VOLUME,
    CONF_D_VOLUME,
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
    return {
        "content": revision.content_files() or _where_the_files_are(revision),
        "configuration": configuration_of(revision),
        "login": revision.login_secret,
        "image": pod["containers"][0]["image"],
        "pod": [_rest_of_the_pod(revision.template), revision.config.get("start.sh"), revision.in_place],
    }


def _where_the_files_are(revision: Revision) -> object:
    if isinstance(revision.source, InThePod):
        return revision.volume(VOLUME)
    return [replace(revision.source, fetchers=()), [each["image"] for each in revision.source.fetchers]]


def configuration_of(revision: Revision) -> object:
    """Returns what nginx has to accept when it starts or reloads."""
    files = {
        key: data for key, data in revision.config.items() if not is_script(key) and key not in check.LISTS
    }
    return [files, list(revision.certificate_sources), list(revision.password_secrets)]


def is_script(key: str) -> bool:
    """Whether a key of a revision's configuration is one of our scripts."""
    return key.endswith((".sh", ".py", ".awk")) and not key.startswith("own-")


def _rest_of_the_pod(template: Object) -> Object:
    rest = copy.deepcopy(template)
    pod, nginx = rest["spec"], rest["spec"]["containers"][0]
    ours = (*content.CONTAINERS, check.CONTAINER)
    pod["initContainers"] = [each for each in pod.get("initContainers", []) if each["name"] not in ours]
    pod["containers"] = [each for each in pod["containers"] if each["name"] != reporter.CREDENTIALS]
    pod["volumes"] = [each for each in pod["volumes"] if each["name"] not in _VOLUMES_OF_OTHER_PARTS]
    nginx["volumeMounts"] = [
        each for each in nginx["volumeMounts"] if each["name"] not in _VOLUMES_OF_OTHER_PARTS
    ]
    del nginx["image"]
    pod["securityContext"].pop("supplementalGroups", None)
    return rest
