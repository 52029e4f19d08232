"""Nothing here reaches a server."""

import pytest

from pilotage.errors import PilotageError
from pilotage.sources.git import GitOrigin, check_branch
from pilotage.sources.git.links import pull_request_url
from pilotage.sources.git.names import Address

COMMIT = "1a2b3c4d5e" * 4


@pytest.mark.parametrize(
    ("url", "host", "matched_as"),
    [
        ("https://Host.test/a/b.git/", "host.test", "https://host.test/a/b.git"),
        ("https://host.test:443/My%20Team/_git/b", "host.test", "https://host.test/My%20Team/_git/b"),
        ("git@host.test:a/b.git", "host.test", "ssh://host.test/a/b.git"),
        ("host.test:/srv/b.git", "host.test", "ssh://host.test/srv/b.git"),
        ("ssh://git@[2001:db8::1]:2222/~ada/b", "2001:db8::1", "ssh://[2001:db8::1]:2222/~ada/b"),
    ],
)
def test_the_forms_of_an_address(url, host, matched_as):
    assert (GitOrigin(url, "branch", "main").host, Address.of(url).url) == (host, matched_as)


@pytest.mark.parametrize(
    "url",
    [
        *("", "/srv/a.git", "./a", "../a:b", "file:///srv/a", "file:/srv/a", "ext::true", "fd::3", "git://host.test/a"),
        *(
            "--upload-pack=true",
            "-o:a",
            "ssh://-oX=y/a",
            "ssh://-oX@host.test/a",
            "git@host.test:-a",
            "ssh://host.test/-a",
        ),
        *("https://host.test", "https://host.test:0/a", "https://host.test/a/../b", "https://host..test/a"),
        *("https://host.test/a b", "https://host.test/a\n", "https://host.test\\.other.test/a", "git@host.test:a;b"),
        *("https://host.test/a?token=hunter2", "https://[:]/a", "https://hôte.test/a"),
    ],
)
def test_only_a_server_is_an_address(url):
    origin = GitOrigin(url, "branch", "main")
    with pytest.raises(PilotageError, match="not that of a git server"):
        origin.check()
    assert "hunter2" not in origin.address + origin.host + origin.commit_url(COMMIT)


@pytest.mark.parametrize(
    "start", ["https://hunter2@", "https://me:hunter2@", "ssh://me:hunter2@", "me:hunter2@", "https://me:hunter2/@"]
)
def test_a_password_is_refused_and_never_shown(start):
    origin = GitOrigin(f"{start}host.test/a", "branch", "main")
    with pytest.raises(PilotageError, match=r"store a credential|not that of a git server") as raised:
        origin.check()
    assert origin.address.endswith("host.test/a")
    assert "hunter2" not in f"{raised.value} {origin} {origin.address} {origin.host}"


@pytest.mark.parametrize(
    "name", ["", "-f", "+a", "a:b", "a b", "a..b", "a/", "a/.b", "a.lock", "a*", "a@{1}", "HEAD", "a\0", "refs/heads/a"]
)
def test_a_branch_is_only_a_name(name):
    with pytest.raises(PilotageError):
        check_branch(name)


@pytest.mark.parametrize(("ref", "path", "cause"), [("main", "", "hash"), (COMMIT, "a/../..", "not inside")])
def test_a_bad_commit_or_path_is_refused(ref, path, cause):
    with pytest.raises(PilotageError, match=cause):
        GitOrigin("https://host.test/a", "commit", ref, path).check()


@pytest.mark.parametrize(
    ("url", "commit", "request_page"),
    [
        (
            "git@github.com:a/b.git",
            "https://github.com/a/b/commit/",
            "https://github.com/a/b/compare/dev...x/%231?expand=1",
        ),
        (
            "https://codeberg.org/a/b",
            "https://codeberg.org/a/b/commit/",
            "https://codeberg.org/a/b/compare/dev...x/%231",
        ),
        (
            "ssh://git@gitlab.acme.test:2222/a/b/c.git",
            "https://gitlab.acme.test/a/b/c/-/commit/",
            "https://gitlab.acme.test/a/b/c/-/merge_requests/new"
            "?merge_request%5Bsource_branch%5D=x/%231&merge_request%5Btarget_branch%5D=dev",
        ),
        (
            "https://bitbucket.org/a/b.git",
            "https://bitbucket.org/a/b/commits/",
            "https://bitbucket.org/a/b/pull-requests/new?source=x/%231&dest=dev",
        ),
        ("git@host.test:b.git", "", ""),
    ],
)
def test_the_pages_of_known_servers(url, commit, request_page):
    assert GitOrigin(url, "branch", "dev").commit_url(COMMIT) == (commit and commit + COMMIT)
    assert pull_request_url(Address.of(url), "x/#1", "dev", "") == request_page


@pytest.mark.parametrize(
    ("base", "printed", "link"),
    [
        ("", "https://host.test/a/b/pull/new/x", "https://host.test/a/b/pull/new/x"),
        ("dev", "https://host.test/a/b/pull/new/x", "https://host.test/a/b/compare/dev...x?expand=1"),
        ("dev", "https://host.test/a/b/pulls/7", "https://host.test/a/b/pulls/7"),
        ("", "https://host.test/a/b/security/dependabot", ""),
        ("", "https://other.test/a/b/pull/new/x", ""),
        ("", "https://host.test@other.test/a/b/pull/new/x", ""),
    ],
)
def test_a_printed_link_must_be_the_servers_own_and_lead_to_the_right_base(base, printed, link):
    assert pull_request_url(Address.of("git@host.test:a/b"), "x", base, f"remote:   {printed}   \n") == link
