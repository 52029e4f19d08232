"""Overrides, pushed to a git branch or given as a patch."""

import subprocess

import pytest

from pilotage import programs
from tests.support.following import git, project_file
from tests.support.people import make_user
from tests.support.projects import PRODUCTION, STAGING, WEB, template_files

FILE = "clusters/staging/cluster.yaml"
CLUSTER = """\
# The staging cluster.
apiVersion: kustodian.io/v1
kind: Cluster
metadata:   {name: staging}
spec:
  templates:
  - name: web
    values:
      replicas: 1      # Enough for now.
      greeting: 'hello'
"""
PUSH, PATCH = "projects/shop/overrides/push/", "projects/shop/overrides/patch/"


@pytest.fixture
def overridden(fleet, repo):
    repo.commit({f"deploy/{path}": text for path, text in (project_file() | WEB | {FILE: CLUSTER}).items()})
    fleet.follow(git(repo, "deploy"))
    for variable, value in {"replicas": "3", "password": "hunter2"}.items():
        fleet.call("put", f"clusters/staging/instances/web/overrides/{variable}/", {"value": value})
    return fleet


def test_a_push_changes_one_line_and_its_merge_drops_the_override(overridden, repo):
    pushed = overridden.call("post", PUSH, status=201)

    assert pushed["branch"].startswith("pilotage/replicas-to-3-")
    assert repo.git("diff", "--numstat", "main", pushed["commit"]) == f"1\t1\tdeploy/{FILE}"
    assert repo.read(pushed["branch"], f"deploy/{FILE}").decode() == CLUSTER.replace("replicas: 1", "replicas: 3")
    assert repo.git("log", "-1", "--format=%an: %s", pushed["commit"]) == "admin: Set replicas to 3 on staging"
    assert overridden.call("post", PUSH, status=409)["code"] == "nothing_to_push"

    repo.git("update-ref", "refs/heads/main", pushed["commit"])
    overridden.refresh()
    assert overridden.value("replicas") == ("3", "instance")


def test_a_push_builds_on_what_was_committed_since(overridden, repo):
    repo.commit({f"deploy/{FILE}": CLUSTER.replace("hello", "hi")})
    branch = overridden.call("post", PUSH)["branch"]
    assert b"replicas: 3      # Enough for now.\n      greeting: 'hi'" in repo.read(branch, f"deploy/{FILE}")


def test_a_secret_is_never_written(overridden, repo):
    secret, _ = listed = overridden.listed("projects/shop/overrides/")

    assert "hunter2" not in str(listed)
    assert "never written" in overridden.call("post", PUSH, {"overrides": [secret["id"]]}, 400)["message"]
    assert b"hunter2" not in overridden.call("post", PATCH)


def test_only_an_admin_pushes_to_any_branch(overridden, api, repo):
    operator, before = api(make_user("operator", "operator")), repo.head()

    assert operator.post(PUSH, {"branch": "main"}).status_code == 403
    assert operator.post(PUSH, {"branch": "pilotage/../main"}).status_code == 400
    assert repo.head() == before
    assert operator.post(PUSH, {"branch": "pilotage/mine"}).status_code == 201
    assert overridden.call("post", PUSH, {"branch": "main"})["commit"] == repo.head()


@pytest.mark.parametrize("text", [CLUSTER, CLUSTER.replace("\n", "\r\n"), CLUSTER.rstrip(), f"\ufeff{CLUSTER}"])
def test_git_applies_the_patch(overridden, repo, tmp_path, text):
    repo.commit({f"deploy/{FILE}": text})
    overridden.refresh()
    overridden.call("put", "clusters/staging/instances/web/overrides/greeting/", {"value": "it's"})
    file = tmp_path / "deploy" / FILE
    file.parent.mkdir(parents=True)
    file.write_bytes(text.encode())

    subprocess.run([programs.locate("git"), "apply"], input=overridden.call("post", PATCH), cwd=tmp_path, check=True)

    assert file.read_bytes().decode() == text.replace("replicas: 1", "replicas: 3").replace("'hello'", "'it''s'")


def test_an_uploaded_project_gets_a_patch_and_no_push(fleet, shop):
    assert fleet.call("post", PATCH, status=409)["code"] == "nothing_to_push"
    fleet.call("put", "clusters/staging/instances/web/overrides/replicas/", {"value": "3"})

    assert fleet.call("post", PUSH, status=409)["code"] == "no_git"
    assert f"\n--- a/{FILE}\n+++ b/{FILE}\n".encode() in fleet.call("post", PATCH)


def test_a_shared_literal_names_who_else_moves_and_is_never_moved_back(fleet, repo):
    def at(version):
        entry = {"name": "tag", "file": "app/objects.yaml", "path": "image"}
        return template_files("web", versions=[entry], manifest=f"image: 127.0.0.1:9/app:{version}\n")

    repo.commit(project_file() | at("1.2.0") | STAGING | PRODUCTION)
    fleet.follow(git(repo))
    fleet.client.put("clusters/staging/instances/web/overrides/tag/", {"value": "1.3.0"})

    pushed = fleet.call("post", PUSH)
    assert pushed["also_moves"] == fleet.listed("projects/shop/overrides/")[0]["also_moves"] == ["web on production"]
    assert "This also moves web on production" in repo.git("log", "-1", pushed["commit"])
    assert b"This also moves web on production" in fleet.call("post", PATCH)

    repo.commit(at("1.4.0"))
    assert "past 1.3.0 already" in fleet.call("post", PUSH, {"branch": "pilotage/again"}, 409)["message"]
