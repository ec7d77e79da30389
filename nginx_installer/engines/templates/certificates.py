"""Checks a certificate against its key. With a key of another type, nginx starts and fails each handshake."""

import functools
from datetime import datetime


class Unusable(Exception):
    """Its message never quotes the key."""


@functools.lru_cache(maxsize=256)
def expiry(chain: bytes, key: bytes) -> datetime:
    # Imported here, so that an operator with no TLS site does not pay for it in memory.
    from cryptography import exceptions, x509
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        certificate = x509.load_pem_x509_certificates(chain)[0]
        certified = certificate.public_key()
    except (ValueError, exceptions.UnsupportedAlgorithm):
        raise Unusable("tls.crt is not a PEM certificate") from None
    try:
        private = load_pem_private_key(key, password=None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, exceptions.UnsupportedAlgorithm):
        raise Unusable("tls.key is not a PEM private key without a password") from None
    if private.public_key() != certified:
        raise Unusable("tls.key does not match tls.crt (key values mismatch)")
    return certificate.not_valid_after_utc
