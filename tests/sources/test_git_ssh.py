import os
import socket
import subprocess
import sys

import pytest

from pilotage.errors import PilotageError
from pilotage.outbound import HOSTS_SETTING, UnreachableError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.sources.git import GitOrigin, push_change
from tests.support.access import eventually
from tests.support.sshd import running_sshd


@pytest.fixture(scope="module")
def sshd():
    with running_sshd() as server:
        yield server


def holding(sshd, host="127.0.0.1", **fields):
    fields = {
        "address": f"{host}:{sshd.port}",
        "ssh_key": sshd.key,
        "known_hosts": sshd.known_hosts(host=host),
        **fields,
    }
    return Access((Credential(name="ours", **fields),))


def test_fetching_and_pushing(sshd, repo):
    commit = repo.commit({"a": "1"})
    repo.tag("v1")
    origin, access = GitOrigin(sshd.url(repo), "tag", "v1"), holding(sshd)
    fetched = origin.fetch(access)
    assert (fetched.commit, fetched.tree) == (commit, {"a": b"1"})
    assert origin.fetch(access, fetched.mark) is None
    pushed = push_change(origin, access, "bump", lambda _: {"a": b"2"}, message="Bump", author="", email="")
    assert (pushed.commit, repo.read("bump", "a")) == (repo.head("bump"), b"2")


def test_a_name_leads_to_the_checked_address_and_a_short_path_starts_at_home(sshd, repo, monkeypatch):
    repo.commit({"a": "1"})
    (sshd.folder / "fleet.git").symlink_to(repo.folder)
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *given, **named: real("127.0.0.1", *given, **named))
    monkeypatch.setenv(HOSTS_SETTING, "git.test")
    access = holding(sshd, "git.test", username=sshd.user)
    assert GitOrigin(f"ssh://git.test:{sshd.port}/~/fleet.git", "branch", "main").fetch(access).tree == {"a": b"1"}


def test_each_fault_of_a_key_gets_its_cause(sshd, repo):
    stranger = sshd.new_key("stranger")
    faults = [
        ({"known_hosts": sshd.known_hosts(host="other.test")}, "not among the known hosts of the credential ours"),
        ({"known_hosts": sshd.known_hosts("stranger")}, "differs from the one in the credential ours"),
        ({"ssh_key": stranger}, "refused the SSH key"),
        ({"ssh_key": sshd.new_key("locked", passphrase="hunter2")}, "has a passphrase"),
        ({"ssh_key": sshd.new_key("old", "-t", "ecdsa", "-m", "PEM", passphrase="hunter2")}, "has a passphrase"),
        ({"ssh_key": stranger[:150]}, "cannot be read"),
        ({"address": "other.test"}, "needs an SSH key"),
    ]
    for fields, cause in faults:
        with pytest.raises(PilotageError, match=cause):
            GitOrigin(sshd.url(repo), "branch", "main").fetch(holding(sshd, **fields))


def test_a_missing_repository_is_named(sshd, repo):
    with pytest.raises(PilotageError, match="does not exist, or may not be read"):
        GitOrigin(f"{sshd.url(repo)}/gone", "branch", "main").fetch(holding(sshd))


def test_a_server_that_is_down_is_one_to_wait_for(sshd):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"ssh://127.0.0.1:{unanswered.getsockname()[1]}/a"
        with pytest.raises(UnreachableError):
            GitOrigin(url, "branch", "main").fetch(holding(sshd, address=url))


def test_a_project_cannot_name_this_machine(sshd, repo, monkeypatch):
    monkeypatch.delenv(HOSTS_SETTING)
    with pytest.raises(PilotageError, match="own machine"):
        GitOrigin(sshd.url(repo), "branch", "main").fetch(holding(sshd))


def test_a_process_that_is_killed_leaves_no_key_behind(tmp_path):
    script = """
import sys
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.sources.git import GitOrigin
key = Credential(address=sys.argv[1], ssh_key="-----BEGIN PRIVATE KEY-----", known_hosts="none")
GitOrigin(sys.argv[1], "branch", "main").fetch(Access((key,)))
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"ssh://127.0.0.1:{silent.getsockname()[1]}/a.git"
        with subprocess.Popen(
            [sys.executable, "-c", script, url], env={**os.environ, "TMPDIR": str(tmp_path)}
        ) as child:
            eventually(lambda: list(tmp_path.glob("*/key")))
            child.kill()
    eventually(lambda: not list(tmp_path.iterdir()), patience=30)
