"""The parts of Secrets that pods need, by volume and by path in it."""

from nginx_installer.engines.templates import certificates
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import SECRET
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model import Spec

_TLS_KEYS = ("tls.crt", "tls.key", "ca.crt")
_GIT_KEYS = ("username", "password", "ssh-privatekey", "known_hosts", "ca.crt")


def by_volume(spec: Spec, inputs: Inputs) -> dict[str, Data]:
    volumes = {
        "nginx-tls": _tls(spec, inputs),
        "nginx-auth": _passwords(spec, inputs),
        "git-login": _git(spec, inputs),
    }
    return {name: files for name, files in volumes.items() if files}


def _tls(spec: Spec, inputs: Inputs) -> Data:
    files: Data = {}
    for index, certificate in enumerate(spec.tls.certificates if spec.tls else ()):
        field, name = f"spec.tls.certificates[{index}]", certificate.secret_name
        data = inputs.data(SECRET, name, field, "tls.crt", "tls.key")
        try:
            certificates.expiry(data["tls.crt"], data["tls.key"])
        except certificates.Unusable as problem:
            raise NotReady(Reason.INVALID_REFERENCE, f"{field}: in Secret {name}, {problem}") from None
        files |= {f"{name}/{key}": data[key] for key in _TLS_KEYS if key in data}
    return files


def _passwords(spec: Spec, inputs: Inputs) -> Data:
    return {
        auth.secret_name: inputs.data(SECRET, auth.secret_name, f"spec.routes[{index}].basicAuth", "auth")[
            "auth"
        ]
        for index, route in enumerate(spec.routes)
        if (auth := route.basic_auth)
    }


def _git(spec: Spec, inputs: Inputs) -> Data:
    git, field = spec.content.git, "spec.content.git.secretName"
    if not git or not git.secret_name:
        return {}
    data = inputs.data(SECRET, git.secret_name, field)
    if not git.url.startswith(("http://", "https://")):
        inputs.data(SECRET, git.secret_name, field, "ssh-privatekey", "known_hosts")
    elif "ca.crt" not in data:
        inputs.data(SECRET, git.secret_name, field, "password")
    return {key: data[key] for key in _GIT_KEYS if key in data}
