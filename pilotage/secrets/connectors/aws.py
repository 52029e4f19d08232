"""AWS Secrets Manager. boto3 signs and parses, and its requests leave through `pilotage.outbound`."""

import itertools
import logging
from collections.abc import Collection, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

from pydantic import Field, model_validator

from pilotage.objects import dig
from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import attempt, keys_of, listing, load_json, pick, read_each
from pilotage.secrets.references import (
    Address,
    MissingSecretError,
    Outcome,
    SecretError,
    SecretValue,
    StoreError,
    UnavailableError,
)
from pilotage.secrets.remote import USUAL_REST_SECONDS, Remote, Token, Url

BATCH_SIZE = 20
SHORTEST_VERSION_ID = 32
MAX_PAGES = 50
# AWS allows far more, and charges for each secret read.
SECONDS_PER_SECRET = 1
SHORTEST_REFRESH_SECONDS = 60

_REFUSED_CREDENTIALS = {
    "ExpiredTokenException",
    "IncompleteSignature",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
}
_FAULTS = {
    "AccessDeniedException": "AWS denied access to {}. Allow it in the identity's policy.",
    "DecryptionFailure": "AWS cannot decrypt {}. Check its KMS key, and allow kms:Decrypt.",
    "InvalidRequestException": "AWS will not give {}, which may be scheduled for deletion. Restore it.",
    "InvalidParameterException": "AWS does not accept the name or the version of {}. Correct it.",
    "ValidationException": "AWS does not accept the name or the version of {}. Correct it.",
}


class AwsSettings(Settings):
    region: str = Field(pattern=r"^[a-z]{2,8}(-[a-z0-9]{1,16}){1,3}$", title="Region", description="Such as eu-west-1.")
    access_key_id: Token | None = Field(default=None, title="Access key ID", description="Of an IAM user or role.")
    secret_access_key: Token | None = Field(default=None, title="Secret access key", description="Of the same key.")
    session_token: Token | None = Field(default=None, title="Session token", description="For temporary credentials.")
    use_server_identity: bool = Field(
        default=False,
        title="Use the server's own AWS identity",
        description="In place of a key: the role or the variables that Pilotage itself runs with.",
    )
    url: Url = Field(default="", title="Endpoint URL", description="Replaces the region's, as for a VPC endpoint.")

    @model_validator(mode="after")
    def _has_one_identity(self) -> Self:
        if self.use_server_identity and (self.access_key_id or self.secret_access_key or self.session_token):
            raise ValueError("give a key or use the server's identity, not both")
        if not self.use_server_identity and not (self.access_key_id and self.secret_access_key):
            raise ValueError("give access_key_id and secret_access_key, or set use_server_identity")
        return self


