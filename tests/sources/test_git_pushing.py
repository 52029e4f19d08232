import os

import pytest

from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.sources.git import GitOrigin, push_change, pushing

MARKER = "hunter2"


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(pushing, "PAUSE_SECONDS", 0)


def push(repo, change, branch="bump", start=("branch", "main"), path=""):
    access = Access((Credential(name="ours", address=repo.url, password=MARKER),))
    change = change if callable(change) else (lambda tree, files=change: files)
    origin = GitOrigin(repo.url, *start, path)
    return push_change(origin, access, branch, change, message="Bump it\n\nWhy.", author="Grace", email="g@example.com")


def append(tree):
    return {"a": tree["a"] + b"+"}


def test_only_the_changed_files_are_committed(repo):
    repo.commit({"old": ""})
    files = {".gitattributes": "* text eol=lf", "deploy/a": "1\r\n", "deploy/b": "2", "module": "1" * 40}
    base = repo.commit({**files, "deploy/node_modules/x": ""}, modes={"deploy/a": "100755", "module": "160000"})
    pushed = push(repo, lambda tree: {**tree, **append(tree), "new/c": b""}, path="deploy")
    assert (pushed.commit, pushed.branch, pushed.base, repo.head("main")) == (repo.head("bump"), "bump", base, base)
    assert repo.git("diff", "--name-only", "main", "bump").split() == ["deploy/a", "deploy/new/c"]
    assert repo.git("ls-tree", "bump", "deploy/a").startswith("100755")
    assert repo.read("bump", "deploy/a") == b"1\r\n+"
    assert repo.git("log", "-1", "--format=%an %ae %P %B", "bump") == f"Grace g@example.com {base} Bump it\n\nWhy."


def test_a_branch_is_continued_and_no_change_is_no_commit(repo):
    repo.commit({"a": "1"})
    repo.tag("v1")
    repo.commit({"a": "2"})
    first = push(repo, append, start=("tag", "v1"))
    assert push(repo, append).base == first.commit
    assert push(repo, {"a": b"1++"}) is None
    assert repo.git("rev-list", "--count", "bump") == "3"


def test_a_large_change_is_pushed(repo):
    repo.commit({"a": "1"})
    content = os.urandom(2**21)
    push(repo, {"a": content})
    assert repo.read("bump", "a") == content


@pytest.mark.parametrize(("branch", "moment"), [("main", "GET"), ("main", "POST"), ("bump", "GET"), ("bump", "POST")])
def test_a_lost_race_is_run_again_on_the_winners_commit(repo, branch, moment):
    repo.commit({"a": "1"})
    rivals = []

    def race(request):
        if request.method == moment and "receive-pack" in f"{request.path}{request.query}" and not rivals:
            rivals.append(repo.commit({"a": "rival"}, branch=branch))

    repo.instead = race
    assert push(repo, append, branch).base == rivals[0] == repo.git("rev-parse", f"{branch}^")
    assert repo.read(branch, "a") == b"rival+"


def test_a_race_that_is_always_lost_is_given_up(repo, monkeypatch):
    monkeypatch.setattr(pushing, "ATTEMPTS", 2)
    commits = [repo.commit({"a": "1"})]

    def change(tree):
        commits.append(repo.commit({"b": str(len(commits))}))
        return append(tree)

    with pytest.raises(PilotageError, match="kept pushing"):
        push(repo, change, "main")
    assert repo.git("rev-list", "--reverse", "main").split() == commits
    assert len(commits) == 3


def test_a_push_whose_answer_is_lost_is_not_made_twice(repo, git_server):
    repo.commit({"a": "1"})
    repo.instead = lambda sent: sent.path.endswith("receive-pack") and git_server.backend(sent) and (502, b"", {})
    assert push(repo, append).commit == repo.head("bump")
    assert repo.read("bump", "a") == b"1+"


def test_a_link_is_written_through(repo):
    files = {"shared/a": "1", "a": "shared/a", "folder": "shared"}
    repo.commit(files, modes={"a": "120000", "folder": "120000"})
    with pytest.raises(PilotageError, match="through a link"):
        push(repo, {"a": b"2", "folder/a": b"3"})
    push(repo, {"a": b"2", "shared/a": b"1", "folder/b": b""})
    assert repo.git("diff", "--name-only", "main", "bump").split() == ["shared/a", "shared/b"]
    assert repo.read("bump", "shared/a") == b"2"


@pytest.mark.parametrize("files", [["../x"], [".GIT/config"], ["folder"], ["folder/a/x"], ["x", "x/y"]])
def test_only_a_plain_file_in_the_project_is_written(repo, files):
    repo.commit({"deploy/folder/a": "1"})
    with pytest.raises(PilotageError, match=r"leaves the project|cannot be a plain file"):
        push(repo, dict.fromkeys(files, b""), path="deploy")


def test_a_hook_that_refuses_is_quoted_without_secrets(repo):
    repo.commit({"a": "1"})
    repo.hook("pre-receive", f"echo 'main is protected from {MARKER}'; exit 1")
    with pytest.raises(PilotageError, match=r"refused the push to 'main' \(main is protected from …\)"):
        push(repo, append, "main")
    assert sum(request.path.endswith("receive-pack") for request in repo.requests) == 1


def test_a_token_that_may_only_read_is_named(repo):
    repo.commit({"a": "1"})
    repo.require_token(MARKER, may_push=False)
    with pytest.raises(PilotageError, match="Give the credential ours the right to write"):
        push(repo, append)


def test_a_branch_cannot_lie_below_another(repo):
    repo.commit({"a": "1"})
    with pytest.raises(PilotageError, match="beside 'main'"):
        push(repo, append, "main/x")


def test_the_servers_link_is_given_for_another_branch(repo):
    repo.commit({"a": "1"})
    repo.hook("post-receive", f"echo 'Open {repo.url}/pull/new/bump'")
    assert push(repo, append).pull_request_url == f"{repo.url}/pull/new/bump"
    assert push(repo, append, "main").pull_request_url == ""
