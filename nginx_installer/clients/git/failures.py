"""Why a lookup failed.

The words are always ours. A server's, or those of a library's error, could hold a login. They are one
sentence, and the same for the same fault, since a change of them wakes the resource.
"""

import errno
import os
import socket

from nginx_installer.spec.causes import NotReady, Reason

URL = "spec.content.git.url"
REF = "spec.content.git.ref"
LOGIN = "spec.content.git.secretName"


def unavailable(field: str, words: str) -> NotReady:
    return NotReady(Reason.GIT_UNAVAILABLE, f"{field}: {words}")


def unusable_login(words: str) -> NotReady:
    return NotReady(Reason.INVALID_REFERENCE, f"{LOGIN}: {words}")


def not_git() -> NotReady:
    return unavailable(URL, "the answer is not that of a git repository")


def unreachable(server: str, error: OSError) -> NotReady:
    if isinstance(error, socket.gaierror):
        return unavailable(URL, f"the name of {server} can't be resolved")
    code = error.errno or 0
    words = os.strerror(code).lower() if code in errno.errorcode else "the connection failed"
    return unavailable(URL, f"{server} can't be reached: {words}")
