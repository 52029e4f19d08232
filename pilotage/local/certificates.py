"""The keys and certificates of a lab's control plane."""

from datetime import timedelta
from pathlib import Path

from pilotage.certificates import new_authority, new_key, new_server
from pilotage.local.ports import LOOPBACK

_LIFETIME = timedelta(days=365)


def write_certificates(folder: Path) -> None:
    """Write `ca` and `server` pairs (.crt and .key), and `sa.key`, which signs service account tokens."""
    ca = new_authority("pilotage-lab-ca", _LIFETIME)
    server = new_server("pilotage-lab", [LOOPBACK, "localhost"], ca, _LIFETIME)
    for name, pair in {"ca": ca, "server": server}.items():
        (folder / f"{name}.crt").write_text(pair.certificate)
        (folder / f"{name}.key").write_text(pair.key)
    (folder / "sa.key").write_text(new_key())
