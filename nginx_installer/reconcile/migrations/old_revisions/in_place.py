"""Earlier releases stored an in-place revision with the template of a pod that rolls, and took that apart.

The result has to be exactly theirs, or the running pods would be replaced.
"""

import copy

from msgspec.structs import replace

from nginx_installer.engines.nginx.places import FOLDER, ROOT
from nginx_installer.engines.templates.content import git
from nginx_installer.engines.templates.content.source import ABOVE_WEB_ROOT, EMPTY_VOLUME, VOLUME
from nginx_installer.engines.templates.differences import is_script
from nginx_installer.engines.templates.in_place import pod as in_place_pod
from nginx_installer.engines.templates.in_place.delivered_files import login_key
from nginx_installer.engines.templates.placeholders import (
    CONF_D_VOLUME,
    CONFIG_VOLUME,
    LIVE,
    LOGIN_VOLUME,
    PASSWORD_VOLUME,
    SECRET_VOLUMES,
    TLS_VOLUME,
)
from nginx_installer.engines.templates.revision import InPlaceFiles, Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import Data


def with_stable_template(revision: Revision) -> Revision:
    template = copy.deepcopy(revision.template)
    pod, nginx = template["spec"], template["spec"]["containers"][0]
    with_secrets = [each for each in pod["volumes"] if each["name"] in SECRET_VOLUMES and "secret" in each]
    delivered = [CONF_D_VOLUME, TLS_VOLUME, PASSWORD_VOLUME, *([VOLUME] if revision.swaps_content else [])]
    pod["volumes"] = [each for each in pod["volumes"] if each["name"] not in delivered] + in_place_pod.VOLUMES
    staying = [each for each in nginx["volumeMounts"] if each["name"] not in (*delivered, CONFIG_VOLUME)]
    nginx["volumeMounts"], nginx["command"] = [*in_place_pod.MOUNTS, *staying], in_place_pod.COMMAND
    if revision.assets:
        pod["volumes"].append(in_place_pod.KEPT_VOLUME)
        nginx["volumeMounts"].append(in_place_pod.KEPT_MOUNT)
    if revision.swaps_content:
        pod["volumes"].append(EMPTY_VOLUME)
        nginx["volumeMounts"].append(ABOVE_WEB_ROOT)
    if revision.swaps_content and revision.commit:
        _fetch_delivered_commits(pod)
    files = _files(revision)
    return with_delivered_login(
        replace(revision, template=template, in_place_files=files, delivered_volumes=tuple(with_secrets))
    )


def with_delivered_login(revision: Revision) -> Revision:
    """Returns the revision with a volume that takes its own copy of the login from the delivery."""
    paths = [item["path"] for item in dig(revision.volume(LOGIN_VOLUME), "secret", "items", default=[])]
    if not paths:
        return revision
    items = [{"key": login_key(path), "path": path} for path in paths]
    login = {"name": LOGIN_VOLUME, "secret": {"secretName": LIVE, "items": items}}
    pod = revision.template["spec"]
    volumes = [login if each["name"] == LOGIN_VOLUME else each for each in pod["volumes"]]
    return replace(revision, template=revision.template | {"spec": pod | {"volumes": volumes}})


def _files(revision: Revision) -> InPlaceFiles:
    paths, replaced = {}, []
    for mount in revision.template["spec"]["containers"][0]["volumeMounts"]:
        path = mount["mountPath"].removeprefix(f"{ROOT}/")
        if mount["name"] == CONFIG_VOLUME and mount["mountPath"] != FOLDER:
            paths[path] = mount["subPath"]
        elif mount["mountPath"].startswith(f"{ROOT}/"):
            replaced.append(path)
    for item in dig(revision.volume(CONF_D_VOLUME), "configMap", "items", default=[]):
        paths[f"conf.d/{item['path']}"] = item["key"]
    return InPlaceFiles(_scripts(revision), paths, tuple(replaced))


def _scripts(revision: Revision) -> Data:
    """Returns the scripts without the parts that depend on the configuration."""
    scripts = {key: data for key, data in revision.config.items() if is_script(key)}
    settings = scripts["settings.sh"].splitlines(keepends=True)
    scripts["settings.sh"] = b"".join(line for line in settings if not line.startswith(b"template_keys="))
    scripts["configure.sh"] = scripts["configure.sh"].partition(b"# For this site's routes:\n")[0]
    return scripts


def _fetch_delivered_commits(pod: Object) -> None:
    wanted = {"secretName": LIVE, "items": [{"key": git.COMMITS_KEY, "path": "wanted"}]}
    pod["volumes"].append({"name": git.COMMITS_VOLUME, "secret": wanted})
    for container in pod["initContainers"]:
        if container["name"] in git.Git.CONTAINERS:
            container["command"][1] = "/config/git-commits.sh"
            container["env"] = [each for each in container["env"] if each["name"] != "SYNC_REF"]
            container["volumeMounts"].append(
                {"name": git.COMMITS_VOLUME, "mountPath": "/commits", "readOnly": True}
            )
