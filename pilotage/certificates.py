"""Making a private certificate authority, and the server certificates that it signs."""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


class Pair(NamedTuple):
    """Both are PEM."""

    certificate: str
    key: str


def new_key() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def new_authority(name: str, lifetime: timedelta) -> Pair:
    key = new_key()
    builder = (
        _certificate(name, key, lifetime)
        .issuer_name(_common_name(name))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_SIGNS_CERTIFICATES, critical=True)
    )
    return Pair(_signed(builder, key), key)


def new_server(name: str, hosts: Iterable[str], authority: Pair, lifetime: timedelta) -> Pair:
    key = new_key()
    builder = (
        _certificate(name, key, lifetime)
        .issuer_name(x509.load_pem_x509_certificate(authority.certificate.encode()).subject)
        .add_extension(x509.SubjectAlternativeName(map(alternative_name, hosts)), critical=False)
    )
    return Pair(_signed(builder, authority.key), key)


def alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _certificate(name: str, key: str, lifetime: timedelta) -> x509.CertificateBuilder:
    now, public = datetime.now(UTC), _loaded(key).public_key()
    return (
        x509.CertificateBuilder()
        .subject_name(_common_name(name))
        .public_key(public)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + lifetime)
        # Python 3.13 verifies strictly, and refuses a chain without key identifiers.
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
    )


def _signed(builder: x509.CertificateBuilder, authority_key: str) -> str:
    key = _loaded(authority_key)
    builder = builder.add_extension(
        x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False
    )
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def _common_name(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def _loaded(key: str) -> ec.EllipticCurvePrivateKey:
    loaded = serialization.load_pem_private_key(key.encode(), password=None)
    if not isinstance(loaded, ec.EllipticCurvePrivateKey):
        raise ValueError("The key is not on an elliptic curve.")
    return loaded
