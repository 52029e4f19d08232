"""A module's token and TLS. The authority outlives its certificates, so the webhooks trust both the old and the new."""

import secrets
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from cryptography import x509

from pilotage.certificates import Pair, alternative_name, new_authority, new_server
from pilotage.policy.assets.names import Names
from pilotage.policy.assets.options import Options

AUTHORITY_LIFETIME = timedelta(days=30 * 365)
LIFETIME = timedelta(days=5 * 365)
RENEWED_WITHIN = timedelta(days=365)


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """All are text. `ca_key` is only for `renewed`, and never reaches the cluster.

    `issued` is when the token was made. It stands in the pods, which read the token once, so that a new one rolls them.
    """

    token: str = field(repr=False)
    ca: str
    certificate: str
    key: str = field(repr=False)
    ca_key: str = field(default="", repr=False)
    docker_config: str = field(default="", repr=False)
    issued: str = ""

    @property
    def expires(self) -> datetime:
        return self._leaf.not_valid_after_utc

    def fits(self, module_name: str, options: Options) -> bool:
        """Tell whether the certificate is for the host that the webhooks call."""
        hosts = self._leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return alternative_name(_host(module_name, options)) in hosts

    def needs_renewal(self, module_name: str, options: Options) -> bool:
        return self.expires - datetime.now(UTC) < RENEWED_WITHIN or not self.fits(module_name, options)

    @property
    def _leaf(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.certificate.encode())


def new_credentials(module_name: str, options: Options) -> Credentials:
    ca = new_authority("pilotage-policy-ca", AUTHORITY_LIFETIME)
    token, issued = secrets.token_hex(32), datetime.now(UTC).isoformat()
    unfinished = Credentials(token=token, issued=issued, ca=ca.certificate, ca_key=ca.key, certificate="", key="")
    return renewed(unfinished, module_name, options)


def renewed(
    credentials: Credentials, module_name: str, options: Options, lifetime: timedelta = LIFETIME
) -> Credentials:
    """Return them with a new certificate and key. The token and the authority stay, so no request fails."""
    options.check()
    authority = Pair(credentials.ca, credentials.ca_key)
    leaf = new_server("pilotage-policy", [_host(module_name, options)], authority, lifetime)
    return replace(credentials, certificate=leaf.certificate, key=leaf.key)


def _host(module_name: str, options: Options) -> str:
    return urlsplit(options.url).hostname or Names(module_name, options.namespace).service_host
