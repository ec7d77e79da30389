"""Carries a small folder in a ConfigMap.

Each publish makes one under a new name, so that no other publish can be about to use one that is deleted.
"""

import contextlib
import secrets
from collections.abc import Iterator, Mapping

from nginx_installer.cli.common import FIELD_MANAGER
from nginx_installer.cli.publishing import twins
from nginx_installer.cli.publishing.folder import File
from nginx_installer.cli.verdicts import Published
from nginx_installer.engines.templates.content.files import id_of_files
from nginx_installer.engines.templates.inputs import MAX_BYTES
from nginx_installer.engines.templates.placeholders import store_by_number
from nginx_installer.engines.templates.revision import config_map_data
from nginx_installer.kube.api import Api, ApiError, any_version_of
from nginx_installer.kube.kinds import CONFIG_MAP, Object, Ref
from nginx_installer.kube.objects import dig, owner_reference
from nginx_installer.kube.references import Data
from nginx_installer.reconcile.pods import age
from nginx_installer.spec.names import PUBLISHED_FOR_LABEL, child_name, owner_label

# The CRD's limits for `items`.
MAX_FILES = 1000
_LONGEST_PATH = 255
# One that is this old and not in use is from a publish that was cut short.
_ABANDONED_AFTER_SECONDS = 3600


def fits(files: Mapping[str, File]) -> bool:
    has_short_paths = all(len(path) <= _LONGEST_PATH for path in files)
    return (
        has_short_paths and len(files) <= MAX_FILES and sum(each.size for each in files.values()) <= MAX_BYTES
    )


def with_twins(files: Mapping[str, File]) -> Data:
    """Adds the twins that there is room for. Brotli's come first, as a pod can make only gzip's."""
    found = {path: file.read() for path, file in files.items()}
    made: Data = {}
    for path in sorted(found, key=lambda each: -len(found[each])):
        made |= twins.make(twins.wanted_for(path, files), found[path])
    room = MAX_BYTES - sum(map(len, found.values()))
    for twin in sorted(made, key=lambda each: each.endswith(".gz")):
        if len(made[twin]) <= room and len(found) < MAX_FILES and len(twin) <= _LONGEST_PATH:
            found[twin] = made[twin]
            room -= len(made[twin])
    return found


async def upload(api: Api, target: Ref, files: Data) -> Published:
    data: Data = {}
    items = store_by_number(files, into=data)
    name = f"{child_name(target.name)}.published-{secrets.token_hex(5)}"
    metadata = {
        "name": name,
        "namespace": target.namespace,
        "labels": {PUBLISHED_FOR_LABEL: _label_value(target)},
    }
    new = {"apiVersion": "v1", "kind": CONFIG_MAP.name, "metadata": metadata, "immutable": True}
    await api.create(CONFIG_MAP, new | config_map_data(data), FIELD_MANAGER)
    return Published({"configMap": {"name": name, "items": items}}, id_of_files(files))


async def keep_only_the_one_in_use(
    api: Api, target: Ref, resource: Object | None, no_longer_used: Object
) -> None:
    """Has the ConfigMap that `resource` names go with it.

    Deletes that of the source `no_longer_used`, and abandoned ones.
    """
    in_use = dig(resource, "spec", "content", "configMap", "name")
    labels = f"{PUBLISHED_FOR_LABEL}={_label_value(target)}"
    ours = [each async for each in api.each(CONFIG_MAP, target.namespace, labels, metadata_only=True)]
    for each in ours:
        ref = Ref.for_object(CONFIG_MAP, each)
        is_abandoned = age(each["metadata"]["creationTimestamp"]) > _ABANDONED_AFTER_SECONDS
        with _unless_gone():
            if resource and ref.name == in_use:
                await api.merge(
                    ref,
                    {"metadata": {"ownerReferences": [owner_reference(resource)]}},
                    any_version_of(each),
                    FIELD_MANAGER,
                )
            elif ref.name == dig(no_longer_used, "configMap", "name") or is_abandoned:
                await api.delete(ref, any_version_of(each))


def _label_value(target: Ref) -> str:
    return owner_label(target.kind.name, target.name)


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    """A later publish may have deleted it already."""
    try:
        yield
    except ApiError as error:
        if error.code != 404:
            raise
