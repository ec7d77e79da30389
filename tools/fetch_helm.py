"""Downloads Helm for the image, whose base has no curl: fetch_helm.py TARGET MIRROR VERSION SHA256..."""

import hashlib
import io
import platform
import sys
import tarfile
import urllib.request
from pathlib import Path

PLATFORM = "linux-" + {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


def archive_name(version: str) -> str:
    return f"helm-v{version}-{PLATFORM}.tar.gz"


def main(target: str, mirror: str, version: str, *checksums: str) -> None:
    with urllib.request.urlopen(f"{mirror}/{archive_name(version)}", timeout=120) as response:
        packed = response.read()
    if (checksum := hashlib.sha256(packed).hexdigest()) not in checksums:
        sys.exit(f"{archive_name(version)} has the checksum {checksum}, which is not in HELM_SHA256")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        Path(target).write_bytes(archive.extractfile(f"{PLATFORM}/helm").read())
    Path(target).chmod(0o755)


if __name__ == "__main__":
    main(*sys.argv[1:])
