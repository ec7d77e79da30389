"""The names that stand for a revision's objects in its pod template, and the volumes that mount those."""

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Data

# The template names the objects like this until the hash is known. No real object has such a name.
CONFIG, CONTENT, SECRETS, MARKER = "<config>", "<content>", "<secrets>", "<marker>"
# The Secret that delivers revisions in place.
LIVE = "<live>"

CONFIG_VOLUME, CONF_D_VOLUME = "nginx-config", "nginx-conf-d"
SECRET_VOLUMES = TLS_VOLUME, PASSWORD_VOLUME, LOGIN_VOLUME = "nginx-tls", "nginx-auth", "git-login"


def store_by_number(files: Data, into: Data) -> list[Object]:
    """Stores files under numbered keys, as a key can't hold a path. Returns a volume's `items` for them."""
    items = []
    for path, data in sorted(files.items()):
        into[key := f"file-{len(into)}"] = data
        items.append({"key": key, "path": path})
    return items
