import hashlib
import hmac
import uuid

import pytest

from tests.support.people import Client
from tests.support.projects import cluster_files

BODY = b'{"ref": "refs/heads/main"}'


def signature(secret, body=BODY):
    return hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


@pytest.fixture
def hook(followed, repo):
    """A webhook, and a commit that only it can bring in."""
    repo.commit(cluster_files("edge"))
    return followed.call("post", f"sources/{followed.source()['id']}/webhook/", status=201)


def call(fleet, url, headers, content_type="application/json"):
    status = Client(enforce_csrf_checks=True).post(url, BODY, content_type=content_type, headers=headers).status_code
    fleet.work()
    return status, fleet.revision["number"]


@pytest.mark.parametrize(
    ("header", "value", "content_type"),
    [
        ("X-Hub-Signature-256", "sha256={signature}", "application/json"),
        ("X-Hub-Signature-256", "sha256={signature}", "application/x-www-form-urlencoded"),
        ("X-Gitea-Signature", "{signature}", "application/json"),
        ("X-Gitlab-Token", "{secret}", "application/json"),
        ("X-Pilotage-Signature", "sha256={signature}", "text/plain"),
    ],
)
def test_a_signed_call_refreshes_the_source(followed, hook, header, value, content_type):
    headers = {header: value.format(signature=signature(hook["secret"]), secret=hook["secret"])}
    assert call(followed, hook["url"], headers, content_type) == (202, 2)
    assert followed.source()["webhook_at"]


def test_any_other_call_does_nothing(followed, hook):
    url, secret = hook["url"], hook["secret"]
    good = {"X-Gitea-Signature": signature(secret)}
    calls = [
        (url, {}),
        (url, {"X-Hub-Signature-256": f"sha256={signature('another')}"}),
        (url, {"X-Hub-Signature-256": f"sha256={signature(secret, b'another body')}"}),
        (url, {"X-Gitlab-Token": "é"}),
        (url, {"X-Pilotage-Signature": secret}),
        (f"webhooks/{uuid.uuid4()}/", good),
    ]
    assert {call(followed, *each) for each in calls} == {(403, 1)}

    path = f"sources/{followed.source()['id']}/webhook/"
    renewed = followed.call("post", path)["secret"]
    assert call(followed, url, good) == (403, 1)
    followed.call("delete", path)
    assert {call(followed, url, {"X-Gitlab-Token": each}) for each in (renewed, "")} == {(403, 1)}
    assert not any(secret in followed.client.get(each).text for each in ("sources/", "activity/"))
