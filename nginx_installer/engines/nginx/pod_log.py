"""Sends the user's log files to the pod's log. Nothing in a pod rotates a file, so it would fill the node."""

import re
from posixpath import dirname, normpath

from nginx_installer.engines.nginx.syntax import Directive, Source, directive, walk
from nginx_installer.spec.model.pods import Pod
from nginx_installer.spec.model.routes import covers

_STREAMS = {"access_log": "/dev/stdout", "error_log": "stderr"}
# Where a pod can write.
_ON_THE_NODES_DISK = re.compile(r"/var/log/.+|/tmp/[^/]+")
# nginx refuses two buffers for one file, and the pod's log is text.
_FOR_FILES = ("buffer=", "flush=", "gzip")


def in_place_of_files(text: str, pod: Pod) -> str:
    """Returns a text with its logs redirected, unless the user has given them a volume or a reader."""
    if not any(name in text for name in _STREAMS):
        return text
    source = Source(text)
    for log in walk(source.directives):
        if log.name in _STREAMS and log.text.endswith(";") and _fills_the_disk(log, pod):
            options = [each for each in log.arguments[1:] if not each.startswith(_FOR_FILES)]
            source.replace(log, directive(log.name, _STREAMS[log.name], *options).text)
    return source.edited()


def _fills_the_disk(log: Directive, pod: Pod) -> bool:
    path = normpath(log.subject)
    is_on_own_volume = any(covers(normpath(mount["mountPath"]), path) for mount in pod.volume_mounts)
    return bool(_ON_THE_NODES_DISK.fullmatch(path)) and not (is_on_own_volume or _has_a_reader(path, pod))


def _has_a_reader(path: str, pod: Pod) -> bool:
    # As pod.yaml.j2 mounts them.
    volume = "nginx-log" if dirname(path) == "/var/log/nginx" else "nginx-tmp"
    return any(
        mount["name"] == volume for sidecar in pod.sidecars for mount in sidecar.get("volumeMounts", ())
    )
