"""Certificates and keys, from PEM text in memory to a TLS context."""

import hashlib
import secrets
import ssl
import tempfile
from collections.abc import Iterable
from datetime import datetime

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from pilotage.kube.errors import CredentialsError


class _SharedContext(ssl.SSLContext):
    """A context from which many threads may connect at once."""

    def set_alpn_protocols(self, alpn_protocols: Iterable[str]) -> None:
        """Keep the protocols as they are.

        urllib3 and httpx set them for each new connection. That frees a list which another thread may be copying,
        and its handshake then goes out corrupt.
        """


def tls_context(ca: str, certificate: str = "", key: str = "") -> ssl.SSLContext:
    """Return a context that trusts `ca` alone, or the system's authorities where there is none."""
    # Not create_default_context(): from Python 3.13 its strict mode refuses the CAs of many older clusters.
    context = _SharedContext(ssl.PROTOCOL_TLS_CLIENT)
    ssl.SSLContext.set_alpn_protocols(context, ["http/1.1"])
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # kubectl accepts an intermediate as the CA.
    if ca:
        try:
            context.load_verify_locations(cadata=b"".join(_der_certificates(ca)))
        except (ValueError, ssl.SSLError):
            raise CredentialsError(
                "The cluster's certificate authority is not a PEM certificate. Copy the kubeconfig again, whole."
            ) from None
    else:
        context.load_default_certs()
    if certificate or key:
        try:
            _load_client_certificate(context, certificate, key)
        except (ValueError, TypeError, UnsupportedAlgorithm, ssl.SSLError):
            raise CredentialsError(
                "The client certificate and key are not a matching pair in PEM form, with no passphrase. "
                "Copy the kubeconfig again, whole."
            ) from None
    return context


def fingerprint(ca: str) -> str:
    """Return a digest of a bundle of certificates, whatever their order and layout."""
    return hashlib.sha256(b"".join(sorted(_der_certificates(ca)))).hexdigest()


def expiry(certificate: str) -> datetime:
    return x509.load_pem_x509_certificate(certificate.encode()).not_valid_after_utc


def _der_certificates(bundle: str) -> set[bytes]:
    return {each.public_bytes(serialization.Encoding.DER) for each in x509.load_pem_x509_certificates(bundle.encode())}


def _load_client_certificate(context: ssl.SSLContext, certificate: str, key: str) -> None:
    # `ssl` reads keys from files only. This one holds the key under a passphrase that never leaves memory,
    # so even a worker that is killed here leaves nothing of use behind.
    passphrase = secrets.token_hex().encode()
    locked = serialization.load_pem_private_key(key.encode(), password=None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(passphrase)
    )
    with tempfile.NamedTemporaryFile(prefix="pilotage-tls-") as file:
        file.write(locked + certificate.encode())
        file.flush()
        context.load_cert_chain(file.name, password=passphrase)
