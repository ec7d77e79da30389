"""Splits a revision into the pod template that stays, and the files that a running pod can be given."""

import copy
from dataclasses import dataclass
from posixpath import dirname

from nginx_installer.engines.nginx.places import FOLDER, KEPT, ROOT, WEB_ROOT
from nginx_installer.engines.templates.content.source import VOLUME
from nginx_installer.engines.templates.credentials import volumes
from nginx_installer.engines.templates.differences import is_script
from nginx_installer.engines.templates.in_place.bundle import Bundle
from nginx_installer.engines.templates.reporter import ETC_MOUNT, HOME, SCRIPTS_MOUNT
from nginx_installer.engines.templates.revision import (
    LOGIN_VOLUME,
    PASSWORD_VOLUME,
    SALT,
    TLS_VOLUME,
    Revision,
)
from nginx_installer.engines.templates.scripts import FOR_THE_ROUTES
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import digest
from nginx_installer.kube.references import Data
from nginx_installer.spec import names

SCRIPTS = ("in-place.sh", "in-place-switch.sh", "in-place-reports.sh")
GIT_SCRIPT = "git-commits.sh"
# As with a revision's copies, the template names the head Secret like this until its hash is known.
LIVE = "<live>"
LIVE_VOLUME = "nginx-installer-live"
COMMITS_KEY = "commits"

_CONFIG_VOLUME, _CONF_D_VOLUME = "nginx-config", "nginx-conf-d"
_KEPT = {"name": "nginx-installer-kept", "mountPath": KEPT}


@dataclass
class StableTemplate:
    template: Object
    # For the volumes that the template calls CONFIG and CONTENT. Content is here only if it can't be swapped.
    scripts: Data
    content: Data | None

    @property
    def id(self) -> str:
        return digest([self.template, self.scripts, self.content])[: names.HASH_DIGITS]


def stable_template_of(revision: Revision) -> StableTemplate:
    template = copy.deepcopy(revision.template)
    pod, nginx = template["spec"], template["spec"]["containers"][0]
    delivered = {_CONF_D_VOLUME, TLS_VOLUME, PASSWORD_VOLUME} | (
        {VOLUME} if revision.swaps_content else set()
    )
    pod["volumes"] = [_without_copy(each) for each in pod["volumes"] if each["name"] not in delivered]
    pod["volumes"] += [
        # In memory, as a Secret's volume is, since the keys go there.
        {"name": ETC_MOUNT["name"], "emptyDir": {"medium": "Memory"}},
        {"name": LIVE_VOLUME, "secret": {"secretName": LIVE}},
    ]
    staying = [each for each in nginx["volumeMounts"] if each["name"] not in (*delivered, _CONFIG_VOLUME)]
    live = {"name": LIVE_VOLUME, "mountPath": f"{HOME}/live", "readOnly": True}
    nginx["volumeMounts"] = [ETC_MOUNT, SCRIPTS_MOUNT, live, *staying]
    nginx["command"] = ["sh", f"{SCRIPTS_MOUNT['mountPath']}/in-place.sh"]
    if revision.assets:
        pod["volumes"].append({"name": _KEPT["name"], "emptyDir": {}})
        nginx["volumeMounts"].append(_KEPT)
    if revision.swaps_content:
        pod["volumes"].append({"name": VOLUME, "emptyDir": {}})
        # One level up, because the web root is the link that new content swaps.
        nginx["volumeMounts"].append({"name": VOLUME, "mountPath": dirname(WEB_ROOT)})
    if revision.swaps_content and revision.commit:
        _fetch_delivered_commits(pod)
    return StableTemplate(template, _scripts(revision), None if revision.swaps_content else revision.content)


