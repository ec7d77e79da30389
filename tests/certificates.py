"""A private CA and the certificates that it signs."""

import ipaddress
import socket
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

PEM = serialization.Encoding.PEM
AN_HOUR_AGO = timedelta(hours=-1)


def _subject(name):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def _alternative_name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class Authority:
    def __init__(self):
        self._key = ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        self.pem = self._sign("Test CA", self._key, x509.BasicConstraints(True, None), signs_certificates)

    def issue(self, *hosts, name="server", starts_in=AN_HOUR_AGO, rsa_bits=None):
        """The data of a TLS Secret, as cert-manager writes it. It is valid for 30 days."""
        key = (
            rsa.generate_private_key(65537, rsa_bits) if rsa_bits else ec.generate_private_key(ec.SECP256R1())
        )
        names = x509.SubjectAlternativeName([_alternative_name(host) for host in hosts])
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return {
            "tls.crt": self._sign(name, key, names, starts_in=starts_in),
            "tls.key": private.decode(),
            "ca.crt": self.pem,
        }

    def write(self, folder, host):
        """Writes tls.crt, tls.key and ca.crt, and returns a server's context for them."""
        for name, text in self.issue(host).items():
            (folder / name).write_text(text)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return context

    def handshake(self, address, host, version=ssl.TLSVersion.TLSv1_3):
        """The certificate's name, and the protocol. It fails unless we signed that for this host."""
        context = ssl.create_default_context(cadata=self.pem)
        context.minimum_version = context.maximum_version = version
        context.set_alpn_protocols(["h2", "http/1.1"])
        plain = socket.create_connection(address, timeout=10)
        with context.wrap_socket(plain, server_hostname=host) as connection:
            return connection.getpeercert()["subject"][0][0][1], connection.selected_alpn_protocol()

    def _sign(self, name, key, *extensions, starts_in=AN_HOUR_AGO):
        start = datetime.now(UTC) + starts_in
        validity = (start, start + timedelta(days=30))
        builder = x509.CertificateBuilder(
            _subject("Test CA"), _subject(name), key.public_key(), x509.random_serial_number(), *validity
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM).decode()
