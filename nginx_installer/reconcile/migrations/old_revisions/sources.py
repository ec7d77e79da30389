"""Finds the source of a revision that was stored without one, by the names in its pod template."""

from nginx_installer.engines.templates.content import AnySource, archive, git, image
from nginx_installer.engines.templates.content.claim import Claim
from nginx_installer.engines.templates.content.files import Files
from nginx_installer.engines.templates.content.in_the_pod import InThePod, hides_the_web_root
from nginx_installer.engines.templates.content.source import VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig


def source_in(revision: Revision) -> AnySource:
    pod, volume = revision.template["spec"], revision.volume(VOLUME)
    if revision.content is not None:
        return Files(tuple(dig(volume, "configMap", "items", default=[])))
    # Ours come first, and the user's may have the same names.
    init_containers = pod.get("initContainers", [])
    count = 2 if init_containers and init_containers[0]["name"] == image.TOOL_CONTAINER else 1
    fetchers = tuple(init_containers[:count])
    fetcher: Object = fetchers[-1] if fetchers else {"name": ""}
    settings = {each["name"]: _unescaped(each.get("value", "")) for each in fetcher.get("env", [])}
    if fetcher["name"] == git.CLONE and "SYNC_URL" in settings:
        return git.Git(settings["SYNC_URL"], settings["SYNC_REF"], settings["SYNC_PATH"], fetchers=fetchers)
    if fetcher["name"] == archive.CONTAINER and "ARCHIVE_URL" in settings:
        place = (settings[f"ARCHIVE_{name}"] for name in ("URL", "SHA256", "PATH"))
        return archive.Archive(*place, fetchers=fetchers)
    if fetcher["name"] == image.CONTAINER and "-RLf" in fetcher.get("command", []):
        path = _unescaped(fetcher["command"][2]).removesuffix("/.")
        return image.Image(fetcher["image"], path, fetchers=fetchers)
    nginx = pod["containers"][0]
    if claim := dig(volume, "persistentVolumeClaim", "claimName"):
        sub_paths = (each.get("subPath", "") for each in nginx["volumeMounts"] if each["name"] == VOLUME)
        return Claim(claim, next(sub_paths, ""))
    return InThePod("" if hides_the_web_root(nginx["volumeMounts"]) else nginx["image"])


def _unescaped(text: str) -> str:
    """Undoes `containers.verbatim`."""
    return text.replace("$$", "$")