def bundle_of(revision: Revision) -> Bundle:
    """Returns the files that `stable_template_of` takes out of the template."""
    bundle = Bundle(salt=revision.secrets.get(SALT, b""))
    mounts = revision.template["spec"]["containers"][0]["volumeMounts"]
    setup: Data = {}
    passwords: Data = {}
    not_from_the_image = []
    for mount in (each for each in mounts if each["mountPath"].startswith(f"{ROOT}/")):
        path = mount["mountPath"].removeprefix(f"{ROOT}/")
        if mount["name"] == _CONFIG_VOLUME and mount["mountPath"] != FOLDER:
            setup[path] = revision.config[mount["subPath"]]
            continue
        # A mount hides what the image has there.
        not_from_the_image.append(path)
        files = {f"{path}/{name}": data for name, data in _files_of(revision, mount["name"]).items()}
        (passwords if mount["name"] == PASSWORD_VOLUME else setup).update(files)

    content = ""
    if revision.swaps_content:
        content = f"commit-{revision.commit}" if revision.commit else bundle.add(revision.content_files())
    bundle.manifest = {
        "setup": bundle.add(setup),
        # Only a revision of an earlier release has any.
        "passwords": bundle.add(passwords),
        "content": content,
        "previous": "",
        "incoming": "",
        "not_from_the_image": " ".join(not_from_the_image),
    }
    if volumes.WATCHING_SCRIPT in revision.config:
        passwords_by_file, certificates = (
            volumes.password_keys(revision),
            volumes.certificate_prefixes(revision),
        )
        bundle.manifest |= {
            "linked_passwords": _words(passwords_by_file),
            "certificates": _words(certificates),
        }
    bundle.named = {_login_key(name): data for name, data in revision.secret_files(LOGIN_VOLUME).items()}
    if revision.swaps_content and revision.commit:
        bundle.named[COMMITS_KEY] = revision.commit.encode() + b"\n"
    return bundle


def _words(keys: dict[str, str]) -> str:
    """A Secret's name has no space and no `=`."""
    return " ".join(f"{name}={key}" for name, key in keys.items())


def _files_of(revision: Revision, volume_name: str) -> Data:
    if volume_name == _CONFIG_VOLUME:
        return revision.config_for_pods()
    if volume_name == _CONF_D_VOLUME:
        items = revision.volume(volume_name)["configMap"]["items"]
        return {item["path"]: revision.config[item["key"]] for item in items}
    return revision.secret_files(volume_name)


def _scripts(revision: Revision) -> Data:
    """Returns what the pod runs before it has a delivery, and in its other containers."""
    scripts = {key: data for key, data in revision.config.items() if is_script(key)}
    # Only configure.sh needs this one, and it gets the delivered settings.
    settings = scripts["settings.sh"].splitlines(keepends=True)
    scripts["settings.sh"] = b"".join(line for line in settings if not line.startswith(b"template_keys="))
    # The configure.sh that runs is the delivered one too.
    scripts["configure.sh"] = scripts["configure.sh"].partition(FOR_THE_ROUTES)[0]
    return scripts


def _without_copy(volume: Object) -> Object:
    if volume["name"] != LOGIN_VOLUME or "secret" not in volume:
        return volume
    items = [{"key": _login_key(item["path"]), "path": item["path"]} for item in volume["secret"]["items"]]
    return {"name": LOGIN_VOLUME, "secret": {"secretName": LIVE, "items": items}}


def _login_key(name: str) -> str:
    return f"login.{name}"


def _fetch_delivered_commits(pod: Object) -> None:
    wanted = {"secretName": LIVE, "items": [{"key": COMMITS_KEY, "path": "wanted"}]}
    pod["volumes"].append({"name": "git-commits", "secret": wanted})
    for container in pod["initContainers"]:
        if container["name"] in ("git-clone", "git-follow"):
            container["command"][1] = f"/config/{GIT_SCRIPT}"
            container["env"] = [each for each in container["env"] if each["name"] != "SYNC_REF"]
            container["volumeMounts"].append(
                {"name": "git-commits", "mountPath": "/commits", "readOnly": True}
            )
