"""The certificate, keys and kubeconfig of a throwaway cluster."""

import base64
import secrets
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def write_all(folder: Path, address: str, port: int) -> None:
    """One self-signed certificate is both the authority and the server's own."""
    key = _write_key(folder / "tls.key")
    _write_key(folder / "accounts.key")
    name = x509.Name.from_rfc4514_string("CN=nginx-installer-test")
    hosts = [x509.IPAddress(ip_address(ip)) for ip in (address, "10.96.0.1")]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=30))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([*hosts, x509.DNSName("kubernetes.default.svc")]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    (folder / "tls.crt").write_bytes(certificate)
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {
        "server": f"https://{address}:{port}",
        "certificate-authority-data": base64.b64encode(certificate).decode(),
    }
    write_kubeconfig(folder / "kubeconfig", cluster, token)


def write_kubeconfig(path: Path, cluster: dict[str, str], token: str) -> None:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    path.touch(0o600)
    path.write_text(yaml.safe_dump(config))


def _write_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    path.write_bytes(key.private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption()))
    return key
