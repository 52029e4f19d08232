import base64
import json
import sys

import pytest
from botocore.awsrequest import AWSRequest
from moto.core.botocore_stubber import BotocoreStubber

from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.images import Repository, split_image
from pilotage.remote.registry import MANIFEST_TYPES, NotInRegistryError, Registry
from pilotage.remote.web import Web
from tests.support.fake_registry import FakeRegistry, basic
from tests.support.web import Site, private_tls, stand_in

LOGIN = basic("me", "hunter2")
ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
AWS_KEY = Credential(name="aws", address=ECR, username="AKIAPILOTAGETESTS000", password="hunter2")


def mine(address, **fields):
    return Credential(**{"name": "mine", "address": address, "username": "me", "password": "hunter2", **fields})


def digest(image, *credentials):
    with Web(Access(credentials)) as web:
        return Registry(web, Repository.of(image)).digest("1")


def refusal(image, *credentials):
    with pytest.raises(PilotageError) as raised:
        digest(image, *credentials)
    assert "hunter2" not in str(raised.value)
    return str(raised.value)


def test_a_port_is_not_a_tag():
    assert split_image("r.invalid:5000/app") == ("r.invalid:5000/app", "", "")
    assert split_image("r.invalid:5000/app:1@sha256:ab") == ("r.invalid:5000/app", "1", "sha256:ab")


def test_a_real_registry(registry):
    image = registry.new_image("1")
    with Web(Access()) as web:
        reader = Registry(web, Repository.of(image))
        manifest = reader.manifest("1")
        assert manifest.digest == reader.digest("1") == registry.crane("digest", f"{image}:1")
        assert json.loads(reader.blob(manifest.content["config"]["digest"], 1000))["os"] == "linux"
        with pytest.raises(NotInRegistryError):
            reader.digest("2")
        with pytest.raises(PilotageError, match="neither a tag nor a digest"):
            reader.manifest("../other")


@pytest.mark.parametrize("media_type", MANIFEST_TYPES)
def test_every_kind_of_manifest_has_a_digest(media_type):
    with FakeRegistry() as hosted:
        pushed = hosted.push("app", "1", media_type)
        assert digest(hosted.add("app")) == pushed
        assert not hosted.asked("/manifests/")
        hosted.gives_digests = False
        assert digest(hosted.add("app")) == pushed


def test_content_is_checked_against_its_digest():
    with FakeRegistry() as hosted, Web(Access()) as web:
        stored = hosted.store({})
        hosted.contents[stored] = b"other"
        with pytest.raises(PilotageError, match="another digest"):
            Registry(web, Repository.of(hosted.add("app"))).blob(stored, 100)


@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
def test_a_private_registry_with_its_own_authority(tmp_path, scheme):
    tls, authority = private_tls(tmp_path)
    with FakeRegistry(tls, scheme=scheme, login=LOGIN) as hosted:
        pushed, image = hosted.push("app", "1"), hosted.add("app")
        assert "not trusted" in refusal(image, mine(hosted.host))
        assert "store a credential" in refusal(image, Credential(address=hosted.host, authority=authority))
        assert "credential mine may read" in refusal(image, mine(hosted.host, password="old", authority=authority))
        assert digest(image, mine(hosted.host, authority=authority)) == pushed


def test_a_token_is_kept_until_it_expires():
    with FakeRegistry(scheme="Bearer") as hosted, Web(Access()) as web:
        hosted.push("app", "1")
        reader = Registry(web, Repository.of(hosted.add("app")))
        assert reader.digest("1") == reader.digest("1")
        hosted.tokens.clear()
        reader.digest("1")
        assert len(hosted.asked("/token")) == 2


def test_a_password_goes_to_another_host_only_if_that_is_its_token_host():
    with FakeRegistry(scheme="Bearer", login=LOGIN) as hosted, Site() as other:
        hosted.realm, other.pages["/token"] = f"{other.url}/token", hosted.token
        pushed, image = hosted.push("app", "1"), hosted.add("app")
        assert "token host" in refusal(image, mine(hosted.host))
        assert other.sent("Authorization") == [None]
        assert digest(image, mine(hosted.host, token_host=other.host)) == pushed


def test_docker_hub_has_a_known_token_host(monkeypatch):
    with FakeRegistry(scheme="Bearer", login=LOGIN) as hub:
        hub.realm, hub.service = "https://auth.docker.io/token", "registry.docker.io"
        stand_in(monkeypatch, {"registry-1.docker.io": hub, "auth.docker.io": hub})
        assert hub.push("acme/app", "1") == digest("acme/app", mine("docker.io/acme"))


@pytest.mark.parametrize(
    ("challenge", "token", "cause"),
    [
        ('Basic realm="a", bearer Realm="/token",scope="a:pull,push"', {"access_token": "a\nb"}, "something else"),
        ('Bearer realm="/token"', [], "something else"),
        ('Bearer service="a"', {}, "not on the web"),
        ('Bearer realm="http://localhost/token"', {}, "not in PILOTAGE_OUTBOUND_HOSTS"),
    ],
)
def test_bad_challenges_and_tokens(challenge, token, cause):
    with Site() as site:
        site.pages = {"/v2/app/manifests/1": (401, {}, {"WWW-Authenticate": challenge}), "/token": (200, token)}
        assert cause in refusal(f"{site.host}/app")


@pytest.fixture
def aws(monkeypatch):
    """ECR's API is moto's. Its registry takes the token that moto gives."""

    def api(request):
        # moto picks its backend by this URL. Nothing is sent to it.
        routed = AWSRequest("POST", "https://api.ecr.eu-west-1.amazonaws.com/", request.headers, request.body)
        status, _, body = BotocoreStubber().process_request(routed.prepare())
        hosted.login = f"Basic {json.loads(body)['authorizationData'][0]['authorizationToken']}"
        return status, json.loads(body)

    with FakeRegistry(scheme="Basic", login=basic("AWS", "pasted")) as hosted, Site() as hosted.api:
        hosted.api.pages["/"] = api
        hosted.push("app", "1")
        stand_in(monkeypatch, {ECR: hosted, "api.ecr.eu-west-1.amazonaws.com": hosted.api})
        yield hosted


def test_ecr_trades_a_key_for_one_token(aws):
    with Web(Access((AWS_KEY,))) as web:
        for _ in range(2):
            Registry(web, Repository.of(f"{ECR}/app")).digest("1")
    (signature,) = aws.api.sent("Authorization")
    assert "/eu-west-1/ecr/aws4_request" in signature
    assert base64.b64decode(aws.login.split()[1]).startswith(b"AWS:")
    assert set(aws.sent("Authorization")) == {None, aws.login}


def test_ecr_takes_a_pasted_token(aws):
    assert digest(f"{ECR}/app", mine(ECR, username="AWS", password="pasted"))
    assert not aws.api.requests


def test_ecr_says_what_is_missing(aws, monkeypatch):
    aws.api.fail(400, {"__type": "AccessDeniedException", "message": "hunter2"})
    assert "ecr:GetAuthorizationToken" in refusal(f"{ECR}/app", AWS_KEY)
    monkeypatch.setitem(sys.modules, "botocore.auth", None)
    assert "pilotage[aws]" in refusal(f"{ECR}/app", AWS_KEY)