class AwsConnector(Connector[AwsSettings]):
    name = "aws-secrets"
    title = "AWS Secrets Manager"
    path_holds = "value"
    settings_model = AwsSettings
    address_help = (
        "The path is a secret's name or ARN, such as prod/shop/db. The key is a key in its JSON, or empty for the "
        "text or binary as it is. The version is a stage, such as AWSPREVIOUS, or a version ID."
    )

    def close(self) -> None:
        if remote := vars(self).pop("_remote", None):
            remote.close()

    def seconds_between_refreshes(self, addresses: Collection[Address]) -> float:
        secrets = {(each.path, each.version) for each in addresses}
        return max(SHORTEST_REFRESH_SECONDS, SECONDS_PER_SECRET * len(secrets))

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        batched = self._batched(sorted({each.path for each in addresses if each.path and not each.version}))

        def fetch(path: str, version: str) -> bytes:
            entry = None if version else batched.get(path)
            if entry is None:
                return self._secret(path, version)
            if "ErrorCode" in entry:
                raise self._failure(entry["ErrorCode"], f"the secret `{path}`")
            return self._content(entry)

        return read_each(addresses, fetch, _choose)

    def names(self, path: str = "") -> list[Address]:
        if path and not path.endswith("/"):
            document = load_json(self._secret(path, ""))
            return keys_of(document, path) if isinstance(document, dict) else []
        names: list[str] = []
        options: dict[str, Any] = {"Filters": [{"Key": "name", "Values": [path]}]} if path else {}
        for _ in range(MAX_PAGES):
            page = self._call("list_secrets", "the list of secrets", MaxResults=100, **options)
            names += self._remote.texts(page.get("SecretList"), "Name")
            if not page.get("NextToken"):
                break
            options["NextToken"] = page["NextToken"]
        below = (name.removeprefix(path) for name in names if name.startswith(path))
        return listing((path + "".join(name.partition("/")[:2]), "") for name in below)

    def check(self) -> str:
        page = attempt(lambda: self._call("list_secrets", "the list of secrets", MaxResults=1))
        reached = f"Signed in to AWS Secrets Manager in {self.settings.region}."
        if isinstance(page, SecretError):
            return f"{reached} This identity may not list secrets, so their names must be typed."
        self._remote.expect(page.get("SecretList"), list)
        return reached

    def _batched(self, paths: list[str]) -> dict[str, dict[str, Any]]:
        """A batch needs a right of its own, and names no secret by a partial ARN. What it leaves out is read singly."""
        entries: dict[str, dict[str, Any]] = {}
        for start in range(0, len(paths) if len(paths) > 1 else 0, BATCH_SIZE):
            batch = paths[start : start + BATCH_SIZE]
            page = attempt(lambda ids: self._call("batch_get_secret_value", "a batch", SecretIdList=ids), batch)
            if isinstance(page, SecretError):
                break
            for entry in itertools.chain(page.get("SecretValues", ()), page.get("Errors", ())):
                entries |= {entry[name]: entry for name in ("Name", "ARN", "SecretId") if name in entry}
        return entries

    def _secret(self, path: str, version: str) -> bytes:
        chosen = {"VersionId" if len(version) >= SHORTEST_VERSION_ID else "VersionStage": version} if version else {}
        subject = f"the secret `{Address(path=path, version=version)}`"
        return self._content(self._call("get_secret_value", subject, SecretId=path, **chosen))

    def _content(self, entry: dict[str, Any]) -> bytes:
        if "SecretBinary" in entry:
            return bytes(entry["SecretBinary"])
        return str(self._remote.expect(entry.get("SecretString"), str)).encode()

    def _call(self, operation: str, subject: str, **arguments: Any) -> dict[str, Any]:
        client = self._client
        from botocore import exceptions

        try:
            return dict(getattr(client, operation)(**arguments))
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            raise self._failure(dig(error.response, "Error", "Code"), subject, status) from None
        except exceptions.ParamValidationError:
            raise self._failure("ValidationException", subject) from None
        except exceptions.BotoCoreError as error:
            raise _no_identity(error) from None
        except (AttributeError, TypeError, ValueError):  # What botocore's parser raises for JSON of another shape.
            raise self._remote.unexpected() from None

    def _failure(self, code: str, subject: str, status: int = 400) -> SecretError:
        if code == "ResourceNotFoundException":
            return MissingSecretError(
                f"AWS does not have {subject} in {self.settings.region}. Create it, or correct the path."
            )
        if code in _FAULTS:
            return StoreError(_FAULTS[code].format(subject))
        if code in _REFUSED_CREDENTIALS:
            return UnavailableError(f"AWS refused the credentials ({code}). Replace them, or check the server's clock.")
        if code == "ThrottlingException":
            return UnavailableError("AWS is throttling requests. Try again in a minute.", USUAL_REST_SECONDS)
        if status >= 500 or code == "InternalServiceError":
            return UnavailableError("AWS Secrets Manager is failing. Try again later.")
        return self._remote.unexpected(status)

    @cached_property
    def _remote(self) -> Remote:
        return Remote(self.title, self._client.meta.endpoint_url, {})

    @cached_property
    def _client(self) -> Any:
        try:
            import boto3
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError
        except ImportError:
            raise UnavailableError("AWS Secrets Manager needs boto3. Install `pilotage[aws]`.") from None

        logging.getLogger("botocore").setLevel(logging.INFO)  # Its debug lines hold whole answers.
        given = {name: getattr(self.settings, name) for name in ("access_key_id", "secret_access_key", "session_token")}
        keys = {f"aws_{name}": secret.get_secret_value() for name, secret in given.items() if secret}
        config = Config(retries={"total_max_attempts": 1}, defaults_mode="legacy", ignore_configured_endpoint_urls=True)
        try:
            session = boto3.Session(region_name=self.settings.region, **keys)
            client = session.client("secretsmanager", endpoint_url=self.settings.url or None, config=config)
        except BotoCoreError as error:
            raise _no_identity(error) from None
        client.meta.events.register("before-send", self._send)
        return client

    def _send(self, request: Any, **_: Any) -> Any:
        from botocore.awsrequest import AWSResponse

        headers = request.headers.items()
        self._remote.headers = {name: value if isinstance(value, str) else value.decode() for name, value in headers}
        reply = self._remote.send(request.method, "/", body=request.body)
        return AWSResponse(request.url, reply.status, reply.headers, SimpleNamespace(stream=lambda: [reply.body]))


def _no_identity(error: Exception) -> UnavailableError:
    return UnavailableError(
        f"The server's AWS set-up gives no identity ({type(error).__name__}). Check its role and its AWS_ variables."
    )


def _choose(content: bytes, address: Address) -> SecretValue:
    if not address.key:
        return content
    if not isinstance(document := load_json(content), dict):
        raise StoreError(f"`{address.path}` is not a JSON object, so it has no keys. Leave the key empty.")
    return pick(document, address)
