"""Reads a certificate's dates, and checks it against its key.

cryptography is imported where it is used, so that an operator with no TLS site does not pay for it in memory.
"""

from datetime import datetime
from typing import NamedTuple

_LEAST_RSA_BITS = 2048


class Unusable(Exception):
    """Its message never quotes the key."""


class Validity(NamedTuple):
    start: datetime
    end: datetime

    def fault(self, now: datetime) -> str:
        """Says why browsers would refuse the certificate at this time. Empty if they would not."""
        if now < self.start:
            return f"is not valid until {self.start:%Y-%m-%d %H:%M:%S} UTC"
        return f"expired at {self.end:%Y-%m-%d %H:%M:%S} UTC" if now >= self.end else ""


def validity(chain: bytes) -> Validity:
    """Returns the dates of the first certificate in a chain that `check_pair` has accepted."""
    from cryptography import x509

    certificate = x509.load_pem_x509_certificate(chain)
    return Validity(certificate.not_valid_before_utc, certificate.not_valid_after_utc)


def host_names(chain: bytes) -> set[str]:
    from cryptography import x509

    extensions = [each.value for each in x509.load_pem_x509_certificate(chain).extensions]
    listed = [each for each in extensions if isinstance(each, x509.SubjectAlternativeName)]
    return {str(name.value) for each in listed for name in each}


def weakness(chain: bytes) -> str:
    """Says why browsers and OpenSSL refuse a certificate's key. Empty if they don't."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

    key = x509.load_pem_x509_certificate(chain).public_key()
    is_weak = isinstance(key, RSAPublicKey) and key.key_size < _LEAST_RSA_BITS
    return f"has an RSA key of fewer than {_LEAST_RSA_BITS} bits" if is_weak else ""


def check_pair(chain: bytes, key: bytes) -> None:
    """Raises unless the key is the certificate's. With one of another type, nginx starts and fails later."""
    from cryptography import exceptions, x509
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        certified = x509.load_pem_x509_certificates(chain)[0].public_key()
    except (ValueError, x509.InvalidVersion, exceptions.UnsupportedAlgorithm):
        raise Unusable("tls.crt is not a PEM certificate") from None
    try:
        private = load_pem_private_key(key, password=None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, exceptions.UnsupportedAlgorithm):
        raise Unusable("tls.key is not a PEM private key without a password") from None
    if private.public_key() != certified:
        raise Unusable("tls.key does not match tls.crt (key values mismatch)")
