"""Telling a call that knows a source's webhook secret from one that does not. The body is signed, and never read."""

import hashlib
import hmac
from collections.abc import Mapping

# The last is for any other caller. Each holds the HMAC-SHA256 of the body, in hex, with or without `sha256=`.
SIGNATURE_HEADERS = ("X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature", "X-Pilotage-Signature")
# GitLab sends the secret itself.
TOKEN_HEADER = "X-Gitlab-Token"


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    offers = [(headers.get(name, "").strip().lower().removeprefix("sha256="), signature) for name in SIGNATURE_HEADERS]
    offers.append((headers.get(TOKEN_HEADER, ""), secret))
    return any(hmac.compare_digest(given.encode(), wanted.encode()) for given, wanted in offers)
