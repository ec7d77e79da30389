"""Carries a folder as an image with nothing else in it.

The same files give the same digest: a layer is a plain tar with no times or owners, and a file's path decides
which layer it is in. So a changed page changes one layer, and only that is built and uploaded.
"""

import hashlib
import io
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import msgspec

from nginx_installer.cli.progress import Progress
from nginx_installer.cli.publishing import twins
from nginx_installer.cli.publishing.folder import File, sha256_of
from nginx_installer.cli.publishing.registry import Registry
from nginx_installer.cli.verdicts import Published
from nginx_installer.engines.templates.content.image import STATIC_BUSYBOX
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import dig, digest
from nginx_installer.spec.names import HASH_DIGITS

_FOLDER = "site"
_INDEX, _MANIFEST, _CONFIG, _LAYER = (
    f"application/vnd.oci.image.{kind}"
    for kind in ("index.v1+json", "manifest.v1+json", "config.v1+json", "layer.v1.tar")
)
# The files suit any node, but a runtime wants an image for its own platform.
_ARCHITECTURES = ("amd64", "arm64")
# On a layer: a hash of what it was built from. A change to how layers are built needs another key.
_BUILT_FROM = "dev.nginxinstaller.files.v1"
# A runtime unpacks anew every layer above a changed one. So those of pages come last.
_LAYERS_OF_MEDIA, _LAYERS_OF_TEXT = 16, 32
_LARGEST_PAGE = 2 * 2**20
_BUILDERS = 4


def push(
    files: Mapping[str, File], registry: Registry, present_source: Object, progress: Progress
) -> Published:
    """`present_source` is the site's. Layers of its image are not built again."""
    with tempfile.TemporaryDirectory(prefix="nginx-installer-publish-") as name:
        upload = _Upload(registry, Path(name))
        layers = _push_layers(files, upload, _layers_of(present_source, registry), progress)
        manifests = [_push_manifest(upload, layers, architecture) for architecture in _ARCHITECTURES]
    index = _as_json({"schemaVersion": 2, "mediaType": _INDEX, "manifests": manifests})
    checksum = hashlib.sha256(index).hexdigest()
    # Registries may delete what has no tag.
    registry.put_manifest(f"content-{checksum[:HASH_DIGITS]}", index, _INDEX)
    reference = f"{registry.repository}@sha256:{checksum}"
    total = sum(layer["size"] for layer in layers)
    progress.say(f"Pushed {reference}, and uploaded {_in_mb(upload.bytes_sent)} of its {_in_mb(total)}")
    copy_with = dig(present_source, "image", "copyWith", default=STATIC_BUSYBOX)
    source = {"image": {"reference": reference, "path": f"/{_FOLDER}", "copyWith": copy_with}}
    return Published(source, checksum[:HASH_DIGITS])


def _in_mb(size: int) -> str:
    return f"{size / 1e6:.1f} MB"


class _Upload:
    def __init__(self, registry: Registry, work_folder: Path) -> None:
        self.registry, self.work_folder = registry, work_folder
        self.bytes_sent = 0

    def send(self, file: Path, media_type: str) -> Object:
        """Uploads a file unless the registry has it, removes it, and returns its descriptor."""
        descriptor: Object = {
            "mediaType": media_type,
            "digest": f"sha256:{sha256_of(file)}",
            "size": file.stat().st_size,
        }
        if not self.registry.has_blob(descriptor):
            self.registry.put_blob(file, descriptor)
            self.bytes_sent += descriptor["size"]
        file.unlink()
        return descriptor


def _layers_of(source: Object, registry: Registry) -> dict[str, Object]:
    """Returns the layers of an image that was published to this repository, by what each was built from."""
    repository, _, index_digest = dig(source, "image", "reference", default="").partition("@")
    index = (
        registry.manifest(index_digest, _INDEX)
        if repository == str(registry.repository) and index_digest
        else None
    )
    manifests = dig(index, "manifests", default=[])
    manifest = registry.manifest(manifests[0]["digest"], _MANIFEST) if manifests else None
    return {dig(each, "annotations", _BUILT_FROM): each for each in dig(manifest, "layers", default=[])}


def _push_layers(
    files: Mapping[str, File], upload: _Upload, earlier: Mapping[str, Object], progress: Progress
) -> list[Object]:
    groups = {
        digest([(each.path, each.sha256, twins.wanted_for(each.path, files)) for each in group]): group
        for group in _by_layer(files)
    }
    layers = {
        key: earlier[key] for key in groups if key in earlier and upload.registry.has_blob(earlier[key])
    }
    # This tries the login before any work is done.
    upload.registry.has_blob({"digest": f"sha256:{hashlib.sha256().hexdigest()}"})
    builders = ThreadPoolExecutor(_BUILDERS)
    try:
        building = {
            key: builders.submit(_build, group, files, upload.work_folder / key)
            for key, group in groups.items()
            if key not in layers
        }
        for number, (key, built) in enumerate(building.items(), 1):
            progress.show(
                "push", f"Pushing to {upload.registry.repository}: layer {number} of {len(building)}"
            )
            layers[key] = upload.send(built.result(), _LAYER) | {"annotations": {_BUILT_FROM: key}}
    finally:
        builders.shutdown(cancel_futures=True)
    return [layers[key] for key in groups]


def _by_layer(files: Mapping[str, File]) -> list[list[File]]:
    groups: dict[tuple[bool, int], list[File]] = defaultdict(list)
    for path, file in files.items():
        is_a_page = bool(twins.TEXT.search(path)) and file.size <= _LARGEST_PAGE
        number = int.from_bytes(hashlib.sha256(path.encode()).digest()[:4])
        groups[is_a_page, number % (_LAYERS_OF_TEXT if is_a_page else _LAYERS_OF_MEDIA)].append(file)
    return [groups[key] for key in sorted(groups)]


def _build(group: list[File], files: Mapping[str, File], target: Path) -> Path:
    folders = {str(each) for file in group for each in PurePosixPath(_FOLDER, file.path).parents[:-1]}
    with tarfile.open(target, "w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for folder in sorted(folders):
            entry = tarfile.TarInfo(folder)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry)
        for file in group:
            data = file.read()
            for path, each in (
                {file.path: data} | twins.make(twins.wanted_for(file.path, files), data)
            ).items():
                entry = tarfile.TarInfo(f"{_FOLDER}/{path}")
                entry.size = len(each)
                archive.addfile(entry, io.BytesIO(each))
    return target


def _push_manifest(upload: _Upload, layers: list[Object], architecture: str) -> Object:
    platform = {"architecture": architecture, "os": "linux"}
    rootfs = {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]}
    file = upload.work_folder / architecture
    file.write_bytes(_as_json(platform | {"config": {}, "rootfs": rootfs}))
    config = upload.send(file, _CONFIG)
    manifest = _as_json({"schemaVersion": 2, "mediaType": _MANIFEST, "config": config, "layers": layers})
    name = f"sha256:{hashlib.sha256(manifest).hexdigest()}"
    upload.registry.put_manifest(name, manifest, _MANIFEST)
    return {"mediaType": _MANIFEST, "digest": name, "size": len(manifest), "platform": platform}


def _as_json(value: Mapping[str, object]) -> bytes:
    return msgspec.json.encode(value, order="sorted")
