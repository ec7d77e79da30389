"""Writing images in the format of `docker save`, which containerd and buildah both read."""

import hashlib
import io
import json
import platform
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any


@dataclass
class Link:
    target: str


@dataclass
class Folder:
    mode: int = 0o755


# A Path is copied, with everything under it.
Files = Mapping[str, bytes | Path | Link | Folder]


def full_name(image: str) -> str:
    """The name as the kubelet asks for it: "nginx" is docker.io/library/nginx:latest."""
    first, slash, _ = image.partition("/")
    if not slash:
        image = f"docker.io/library/{image}"
    elif first != "localhost" and "." not in first and ":" not in first:
        image = f"docker.io/{image}"
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"


def layer(files: Files) -> bytes:
    entries = {PurePosixPath(name.lstrip("/")): content for name, content in files.items()}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in sorted(entries.items()):
            info = tarfile.TarInfo(str(name))
            match content:
                case Path():
                    tar.add(content.resolve(), str(name), filter=_owned_by_root)
                case Link(target):
                    info.type, info.linkname = tarfile.SYMTYPE, target
                    tar.addfile(info)
                case Folder(mode):
                    info.type, info.mode = tarfile.DIRTYPE, mode
                    tar.addfile(info)
                case _:
                    info.size, info.mode = len(content), 0o755 if content.startswith(b"#!") else 0o644
                    tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def write(path: Path, name: str, layers: list[bytes], settings: dict[str, Any]) -> None:
    digests = [hashlib.sha256(data).hexdigest() for data in layers]
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
        "history": [{"created": "2025-01-01T00:00:00Z"} for _ in layers],
    }
    blobs = {f"{digest}.tar": data for digest, data in zip(digests, layers, strict=True)}
    manifest = [{"Config": "config.json", "RepoTags": [full_name(name)], "Layers": list(blobs)}]
    index = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    path.write_bytes(layer(blobs | index))


def derive(path: Path, name: str, base: Path, files: Files) -> None:
    """Write the image in `base` with one more layer."""
    with tarfile.open(base) as tar:
        [manifest] = json.load(tar.extractfile("manifest.json"))
        settings = json.load(tar.extractfile(manifest["Config"]))["config"]
        layers = [tar.extractfile(member).read() for member in manifest["Layers"]]
    write(path, name, [*layers, layer(files)] if files else layers, settings)


def _owned_by_root(info: tarfile.TarInfo) -> tarfile.TarInfo:
    readable = 0o755 if info.mode & 0o100 else 0o644
    info.uid, info.gid, info.uname, info.gname, info.mode = 0, 0, "", "", readable
    info.mtime = int(info.mtime)  # Rounding up would make every .pyc file look stale.
    return info
