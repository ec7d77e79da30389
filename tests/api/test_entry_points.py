"""Every documented way to start the operator does the main job."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.harness import ROOT
from tests.harness.shell import run
from tests.sites import KIND, children, gone, install, replaced

BIN = Path(sys.executable).parent


def does_the_main_job(ns):
    install(ns, replicas=0)
    service = ns.get("Service", "shop")
    ns.delete("Service", "shop")
    replaced(ns, service)
    ns.delete(KIND, "shop")
    gone(ns)
    assert children(ns) == []


@pytest.mark.parametrize("command", [[sys.executable, "operator.py"], [BIN / "kopf", "run", "operator.py"]])
def test_from_the_checkout(ns, stopped_operator, command):
    stopped_operator.start(command=command)
    does_the_main_job(ns)
    assert stopped_operator.stop() == 0


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the working tree, so that uncommitted work is tested too."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split(
        "\n"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run("git", *author, *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_outside_the_checkout(ns, stopped_operator, tmp_path, source):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # The dependencies are borrowed. A path in a .pth file does not bring the editable install along.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(venv / "bin/python", "-m", "pip", "install", *options, source(tmp_path / "source"), cwd=tmp_path)
    show = "from nginx_installer import bundled; print(bundled.CRD, bundled.CRD.exists())"
    crd, exists = run(venv / "bin/python", "-c", show, cwd=tmp_path).stdout.split()
    assert (Path(crd).is_relative_to(venv), exists) == (True, "True")

    printed = run(venv / "bin/kubectl-ngi", "manifests", "--image", "example.com/mine:1", cwd=tmp_path).stdout
    assert (
        "deployment.apps/nginx-installer"
        in ns.cluster.kubectl("apply", "--server-side", "--dry-run=server", "-f", "-", stdin=printed).stdout
    )
    stopped_operator.start(command=[venv / "bin/nginx-installer", "run"], cwd=tmp_path)
    does_the_main_job(ns)


def test_without_a_cluster_it_says_so(tmp_path):
    environment = {"KUBECONFIG": str(tmp_path / "absent")}
    done = subprocess.run([BIN / "nginx-installer", "run"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "no cluster to connect to" in done.stderr
    assert "Warning" not in done.stderr
    assert "Traceback" not in done.stderr
