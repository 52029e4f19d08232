"""Trading an AWS access key for the token that Amazon ECR takes. botocore signs, and `outbound` sends."""

import json
import logging
import re
from contextlib import closing

from pilotage import outbound
from pilotage.objects import dig
from pilotage.remote.credentials import Credential, is_header
from pilotage.remote.web import RemoteError

_HOST = re.compile(r"[0-9]{12}\.dkr\.ecr(-fips)?\.([a-z0-9-]+)\.(amazonaws\.com(?:\.cn)?)")
_KEY_ID = re.compile(r"A[KS]IA[A-Z0-9]{16,124}")
_SESSION_TOKEN = "x-amz-security-token"
_REQUEST = {
    "Content-Type": "application/x-amz-json-1.1",
    "X-Amz-Target": "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken",
}


def takes_key(host: str, credential: Credential) -> bool:
    return bool(_HOST.fullmatch(host) and _KEY_ID.fullmatch(credential.username))


def authorization(host: str, credential: Credential) -> str:
    """Return the Authorization header for a host that `takes_key`. It lasts for twelve hours."""
    fips, region, domain = _HOST.findall(host)[0]
    endpoint = f"https://{'ecr-fips' if fips else 'api.ecr'}.{region}.{domain}"
    headers = _signed(endpoint, region, credential)
    with closing(outbound.Server(endpoint, from_project=True)) as server:
        reply = server.request("POST", "/", headers=headers, body=b"{}")
    try:
        fields = json.loads(reply.body)
    except (ValueError, RecursionError):
        fields = None
    token = dig(fields, "authorizationData", 0, "authorizationToken")
    if isinstance(token, str) and is_header("Authorization", token):
        return f"Basic {token}"
    if reply.status not in (400, 401, 403) or "Throttling" in str(dig(fields, "__type")):
        raise RemoteError(f"AWS gave no token for {host} ({reply.status}). Try again later.")
    raise RemoteError(
        f"AWS refused the key of the credential {credential.name or credential.address}. "
        "Check the key, and that its policy allows ecr:GetAuthorizationToken."
    )


def _signed(endpoint: str, region: str, credential: Credential) -> dict[str, str]:
    try:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials
    except ImportError:
        raise RemoteError("Signing in to ECR with an access key needs boto3. Install `pilotage[aws]`.") from None

    logging.getLogger("botocore").setLevel(logging.INFO)  # Its debug lines hold the session's token.
    session = next((value for name, value in credential.headers.items() if name.lower() == _SESSION_TOKEN), None)
    request = AWSRequest("POST", f"{endpoint}/", _REQUEST, b"{}")
    SigV4Auth(Credentials(credential.username, credential.password, session), "ecr", region).add_auth(request)
    return dict(request.headers)
