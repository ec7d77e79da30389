"""Where the files that travel with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them under data/. In a checkout they are beside the package.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

CRD = _ROOT / "crd" / "nginxinstallers.yaml"
CRDS = {
    "NginxInstaller": CRD,
    "NginxBackup": _ROOT / "crd" / "nginxbackups.yaml",
    "NginxRestore": _ROOT / "crd" / "nginxrestores.yaml",
    "NginxPreview": _ROOT / "crd" / "nginxpreviews.yaml",
}
TEMPLATES = _ROOT / "templates"
MANIFEST = _ROOT / "deploy" / "install.yaml"
