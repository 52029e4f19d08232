import pytest

from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.sources.git import GitOrigin, push_change
from pilotage.sources.oci import OciOrigin
from tests.support.artifacts import flux_push

pytestmark = pytest.mark.slow


def holding(gitea, token):
    return Access((Credential(name="ours", address=gitea.url, password=token),))


def push(origin, access, branch):
    return push_change(
        origin, access, branch, lambda _: {"a": b"2"}, message="Bump a", author="G", email="g@example.com"
    )


def test_a_private_repository_is_fetched_and_gets_a_branch_to_merge(gitea):
    repo, access = gitea.new_repo(), holding(gitea, gitea.token)
    commit = repo.commit({"deploy/a": "1"})
    origin = GitOrigin(repo.url, "branch", "main", "deploy")
    with pytest.raises(PilotageError, match="store a credential"):
        origin.fetch(Access())
    fetched = origin.fetch(access)
    assert (fetched.commit, fetched.tree) == (commit, {"a": b"1"})
    assert origin.fetch(access, fetched.mark) is None

    with pytest.raises(PilotageError, match="the right to write"):
        push(origin, holding(gitea, gitea.new_token("read:repository")), "pilotage/bump")
    gitea.call("POST", f"{repo.route}/branch_protections", {"rule_name": "main"})
    with pytest.raises(PilotageError, match="protected branch main"):
        push(origin, access, "main")

    gitea.call("POST", f"{repo.route}/branches", {"new_branch_name": "dev"})
    gitea.client.post(f"{gitea.url}/user/login", data={"user_name": gitea.user, "password": gitea.password})
    for base in ("main", "dev"):
        pushed = push(GitOrigin(repo.url, "branch", base, "deploy"), access, f"pilotage/{base}")
        assert repo.read(pushed.branch, "deploy/a") == b"2"
        page = gitea.client.get(pushed.pull_request_url, follow_redirects=True)
        assert page.status_code == 200
        assert f"merge into: <strong>{gitea.user}:{base}</strong>" in page.text
        assert "Bump a" in page.text


def test_an_artifact_is_fetched_with_a_bearer_token(gitea, tmp_path):
    host, path = gitea.url.removeprefix("http://"), f"{gitea.user}/fleet"
    digest = flux_push(tmp_path, f"{host}/{path}:v1", {"a": "1"}, f"--creds={gitea.user}:{gitea.token}")
    fetched = OciOrigin(host, path, "v1").fetch(holding(gitea, gitea.token))
    assert (fetched.version, fetched.tree) == (digest, {"a": b"1"})
    with pytest.raises(PilotageError, match="the credential ours"):
        OciOrigin(host, path, "v1").fetch(holding(gitea, "wrong"))
