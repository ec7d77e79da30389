"""Runs the commands of docs/tutorial.md in one shell, as a reader would."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness import ROOT
from tests.harness.shell import run
from tests.s3 import BUCKET


@pytest.mark.slow
def test_the_tutorial(cluster, s3, tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text().partition("A test runs every command from here on.")[2]
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    env = cluster.env() | s3.keys
    env |= {
        "KUBECONFIG": str(shutil.copy(cluster.kubeconfig, tmp_path)),
        "PATH": f"{Path(sys.executable).parent}:{env['PATH']}",
        "NODE": cluster.node_ip,
        "S3_ENDPOINT": s3.url,
        "S3_BUCKET": BUCKET,
        "S3_CA": str(s3.folder / "ca.crt"),
    }
    output = run("bash", "-e", "-c", script, cwd=tmp_path, env=env).stdout
    assert re.findall(r"^<h1>(.*)</h1>$", output, re.MULTILINE) == ["Open", "Open", "Open", "Open again"]
    assert "It was held back" in output and "Saved and verified snapshot" in output
