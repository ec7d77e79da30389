"""The operator's image, built from the real Dockerfile."""

import hashlib
import re
import shutil
import sys
import tarfile
import tomllib
from pathlib import Path

from nginx_installer import __version__
from tools import fetch_helm

from . import ROOT, cache, standins, tools
from .shell import run

NAME = f"localhost:5000/nginx-installer:{__version__}"


def fingerprint() -> str:
    """A hash of the Dockerfile and everything that it copies."""
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    patterns = ["Dockerfile", ".dockerignore"]
    for line in re.findall(r"^COPY (?!.*--from)(.*)", dockerfile, re.MULTILINE):
        patterns += [word for word in line.split()[:-1] if not word.startswith("--")]
    # For `COPY . DIR`, whatever goes into the package.
    if "." in patterns:
        patterns.remove(".")
        patterns += ["nginx_installer", "crd", "templates", "*.py", "*.toml", "*.txt"]
    tops = [path for pattern in patterns for path in ROOT.glob(pattern)]
    paths = sorted({path for top in tops for path in (top, *top.rglob("*")) if path.is_file()})
    sources = [path for path in paths if "__pycache__" not in path.parts]
    return cache.digest(
        [(path.relative_to(ROOT), hashlib.sha256(path.read_bytes()).digest()) for path in sources]
    )


def with_docker() -> None:
    run("docker", "build", "--tag", NAME, ROOT)


def with_buildah() -> Path:
    """Build on the stand-in base, with no network, and return the image's archive."""
    base, wheels = standins.python(), _wheels()

    def fill(folder: Path) -> None:
        imported = base.with_name("imported")
        if not imported.exists() or _buildah("inspect", standins.PYTHON, check=False):
            _buildah("pull", f"docker-archive:{base}")
            imported.touch()
        # Each build would otherwise leave a large layer behind.
        _buildah("rmi", NAME, check=False)
        offline = "--build-arg=PIP_NO_INDEX=1 --build-arg=PIP_FIND_LINKS=/wheels --pull-never"
        mirror = _helm_mirror()
        checksum = hashlib.sha256(next(mirror.glob("*.tar.gz")).read_bytes()).hexdigest()
        offline += f" --build-arg=HELM_MIRROR=file:///mirror --build-arg=HELM_SHA256={checksum}"
        flags = f"{offline} --layers --isolation=chroot --format=docker --tag={NAME}"
        _buildah(
            "build", *flags.split(), f"--volume={wheels}:/wheels:ro", f"--volume={mirror}:/mirror:ro", ROOT
        )
        _buildah("push", NAME, f"docker-archive:{folder}/image.tar:{NAME}")
        # Every edit of the source makes a new image, so only the last few stay.
        for old in sorted(folder.parent.glob("operator-*"), key=lambda path: path.stat().st_mtime)[:-3]:
            shutil.rmtree(old)

    return cache.entry("operator", (fingerprint(), base), fill) / "image.tar"


def _helm_mirror() -> Path:
    """conda-forge's Helm, packed and named as the Helm project publishes it."""
    version = re.findall(r"HELM_VERSION=(\S+)", (ROOT / "Dockerfile").read_text())[0]

    def fill(folder: Path) -> None:
        with tarfile.open(folder / fetch_helm.archive_name(version), "w:gz", compresslevel=1) as archive:
            archive.add(tools.helm().resolve(), f"{fetch_helm.PLATFORM}/helm")

    return cache.entry("helm-mirror", (version, tools.helm()), fill)


def _wheels() -> Path:
    requirements = ROOT / "requirements.txt"
    backend = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    pip = (standins.python_prefix() / "bin/python", "-I", "-m", "pip", "download", "--no-cache-dir")

    def fill(folder: Path) -> None:
        run(*pip, "--dest", folder, "--requirement", requirements)
        run(*pip, "--dest", folder, *backend)

    return cache.entry("wheels", (requirements.read_text(), backend), fill)


def _buildah(verb: str, *arguments: str | Path, check: bool = True) -> int:
    store = cache.folder("buildah")
    policy = store / "policy.json"
    policy.write_text('{"default": [{"type": "insecureAcceptAnything"}]}')  # All images are our own.
    # Overlays don't stack on an overlay, as in a CI container.
    driver = "vfs" if "overlay" in run("stat", "--file-system", "--format=%T", store).stdout else "overlay"
    private = ("unshare", "--mount", "--net", sys.executable, "-m", "tests.harness.mounts")
    buildah = (tools.debian("buildah", "buildah"), "buildah", f"--root={store / driver}")
    options = (
        f"--storage-driver={driver}",
        verb,
        *([f"--signature-policy={policy}"] if verb in ("pull", "build", "push") else []),
    )
    return run(*private, *buildah, *options, *arguments, cwd=ROOT, check=check).returncode
