"""moto's Secrets Manager behind HTTP, so that a connector's requests take their real way out."""

import json
import secrets

import boto3
from botocore.awsrequest import AWSRequest
from moto.core.botocore_stubber import BotocoreStubber

from tests.support.stores.fake import Fake

REGION = "eu-west-1"


class Moto(Fake):
    """`client` is boto3's, for setting up. moto checks no rights, so `denied` holds the operations to refuse."""

    def __init__(self):
        super().__init__()
        self.denied = set()
        self.keys = {"access_key_id": "AKIAPILOTAGETESTS000", "secret_access_key": secrets.token_hex(20)}
        self.config = {"region": REGION, "url": self.url, **self.keys}
        session = boto3.Session(region_name=REGION, **{f"aws_{name}": value for name, value in self.keys.items()})
        self.client = session.client("secretsmanager", endpoint_url=self.url)

    def put(self, name, value):
        content = {"SecretBinary" if isinstance(value, bytes) else "SecretString": value}
        return self.client.create_secret(Name=name, **content)

    def error(self, status, message, code="InternalServiceError"):
        return status, {"__type": code, "message": message}

    def answer(self, request):
        if operation_of(request) in self.denied:
            return self.error(400, "Not authorized", "AccessDeniedException")
        # moto picks its backend by this URL. Nothing is sent to it.
        routed = AWSRequest("POST", f"https://secretsmanager.{REGION}.amazonaws.com/", request.headers, request.body)
        status, _, body = BotocoreStubber().process_request(routed.prepare())
        return status, json.loads(body)


def operation_of(request):
    return request.headers["X-Amz-Target"].removeprefix("secretsmanager.")
