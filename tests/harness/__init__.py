"""Real clusters for the tests and the demo. docs/testing.md is the guide."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = ROOT / "deploy/install.yaml"
# The operator's namespace, ServiceAccount and Deployment all have this name.
OPERATOR = "nginx-installer"
