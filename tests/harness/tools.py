"""The programs that tests need, fetched into the cache on first use."""

import os
import shlex
import sys
from pathlib import Path

from . import ROOT, cache
from .debian import unpack
from .shell import run

KUBERNETES = "1.34"
# A variable, because the cluster is started by a process of its own.
API_TIER_VARIABLE = "NGINX_INSTALLER_TEST_KUBERNETES"


def api_tier_kubernetes() -> str:
    """The version of the cluster without a node."""
    return os.environ.get(API_TIER_VARIABLE) or KUBERNETES


def conda(name: str, *specs: str) -> Path:
    """A prefix with these conda-forge packages. Programs are in its bin/."""
    command = (sys.executable, "-m", "tests.harness.conda")
    return cache.entry(name, specs, lambda prefix: run(*command, prefix, *specs, cwd=ROOT))


def debian(name: str, *packages: str) -> Path:
    """A prefix with these Debian packages. Programs are in its bin/, and all files under its root/."""
    return cache.entry(name, packages, lambda prefix: unpack(prefix, packages))


def helm() -> Path:
    return conda("helm", "kubernetes-helm=4.2") / "bin/helm"


def kubectl() -> Path:
    return conda("kubectl", f"kubernetes-client={KUBERNETES}") / "bin/kubectl"


def nginx() -> Path:
    return conda("nginx", "nginx=1.30") / "sbin/nginx"


def old_nginx() -> Path:
    """One from before `http2 on`, `keepalive_min_timeout` and upstreams that resolve."""
    return conda("old-nginx", "nginx=1.23") / "sbin/nginx"


def oauth2_proxy() -> Path:
    return conda("oauth2-proxy", "oauth2-proxy=7") / "bin/oauth2-proxy"


def restic() -> Path:
    """The folder with restic and jq, which restic's image has too."""
    return conda("restic", "restic=0.18", "jq=1") / "bin"


def minio() -> Path:
    return conda("minio", "minio-server") / "bin/minio"


def postgres() -> Path:
    """The prefix."""
    return conda("postgres", "postgresql=17")


def prometheus() -> Path:
    return conda("prometheus", "prometheus=2.34") / "bin/prometheus"


def promtool() -> Path:
    return debian("promtool", "prometheus") / "bin/promtool"


def chromium() -> Path:
    """A launcher, as Debian's own looks in /usr. The Debian release fixes the version."""
    root = debian("chromium", "chromium") / "root"
    # The machine may have some of the libraries itself, and PulseAudio keeps one in a folder of its own.
    folders = ("lib/*-linux-gnu", "usr/lib/*-linux-gnu", "usr/lib/*-linux-gnu/pulseaudio")
    libraries = ":".join(str(path) for pattern in folders for path in root.glob(pattern))
    program = root / "usr/lib/chromium/chromium"
    script = f'#!/bin/sh\nLD_LIBRARY_PATH={shlex.quote(libraries)} exec {shlex.quote(str(program))} "$@"\n'

    def write(folder: Path) -> None:
        (folder / "chromium").write_text(script)
        (folder / "chromium").chmod(0o755)

    return cache.entry("chromium-launcher", script, write) / "chromium"


def shop_app(version: str) -> Path:
    """The folder that Vite builds from tests/shop_app. Each version's scripts have other names."""
    app = ROOT / "tests/shop_app"
    node = conda("nodejs", "nodejs=22") / "bin"
    env = os.environ | {"PATH": f"{node}:{os.environ['PATH']}", "VITE_VERSION": version}
    sources = {file.name: file.read_bytes() for file in sorted(app.iterdir()) if file.is_file()}

    def install(folder: Path) -> None:
        for name, data in sources.items():
            (folder / name).write_bytes(data)
        quiet = ("--no-audit", "--no-fund", "--no-update-notifier")
        run("npm", "ci", "--ignore-scripts", "--cache", cache.folder("npm"), *quiet, cwd=folder, env=env)

    project = cache.entry("vite-project", sources, install)

    def build(folder: Path) -> None:
        run(project / "node_modules/.bin/vite", "build", "--outDir", folder / "dist", cwd=project, env=env)

    return cache.entry("vite-build", (sources, version), build) / "dist"


def netlify_matcher() -> tuple[Path, Path]:
    """Node, and the folder of modules with the matcher that Netlify publishes."""
    node, package = conda("nodejs", "nodejs=22") / "bin", "netlify-redirector@0.5.0"
    env = os.environ | {"PATH": f"{node}:{os.environ['PATH']}"}

    def install(folder: Path) -> None:
        options = ("--ignore-scripts", "--cache", cache.folder("npm"), "--no-audit", "--no-update-notifier")
        run("npm", "install", "--prefix", folder, *options, package, env=env)

    return node / "node", cache.entry("netlify-matcher", package, install) / "node_modules"


def control_plane(version: str = KUBERNETES) -> Path:
    """The folder with etcd and the Kubernetes servers."""
    return conda("control-plane", f"kubernetes-server={version}", "etcd=3.4") / "bin"


def node() -> Path:
    """The folder with the kubelet, kube-proxy and CoreDNS."""
    return conda("node", f"kubernetes-node={KUBERNETES}", "coredns=1.8") / "bin"


def runtime() -> Path:
    """The prefix with the container runtime and the network tools. The Debian release fixes the versions."""
    packages = "containerd runc containernetworking-plugins iptables iproute2 busybox"
    return debian("runtime", *packages.split())


def static_busybox() -> Path:
    return next(debian("static-busybox", "busybox-static").glob("root/**/bin/busybox"))


def private_settings(folder: Path) -> dict[str, str]:
    """Variables that keep kubectl and helm away from the user's own configuration."""
    return {
        "KUBECONFIG": str(folder / "kubeconfig"),
        "KUBECACHEDIR": str(folder / "kube-cache"),
        "KUBERC": "off",
        "DOCKER_CONFIG": str(folder / "docker"),  # Helm looks for registry logins here too.
        **{f"HELM_{part}_HOME": str(folder / "helm" / part.lower()) for part in ("CACHE", "CONFIG", "DATA")},
    }


def git_image_root() -> Path:
    """The unpacked packages that stand in for the git image."""
    return debian("git", "git", "git-lfs", "openssh-client") / "root"
