"""Answering a registry's challenge. A password goes to the registry's own host, or to one that is known to serve it."""

import json
from urllib.request import parse_http_list, parse_keqv_list

import httpx

from pilotage.remote.credentials import Credential, Location, is_header
from pilotage.remote.images import DOCKER_HUB, Repository
from pilotage.remote.web import RemoteError, Web, parse_url, same_origin

MAX_TOKEN_BYTES = 2**20

_TOKEN_HOSTS = {DOCKER_HUB: "auth.docker.io", "registry.gitlab.com": "gitlab.com"}
# Registries that take a token as the password want some user's name beside it, whichever.
_ANY_USER = "pilotage"


def authorization(web: Web, repository: Repository, origin: httpx.URL, challenge: str) -> str:
    """Return the Authorization header that a WWW-Authenticate header asks for."""
    credential = web.access.credential_for(f"{origin}/{repository.path}")
    credential = credential if credential and credential.password else None
    scheme, _, rest = challenge.strip().partition(" ")
    if scheme.lower() != "bearer":
        if credential is None:
            raise denied(repository, None)
        return credential.basic(_ANY_USER)
    fields = parse_keqv_list([each for each in parse_http_list(rest) if "=" in each[:-1]])
    realm = parse_url(fields.get("realm", "no:realm"), origin)
    is_trusted = credential is not None and _serves(realm, origin, credential)
    service = {"service": fields["service"]} if "service" in fields else {}
    url = realm.copy_merge_params({**service, "scope": f"repository:{repository.path}:pull"})
    private = {"Authorization": credential.basic(_ANY_USER)} if credential and is_trusted else {}
    with web.open(url, private=private) as answer:
        body = answer.read(MAX_TOKEN_BYTES)
    if credential and not is_trusted and answer.status != 200:
        raise RemoteError(
            f"{repository.host} hands out its tokens at {answer.host}, and the credential {credential.name} is not "
            "sent to another host. If that host is right, make it the credential's token host."
        )
    if answer.status in (401, 403):
        raise denied(repository, credential)
    if answer.status != 200:
        raise answer.refusal()
    return f"Bearer {_token(body, answer.host)}"


def denied(repository: Repository, credential: Credential | None) -> RemoteError:
    if credential and credential.password:
        advice = f"Check its name, and that the credential {credential.name or credential.address} may read it."
    else:
        advice = "Check its name or, if it is private, store a credential for it that this project may use."
    return RemoteError(f"{repository} does not exist, or may not be read. {advice}")


def _serves(realm: httpx.URL, origin: httpx.URL, credential: Credential) -> bool:
    token_host = credential.token_host or _TOKEN_HOSTS.get(origin.netloc.decode())
    return same_origin(realm, origin) or bool(token_host and Location.of(token_host).holds(Location.of(str(realm))))


def _token(body: bytes, host: str) -> str:
    try:
        fields = json.loads(body)
        token = fields.get("token") or fields["access_token"]
    except (ValueError, KeyError, AttributeError, RecursionError):
        token = None
    if not isinstance(token, str) or not is_header("Authorization", token):
        raise RemoteError(f"{host} was asked for a token, and gave something else. Check the registry's settings.")
    return token.strip()
