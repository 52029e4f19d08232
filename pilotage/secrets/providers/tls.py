"""A certificate and its private key."""

import codecs
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Output, Provider
from pilotage.secrets.references import SecretError

CERTIFICATE, KEY, AUTHORITY = "tls.crt", "tls.key", "ca.crt"

# Certificates that renew by themselves commonly do so with 30 days left, so one that gets this close has not.
NEAR_EXPIRY = timedelta(days=21)


class Tls(Provider[Options]):
    name = "tls"
    title = "TLS certificate"
    secret_type = "kubernetes.io/tls"
    required = (CERTIFICATE, KEY)
    optional = (AUTHORITY,)
    aliases = {"cert": CERTIFICATE, "key": KEY, "ca": AUTHORITY}

    def build(self, inputs: Mapping[str, bytes]) -> Output:
        for name, value in inputs.items():
            if value.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise SecretError(f"`{name}` starts with a byte order mark. Save it as UTF-8 without one.")
        certificate = _first_certificate(inputs[CERTIFICATE])
        if certificate.public_key() != _private_key(inputs[KEY]).public_key():
            raise SecretError(
                "The private key does not fit the certificate. Use the key that the certificate was issued for, and "
                "put that certificate first in the chain."
            )
        return Output(dict(inputs), _warnings(certificate), {CERTIFICATE: certificate.not_valid_after_utc})


def _first_certificate(pem: bytes) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificates(pem)[0]
    except ValueError:
        raise SecretError(f"`{CERTIFICATE}` is not a PEM certificate. Store it as PEM, with its line breaks.") from None


def _private_key(pem: bytes) -> PrivateKeyTypes:
    try:
        return load_pem_private_key(pem, password=None)
    except TypeError:
        raise SecretError(f"`{KEY}` is locked with a passphrase. Store it without one.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise SecretError(f"`{KEY}` is not a PEM private key. Store it as PEM, with its line breaks.") from None


def _warnings(certificate: x509.Certificate) -> tuple[str, ...]:
    now, start, end = datetime.now(UTC), certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if end < now + NEAR_EXPIRY:
        return (f"The certificate {'expired' if end < now else 'expires'} on {end:%Y-%m-%d}. Renew it in the store.",)
    if start > now:
        return (f"The certificate is not valid until {start:%Y-%m-%d %H:%M} UTC. Apply it after that.",)
    return ()
